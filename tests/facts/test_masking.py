import random
import re
import string
import subprocess
import sys
import zlib
from base64 import urlsafe_b64encode

import polars as pl
import pytest
import tree_sitter_bash
from hypothesis import given, settings
from hypothesis import strategies as st
from secret_cases import COMMANDS, HEX, LOOK_ALIKES, OTHER_TEXTS, TOKENS, made_up
from tree_sitter import Language, Parser

from transcript_tools.secrets import masking, patterns

AWS, GITHUB = TOKENS[0][1], TOKENS[4][1]
KEY_LINES = [made_up(64, seed=seed) for seed in range(3)]
BEGIN, END = "-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----"


def mask(text):
    return masking.mask(pl.Series([text]))[0]


def kinds(text):
    return masking.find(pl.DataFrame({"row": [1], "text": [text]}))["secret"].to_list()


def written(case):
    return re.sub("[«»]", "", case)


def syntax(command):
    """The parse tree. A word that held a variable or a mark is one word like any other."""

    def shape(node):
        inner = [tree for child in node.children if (tree := shape(child))]
        if node.type in ("word", "number", "simple_expansion", "string_content", "$"):
            return None
        return (inner or None) if node.type == "concatenation" else (node.type, inner)

    return shape(Parser(Language(tree_sitter_bash.language())).parse(command.encode()).root_node)


@pytest.mark.parametrize("case", COMMANDS + OTHER_TEXTS)
def test_a_secret_is_masked_and_nothing_around_it(case):
    masked = mask(written(case))
    assert re.sub("REDACTED_[a-z_]+", "«»", masked) == re.sub("«.*?»", "«»", case)
    assert mask(masked) == masked


def test_a_masked_command_parses_as_it_did():
    assert [case for case in map(written, COMMANDS) if syntax(mask(case)) != syntax(case)] == []


@pytest.mark.parametrize("text", LOOK_ALIKES)
def test_a_look_alike_is_left_alone(text):
    assert (mask(text), kinds(text)) == (text, [])


@pytest.mark.parametrize(("kind", "token"), TOKENS)
def test_a_token_is_known_by_its_shape(kind, token):
    assert mask(f"echo '{token}' > f; TOKEN={token}") == f"echo 'REDACTED_{kind}' > f; TOKEN=REDACTED_{kind}"
    assert kinds(f"{token} TOKEN={token}") == [kind]


def test_the_mask_names_the_kind():
    assert mask("curl -H 'Authorization: Bearer Kv83nWq5Tz' https://me:Kv83nWq5Tz@a.test/?token=Kv83nWq5Tz") == (
        "curl -H 'Authorization: Bearer REDACTED_bearer_token' "
        "https://me:REDACTED_url_password@a.test/?token=REDACTED_password"
    )


@pytest.mark.parametrize(
    "before", ["%3D", "%253D", "%20", "=3D", r"\n", r"\u003d", r"\x3d", r"\033[31m", r"\e[1m", "_"]
)
def test_an_encoding_before_a_token_does_not_hide_it(before):
    for kind, token in TOKENS[:5]:
        assert mask(f"a{before}{token}") == f"a{before}REDACTED_{kind}"
        assert kinds(f"a{before}{token}") == [kind]


@pytest.mark.parametrize(
    "escape",
    ["\x1b[31m", "\x1b[38:5:1m", "\x1b[2K", "\x1b[?25l", "\x1b(B", "\x1b]0;a\x07", "\x1b]8;;a:b\x1b\\", "\x1b"],
)
def test_terminal_escapes_go_and_hide_nothing(escape):
    text = f"see{escape}{GITHUB[:9]}{escape}{GITHUB[9:]} DB_{escape}PASSWORD={escape}Kv83nWq5Tz{escape}"
    assert mask(text) == "seeREDACTED_github_token DB_PASSWORD=REDACTED_password"
    assert kinds(text) == ["github_token", "password"]


def test_part_of_a_picture_is_no_token():
    picture = f"{made_up(100)}AIza{made_up(100)}/{made_up(30)}{AWS}+"
    assert (mask(picture), kinds(picture)) == (picture, [])


@pytest.mark.parametrize("gap", ["\n", "\r\n", r"\n", " ", "\n    12→", "\n    12\t", "\n+", "\n# ", '\\n" +\n  "'])
def test_a_private_key_is_masked_however_its_lines_are_joined(gap):
    whole, cut = gap.join([BEGIN, *KEY_LINES, "Kv8=", END]), gap.join([BEGIN, *KEY_LINES])
    assert mask(f"'{whole}'; ls") == "'REDACTED_private_key'; ls"
    assert mask(f"{cut}\nand so on") == "REDACTED_private_key\nand so on"
    assert kinds(whole) == kinds(cut) == ["private_key"]


def jwt(claims):
    return f"eyJ{made_up(20)}.{urlsafe_b64encode(claims.encode()).decode().rstrip('=')}.{made_up(43)}"


