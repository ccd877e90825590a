"""Finds Claude Code's messages in a log: one a line, in an array, or indented, and among other programs' lines."""

import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import orjson

from transcript_tools.claude_code.layout import PEEK_BYTES
from transcript_tools.files.lines import MAX_LINE_BYTES
from transcript_tools.files.repair import Damage, Record, embedded_objects

# Loose enough to find them also as Python prints them, or quoted inside other JSON.
_SESSION = re.compile(rb"session(?:_id|Id)")
_MESSAGE = re.compile(rb"subtype\W{1,8}(?:init|success|error_)|parent_tool_use_id|parentUuid")
_OURS = re.compile(rb'"(?:session_id|parent_tool_use_id)"|\{"type":"(?:assistant|user|system|result)"')
_CUT_OFF = Damage("lost", "A message is cut off")


def looks_like_log(file: BinaryIO) -> bool:
    file.seek(0)
    head = file.read(PEEK_BYTES).replace(b"\0", b"")  # UTF-16 cannot be read, but is to be named.
    return bool(_SESSION.search(head) and _MESSAGE.search(head))


def _is_message(value: object) -> bool:
    return type(value) is dict and type(value.get("type")) is str and type(value.get("session_id")) is str


class Log:
    """The messages of a file, as often as they are asked for. Memory is bounded by the longest line or message.

    `damage` is that of the last reading, by line. An unfinished end is none, since the run may still be writing it.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._line = 0
        self.damage: list[tuple[int | None, Damage]] = []

    def note(self, damage: Damage) -> None:
        self.damage.append((self._line, damage))

    def __iter__(self) -> Iterator[Record]:
        self._line, self.damage = 0, []
        for text in _values(self._lines()):
            if _OURS.search(text):
                try:
                    yield from self._messages(text)
                except RecursionError:
                    self.note(Damage("too-deep", "The line is nested too deeply"))

    def _lines(self) -> Iterator[bytes]:
        self._file.seek(0)
        while line := self._file.readline(MAX_LINE_BYTES + 1):
            self._line += 1
            if len(line) <= MAX_LINE_BYTES:
                yield line.removeprefix(b"\xef\xbb\xbf")
                continue
            self.note(Damage("too-long", "The line is longer than 128 MiB; `jq -c '.[]'` splits an array into lines"))
            while line and not line.endswith(b"\n"):
                line = self._file.readline(1024 * 1024)

    def _messages(self, text: bytes) -> Iterator[Record]:
        try:
            # An array on one line is taken apart, since it would take several times its size as a whole.
            whole = None if text.lstrip().startswith(b"[") else [orjson.loads(text)]
        except orjson.JSONDecodeError:
            whole = None
        found = False
        for value in whole or (value for _, _, value in embedded_objects(text.decode(errors="replace"))):
            if value and _is_message(value):
                found = True
                yield value
        if not (whole or found) and text.endswith(b"\n") and b"{" in text:
            self.note(_CUT_OFF)


def _values(lines: Iterable[bytes]) -> Iterator[bytes]:
    """The lines, with those of an indented object joined. It reaches from `{` to the `}` that is indented as far."""
    block, margin = bytearray(), 0
    for line in lines:
        if not (bare := line.strip()):
            continue
        indent = len(line) - len(line.lstrip())
        if block:
            if indent > margin and len(block) < MAX_LINE_BYTES:
                block += line
                continue
            closes = bare.startswith(b"}")
            yield bytes(block) + (b"}\n" if closes else b"")
            block.clear()
            if closes:
                continue
        if bare == b"{":
            block, margin = bytearray(line), indent
        else:
            yield line
