"""Reads single records from the transcripts, at the places that the database has for them."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from typing import BinaryIO, Self

from transcript_tools.claude_code.layout import is_record
from transcript_tools.claude_code.printed import open_transcript
from transcript_tools.claude_code.records.passages import record_id
from transcript_tools.files.lines import Lines
from transcript_tools.files.repair import Record
from transcript_tools.reports.conversation.transcripts import Transcript
from transcript_tools.store.connection import Connection

_FILE = "SELECT file_id, path, size, fingerprint FROM _facts.files WHERE file_id = ?"


class RecordReader(ExitStack):
    """Keeps the files that it has opened until its block ends."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection = self.enter_context(connection.cursor())
        self._files: dict[int, _OpenTranscript | None] = {}

    def __enter__(self) -> Self:
        return self

    def read(self, file_id: int, pos: int, uuid: str | None) -> Record | None:
        """None if the record is no longer there."""
        try:
            if file_id not in self._files:
                transcript = Transcript(*self._connection.execute(_FILE, [file_id]).fetchall()[0])
                self._files[file_id] = _OpenTranscript(transcript, self.enter_context(open_transcript(transcript.path)))
            file = self._files[file_id]
            return file.read(pos, uuid) if file else None
        except OSError:
            self._files[file_id] = None
            return None


class _OpenTranscript:
    def __init__(self, transcript: Transcript, file: BinaryIO) -> None:
        self._transcript, self._file = transcript, file

    def read(self, pos: int, uuid: str | None) -> Record | None:
        """A uuid proves that a record is still in its place. Only where that fails is the whole file read."""
        if uuid is None:
            return None if self._has_changed else self._on_line(pos, None)
        if (record := self._on_line(pos, uuid)) is None and uuid in self._line_starts:
            return self._on_line(self._line_starts[uuid], uuid)
        return record

    def _on_line(self, start: int, uuid: str | None) -> Record | None:
        records: Iterator[tuple[int, Record]] = iter(Lines(self._file, start, start + 1, sys.maxsize, is_record))
        return next((record for _, record in records if record_id(record) == uuid), None)

    @cached_property
    def _has_changed(self) -> bool:
        return bool(self._transcript.has_changed())

    @cached_property
    def _line_starts(self) -> dict[str | None, int]:
        """By uuid. A damaged line can hold several records."""
        lines, starts = Lines(self._file, 0, sys.maxsize, sys.maxsize, is_record), dict[str | None, int]()
        for _, record in lines:
            starts.setdefault(record_id(record), lines.offset or 0)
        return starts
