"""A search passes over only those lines in which it cannot match."""

import json
import re

import orjson
import polars as pl
import pytest
from facts.secret_cases import COMMANDS, TOKENS
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from transcript_tools.claude_code.records.passages import passages, readable
from transcript_tools.errors import InvalidOption
from transcript_tools.reports.conversation.matching import Block, Matcher
from transcript_tools.reports.conversation.sieve import Sieve
from transcript_tools.secrets.masking import mask

TEXTS = [
    "mix 12\nmix-mix",
    'a "mix" \\ é語 x',
    "\x1b[31mmix\x1b[0m 12",
    "m\x1b[1mix\t/\x1b]0;title\x07x 😀\r\n12",
    "password=hunter2Xy9z mix",
    f"x{TOKENS[4][1]}-12 PASS='mix \"12' {TOKENS[0][1]}é",
    "mysql -pS3cretPw9 mix",
    "<command-name>/mix</command-name><command-args>12 é</command-args>",
]
RECORDS = [{"type": "user", "message": {"content": text}} for text in TEXTS]
RECORDS.append(
    {"type": "assistant", "message": {"content": [{"type": "tool_use", "input": {"a": {"mix": [12], "x": "é"}}}]}}
)
SPELLINGS = (orjson.dumps, lambda record: json.dumps(record).replace("/", r"\/").replace("<", r"\u003C").encode())
LINES = [Block(1, 0, b"\n".join(spell(record) for spell in SPELLINGS for record in RECORDS))]
STARTS = [0, *(found.end() for found in re.finditer(b"\n", LINES[0].data))]
SHOWN = readable([passage.text for record in RECORDS for passage in passages(record)], names=False).to_list()
PIECES = r"mix MIX x 12 é É 語 pR pRED word password REDACTED_ = - : \" \\ "
PIECES += r"\s \n \d \w \b \x6d \p{L} . ^ $ [a-z] [^]x] [[a-m]x] \S \W \t / 😀 [A-Z] [^\s\d] en _"
ATOMS = st.sampled_from([*PIECES.split(), " ", "(?i)", "(?x)"])
PATTERNS = st.recursive(
    ATOMS,
    lambda inner: (
        st.lists(inner, min_size=2, max_size=3).map("".join)
        | st.builds("{}|{}".format, inner, inner)
        | st.builds("{}{})".format, st.sampled_from(["(", "(?:", "(?i:"]), inner)
        | st.builds(str.__add__, inner, st.sampled_from(["?", "*", "+", "+?", "{0,2}", "{2}", "{2,}", "{9}"]))
    ),
    max_leaves=5,
)


@settings(max_examples=200)
@given(PATTERNS)
def test_sifting_loses_no_match(pattern):
    try:
        matcher = Matcher(pattern, regex=True)
    except InvalidOption:
        assume(False)
    assert list(matcher.matches(matcher.sift(LINES))) == list(matcher.matches(LINES))


@settings(max_examples=200)
@given(st.sampled_from(SHOWN), st.data())
def test_any_stretch_of_what_is_shown_is_found(text, data):
    """Also with some of its characters replaced by classes. A literal text does not start inside a mask."""
    start = data.draw(st.integers(0, len(text) - 1))
    part = text[start : start + data.draw(st.integers(1, 30))]
    ways = [[pl.escape_regex(char)] * 3 + ["(?s:.)", r"\w+" if char.isalnum() else r"[^0-9]"] for char in part]
    matchers = [Matcher("".join(data.draw(st.sampled_from(way)) for way in ways), regex=True)]
    if not any(found.start() < start < found.end() for found in re.finditer(r"REDACTED_\w+", text)):
        matchers.append(Matcher(part, ignore_case=False))
    for matcher in matchers:
        texts = {match.pos for match in matcher.matches(matcher.sift(LINES))}
        assert {at for at, shown in zip(STARTS, SHOWN * 2, strict=True) if shown == text} <= texts


@pytest.mark.parametrize(
    ("pattern", "passes", "fails"),
    [
        (r"balance was -\d+", "balance was -5", "balance was -x"),
        (r"[0-9]{9}z", "123456789z", "12345678z 9"),
        (r"(foo|baz)+\.js", r"baz\u002ejs", "baz js"),
        (r"[q-z]{14}", "q" * 11, "q" * 10),  # The rest could lie in a mask on either side.
    ],
)
def test_lines_are_ruled_out(pattern, passes, fails):
    sieve = Sieve(pattern, ignore_case=True, starts_in_masks=True)
    assert pl.Series([passes, fails]).str.contains(sieve.raw).to_list() == [True, False]


def test_a_pattern_cannot_spell_a_secret_out():
    """Each matches the mask. A hit only where the file has the guess would tell the secret, letter by letter."""
    for guess in ("hunter", "wrong"):
        matcher = Matcher(f"password=(?:R|{guess})", regex=True)
        assert [match.match for match in matcher.matches(matcher.sift(LINES))] == ["password=R"] * 2


def test_no_word_of_any_mask_is_required():
    masked = "\n".join(mask(pl.Series([*(token for _, token in TOKENS), *COMMANDS])))
    masks = set(re.findall(r"REDACTED(?:_[a-z]+)+", masked))
    assert len(masks) > 20
    assert [found for found in masks if Sieve(found, ignore_case=False, starts_in_masks=True).raw] == []
