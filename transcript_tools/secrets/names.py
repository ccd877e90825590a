"""Finds secrets by two signs together: a word nearby that names one, and a value that looks like one.

The weaker the word, and the looser its link to the value, the more the value itself has to look like a secret.
"""

import re
from collections.abc import Iterator
from itertools import islice
from string import ascii_letters, digits
from typing import NamedTuple

from transcript_tools.secrets.literals import Literal, literal_at, word_at
from transcript_tools.secrets.patterns import ENGLISH, FOREIGN, QUOTE, SIGN
from transcript_tools.secrets.spans import Span, if_secret
from transcript_tools.secrets.values import MASK, Need, is_chosen

_WORD = re.compile(rf"(?:(?P<foreign>{FOREIGN})|(?:{ENGLISH})s?(?![a-z]|(?<=[A-Z]{{2}})[A-Z]))[A-Za-z0-9_-]*")
_LONG_WORD = re.compile(r"""[^\s"'`;&|,]{200,}""")
_NEAR_CHARS, _NEAR_WORDS = 120, 10

# What a name says. People choose passwords, so any word can be one. Keys and tokens are made by machines.
_PASSWORD = re.compile(
    r"(?i:pass(?:word|wd| ?phrase|code|wort)|(?:db|sql|smtp|mail|ftp|ssh|admin|root|user|redis|store|key|require)[_-]?"
    r"(?:pass|pw)|(?:client|app|api|jwt|session|webhook)[_-]?secret|^pw$)|_(?:PASS|PW)|^Pwd$"
)
_KEY = r"(?:api|access|private|priv|auth|signing|encryption|master|licen[cs]e|account|service|role|client|app|shared)"
_TOKEN = re.compile(rf"(?i)(?:secret|pass|pwd?|psk|token|bearer|authorization|{_KEY}[ _-]?key)(?!s)")
_KIND = re.compile(r"(?i)(?P<aws_secret>secret_?access)|(?P<bearer_token>^bearer$|authorization$)|(?P<cookie>cookie$)")
_NO_SECRET = re.compile(
    rf"{MASK}|^PASS:|PWD=/|^(?i:pass (?!phrase))"  # A test's result, the working directory and a verb.
    r"|(?i:(?:pub|public|publishable|page|pagination|continuation|next|idempotency|cache)[ _-]?(?:key|token))"
    r"|(?:_ID|Id|_id|(?i:hash|encrypted))\b|(?i:enclave)"
)
_ENDS_WITH_THE_WORD = re.compile(
    r"(?i)(?:pass|word|wd|phrase|code|wort|pw|psk|secret|token|key|bearer|auth|credentials?)"
    r"(?:[_.-]?(?:[0-9]|base|value|data|confirm|confirmation|old|new|prod|production|staging|live|dev|test))?$"
)

# What sets a name to the value that follows.
_TYPE = r": ?(?:str|string|String|&str|SecretStr|Optional\[str\])| string"
_SETS = re.compile(
    rf"{QUOTE}?,?\s+{QUOTE}?value{QUOTE}? ?[:=] ?"  # key="Password" value="…"
    rf"|(?:{QUOTE}\]?|\*\*|`|{_TYPE})?[ \t]*{SIGN}(?:\*\* )?(?:%20|[ \t]*)"
    rf"|>| (?:is|was)(?: now)?:? (?={QUOTE})| |%20"
)
_SETS_WITHOUT_SIGN = re.compile(r"(?:\bENV|\bsetx?|\bsetenv|\bset -[a-zA-Z]+|\blogin (?!with|by|using|and)\S+) $")
_SETS_A_STRING = re.compile(r"(?i)\b(?:with|encrypted|use|using)(?: the)? $")  # Without quotes, prose follows.
_LABEL = re.compile(r"[A-Z][a-z]+ [a-z]|Password$|(?i:.*\b(?:password|passphrase|secret|is|be|too|must) |.* pass)")
_LINE_END = re.compile(r"[ \t]*(?:$|[\r\n]|\\n|#)")
_ENCODED_END = re.compile(r"%26|%22|%20|%2C")

