"""Finds the values of variables, fields, options and headers whose name says that they are secret."""

import re
from collections.abc import Iterator
from string import ascii_letters, digits

from transcript_tools.secrets import patterns
from transcript_tools.secrets.literals import Literal, literal_at, word_at
from transcript_tools.secrets.spans import Span, if_secret
from transcript_tools.secrets.values import MASK, Need, login_password

_NAMED, _HEADER, _COOKIES = map(re.compile, (patterns.NAMED, patterns.HEADER, patterns.COOKIES))
_COOKIE = re.compile(r"=([A-Za-z0-9_.%+/=:~-]+)")
_NAME_CHARS = ascii_letters + digits + "_-"
# How far to look back for a name. A longer word is not searched again for further names, which would be quadratic.
_NEAR = 64

_END = patterns.ENDING + "$"
# People choose passwords, so any word can be one. Keys and tokens are made by machines.
_PASSWORD = re.compile(
    r"(?i:pass(?:word|wd|phrase|code)|(?:db|sql|smtp|mail|ftp|ssh|admin|root|user|redis|store|key|require)[_-]?"
    rf"(?:pass|pwd?)|(?:client|app|api|jwt|session|webhook)[_-]?secret){_END}|_(?:PASS|PWD?){_END}|^Pwd$"
)
_KEY = re.compile(
    r"(?i:secret|^pass|(?:access|auth|api)[_-]?token|(?:api|access|secret|private|priv|auth|signing|encryption|master"
    rf"|licen[cs]e|account|service|role|client|app|subscription|shared)[_-]?key){_END}"
)
# These also name a parser's token, a pass over data or a directory, but seldom in upper case.
_AMBIGUOUS = re.compile(rf"(?:(?i:token|[_-]pass|(?:^|[_-])pwd?)|[a-z](?:Pass|Pwd)){_END}")
_PERHAPS = re.compile(r"(?:[A-Z]_KEY|^[Xx]-.*-[Kk]ey|(?i:auth|creds|credentials?))(?:[_.-]\w+)?$")
_NO_SECRET = re.compile(
    rf"{MASK}|(?i:(?:public|publishable|page|pagination|continuation|next|idempotency|cache)[_-]?(?:key|token))"
)
_OTHER_USE = re.compile(r"(?i:pass)\s|PASS:|PWD=/")  # A verb, a test's result and the working directory.

_SETS_WITHOUT_SIGN = re.compile(r"(?:\bENV|\bsetx?|\bsetenv|\bset -[a-zA-Z]+|\blogin \S+) $")
_LABEL = re.compile(r"Password$|(?i:(?:password|passphrase|secret) |.* (?:password|passphrase|secret))")
_LINE_END = re.compile(r"[ \t]*(?:$|[\r\n]|\\n|#)")
_ENCODED_END = re.compile(r"%26|%22|%20|%2C")


def find(text: str) -> Iterator[Span]:
    yield from _in_headers(text)
    at = 0
    while lead := _NAMED.search(text, at):
        at = lead.end("name")
        name = _name_before(text, at)
        start = at - len(name)
        if _NO_SECRET.search(name) or _OTHER_USE.match(text, start):
            continue
        before = text[max(start - _NEAR, 0) : start]
        if before.endswith("${") and lead["sign"]:  # Of `${TOKEN:…}`, only a default is a value.
            literal, need = word_at(text, lead.end()), Need.ANY if lead["sign"] in (":-", ":=") else None
        else:
            literal = literal_at(text, lead.end())
            if "%3" in lead[0] and (end := _ENCODED_END.search(text, literal.start, literal.end)):
                literal = literal._replace(end=end.start())
            need = _need_of_link(text, lead, name, before, literal)
        kind = "aws_secret" if re.search("(?i)secret_?access_?key", name) else "password"
        for span in if_secret(text, literal, kind, need and _need_of_name(name, before, need)):
            yield span
            at = span.end
        if not literal.quoted and literal.end - literal.start > _NEAR:
            at = literal.end


def _name_before(text: str, end: int) -> str:
    before = text[max(end - _NEAR, 0) : end]
    return before[len(before.rstrip(_NAME_CHARS)) :]


def _need_of_link(text: str, lead: re.Match[str], name: str, before: str, literal: Literal) -> Need | None:
    """What the value must be like if the name is a password's. None if it is not the name's value at all."""
    after = text[literal.end : literal.end + 2]
    if lead["element"]:
        return Need.ANY if after == "</" else None
    if lead["below"] or lead["argument"]:
        is_yaml_block = "|" in lead[0] or ">" in lead[0]
        return Need.MIXED if literal.quoted or is_yaml_block else None
    if lead["words"]:
        is_option = name.startswith("-") and lead["words"] == " " and not name.startswith(("--no-", "--ask-"))
        if literal.quoted and (is_option or before.lower().endswith((" with ", "encrypted "))):  # The latter is SQL.
            return Need.ANY
        return Need.NO_NAME if is_option or _SETS_WITHOUT_SIGN.search(before) else Need.MIXED
    if literal.quoted:
        is_comparison = "==" in lead[0] or "!=" in lead[0]
        is_label = not name.isupper() and _LABEL.match(text[literal.start : literal.end])
        return Need.MIXED if is_comparison or is_label else Need.ANY
    if lead["sign"] == "= ":  # To a shell the value is empty, and a command follows.
        return Need.RANDOM if name.isupper() else Need.MIXED
    if lead["sign"] == "=" and not after.startswith((",", ")")):
        is_setting = name.isupper() or name.startswith("-") or before.endswith((";", "?", "&", "export ", "-e "))
        return Need.ANY if is_setting else Need.NO_NAME
    return Need.NO_NAME if _LINE_END.match(text, literal.end) and not before.endswith(".") else Need.MIXED


def _need_of_name(name: str, before: str, need: Need) -> Need | None:
    """The `need` of a link, raised for a name that is not clearly a password's."""
    if name.lower() == "key" and before.endswith(" "):  # `API key`
        name = _name_before(before, len(before) - 1) + name
    if _PASSWORD.search(name):
        return need
    if _KEY.search(name):
        return need if need is Need.ANY else Need.MIXED
    if _AMBIGUOUS.search(name):
        return need if need is Need.ANY and name.isupper() else Need.MIXED
    if _PERHAPS.search(name) or (name in ("key", "sig") and before.endswith(("?", "&"))):
        return Need.RANDOM
    return None


def _in_headers(text: str) -> Iterator[Span]:
    """`Authorization` and `Cookie`."""
    at = 0
    while lead := _HEADER.search(text, at):
        literal = word_at(text, lead.end())
        value = text[literal.start : literal.end]
        is_token = login_password(value) or (len(value) >= 20 and value.isalnum())
        yield from if_secret(text, literal, "bearer_token", Need.ANY if is_token else Need.MIXED)
        at = literal.end if len(value) > _NEAR else lead.end()
    for header in _COOKIES.finditer(text):
        for cookie in _COOKIE.finditer(text, *header.span(1)):
            yield from if_secret(text, Literal(*cookie.span(1)), "cookie", Need.RANDOM)
