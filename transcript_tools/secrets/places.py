"""Finds the passwords that have no name, and are known by their place in an address or a command."""

import re
from collections.abc import Iterator
from functools import lru_cache

from transcript_tools.secrets import patterns
from transcript_tools.secrets.literals import Literal, literal_at, word_at
from transcript_tools.secrets.spans import Span, if_secret
from transcript_tools.secrets.values import Need, is_chosen

# The password runs to the last `@` before the path or, if it holds a slash, to the first. A port is none.
_URL = r"""://[^\s:/"'`<>]{0,128}:(?![0-9]{2,5}[/?#,])([^\s/"'`]{1,256}|[^\s@"'`]{1,256})@[\w\[${%<]"""
_DSN = rf"""\w:([^\s:"'`]{{1,200}}){patterns.AFTER_DSN}"""
_PIPE = rf"""echo (?:-n )?["']?(?:\w+:)?([^\s"'`|<>\\]+)["']? ?\|[^|;&\n]{{0,200}}(?:{patterns.READS_PIPE})"""
# In a long word of addresses, one is not searched to the word's end again for each.
_PAIR = f"{patterns.PAIR}|{patterns.PAIR_AFTER_URL.replace('[!-~]+', '[!-~]{1,200}+')}"
_PROGRAMS = "|".join(patterns.OPTIONS)
_OPTIONS = {programs: rf"\s{option}" for programs, option in patterns.OPTIONS.items()}
_ARGUMENTS = re.compile(r"""(?:[^\n;|&`"'\\]++|\\\r?\n|"[^"\n]{0,2000}+"|'[^'\n]{0,2000}+'|[\\"']){0,200}""")
_OPTION_OF_FIND = re.compile(r" -p(?:rint0?|rune|erm|ath)(?!\S)")  # `find /var/lib/mysql -print`


def find(text: str, leads: list[tuple[int, int]]) -> Iterator[Span]:
    """The secrets in the lines that end with the stretches `leads`."""
    for start, end in leads:
        start = text.rfind("\n", 0, start) + 1
        yield from (span._replace(start=start + span.start, end=start + span.end) for span in _in_line(text[start:end]))


def _in_line(text: str) -> Iterator[Span]:
    for pattern in (_URL, patterns.ENCODED_URL, patterns.URL_USER, _DSN, _PIPE):
        kind = "password" if pattern == _PIPE else "url_password"
        need = Need.RANDOM if pattern == patterns.URL_USER else Need.ANY
        for match in re.finditer(pattern, text):
            yield from if_secret(text, Literal(*match.span(1)), kind, need)
    yield from _in_options(text)
    for lead in re.finditer(_PAIR, text):
        literal = word_at(text, lead.end())
        if re.match("[A-Z]+=", lead[0]):  # A variable holds no prose.
            yield from if_secret(text, literal, "password", Need.NO_NAME)
        elif is_chosen(text[literal.start : literal.end]):
            yield from if_secret(text, literal, "password", Need.MIXED)
    for lead in re.finditer(f"(?:{patterns.SQL}|{patterns.LOGIN})(?=[\"'])", text):
        is_prose = lead[0].startswith("identified") and "@" not in text[max(lead.start() - 30, 0) : lead.start()]
        yield from if_secret(text, literal_at(text, lead.end()), "password", Need.MIXED if is_prose else Need.ANY)


def _in_options(text: str) -> Iterator[Span]:
    """However often a command names a program, its arguments are searched once for that program's option."""
    command_end, searched_to = 0, dict.fromkeys(_OPTIONS.values(), 0)
    for program in re.finditer(_PROGRAMS, text):
        pattern, start = _option_of(program[0]), program.end()
        if start < searched_to[pattern] or not text.startswith((" ", ".exe "), start):
            continue
        if start >= command_end and (arguments := _ARGUMENTS.match(text, start)):
            command_end = arguments.end()
        # The later options of `sshpass` are those of the command that it runs.
        searched_to[pattern] = start + len(" -v -p ") if program[0] == "sshpass" else command_end
        option = re.compile(pattern).search(text, start, searched_to[pattern])
        if option and not _OPTION_OF_FIND.match(text, option.start()):
            literal = _value_of(option, text)
            searched_to[pattern] = literal.end
            yield from if_secret(text, literal, "password", Need.ANY)


@lru_cache
def _option_of(program: str) -> str:
    return next(option for programs, option in _OPTIONS.items() if re.fullmatch(programs, program))


def _value_of(option: re.Match[str], text: str) -> Literal:
    """Its quote may open within the match, as in `-u 'name:password'`."""
    if quote := re.search("[\"']", option[0]):
        whole = literal_at(text, option.start() + quote.start())
        return whole._replace(start=option.end(), end=max(whole.end, option.end()))
    return literal_at(text, option.end())