@pytest.mark.parametrize(
    "text",
    [
        "AKIA" + "IOSFODNN7EXAMPLE",
        "AKIA" + "ABCDEFGHIJKLMNOP",
        "AKIA" + "Q7" * 8,
        "ghp_" + "x" * 36,
        "ghp_" + "a1b2c3d4e5f6g7h8i9j0k1l2m3n4o5p6q7r8",
        "sk-ant-api03-not-a-real-key-for-the-suite",
        f"sk-ant-api03-{made_up(24)}...",
        "sk_test_" + made_up(24),
        "xoxb-" + "1234567890-1234567890-" + made_up(24),
        f'FAKE_TOKEN = "{GITHUB}"',
        f"https://a.test/a.png?X-Amz-Credential={AWS}%2F2026",
        jwt('{"sub":"1234567890","name":"John Doe"}'),
        f"{BEGIN}\nMIIE\nMIIE\n{END}",
        "postgres://postgres:postgres@localhost/shop",
        "DB_PASSWORD=hunter22",
        "DB_PASSWORD=P@ssw0rd123!",
        "API_KEY=abc123def456",
        "Authorization: Bearer test-token-1a9f3c77e2",
        "Authorization: Basic dXNlcjpwYXNzd29yZA==",
        'secret_key_base: "dev-only-64-bytes-long-and-not-for-production"',
    ],
)
def test_a_placeholder_is_masked_but_is_no_finding(text):
    assert ("REDACTED" in mask(text), kinds(text)) == (True, [])


def test_few_real_secrets_pass_for_placeholders():
    forms = [("ghp_", 36, string.ascii_letters + string.digits), ("AKIA", 16, string.ascii_uppercase + "234567")]
    forms += [("API_KEY=", 32, HEX), ("DB_PASSWORD=", 20, string.ascii_letters + string.digits)]
    for lead, length, alphabet in forms:
        texts = [lead + made_up(length, alphabet, seed) for seed in range(500)]
        assert masking.find(pl.DataFrame({"row": range(500), "text": texts})).height >= 485
        assert masking.mask(pl.Series(texts)).str.contains("REDACTED").all()


def test_find_gives_a_row_for_each_kind_in_each_text():
    texts = [f"{AWS} {AWS} mysql -pKv83nWq5Tz", None, "nothing", "é postgres://app:Kv83nWq5Tz@db"]
    frame = pl.DataFrame({"row": [1, 2, 3, 4], "text": texts})
    assert masking.find(frame).rows() == [(1, "aws_key"), (1, "password"), (4, "url_password")]
    assert (
        masking.find(frame.clear()).schema == masking.find(frame[1:3]).schema == {"row": pl.Int64, "secret": pl.String}
    )


def test_a_series_keeps_its_name_and_nulls_and_is_not_changed():
    texts = pl.Series("title", [None, f"\x1b[1m{AWS}", "plain"])
    masked = masking.mask(texts)
    assert (masked.name, masked.to_list()) == ("title", [None, "REDACTED_aws_key", "plain"])
    assert AWS in texts[1]


def test_what_an_earlier_mask_left_of_a_password_is_masked():
    assert mask("DB_PASSWORD='REDACTED_password$Kv83'") == "DB_PASSWORD='REDACTED_password'"
    assert mask("postgres://app:REDACTED_url_password@Kv83@db") == "postgres://app:REDACTED_url_password@db"


def test_a_mask_that_was_cut_stays_as_it_is():
    masked = mask(f"DB_PASSWORD='Kv83nWq' mysql -pKv83&nWq5 TOKEN={GITHUB}")
    cuts = pl.Series([masked[:length] for length in range(len(masked))])
    assert masking.mask(cuts).to_list() == cuts.to_list()


PIECES = ["password", "TOKEN", "mysql", " -p", "Bearer ", "://a:", "Kv83nWq", "REDACTED_jwt", AWS, "\x1b", "[0m", "%3D"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*PIECES, *"=:@ \n\"'`\\$&;(){}é"]), max_size=14).map("".join))
def test_masking_twice_changes_nothing(text):
    assert mask(mask(text)) == mask(text)


@pytest.mark.parametrize(
    "near_match",
    [
        "password=",
        'token="',
        "key ",
        "pw|",
        "a,password\n",
        "secret-",
        "token: a1\n",
        "mysql ",
        "sshpass -p ",
        "://a:",
        "creds: a:",
        "password for a://",
        f"eyJ{AWS}-",
        BEGIN + " a",
        "\x1b]",
    ],
)
def test_a_secret_is_found_behind_a_long_line_of_near_matches(near_match):
    """A search that is quadratic would not end."""
    assert mask(near_match * 10_000 + f" {GITHUB}").endswith(" REDACTED_github_token")


def test_the_version_is_raised_when_the_results_change():
    """If this fails, stored text was masked by other rules than new text is. Raise VERSION, and note both anew."""
    cases = [written(case) for case in COMMANDS + OTHER_TEXTS + LOOK_ALIKES] + [token for _, token in TOKENS]
    words, dice = sorted({word for case in cases for word in re.findall(r"\w+|\W+", case)}), random.Random(1)
    cases += [
        re.sub(r"\w+|\W+", lambda word: dice.choice([*[word[0]] * 5, dice.choice(words)]), case) for case in cases * 9
    ]
    texts = pl.DataFrame({"text": cases}).with_row_index()
    results = masking.mask(texts["text"]).to_list(), masking.find(texts).rows(), patterns.SHAPE_SEARCHES
    assert (patterns.VERSION, zlib.crc32(ascii(results).encode())) == ("4", 2876557020)


def test_the_version_needs_no_polars():
    code = "import sys, transcript_tools.secrets.patterns; print('polars' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
