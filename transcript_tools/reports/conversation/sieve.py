"""Turns a pattern for text into one for the lines of JSON that hold the text, so that the others need not be read.

It matches every line in which the pattern can match once the line is decoded and its secrets are masked. So it asks
for nothing where the text may have a mask. If a hit depended on what the file has there, a search could spell it out.
"""

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

import polars as pl

from transcript_tools.secrets.patterns import SHAPES

_KINDS = (*SHAPES, "aws_secret", "bearer_token", "cookie", "password", "url_password")
_MASKS = "".join(f"REDACTED_{kind}\n" for kind in _KINDS)
_ASCII = pl.Series([chr(code) for code in range(128)])
_SHORT_ESCAPES = {'"': '"', "\\": r"\\", "/": "/", "\b": "b", "\f": "f", "\r": "r", "\t": "t"}
_ANY = ".*"
_CODES = r"(?:\\u001.*)?"  # Masking removes terminal codes. Where they end need not be known here.
_MOST_ATOMS = 80  # Of a longer stretch, the start tells enough.

_FLAGS = r"\(\?[imsRUu-]*"
_TOKEN = re.compile(
    rf"(?P<empty>{_FLAGS}\)|[$^]|\\[ABz<>]|\\b(?:\{{[a-z-]+\}})?)|(?P<open>{_FLAGS}:|\(\?P?<[^>]*>|\((?!\?))"
    r"|(?P<close>\))|(?P<bar>\|)|(?P<repeat>(?:[*+?]|\{\s*(?P<least>\d*)[^}]*\})\??)"
    r"|\[\^?+\]?+(?:\\.|\[:\^?\w+:\]|[^\[\]\\])*\]|\\(?:[pPxuU]\{[^}]*\}|[pP].|x..|u.{4}|U.{8}|.)"
    r"|(?P<unknown>[(\[])|.",  # Nested classes, and the flag under which a pattern can have comments.
    re.DOTALL,
)


class _Atom(NamedTuple):
    """What matches one character."""

    text: str
    raw: str  # How JSON may spell it.
    in_masks: int  # A bit for each character of `_MASKS` that it matches.


class _Item(NamedTuple):
    """An atom or a group. One that is `optional` may occur any number of times."""

    what: "_Atom | list[list[_Item]]"
    optional: bool = False


def _bits(places: Iterator[bool]) -> int:
    return sum(1 << place for place, is_set in enumerate(places) if is_set)


_EVERYWHERE = _bits(char != "\n" for char in _MASKS)
_STARTS, _ENDS = _EVERYWHERE & ~(_EVERYWHERE << 1), _EVERYWHERE & ~(_EVERYWHERE >> 1)


