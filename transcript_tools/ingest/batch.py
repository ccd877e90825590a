"""The unit of work: pieces of files in, frames out. It needs nothing but the files, so it runs anywhere."""

import os
from bisect import bisect_right
from itertools import groupby
from typing import Any, BinaryIO, NamedTuple

import polars as pl

from transcript_tools.claude_code.layout import Owner, identify, is_own_name, is_record, is_sidecar
from transcript_tools.claude_code.printed import as_transcript
from transcript_tools.claude_code.printed.log import looks_like_log
from transcript_tools.claude_code.records.envelope import add_records, add_sidecar
from transcript_tools.claude_code.records.output import add_readings
from transcript_tools.facts.frames import to_frames
from transcript_tools.facts.rows import Facts, Row
from transcript_tools.files.lines import Lines
from transcript_tools.files.opening import COMPRESSED, fingerprint, is_url, open_checked
from transcript_tools.files.repair import repair
from transcript_tools.ingest.pieces import BATCH_BYTES, Piece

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
    fingerprint: int | None = None  # Of the whole file, from the piece that starts it.
    lines: int = 0
    offset: int | None = None  # Where the last finished line ends.
    error: str | None = None
    sample: int | None = None  # What a cluster's worker saw of the file.


class Batch(NamedTuple):
    frames: dict[str, pl.DataFrame]
    progress: list[Progress]

    def __reduce__(self) -> tuple[Any, ...]:
        """Frames travel compressed, which takes less time than it saves in the pipe and in copies."""
        packed = {
            name: frame.write_ipc_stream(None, compression="lz4").getvalue() for name, frame in self.frames.items()
        }
        return _unpacked, (packed, self.progress)


def _unpacked(packed: dict[str, bytes], progress: list[Progress]) -> Batch:
    return Batch({name: pl.read_ipc_stream(data) for name, data in packed.items()}, progress)


class _Gathered:
    """The facts of a batch. What compressed files expand to is turned into frames a stretch at a time."""

    def __init__(self) -> None:
        self.facts = Facts()
        self.problems: list[Row] = []
        self._parts: list[dict[str, pl.DataFrame]] = []
        self._expanded = 0

    def add_expanded(self, file_id: int, owner: Owner, lines: Lines, size: int) -> None:
        for stretch, records in groupby(lines, lambda found: found[0] // BATCH_BYTES):
            add_records(self.facts, file_id, owner, records)
            self._expanded += min(size - stretch * BATCH_BYTES, BATCH_BYTES)
            if self._expanded >= BATCH_BYTES:
                self._convert()

    def frames(self) -> dict[str, pl.DataFrame]:
        self._convert()
        return {name: pl.concat([part[name] for part in self._parts]) for name in self._parts[0]}

    def _convert(self) -> None:
        add_readings(self.facts)
        self._parts.append(to_frames(self.facts))
        self.problems += self.facts.problems
        self.facts, self._expanded = Facts(), 0


def read_batch(pieces: list[Piece]) -> Batch:
    """Read and normalize. A file that cannot be read costs only itself."""
    gathered = _Gathered()
    done: dict[int, tuple[Progress, Lines | None]] = {}
    for piece in pieces:
        try:
            file, damage = open_checked(piece.path)
            with file:
                progress, lines = done[piece.file_id] = _read_piece(gathered, piece, file)
            if damage and (progress.owner or is_own_name(piece.path)):
                progress.problems.append(Problem(progress.offset or 0, None, *damage))
        except OSError as error:
            done[piece.file_id] = Progress(piece, [], error=error.strerror or "Unreadable"), None
    frames = gathered.frames()
    for file_id, pos, kind, detail in dict.fromkeys(gathered.problems):
        progress, lines = done[file_id]
        line = None
        if lines:  # An unfinished last line is not among the starts.
            line = bisect_right(lines.starts, pos) + (lines.offset is None or pos >= lines.offset)
        progress.problems.append(Problem(pos, line, kind, detail))
    return Batch(frames, [progress for progress, _ in done.values()])


def unreadable(causes: dict[Piece, str]) -> Batch:
    """The batch for files that could not even be listed."""
    return Batch(to_frames(Facts()), [Progress(piece, [], error=cause) for piece, cause in causes.items()])


def _read_piece(gathered: _Gathered, piece: Piece, file: BinaryIO) -> tuple[Progress, Lines | None]:
    if file.read(2) in (b"\xff\xfe", b"\xfe\xff"):
        problem = Problem(0, None, "unreadable", "The file is UTF-16; save it as UTF-8")
        matters = piece.start == 0 and (is_own_name(piece.path) or looks_like_log(file))
        return Progress(piece, [problem] if matters else []), None
    compressed = piece.path.endswith(COMPRESSED)
    size = file.seek(0, os.SEEK_END) if compressed else piece.size
    owner = identify(piece.path, file, size)
    if owner is None:
        return Progress(piece, []) if piece.start else _read_log(gathered, piece, file), None
    if is_sidecar(piece.path):
        file.seek(0)
        sidecars, damage = repair(file.read(_MAX_SIDECAR_BYTES), lambda _: False)
        if sidecars:
            add_sidecar(gathered.facts, piece.file_id, owner, sidecars[0])
        return Progress(piece, [Problem(0, None, *damage)] if damage else [], owner), None
    # Objects and compressed files are replaced, not appended to. Without a fingerprint they are read afresh.
    # It is taken first, so that an edit made during the reading is noticed by the next sync.
    mark = None if compressed or is_url(piece.path) or piece.start else fingerprint(file, size)
    lines = Lines(file, piece.start, size if compressed else piece.end, size, is_record)
    if compressed:
        gathered.add_expanded(piece.file_id, owner, lines, size)
    else:
        add_records(gathered.facts, piece.file_id, owner, lines)
    gathered.problems.extend((piece.file_id, pos, *damage) for pos, damage in lines.damage)
    return Progress(piece, [], owner, mark, len(lines.starts), lines.offset), lines


def _read_log(gathered: _Gathered, piece: Piece, file: BinaryIO) -> Progress:
    """What a headless run printed can only be understood from its start, so the first piece reads all of it."""
    if not (log := as_transcript(file)):
        return Progress(piece, [])
    with log.text as text:
        if log.owner:
            size = text.seek(0, os.SEEK_END)
            gathered.add_expanded(piece.file_id, log.owner, Lines(text, 0, size, size, is_record), size)
    return Progress(piece, [Problem(0, line, *damage) for line, damage in log.damage], log.owner)
