"""The reader alone: transcripts to frames, with no database."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

import polars as pl

from transcript_tools.claude_code.layout import list_root
from transcript_tools.config import StrPath
from transcript_tools.errors import InvalidOption
from transcript_tools.files.walk import shown, storable
from transcript_tools.ingest.batch import Batch, unreadable
from transcript_tools.ingest.pieces import BATCH_BYTES, Piece, batches
from transcript_tools.store.locations import MEMORY, locate
from transcript_tools.store.sync.run import ReadOptions

Roots = StrPath | Iterable[StrPath] | None

_FILES = pl.Schema({"file_id": pl.Int32, "path": pl.String})
_PROBLEMS = pl.Schema({"file_id": pl.Int32, "pos": pl.Int64, "line": pl.Int64, "kind": pl.String, "detail": pl.String})


class Frames(NamedTuple):
    """What a batch of lines said. A record is known by `file_id` and `pos`, its byte offset in that file.

    Nothing is merged: a response that was written as three lines, or copied into a fork, has a row each time.

    Attributes:
        files: The paths of this batch's files. A large file is in several batches.
        records: One row for each record.
        responses: The usage on each line of a response.
        calls: Tool calls.
        results: Tool results, without the output of those that succeeded.
        notes: Prompts, titles, compactions, spawns and whatever else is rare, by `kind`.
        problems: Lines and files that were repaired or lost.
        messages: Prompts, replies, summaries, and agents' tasks and answers.
        hook_runs: The runs of hooks.
    """

    files: pl.DataFrame
    records: pl.DataFrame
    responses: pl.DataFrame
    calls: pl.DataFrame
    results: pl.DataFrame
    notes: pl.DataFrame
    problems: pl.DataFrame
    messages: pl.DataFrame
    hook_runs: pl.DataFrame


def listed(root: Roots) -> list[StrPath]:
    return [root] if isinstance(root, str | os.PathLike) else list(root or ())


def read_frames(root: Roots = None, *, workers: int | None = None, batch_bytes: int = BATCH_BYTES) -> Iterator[Frames]:
    """Read transcripts into Polars frames, batch by batch, in bounded memory. Nothing is written.

    Args:
        root: A folder, file or URL of transcripts, or several. Default: Claude Code's.
        workers: Processes for reading. Default: one per core, up to 8, if there is enough to read.
        batch_bytes: About how much of the transcripts a batch covers.
    """
    check_positive(workers=workers, batch_bytes=batch_bytes)
    entries = sorted({entry for found in locate(listed(root), MEMORY)[1] for entry in list_root(found.path)})
    causes = {Piece(i, entry.path, 0, entry.size, entry.size): entry.error for i, entry in enumerate(entries, 1)}
    return _frames(causes, ReadOptions(workers, batch_bytes))


def check_positive(**options: int | None) -> None:
    for name, value in options.items():
        if value is not None and value < 1:
            raise InvalidOption(f"{name} must be 1 or more.")


def _frames(causes: dict[Piece, str | None], read_options: ReadOptions) -> Iterator[Frames]:
    lines_read: Counter[int] = Counter()
    if failed := {piece: cause for piece, cause in causes.items() if cause}:
        yield _with_places(unreadable(failed), lines_read)
    work = list(batches((piece for piece in causes if piece not in failed), read_options.batch_bytes))
    with closing(read_options.run(work)) as results:
        for batch in results:
            yield _with_places(batch, lines_read)


def _with_places(batch: Batch, lines_read: Counter[int]) -> Frames:
    files = []
    problems: list[tuple[int, int, int | None, str, str]] = []
    for progress in batch.progress:
        file_id = progress.piece.file_id
        files.append((file_id, shown(storable(progress.piece.path))))
        problems += [(file_id, p.pos, p.line and p.line + lines_read[file_id], *p[2:]) for p in progress.problems]
        if progress.error:
            problems.append((file_id, progress.piece.start, None, "unreadable", progress.error))
        lines_read[file_id] += progress.lines
    return Frames(
        files=pl.DataFrame(files, _FILES, orient="row"),
        problems=pl.DataFrame(problems, _PROBLEMS, orient="row"),
        **batch.frames,
    )