class Sieve:
    """`raw` is for lines of JSON, and `words` for stored text. Either is empty where it can rule nothing out.

    `words` is simple enough for any engine. It is to ignore case, and to match across lines.
    """

    def __init__(self, pattern: str, *, ignore_case: bool, starts_in_masks: bool) -> None:
        """Unless a match `starts_in_masks`, the word `token` is not looked for in `REDACTED_github_token`."""
        tokens = list(_TOKEN.finditer(pattern))
        self._first = _EVERYWHERE if starts_in_masks else _STARTS
        self._cases = ("i", "-i") if re.search(r"\(\?[msRUu-]*i", pattern) else ("i" if ignore_case else "-i",)
        self._atoms: dict[str, _Atom] = {}
        branches = [[]] if any(token.lastgroup == "unknown" for token in tokens) else self._parsed(iter(tokens))
        raw = self._either(branches, opens=True, closes=True)
        self.raw = "" if raw == _ANY else raw
        self.words = _words(branches)

    def _parsed(self, tokens: Iterator[re.Match[str]]) -> list[list[_Item]]:
        """Takes the tokens up to the end of the group. `x{2,}` becomes `xxx*`."""
        branches: list[list[_Item]] = [[]]
        last: list[_Item] = []
        for token in tokens:
            match token.lastgroup:
                case "close":
                    break
                case "bar":
                    branches.append([])
                case "repeat":
                    least = int(token["least"] or token[0][0] == "+")
                    is_exact = least <= _MOST_ATOMS and token[0].rstrip("?") == f"{{{least}}}"
                    del branches[-1][len(branches[-1]) - len(last) :]
                    more = [] if is_exact else [_Item(item.what, optional=True) for item in last[:1]]
                    last = last * min(least, _MOST_ATOMS) + more
                    branches[-1] += last
                case kind:
                    what = self._parsed(tokens) if kind == "open" else None if kind else self._atom(token[0])
                    last = [_Item(what)] if what else []
                    branches[-1] += last
        return branches

    def _atom(self, text: str) -> _Atom:
        if text not in self._atoms:
            own = "|".join(f"(?{case}:{text})" for case in self._cases)
            chars = set(_ASCII.filter(_ASCII.str.contains(f"(?s){own}")))
            self._atoms[text] = _Atom(text, _in_json(text, own, chars), _EVERYWHERE & _bits(c in chars for c in _MASKS))
        return self._atoms[text]

    def _either(self, branches: list[list[_Item]], *, opens: bool, closes: bool) -> str:
        """A search is quickest if it starts with a fixed text, so what `opens` or `closes` the pattern is not `.*`."""
        patterns = []
        for items in branches:
            if len(items) > _MOST_ATOMS:
                items = [*items[:_MOST_ATOMS], _Item([[]])]
            parts = list(self._parts(items, opens=opens, closes=closes))
            while opens and parts and parts[0].endswith("*"):
                del parts[0]
            while closes and parts and parts[-1].endswith("*"):
                del parts[-1]
            stretches = (_CODES.join(same) for is_any, same in groupby(parts, _ANY.__eq__) if not is_any)
            patterns.append(_ANY * (parts[:1] == [_ANY]) + _ANY.join(stretches) + _ANY * (parts[-1:] == [_ANY]))
        return _ANY if any(not pattern.replace(_ANY, "") for pattern in patterns) else f"(?:{'|'.join(patterns)})"

    def _parts(self, items: list[_Item], *, opens: bool, closes: bool) -> Iterator[str]:
        covered = _in_masks(items, self._first if opens else _EVERYWHERE)
        for number, (what, optional) in enumerate(items):
            if isinstance(what, _Atom):
                part = _ANY if covered[number] else what.raw
            else:
                part = self._either(what, opens=opens and number == 0, closes=closes and number == len(items) - 1)
            yield part if not optional else _ANY if _ANY in part or isinstance(what, list) else f"(?:{part}{_CODES})*"


def _in_json(text: str, own: str, chars: set[str]) -> str:
    """JSON writers leave ASCII letters, digits and spaces alone, and may escape any other character.

    A passage also joins what lies apart in its record: at a line break, at the `: ` behind the name of a nested input,
    and between a slash command and its arguments.
    """
    if "\n" in chars:
        return _ANY
    ways = [own, *(rf"\\{escape}" for char, escape in _SHORT_ESCAPES.items() if char in chars)]
    if not re.fullmatch(r"[A-Za-z0-9 ]|\[[A-Za-z0-9-]+\]", text) or not "".join(chars).replace(" ", "x").isalnum():
        ways.append(r"\\u[0-9a-fA-F]{4}(?:\\u[dD][0-9a-fA-F]{3})?")
    ways += ['"'] * (":" in chars) + [" ?:.*", r"(?:<|\\u003[cC]).*"] * (" " in chars)
    return f"(?:{'|'.join(ways)})"


def _in_masks(items: list[_Item], first: int) -> list[bool]:
    """For each item, whether its character can be one of a mask, given the items on both its sides."""
    forwards = _reach(items, first, _STARTS, lambda places: places << 1)
    backwards = _reach(items[::-1], _EVERYWHERE, _ENDS, lambda places: places >> 1)
    return [bool(one & other) for one, other in zip(forwards, backwards[::-1], strict=True)]


def _reach(items: list[_Item], first: int, entries: int, step: Callable[[int], int]) -> list[int]:
    """The places in the masks that each item can reach, from the places `first` or by entering a mask at its edge."""
    reached, upcoming = [], first
    for what, optional in items:
        places = (upcoming | entries) & what.in_masks if isinstance(what, _Atom) else _EVERYWHERE
        while optional and isinstance(what, _Atom) and (more := step(places) & what.in_masks & ~places):
            places |= more
        reached.append(places)
        upcoming = _EVERYWHERE if isinstance(what, list) else step(places) | (upcoming if optional else 0)
    return reached


def _words(branches: list[list[_Item]]) -> str:
    patterns = []
    for items in branches:
        parts = (
            " " if optional else f" {_words(what)} " if isinstance(what, list) else _letter(what)
            for what, optional in items
        )
        patterns.append(_ANY.join("".join(parts).split()))
    return f"(?:{'|'.join(patterns)})" if all(patterns) else ""


def _letter(atom: _Atom) -> str:
    return atom.text if atom.text.isascii() and atom.text.isalnum() else " "
