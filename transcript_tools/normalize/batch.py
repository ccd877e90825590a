"""The unit of work: pieces of files in, frames out. It needs nothing but the files, so it runs anywhere."""

from bisect import bisect_right
from typing import BinaryIO, NamedTuple

import polars as pl

from transcript_tools.normalize.facts import Facts
from transcript_tools.normalize.frames import to_frames
from transcript_tools.normalize.layout import SIDECAR, Owner, identify, is_record
from transcript_tools.normalize.pieces import Piece
from transcript_tools.normalize.records import add_records, add_sidecar
from transcript_tools.read.files import fingerprint, open_file
from transcript_tools.read.lines import Lines
from transcript_tools.read.repair import repair

_MAX_SIDECAR_BYTES = 1024 * 1024


class Problem(NamedTuple):
    """Damage at a position. `line` counts from the piece's first line, and is None for a whole file."""

    pos: int
    line: int | None
    kind: str
    detail: str


class Progress(NamedTuple):
    """What became of a piece. `owner` is None for a file that is no transcript."""

    piece: Piece
    problems: list[Problem]
    owner: Owner | None = None
    fingerprint: int | None = None
    lines: int = 0
    offset: int | None = None  # Where the last finished line ends.
    error: str | None = None


class Batch(NamedTuple):
    frames: dict[str, pl.DataFrame]
    progress: list[Progress]


def read_batch(pieces: list[Piece]) -> Batch:
    """Read and normalize. A file that cannot be read costs only itself."""
    facts = Facts()
    done: dict[int, tuple[Progress, Lines | None]] = {}
    for piece in pieces:
        try:
            with open_file(piece.path) as file:
                done[piece.file_id] = _read_piece(facts, piece, file)
        except OSError as error:
            done[piece.file_id] = Progress(piece, [], error=error.strerror or "Unreadable"), None
    frames = to_frames(facts)
    for file_id, pos, kind, detail in dict.fromkeys(facts.problems):
        progress, lines = done[file_id]
        line = None
        if lines:  # An unfinished last line is not among the starts.
            line = bisect_right(lines.starts, pos) + (lines.offset is None or pos >= lines.offset)
        progress.problems.append(Problem(pos, line, kind, detail))
    return Batch(frames, [progress for progress, _ in done.values()])


def unreadable(causes: dict[Piece, str]) -> Batch:
    """The batch for files that could not even be listed."""
    return Batch(to_frames(Facts()), [Progress(piece, [], error=cause) for piece, cause in causes.items()])


def _read_piece(facts: Facts, piece: Piece, file: BinaryIO) -> tuple[Progress, Lines | None]:
    if file.read(2) in (b"\xff\xfe", b"\xfe\xff"):
        problem = Problem(0, None, "unreadable", "The file is UTF-16; save it as UTF-8")
        return Progress(piece, [problem] if piece.start == 0 else []), None
    owner = identify(piece.path, file, piece.size)
    if owner is None:
        return Progress(piece, []), None
    if piece.path.endswith(SIDECAR):
        file.seek(0)
        sidecars, damage = repair(file.read(_MAX_SIDECAR_BYTES), lambda _: False)
        if sidecars:
            add_sidecar(facts, piece.file_id, owner, sidecars[0])
        return Progress(piece, [Problem(0, None, *damage)] if damage else [], owner), None
    mark = fingerprint(file, piece.size)
    lines = Lines(file, piece.start, piece.end, piece.size, is_record)
    add_records(facts, piece.file_id, owner, lines)
    facts.problems.extend((piece.file_id, pos, *damage) for pos, damage in lines.damage)
    return Progress(piece, [], owner, mark, len(lines.starts), lines.offset), lines
