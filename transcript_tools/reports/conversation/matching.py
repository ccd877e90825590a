"""Finds a text or a pattern in transcripts, on Polars' regex engine."""

import io
import re
from collections.abc import Iterator
from itertools import accumulate, compress
from typing import NamedTuple

import polars as pl

from transcript_tools.claude_code.layout import is_record
from transcript_tools.claude_code.records.passages import passages, readable, record_id
from transcript_tools.errors import InvalidOption
from transcript_tools.files.lines import Lines
from transcript_tools.files.walk import storable
from transcript_tools.reports.conversation.sieve import Sieve

_BEFORE, _MATCH, _AFTER = 60, 200, 100  # Characters of a snippet.
_ESCAPE = re.compile(r"\\[pP](?:\{[^}]*\}|.)|\\.|\(\?P?<\w+>")


class Block(NamedTuple):
    """Whole lines of a file, from the offset `start` on."""

    file_id: int
    start: int
    data: bytes


class Match(NamedTuple):
    """The first match in one passage. `part` counts the passages of a record."""

    file_id: int
    pos: int
    uuid: str | None
    part: int
    kind: str | None
    tool_use_id: str | None
    match: str
    snippet: str


class Matcher:
    """Without `ignore_case`, case counts only if `text` has a capital letter.

    `words` is a simpler pattern that a database can apply first. It is to ignore case, and to match across lines.
    """

    def __init__(self, text: str, *, regex: bool = False, ignore_case: bool | None = None) -> None:
        if not isinstance(text, str) or not text or storable(text) != text:
            raise InvalidOption("Give some text to search for, in UTF-8.")
        if ignore_case is None:
            ignore_case = not any(map(str.isupper, _ESCAPE.sub("", text) if regex else text))
        flags = "(?imR)" if ignore_case else "(?mR)"
        pattern = text if regex else r"\r?\n".join(map(pl.escape_regex, text.split("\n")))
        self._pattern = flags + pattern
        try:
            pl.Series([""]).str.contains(self._pattern)
        except pl.exceptions.ComputeError as error:
            cause = re.findall(r"(?m)^error: (.*)", str(error)) or ["it is too large"]
            raise InvalidOption(f"Cannot search for this pattern: {cause[-1]}.") from None
        sieve = Sieve(pattern, ignore_case=ignore_case, starts_in_masks=regex or "redacted" in text.lower())
        self.words, self._sieve = sieve.words, sieve.raw

    def sift(self, blocks: list[Block]) -> list[Block]:
        """The lines that may match, judged by their bytes. Nearly all of this runs outside the GIL."""
        if not self._sieve:
            return blocks
        lines = []
        for file_id, start, data in self._passing(self._sieve, blocks):
            parts = data.split(b"\n")
            starts = accumulate((len(part) + 1 for part in parts), initial=start)
            lines += [Block(file_id, at, part) for at, part in zip(starts, parts, strict=False)]
        return self._passing(self._sieve, lines) if lines else []

    @staticmethod
    def _passing(sieve: str, blocks: list[Block]) -> list[Block]:
        try:
            texts = pl.Series([block.data for block in blocks], dtype=pl.Binary).cast(pl.String)
        except pl.exceptions.ComputeError:  # Not UTF-8. Python's decoder copes, but holds the GIL.
            texts = pl.Series([block.data.decode(errors="replace") for block in blocks])
        return list(compress(blocks, texts.str.contains(sieve)))

    def matches(self, blocks: list[Block]) -> Iterator[Match]:
        """Only masked text is matched, so that no search can confirm a secret."""
        found = [
            (file_id, start + pos, record_id(record), part, passage)
            for file_id, start, data in blocks
            for pos, record in Lines(io.BytesIO(data), 0, len(data), len(data), is_record)
            for part, passage in enumerate(passages(record))
        ]
        if not found:
            return
        texts = readable([passage.text for *_, passage in found], names=False)
        for hit, match, snippet in self.find(texts):
            file_id, pos, uuid, part, (kind, _, tool_use_id, _) = found[hit]
            yield Match(file_id, pos, uuid, part, kind, tool_use_id, match, snippet)

    def find(self, texts: pl.Series) -> Iterator[tuple[int, str, str]]:
        """The index of each text that matches, its first match, and a snippet around that."""
        hits = texts.str.contains(self._pattern).arg_true()
        texts = texts.gather(hits)
        starts, matched = texts.str.find(self._pattern), texts.str.extract(self._pattern, 0)
        for hit, text, start, match in zip(hits, texts, starts, matched, strict=True):
            yield hit, match[:_MATCH], _snippet(text, start, start + len(match[:_MATCH]))


def _snippet(text: str, start: int, end: int) -> str:
    start, end = max(start - _BEFORE, 0), end + _AFTER
    return ("…" if start else "") + " ".join(text[start:end].split()) + ("…" if end < len(text) else "")