# What may lie between a name and a value near it, and what that value may be like.
# A line that announces a value reaches it past empty lines, a fence or a line number.
_REACH = re.compile(r"(?:(?:.*(?:[:=：>|]-?|\*\*| is) ?)?\r?\n(?:\s|```[a-z]*|[0-9]+[→\t])*)?.*")
_CANDIDATE = re.compile(r"(?<![%@])[A-Za-z0-9][A-Za-z0-9_.+/@#%!*^~$-]*")
_OTHER_SUBJECT = re.compile(
    r"""^[/+@%]|^\.\w+\(|[.!?]\s|[;&{}]|://|(?:[:=].*[\w"'] ?|, ?"\w+")(?<!value)(?<!value")[:=]"""
    r"|(?i:(?<![a-z])(?:o?id|hash|sha\d*|commit|digest|name|file|path|url|address|fingerprint)\W*$)"
)
_NEXT_TO = re.compile(r"""(?: (?:is now|is|was|to):? |: [|>]-?\s+)["'`]?|(?:["'],|\(|:| =| )\s*["']""")
_IS = "is|was|be|to|now|ist|lautet|es|est|é|è|är|er|je|jest|là|это"  # In the languages whose word for password we know.
_POINTS_AT = re.compile(rf"""(?i)(?:^|^'s|[:=：>|—–是は]| -|\b(?:{_IS}|basic|token|bot|apikey))\W*$|["'`]$""")
_NO_VALUE = re.compile(r"^(?:toolu|msg|req|call)_|\.\.|[:=][^=]|^[a-z-]{3,}[./][a-z-]{2}|^[0-9a-f]{7,15}$")
_COMMIT_OR_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{8}-[0-9a-f-]{27}")
_FOR_AN_ADDRESS = re.compile(r" (?:for|to|of|on|at) \S?[a-z]+://\S{1,200}?(?::| is| was) ")
_BEFORE = re.compile(r"""([^\s"'`;]+)["'`]? (?:as |(?:as|is) (?:the|my|our|your) (?:[A-Za-z]+ ){0,2})$""")
_TABLE = re.compile(r"[^|\n]{0,12}\|.*\n\|[ :]*--(?:.*\n\|)*.*")
_CSV_HEADING = re.compile(r"[\w -]{1,30}([,\t])(?:[\w -]{1,30}\1)*[\w -]{1,30}\r?\n")
_LINE = re.compile(r".+\n?")
_COOKIES = re.compile(rf"""{QUOTE}?: ?{QUOTE}?([A-Za-z0-9_.-]+=[^\r\n"'`\\]+)""")
_COOKIE = re.compile(r"=([A-Za-z0-9_.%+/=:~-]+)")


class _Name(NamedTuple):
    """A whole name with a naming word in it, such as `DB_PASSWORD_READONLY`."""

    text: str
    before: str
    end: int
    need: Need  # The least that it asks of a value.
    kind: str


def find(text: str, leads: list[tuple[int, int]]) -> Iterator[Span]:
    """The secrets that are named by a word in or beside the stretches `leads`, which are in order."""
    at = 0
    for start, end in leads:
        while (word := _WORD.search(text, max(at, start - 8), end + 80)) and word.start() < end:
            at = word.end()
            if not (name := _name_around(text, word)):
                continue
            if spans := list(_set_to(text, name)) if word["foreign"] or _ENDS_WITH_THE_WORD.search(name.text) else []:
                at = spans[0].end
            yield from spans or _near(text, name)
            if long_word := _LONG_WORD.match(text, at):  # To look for further names in it would be quadratic.
                at = long_word.end()


def _name_around(text: str, word: re.Match[str]) -> _Name | None:
    head = text[max(word.start() - _NEAR_CHARS, 0) : word.start() + word[0].startswith(" ")]
    before = head.rstrip(ascii_letters + digits + "_-")
    name = head[len(before) :] + word[0].lstrip()
    phrase = before[-16:].rpartition(" ")[0] + " key" if name.lower() == "key" else name  # `API key`
    if len(name) > 64 or _NO_SECRET.search(phrase + text[word.end() : word.end() + 2]):
        return None
    is_password = word["foreign"] or _PASSWORD.search(name)
    need = Need.ANY if is_password else Need.MIXED if _TOKEN.search(phrase) else Need.RANDOM
    kind = _KIND.search(name)
    return _Name(name, before, word.end(), need, str(kind.lastgroup) if kind else "password")


def _set_to(text: str, name: _Name) -> Iterator[Span]:
    """The value of a variable, field or option, where even a plain word can be the secret."""
    if not (link := _SETS.match(text, name.end)) or (name.need is Need.RANDOM and "%" not in link[0]):
        return
    if name.before.endswith("${"):  # Of `${TOKEN:…}`, only a default is a value.
        yield from if_secret(text, word_at(text, link.end()), name.kind, Need.ANY if link[0] in (":-", ":=") else None)
        return
    literal = literal_at(text, link.end())
    if "%" in link[0] and (end := _ENCODED_END.search(text, literal.start, literal.end)):
        literal = literal._replace(end=end.start())
    need = _need_of_link(text, name, link[0], literal)
    if need and name.need is Need.MIXED:
        # In lower case such a word also names a parser's token or a directory. A number is a limit or a count.
        is_clear = name.text.isupper() or re.search(r"(?i)secret|key|^pass|(?:access|auth|api)[_-]?token", name.text)
        is_count = re.match(r"(?i).*(?:token|pass)\W+[0-9_.]{1,9}k?$", name.text + text[name.end : literal.end])
        need = need if is_clear and need is Need.ANY and not is_count else Need.MIXED
    yield from if_secret(text, literal, name.kind, name.need if name.need is Need.RANDOM else need)


