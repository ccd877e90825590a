"""A regular expression passes over only those lines in which it cannot match."""

import re

import orjson
import polars as pl
import pytest
from builder import line
from facts.secret_cases import COMMANDS, TOKENS
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from transcript_tools.errors import InvalidOption
from transcript_tools.reports.conversation.matching import Block, Matcher
from transcript_tools.reports.conversation.sieve import required_words
from transcript_tools.secrets.masking import mask

TEXTS = [
    "mix 12\nmix-mix",
    'a "mix" \\ é語 x',
    "\x1b[31mmix\x1b[0m 12",
    "password=hunter2Xy9z mix",
    "mysql -pS3cretPw9 mix",
    "<command-name>/mix</command-name><command-args>12 é</command-args>",
]
RECORDS = [{"type": "user", "message": {"content": text}} for text in TEXTS]
RECORDS.append(
    {"type": "assistant", "message": {"content": [{"type": "tool_use", "input": {"a": {"mix": [12, "é"]}}}]}}
)
LINES = [Block(1, 0, b"".join(map(line, RECORDS)) + b"\n".join(map(orjson.dumps, RECORDS)))]
PIECES = r"mix MIX x 12 é É 語 pR pRED word password REDACTED_ = - : \" \\ "
PIECES += r"\s \n \d \w \b \x6d \p{L} . ^ $ [a-z] [^]x] [[a-m]x]"
ATOMS = st.sampled_from([*PIECES.split(), " ", "(?i)", "(?x)"])
PATTERNS = st.recursive(
    ATOMS,
    lambda inner: (
        st.lists(inner, min_size=2, max_size=3).map("".join)
        | st.builds("{}|{}".format, inner, inner)
        | st.builds("{}{})".format, st.sampled_from(["(", "(?:", "(?i:"]), inner)
        | st.builds(str.__add__, inner, st.sampled_from(["?", "*", "+", "+?", "{0,2}", "{2}"]))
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


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        (r"balance was -\d+", "(?:balance.*was)"),
        (r"^\w+Fault: (?P<why>.*)$", "(?:fault)"),
        (r"(?i)colou?r|shades{0,2}", "(?:colo|shade)"),
        (r"(foo|baz)+ (quux)?", "(?:(?:foo|baz))"),
        (r"foo|\d+", ""),
        (r"[A-Z]+-\d+", ""),
        (r"(?x) foo # bar", ""),
        # These could lie in a mask, such as REDACTED_github_token.
        (r"github.token", ""),
        (r"error", "(?:rro)"),  # So could its ends: in REDACTED_cookie, or at the start of any mask.
    ],
)
def test_the_words_of_a_pattern(pattern, words):
    assert required_words(pattern) == words


def test_a_pattern_cannot_spell_a_secret_out():
    """Each matches the mask. A hit only where the file has the guess would tell the secret, letter by letter."""
    for guess in ("hunter", "wrong"):
        matcher = Matcher(f"password=(?:R|{guess})", regex=True)
        assert [match.match for match in matcher.matches(matcher.sift(LINES))] == ["password=R"] * 2


def test_no_word_of_any_mask_is_required():
    masked = "\n".join(mask(pl.Series([*(token for _, token in TOKENS), *COMMANDS])))
    masks = set(re.findall(r"REDACTED(?:_[a-z]+)+", masked))
    assert len(masks) > 20
    assert {found: words for found in masks if (words := required_words(found))} == {}
