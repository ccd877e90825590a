"""Cleans text of terminal escapes, and masks the secrets in it.

Polars picks the few texts that may hold a secret, and Python looks closely at those. A mask is a plain word.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

from transcript_tools.secrets import patterns

if TYPE_CHECKING:
    from transcript_tools.secrets.spans import Span


def mask(texts: pl.Series) -> pl.Series:
    """`texts` without terminal escapes, and with each secret replaced by a word such as `REDACTED_aws_key`.

    Masking the result again changes nothing. A call has a fixed cost, so pass many texts at once.
    """
    texts = _cleaned(texts)
    changed = {text: _replaced(text, spans) for _, text, spans in _secrets(texts, patterns.NAME_SIEVES)}
    if not changed:
        return texts
    # A mask can uncover a secret that overlapped it. Each round leaves less text that is no mask.
    return texts.replace(list(changed), mask(pl.Series(changed.values(), dtype=pl.String)))


def find(frame: pl.DataFrame) -> pl.DataFrame:
    """A row for each kind of secret in each row's `text`, with the kind as `secret` in place of the text.

    Placeholders, examples and test values are masked like the rest, but are no rows.
    """
    found = _secrets(_cleaned(frame["text"]), patterns.NAME_SIEVES_FOR_ROWS)
    real = [(rows, span.kind) for rows, text, spans in found for span in spans if span.looks_real(text)]
    kinds = sorted(dict.fromkeys((row, kind) for rows, kind in real for row in rows), key=lambda pair: pair[0])
    secrets = pl.Series("secret", [kind for _, kind in kinds], dtype=pl.String)
    return frame.drop("text")[[row for row, _ in kinds]].with_columns(secrets)


def _cleaned(texts: pl.Series) -> pl.Series:
    escaped = texts.str.contains("\x1b", literal=True)
    if not escaped.any():
        return texts
    return texts.clone().scatter(escaped.arg_true(), texts.filter(escaped).str.replace_all(patterns.ESCAPE, ""))


def _secrets(texts: pl.Series, name_sieves: tuple[str, str]) -> Iterator[tuple[list[int], str, list["Span"]]]:
    """The rows of each text that has secrets, that text, and its secrets in order."""
    searches = [*patterns.SHAPE_SEARCHES, *name_sieves, *patterns.PLACE_SIEVES]
    found = {str(n): pl.col("text").str.extract_all(search) for n, search in enumerate(searches)}
    hits = texts.to_frame("text").with_row_index().group_by("text").agg("index").with_columns(**found)
    for text, rows, *matches in hits.filter(pl.any_horizontal(pl.col(*found).list.len() > 0)).iter_rows():
        # Their patterns take 20 ms to compile, which most small syncs are spared.
        from transcript_tools.secrets import names, places, spans

        *shapes, words, rare_words, addresses, commands = (list(_stretches(text, each)) for each in matches)
        candidates = [span for stretches in shapes for span in spans.by_shape(text, stretches)]
        candidates += [*places.find(text, addresses + commands), *names.find(text, sorted(words + rare_words))]
        apart: list[Span] = []
        for span in sorted(candidates, key=lambda span: span.start):  # Of two that start together, the first stays.
            if not apart or span.start >= apart[-1].end:
                apart.append(span)
        if apart:
            yield rows, text, apart


def _stretches(text: str, matches: list[str]) -> Iterator[tuple[int, int]]:
    """Polars gives no positions. No pattern looks around, so a match is where its text next occurs."""
    end = 0
    for match in matches:
        end = text.index(match, end) + len(match)
        yield end - len(match), end


def _replaced(text: str, spans: list["Span"]) -> str:
    ends = [0, *(span.end for span in spans)]
    return (
        "".join(text[end : span.start] + span.mask for end, span in zip(ends, spans, strict=False)) + text[ends[-1] :]
    )
