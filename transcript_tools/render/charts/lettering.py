"""Measures text, and cuts it to fit. Lengths are in points."""

import logging
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache

from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.textpath import text_to_path

from transcript_tools.render.names import distinct_cuts
from transcript_tools.views.text import one_line

SIZE = 9.0
# matplotlib's own font has no Chinese, Japanese or Korean. These come with the common systems.
_EAST_ASIAN = (
    "Noto Sans CJK JP", "Noto Sans CJK SC", "Source Han Sans", "PingFang SC", "Hiragino Sans", "Apple SD Gothic Neo",
    "Arial Unicode MS", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei",
    "Droid Sans Fallback",
)  # fmt: skip
_BROKEN_QUALIFIER = re.compile(r"^….*?(?::|__)(?=.)")
_NOT_XML = dict.fromkeys((0xFFFE, 0xFFFF), "\ufffd")


@cache
def families() -> list[str]:
    """The fonts to try. The last is for a browser that shows an SVG."""
    installed = set(fontManager.get_font_names())
    return ["DejaVu Sans", *(name for name in _EAST_ASIAN if name in installed), "sans-serif"]


@contextmanager
def any_script() -> Iterator[None]:
    """Without warnings, a character that no font has is drawn as a box, and a font that has no bold stays regular."""

    def matters(record: logging.LogRecord) -> bool:
        return "font weight" not in record.getMessage()

    log = logging.getLogger("matplotlib.font_manager")
    log.addFilter(matters)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from font")
        try:
            yield
        finally:
            log.removeFilter(matters)


@lru_cache(4096)
def width(text: str, size: float = SIZE, bold: bool = False) -> float:
    font = FontProperties(family=families(), size=size, weight="bold" if bold else "normal")
    with any_script():
        return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]) * 1.03  # For hinting.


def fit(text: str, room: float, size: float = SIZE, *, bold: bool = False) -> str:
    """`text` on one line, cut at the end if it is wider than `room`."""
    whole = one_line(text).translate(_NOT_XML)
    kept = whole[: max(int(room / size * 4), 0)]
    if kept == whole and width(whole, size, bold) <= room:
        return whole
    while kept and (needed := width(kept + "…", size, bold)) > room:
        kept = kept[: min(len(kept) - 1, int(len(kept) * room / needed) + 1)]
    return kept.rstrip() + "…" if kept else ""


def names(texts: Iterable[str | None], room: float = 150, *, bold: bool = False) -> list[str]:
    """The names of tools, types or models, in order. A long one keeps the part that tells it from the others."""

    def cut(text: str, keep_end: bool) -> str:
        if not keep_end:
            return fit(text, room, bold=bold)
        return _BROKEN_QUALIFIER.sub("…", fit(text[::-1], room, bold=bold)[::-1])

    whole = [one_line(text or "") or "unknown" for text in texts]
    short = distinct_cuts(whole, cut)
    return [short[text] for text in whole]


def fit_lines(text: str, room: float, most: int) -> list[str]:
    """`text` on at most so many lines. If they are not enough, the last is cut."""
    lines: list[str] = []
    for word in one_line(text).split():
        if lines and (len(lines) == most or width(f"{lines[-1]} {word}") <= room):
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return [fit(line, room) for line in lines]
