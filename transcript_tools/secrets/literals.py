"""Reads the value that follows a lead, in a shell command, a file of settings, code or prose.

Which of those a text is cannot be known. So whatever a shell might act on is kept out of the value's mask, and a masked
command parses as it did.
"""

import re
from typing import NamedTuple

_OPENING = re.compile(r"""[bruN@$]?(\\{0,7}["']|&quot;|%22)""")
_SUBSTITUTION = re.compile(r"\$\([a-z]|`[^`]*`")
_CODE_AFTER_A_STRING = re.compile(r"[;|&<>),]|\S*+\s")

_PLAIN = r"""[^\s"'`;|&<>(){}\[\]\\,$]*+"""
# A word may also hold escaped marks, commas that do not start the next field, and a `$` that opens nothing.
_WORD = re.compile(rf"""{_PLAIN}(?:(?:\\[^\w\s"'`\\]|,(?![\w-]{{0,40}}[:=\s"'])|\$(?![({{"'])){_PLAIN}){{0,50}}""")
# In a file of settings an operator is part of the password. But a field, a command or a file may follow it instead.
_FIELD = r"[;&][A-Za-z][\w.-]{0,30}=|;[A-Za-z ]{1,30}=|&(?:amp|quot|lt|gt);"
_COMMAND = r"""&[a-z]+ |[;|<>](?:[a-z./~][a-z./_-]{1,80}[0-9]?)(?![^\s"';|&<>)])"""
_OPERATORS = r"(?!&&[a-z ./]|\|\||[<>]&)[;|&<>(){}\[\]]{1,3}(?=[\w@#%^*!+~?=-]|\$\w)"
_MORE = re.compile(f"(?!{_FIELD}|{_COMMAND}){_OPERATORS}{_WORD.pattern}")
_MOST_OPERATORS = 8

_QUOTED_SYNTAX = re.compile(r"""((?<!\\)\\*+["'`]|\$\()""")
_BARE_SYNTAX = re.compile(r"""((?<!\\)\\*+["'`]|(?<!\\)[;|&<>(){}\[\]]#?|^#)""")


class Literal(NamedTuple):
    """Where a value is, without its quotes."""

    start: int
    end: int
    quoted: bool = False


def literal_at(text: str, at: int) -> Literal:
    """The string in quotes or the word that starts at `at`. It may be empty."""
    if opening := _OPENING.match(text, at):
        at = opening.end()
        if string := _string(text, at, opening[1]):
            return string
    elif text.startswith(" `", at - 1):  # Markdown.
        word = word_at(text, at + 1)
        return word if text.startswith("`", word.end) else Literal(at, at)
    return word_at(text, at, _MOST_OPERATORS)


def word_at(text: str, at: int, operators: int = 0) -> Literal:
    """The word that starts at `at`, across so many `operators`, and without the punctuation of prose."""
    match = _WORD.match(text, at)
    end = match.end() if match else at
    while operators and (end > at or text.startswith("&", at)) and (more := _MORE.match(text, end)):
        end, operators = more.end(), operators - 1
    return Literal(at, at + len(text[at:end].removesuffix("**").rstrip(".,:?")))


def _string(text: str, start: int, quote: str) -> Literal | None:
    """The string that `quote` opens just before `start`, unless the quote closes one, as in `grep "token=" a`."""
    unescaped = {"'": "", '"': r"(?<![^\\]\\)"}.get(quote, r"(?<!\\)")
    closing = re.compile(r"\n|" + unescaped + re.escape(quote)).search(text, start)
    if not closing or closing[0] == "\n":
        return None
    value = text[start : closing.start()]
    if _SUBSTITUTION.search(value) or text[closing.end() : closing.end() + 1].isalnum() or value.startswith(" "):
        return None
    if len(quote) > 1 and " " in value and _BARE_SYNTAX.search(value):  # An escaped quote protects no operator.
        return None
    seems_to_close = text[max(start - 80, 0) : start].rpartition("\n")[2].count(quote) % 2 == 0
    if seems_to_close and _CODE_AFTER_A_STRING.match(value):
        return None
    return Literal(start, closing.start(), quoted=True)


def masked(text: str, literal: Literal, mask: str) -> str:
    """What takes the value's place: `mask`, on each side of any syntax that the value holds."""
    is_string_to_a_shell = literal.quoted and text[literal.start - 2] != "\\"
    parts = (_QUOTED_SYNTAX if is_string_to_a_shell else _BARE_SYNTAX).split(text[literal.start : literal.end])
    parts[::2] = [mask if part else "" for part in parts[::2]]
    return "".join(parts)
