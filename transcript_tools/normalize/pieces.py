"""Cuts files into batches of work that each fit in memory."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from transcript_tools.normalize.layout import SIDECAR

BATCH_BYTES = 16 * 1024 * 1024
_FILE_BYTES = 8 * 1024  # Opening a file takes about as long as reading this much.


class Piece(NamedTuple):
    """The lines that start in `[start, end)` of a file that was `size` bytes long when it was listed."""

    file_id: int
    path: str
    start: int
    end: int
    size: int


def batches(files: Iterable[Piece], limit: int = BATCH_BYTES) -> Iterator[list[Piece]]:
    """Small files together and large ones in ranges, in order. No batch has two pieces of one file."""
    batch: list[Piece] = []
    weight = 0
    for file in files:
        step = max(file.end, 1) if file.path.endswith(SIDECAR) else limit
        for start in range(file.start, file.end, step) or [file.start]:
            batch.append(file._replace(start=start, end=min(start + step, file.end)))
            weight += batch[-1].end - start + _FILE_BYTES
            if weight >= limit:
                yield batch
                batch, weight = [], 0
    if batch:
        yield batch
