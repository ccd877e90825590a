"""Sentences, paths and transcript text as HTML. All of it is escaped, and none of it can lead outside our pages."""

import re
from collections.abc import Iterable

from markupsafe import Markup, escape

from transcript_tools.render.html.links import Links, href
from transcript_tools.views.blocks import Cell
from transcript_tools.views.text import NOTHING, clean, shorten
from transcript_tools.words import words_of

_TAGS = {"code": "code", "small": "small", "bold": "b"}
_CODE = re.compile(r"(`[^`]*`)")
_PATH = re.compile(r"(?<![^\s(])((?:/[\w.@+-]+){2,}\.\w+)(?![\w/…@+-]|\.\w)")


def cell(it: Cell, links: Links, *, wraps: bool = True) -> Markup:
    """Its text as a page has it, with its link, and without its own style."""
    if it.parts:
        inner = Markup().join(styled(part, links, wraps=wraps) for part in it.parts)
    elif it.style == "prose":
        inner = coded(it.text)
    else:
        text = it.long if it.long is not None else "–" if it.text == NOTHING else it.text
        inner = breakable(text) if wraps else escape(clean(text))
    address = href(it.link, links)
    return Markup('<a href="{}">{}</a>').format(address, inner) if address else inner


def styled(it: Cell, links: Links, *, wraps: bool = True) -> Markup:
    inner = cell(it, links, wraps=wraps)
    if tag := _TAGS.get(it.style):
        return Markup(f"<{tag}>{{}}</{tag}>").format(inner)
    return Markup('<span class="{}">{}</span>').format(it.style, inner) if it.style else inner


def cut(it: Cell, cells: int, *, keep_end: bool = False) -> Cell:
    text = it.text if it.long is None else it.long
    return it._replace(long=shorten(text, cells, keep_end=keep_end)) if 2 * len(text) > cells else it


def coded(text: str, links: Links | None = None) -> Markup:
    """What stands between two backticks is set as code. With `links`, a whole path leads to that file's page."""
    pieces = _CODE.split(text) if text.count("`") % 2 == 0 else [text]
    return Markup().join(
        Markup("<code>{}</code>").format(_with_files(piece[1:-1], links)) if i % 2 else _with_files(piece, links)
        for i, piece in enumerate(pieces)
    )


def _with_files(text: str, links: Links | None) -> Markup:
    pieces = []
    for i, piece in enumerate(_PATH.split(text)):
        link = links and i % 2 and links.to("file", path=piece)
        pieces.append(Markup('<a href="{}">{}</a>').format(link, breakable(piece)) if link else breakable(piece))
    return Markup().join(pieces)


def breakable(text: str) -> Markup:
    """A line may end after each slash, so that no name in a path is broken."""
    return Markup("/<wbr>").join(clean(text).split("/"))


def sentences(notes: Iterable[str]) -> str:
    """Notes as one paragraph, each once."""
    return " ".join(filter(None, dict.fromkeys(map(words_of, filter(None, notes)))))
