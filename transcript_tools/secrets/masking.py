"""Cleans text of terminal escapes, and masks the secrets in it.

Polars picks the few texts that may hold a secret, and Python looks closely at those. A mask is a plain word.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

from transcript_tools.secrets import patterns
from transcript_tools.secrets.patterns import VERSION

if TYPE_CHECKING:
    from transcript_tools.secrets.spans import Span

__all__ = ["VERSION", "find", "mask"]

Stretch = tuple[int, int]


def mask(texts: pl.Series) -> pl.Series:
    """`texts` without terminal escapes, and with each secret replaced by a word such as `REDACTED_aws_key`.

    Masking the result again changes nothing. A call has a fixed cost, so pass many texts at once.
    """
    texts = _cleaned(texts)
    changed = {row: _replaced(text, spans) for row, text, spans in _secrets(texts, patterns.NAME_SIEVE)}
    if not changed:
        return texts
    # A mask can uncover a secret that overlapped it. Each round leaves less text that is no mask.
    return texts.clone().scatter(list(changed), mask(pl.Series(changed.values(), dtype=pl.String)))


def find(frame: pl.DataFrame) -> pl.DataFrame:
    """A row for each kind of secret in each row's `text`, with the kind as `secret` in place of the text.

    Placeholders, examples and test values are masked like the rest, but are no rows.
    """
    rows, kinds = [], []
    for row, text, spans in _secrets(_cleaned(frame["text"]), patterns.NAME_SIEVE_FOR_ROWS):
        real: list[str] = []
        for span in spans:
            if span.kind not in real and span.looks_real(text):
                real.append(span.kind)
        rows += [row] * len(real)
        kinds += real
    return frame.drop("text")[rows].with_columns(secret=pl.Series(kinds, dtype=pl.String))


def _cleaned(texts: pl.Series) -> pl.Series:
    escaped = texts.str.contains("\x1b", literal=True)
    if not escaped.any():
        return texts
    return texts.clone().scatter(escaped.arg_true(), texts.filter(escaped).str.replace_all(patterns.ESCAPE, ""))


def _secrets(texts: pl.Series, name_sieve: str) -> Iterator[tuple[int, str, list[Span]]]:
    """Each row that has secrets, its text, and the secrets in order."""
    shapes = [hit for search in patterns.SHAPE_SEARCHES for hit in _matches(texts, search)]
    sieves = (patterns.ADDRESS_SIEVE, name_sieve, patterns.COMMAND_SIEVE)
    leads = [list(_matches(texts, f"(?:{sieve}){patterns.REST_OF_LINE}")) for sieve in sieves]
    if not shapes and not any(leads):
        return
    # Their patterns take 20 ms to compile, which most small syncs are spared.
    from transcript_tools.secrets import names, places
    from transcript_tools.secrets.spans import by_shape

    found: dict[int, list[Span]] = defaultdict(list)
    for row, text, matches in shapes:
        found[row] += by_shape(text, matches)
    searches = (places.in_addresses, names.find, places.in_commands)
    for search, hits in zip(searches, leads, strict=True):
        for row, text, matches in hits:
            for start, end in _lines(text, matches):
                found[row] += [span.moved(start) for span in search(text[start:end])]
    for row, spans in sorted(found.items()):
        if spans:
            yield row, texts[row], _apart(spans)


def _matches(texts: pl.Series, pattern: str) -> Iterator[tuple[int, str, list[Stretch]]]:
    """Each row that `pattern` matches, its text, and where."""
    matched = texts.str.contains(pattern)
    if not matched.any():
        return
    hits = texts.filter(matched)
    for row, text, matches in zip(matched.arg_true(), hits, hits.str.extract_all(pattern).to_list(), strict=True):
        # Polars gives no positions. No pattern looks around, so a match is where its text next occurs.
        stretches, end = [], 0
        for match in matches:
            start = text.index(match, end)
            end = start + len(match)
            stretches.append((start, end))
        yield row, text, stretches


def _lines(text: str, matches: list[Stretch]) -> list[Stretch]:
    """The lines that hold `matches`, each with the next, where a value may be. Stretches that touch are one."""
    lines: list[Stretch] = []
    for start, end in matches:
        start = text.rfind("\n", 0, start) + 1
        if lines and start <= lines[-1][1]:
            start = lines.pop()[0]
        lines.append((start, text.find("\n", end + 1) + 1 or len(text)))
    return lines


def _apart(spans: list[Span]) -> list[Span]:
    """`spans` in order, without those that start inside another. Of two that start together, the first found stays."""
    apart: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if not apart or span.start >= apart[-1].end:
            apart.append(span)
    return apart


def _replaced(text: str, spans: list[Span]) -> str:
    parts, at = [], 0
    for span in spans:
        parts += [text[at : span.start], span.mask]
        at = span.end
    return "".join([*parts, text[at:]])
