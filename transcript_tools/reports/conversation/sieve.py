"""The words that a text must have for a pattern to match it, so that all other text can be passed over unread."""

import re
from collections.abc import Iterator

import orjson
import polars as pl

from transcript_tools.secrets.patterns import SHAPES

_MASKS = [f"redacted_{kind}" for kind in (*SHAPES, "aws_secret", "bearer_token", "cookie", "password", "url_password")]
_QUANTIFIER = re.compile(r"(?:[*+?]|\{[^}]*\})\??")
_FLAGS = r"\(\?[imsRUu-]*"
_TOKEN = re.compile(
    rf"(?P<flags>{_FLAGS}\))|(?P<open>{_FLAGS}:|\(\?P?<[^>]*>|\((?!\?))|(?P<close>\))|(?P<bar>\|)"
    rf"|(?P<quantifier>{_QUANTIFIER.pattern})"
    # A quantifier takes only the last letter of a word.
    r"|(?P<word>[A-Za-z0-9]+(?![*+?{])|[A-Za-z0-9]|[^\x00-\x7f])"
    r"|\[\^?+\]?+(?:\\.|\[:\^?\w+:\]|[^\[\]\\])*\]|\\(?:[pPxuUb]\{[^}]*\}|[pP].|x..|u.{4}|U.{8}|.)"
    # Nested classes, and the flag under which a pattern can have comments.
    r"|(?P<unknown>[(\[])|.",
    re.DOTALL,
)
_OPTIONAL = re.compile(r"[*?]|\{[\s0]*[,}]")


def required_words(pattern: str) -> str:
    """A pattern for every text, or line of JSON, in which `pattern` can match once secrets are masked.

    It is to ignore case, and is empty where nothing can be ruled out. It has only letters and digits in their order,
    since anything else may be spelled in other ways, or lie apart.
    """
    tokens = list(_TOKEN.finditer(pattern))
    return "" if any(token.lastgroup == "unknown" for token in tokens) else _group(iter(tokens))


def spellings(piece: str) -> str:
    """JSON writers leave ASCII letters, digits and spaces alone, and may escape any other character."""
    if piece.isascii() and (piece.isalnum() or piece == " "):
        return piece
    usual = pl.escape_regex(orjson.dumps(piece).decode()[1:-1])
    units = re.findall("....", piece.encode("utf-16-be").hex())
    cased = piece.lower() != piece.upper()
    escaped = "".join(rf"\\u(?i:{'[0-9a-f]{4}' if cased else unit})" for unit in units)
    return rf"(?:{usual}|{escaped}|\\/)" if piece == "/" else f"(?:{usual}|{escaped})"


def before_mask(text: str) -> str:
    """`text` without an end that may be the start of a mask."""
    sizes = [size for size in range(len("redacted") + 1) if text.lower().endswith("redacted"[:size])]
    return text[: len(text) - max(sizes)]


def _group(tokens: Iterator[re.Match[str]]) -> str:
    """Takes the tokens up to the end of the group."""
    branches: list[list[str]] = [[]]
    for token in tokens:
        match token.lastgroup:
            case "close":
                break
            case "bar":
                branches.append([])
            case "open":
                branches[-1].append(_group(tokens))
            case "quantifier":
                if _OPTIONAL.match(token[0]):
                    branches[-1][-1:] = [""]
            case "word":
                word = _outside_masks(token[0].lower()) if token[0].isascii() else token[0]
                branches[-1].append(spellings(word) if word else "")
            case _:
                branches[-1].append("")
    required = [".*".join(filter(None, parts)) for parts in branches]
    return f"(?:{'|'.join(required)})" if all(required) else ""


def _outside_masks(word: str) -> str:
    """The part of `word` that cannot lie in a mask.

    A file has the secret where the text has a mask. If a hit depended on both, a search could spell the secret out.
    """
    if any(word in mask for mask in _MASKS):
        return ""
    start = max(size for size in range(len(word) + 1) if any(mask.endswith(word[:size]) for mask in _MASKS))
    return before_mask(word)[start:]
