"""What a model wrote, as HTML. Raw HTML, images and links stay the text that they were written as."""

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from markupsafe import Markup, escape

from transcript_tools.views.text import clean

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_MOST_CHARS, _MOST_CODE_CHARS = 100_000, 10_000  # Beyond these it is left plain, since parsing would hold the page up.
_TAG = re.compile(r"(<[^>]*>)")


def rendered(text: str, found: str | None = None) -> Markup:
    """With each occurrence of `found` highlighted. Where that reaches across the markup, the text is left plain."""
    if len(text) <= _MOST_CHARS:
        pieces = _TAG.split(_parser().render(clean(text)))
        pieces[::2] = [marked(Markup(piece).unescape(), found) for piece in pieces[::2]] if found else pieces[::2]
        html = "".join(pieces)
        if "<mark>" in html or not found or found.casefold() not in text.casefold():
            return Markup('<div class="markdown">{}</div>').format(Markup(html))
    return plain(text, found)


def plain(text: str, found: str | None = None) -> Markup:
    return Markup('<div class="plain">{}</div>').format(marked(text, found))


def marked(text: str, found: str | None) -> Markup:
    """With each occurrence of `found` highlighted."""
    if not found:
        return escape(clean(text))
    pieces = re.split(f"({re.escape(clean(found) or found)})", clean(text), flags=re.IGNORECASE)
    return Markup().join(Markup("<mark>{}</mark>").format(piece) if i % 2 else piece for i, piece in enumerate(pieces))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default", {"html": False, "breaks": True, "highlight": _highlighted})
    parser.disable(["link", "image", "autolink", "linkify", "reference"])
    # A reply's headings are none of the page's.
    parser.add_render_rule("heading_open", lambda *_: '<p class="heading">')
    parser.add_render_rule("heading_close", lambda *_: "</p>")
    parser.add_render_rule("table_open", lambda *_: '<div class="scroll" tabindex="0"><table>')
    parser.add_render_rule("table_close", lambda *_: "</table></div>")
    for cell in ("th_open", "td_open"):
        parser.add_render_rule(cell, _cell)
    return parser


def _cell(renderer: Any, tokens: Sequence["Token"], index: int, *_: object) -> str:
    """The content security policy allows no `style`."""
    token = tokens[index]
    return f'<{token.tag} class="right">' if token.attrs.get("style") == "text-align:right" else f"<{token.tag}>"


def _highlighted(code: str, language: str, _: str) -> str:
    """An empty result leaves the code to be escaped."""
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers import find_lexer_class_by_name
    from pygments.util import ClassNotFound

    try:
        lexer = find_lexer_class_by_name(language)(stripnl=False)
    except ClassNotFound:
        return ""
    return highlight(code, lexer, HtmlFormatter(nowrap=True, classprefix="t-")) if len(code) <= _MOST_CODE_CHARS else ""