def _need_of_link(text: str, name: _Name, link: str, literal: Literal) -> Need | None:
    """What the value must be like if the name is a password's. None if it is not the name's value at all."""
    after, is_upper = text[literal.end : literal.end + 2], name.text.isupper()
    is_option = name.text.startswith("-") and not name.text.startswith(("--no-", "--ask-"))
    if link == ">":
        return Need.ANY if after == "</" else None
    if link in (" ", "%20"):
        if (
            is_option
            or _SETS_WITHOUT_SIGN.search(name.before)
            or (literal.quoted and _SETS_A_STRING.search(name.before))
        ):
            return Need.ANY if literal.quoted else Need.NO_NAME
        return Need.MIXED if name.kind == "bearer_token" else None
    if link.startswith((" is", " was")) and not (literal.quoted and name.need is Need.ANY):
        return None
    if literal.quoted:
        value = text[literal.start : literal.end]
        is_label = not is_upper and _LABEL.match(value.lower() if name.text.endswith("hrase") else value)
        return Need.MIXED if is_label or "==" in link or "!=" in link else Need.ANY
    if link == "= ":  # To a shell the value is empty, and a command follows.
        return Need.RANDOM if is_upper else Need.MIXED
    if link == "=" and not after.startswith((",", ")")):
        is_setting = is_upper or is_option or name.before.endswith((";", "?", "&", "export ", "-e "))
        return Need.ANY if is_setting else Need.NO_NAME
    return Need.NO_NAME if _LINE_END.match(text, literal.end) and not name.before.endswith(".") else Need.MIXED


def _near(text: str, name: _Name) -> Iterator[Span]:
    """A value before the name, in the column below it, or within a few words after it, perhaps on the next line."""
    if name.kind == "cookie":
        header = _COOKIES.match(text, name.end)
        for cookie in _COOKIE.finditer(text, *header.span(1)) if header else ():
            yield from if_secret(text, Literal(*cookie.span(1)), "cookie", Need.RANDOM)
        return
    for literal, gap in _candidates(text, name):
        yield from if_secret(text, literal, name.kind, _need_of_gap(name, gap, text[literal.start : literal.end]))


def _need_of_gap(name: _Name, gap: str, value: str) -> Need | None:
    """What a value must be like, given the text between its name and it."""
    is_pointed_at, is_weak = _POINTS_AT.search(gap), name.need is Need.RANDOM
    is_prose = name.need is Need.MIXED and name.text.isalpha() and name.text[1:].islower()  # "design token gray-900"
    if not is_weak and ".." not in value and (_NEXT_TO.fullmatch(gap) or (not gap.strip(" \t") and not is_prose)):
        return Need.MIXED
    if _NO_VALUE.search(value) or (is_weak and not is_pointed_at):
        return None
    if _COMMIT_OR_ID.fullmatch(value) and (not is_pointed_at or "\n" in gap[:2] or name.text.lower() == "key"):
        return None
    may_be_plain = name.kind == "bearer_token" or (name.need is Need.ANY and is_chosen(value))
    return Need.MIXED if is_pointed_at and may_be_plain else Need.RANDOM


def _candidates(text: str, name: _Name) -> Iterator[tuple[Literal, str]]:
    """Each word near `name`, and the text between them."""
    if (" as " in name.before[-32:] or " is " in name.before[-32:]) and (value := _BEFORE.search(name.before)):
        yield word_at(text, name.end - len(name.text) - len(name.before) + value.start(1)), ": "
    if "|" in name.before[-12:] and (table := _TABLE.match(text, name.end)):
        column = text.count("|", text.rfind("\n", 0, name.end) + 1, name.end)
        for cell in re.compile(rf"\n(?:[^|\n]*\|){{{column}}}[ `]*").finditer(text, name.end, table.end()):
            yield word_at(text, cell.end()), ": "
    if name.need is Need.ANY and (cells := [*_csv_column(text, name)]):
        yield from ((cell, ": ") for cell in cells)
        return
    if address := _FOR_AN_ADDRESS.match(text, name.end):
        yield literal_at(text, address.end()), ": "
    reach = _REACH.match(text, name.end, name.end + _NEAR_CHARS)
    for word in islice(_CANDIDATE.finditer(text, name.end, reach.end() if reach else 0), _NEAR_WORDS):
        if len(word[0]) >= (16 if word[0].isalpha() else 6):
            if _OTHER_SUBJECT.search(gap := text[name.end : word.start()]):
                return
            yield literal_at(text, word.start() - (gap.endswith(("'", '"')) and gap[-2:-1] != "\\")), gap


def _csv_column(text: str, name: _Name) -> Iterator[Literal]:
    """The cells below `name`, if it is a heading of rows as a spreadsheet copies or saves them."""
    before = name.before.rpartition("\n")[2]
    if not (heading := _CSV_HEADING.match(text, name.end - len(name.text) - len(before))):
        return
    mark, at = heading[1], heading.end()
    column, width = before.count(mark), heading[0].count(mark) + 1
    while (row := _LINE.match(text, at)) and len(cells := row[0].rstrip("\r\n").split(mark)) == width:
        if _WORD.fullmatch(cells[column]) and cells[column].isalpha():  # Another heading.
            return
        start = at + sum(len(cell) + 1 for cell in cells[:column])
        yield Literal(start, start + len(cells[column]))
        at = row.end()
