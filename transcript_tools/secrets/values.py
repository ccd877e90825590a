"""Judges a value by itself: is it code, a word, a placeholder or the real thing?"""

import re
from base64 import urlsafe_b64decode
from enum import Enum, auto
from itertools import pairwise

MASK = "REDACTED_"
_JUDGED_CHARS = 200  # The start of a value tells as much as all of it.


class Need(Enum):
    """What a value must be like to be masked. The less its lead says, the more the value has to."""

    ANY = auto()  # `DB_PASSWORD=swordfish`: it can be nothing else.
    NO_NAME = auto()  # `password: swordfish`: it could be a variable or a type.
    MIXED = auto()  # `the password is hunter2`: it could be prose.
    RANDOM = auto()  # `CACHE_KEY=Xk82mQp4Lz7RtY3w`: such a name is often no secret's.


_STANDS_FOR_ANOTHER = (
    # Variables.
    r"""["']*\$(?:[A-Z_][A-Z0-9_]*|[A-Z]?[a-z_]+(?:[A-Z][a-z]+)*[0-9]?|[0-9@*])(?:$|["'/.:,\s\[-]|\$[A-Z{])""",
    r"""["']*\$[({]|%(?:[A-Z_]+|[a-z_]+)%|%[0-9.]*[dqrsv](?:$|[\s&;:,\\])|%\(|__[A-Za-z_]+__$""",
    # Templates, and the joint of two strings.
    r"""\{[\w{]*\}|\{\{|.*(?:\{\{.*\}\}|[#$]\{.*\}|\$\([a-z]+\)|\{[A-Za-z_][A-Za-z_.\[\]'"]+[0-9]?(?:![rs])?\})""",
    r"[+.][A-Za-z_$][A-Za-z_.$]*[+.]?$",
    # Blanks to fill in.
    r"<[^<>]*>|<[%?]|\[[A-Za-z_ -]*\]|(?i:your|enter[ _-])|[Xx*•.…]+$|[\W_]*$",
    # Where a secret is kept.
    r"(?:~|\.\.?)?/[a-z_.-]+(?:/|$)|/Users/|[A-Z]:\\|[a-z][a-z0-9+]*://|(?:env|file|fd|arn|urn):",
    r"[\w/.-]+\.(?:json|ya?ml|toml|txt|pem|key|env|py|[jt]sx?|go|rs|rb|exs?|md|sh)(?:$|:[0-9])",
)
_SOMETHING_ELSE = (
    r"--[a-z][a-z0-9-]*(?:=|$)|-[a-z]+$|[a-z_]+[0-9]?=(?:[0-9]+|True|False|None)$",  # Options.
    r"[0-9.]+:[0-9]+$|[\^~<>=]*v?[0-9]+\.[0-9]+\.[0-9]+|20[0-9]{2}-[0-9]{2}-[0-9]{2}",  # Ports, versions and dates.
    r"#[0-9A-Fa-f]{6}$|0x[0-9A-Fa-f.]{1,8}$|!!|\([0-9]",  # Colours, flags, a test for truth and a remark.
)
_WORDS = (
    "true|false|yes|off|null|nil|none|undefined|empty|unset|n/a|required|optional|missing|invalid|incorrect|expired"
    "|changed|updated|enabled|disabled|hidden|redacted|filtered|masked|encrypted|str|string|text|bytes|int|integer"
    "|number|bool|boolean|any|object|unknown|varchar|value|input|field|prompt|stdin|ask|include|omit|inherit|read|write"
    "|bearer|basic|flags?|options?|argument|parameter|switch|and|are|but|can|for|from|into|not|that|the|then|when|will"
    "|with|was|instead|here|self|this|data|args|line|todo|wrong"
)
_NO_SECRET = re.compile("|".join([*_STANDS_FOR_ANOTHER, *_SOMETHING_ELSE, rf"(?i:{_WORDS})\??$"]))
_MENTIONS_A_SECRET = re.compile(r"(?i)pass|pwd|secret|token|key|cred|auth|hash")
_CONSTANT = re.compile(r"[A-Z]+(?:_[A-Z0-9]+)+")
_NAME = re.compile(r"[@:&*!$]?[A-Za-z_]\w*(?:(?:[?!]?\.|::|-)[A-Za-z_]\w*)*[?!]?")
_TECHNICAL = re.compile(
    r"(?i)(?<![a-z])(?:base|sha|md|utf|aes|aws|rsa|[hre]s|o?auth|argon|pbkdf|pkcs|ed|curve|secp256k|web|libp|u?int|float|uuid|ipv|[uvx])"
    r"-?[0-9]+|[0-9]+-?(?:bit|byte|char|digit|hour|day)"
)
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_CAMEL_CASE = re.compile(r"[a-z]*(?:[A-Z]{1,3}[a-z]+)*(?:[A-Z]{1,3}[a-z]{3,}){2}(?:[A-Z]{1,3}[a-z]+)*(?:\.\w+)?")
_PLACEHOLDER = re.compile(
    r"(?i:test|example|sample|dummy|fake|mock|demo|placeholder|changeme|redacted|invalid|your|secret|passw|foobar"
    r"|qwerty|deadbeef|s3cr3t|p@ssw|p@55w|p4ssw|xxxx)|\.\.\.|…|\*\*\*"
    # The examples in GitHub's manual and in the standards for OAuth.
    r"|16C7e42F292c|2YotnFZFEjr1|tGzv3JOkF0XG|mF_9\.B5f"
)


def is_secret(value: str, need: Need) -> bool:
    """Whether `value` is to be masked."""
    value = value[:_JUDGED_CHARS]
    if len(value) < 3 or _NO_SECRET.match(value) or (_CONSTANT.fullmatch(value) and _MENTIONS_A_SECRET.search(value)):
        return False
    if need is Need.ANY or (len(value) >= 12 and login_password(value)):
        return True
    if re.fullmatch(r"[A-Za-z]*(?:Key|Token|Secret|Password)(?:[A-Z][a-z]{2,})+", value):  # `ViCtrlXKeyHandler`
        return False
    if need is Need.RANDOM:
        return (
            bool(re.search("[A-Za-z0-9]{10}|^[A-Za-z0-9+/]{20}", value))
            and not _CAMEL_CASE.fullmatch(value)
            and _is_random(value)
        )
    if _NAME.fullmatch(value) and re.search(r"[a-z0-9](?:Key|Token|Secret|Password)$", value):  # `Ed25519PrivateKey`
        return False
    return _is_random(value) or _is_mixed(value) or (need is Need.NO_NAME and _is_no_name(value))


def is_chosen(value: str) -> bool:
    """Whether `value` is like a password that a person chose: `Summer24!`, but not `Web3Auth` or a path."""
    return bool(re.fullmatch(r"[^\s./]*[0-9!@#$%^&*][^\s./]*(?<![a-z]{3})|\w*[!@#$%^&*]\w*", value[:_JUDGED_CHARS]))


def is_masked(value: str, *, may_be_cut: bool) -> bool:
    """Whether `value` is masks and punctuation alone. Text is cut after it is masked, perhaps within a mask."""
    rest = re.sub(rf"(?:Bearer |Basic )?{MASK}[a-z_]*|\W+", "", value)
    return MASK.startswith(rest) if may_be_cut else not rest


def is_call(code: str) -> bool:
    """Whether `code` starts as `getenv(`, `fields[` or `Option<` does, and not as the password `aB3x(` does."""
    call = re.match(r"[@:&*!$+]?([A-Za-z_][\w.:?!-]*)(?:[(\[{]|<[A-Z&])", code)
    if not call:
        return False
    word = code.split()[0]
    if word not in (word.lower(), word.upper()) and not _MENTIONS_A_SECRET.search(word) and _is_jumbled(word):
        return False
    name = _TECHNICAL.sub("", call[1])
    return name.islower() or name.isalpha() or not name.isalnum() or bool(_MENTIONS_A_SECRET.search(name))


def is_real(kind: str, value: str) -> bool:
    """Whether a secret of this `kind` looks as real ones do: made by a machine, and not for show."""
    if kind == "private_key":  # Its first lines are much the same in every key.
        lines = re.findall("[A-Za-z0-9+/]{40,}", value)
        return any(_is_random(line[-60:]) and not _is_placeholder(line[-60:]) for line in lines)
    if kind == "jwt":
        _, claims, signature = value.split(".")
        is_example = re.search(r"(?i)1234567890|john doe|example\.|demo|\btest", _decoded(claims))
        return not is_example and is_real("signature", signature)
    if kind == "aws_secret" and len(value) != 40:
        return False
    if kind == "aws_key" and value.startswith(("AKIA", "ASIA")):  # Too short to tell by its randomness.
        return len(value) == 20 and not _is_placeholder(value)
    value = login_password(value) or value.removeprefix("sb_secret_")[:_JUDGED_CHARS]
    return _is_random(value) and not _is_placeholder(value)


def login_password(value: str) -> str | None:
    """The password, if `value` is `name:password` in base 64."""
    login = re.fullmatch(r"[\w.@-]+:([ -~]+)", _decoded(value), re.ASCII)
    return login[1] if login else None


def _is_no_name(value: str) -> bool:
    """A word or a phrase that no programmer would call a password, a jumble, a number, or letters around a mark."""
    if re.fullmatch(r"[a-z]{4,}|[A-Z][a-z]{6,}|[a-z]+(?:-[a-z]+){2,}", value):
        return len(value) > 12 or not _MENTIONS_A_SECRET.search(value)
    if re.fullmatch("[A-Za-z]{8,}", value) and not _MENTIONS_A_SECRET.search(value):
        return _is_jumbled(value) or not re.fullmatch("[A-Z]+|[a-z]*(?:[A-Z][a-z]+)+", value)
    return bool(re.fullmatch(r"[0-9]{4,}|.*[A-Za-z][@#$%^&*!+][A-Za-z].*", value))


def _is_mixed(value: str) -> bool:
    """Letters with digits, as in `hunter2`, but not as in `sha256` or `args.key2`."""
    if len(value) < 6 or " " in value or not re.search("[A-Za-z]", value):
        return False
    digits = sum(map(str.isdigit, _TECHNICAL.sub("", value)))
    is_compound_name = _NAME.fullmatch(value) and re.search(r"[_.]|(?i:token|key)", value)
    return digits > (1 if is_compound_name else 0)


def _is_random(value: str) -> bool:
    """Whether a machine seems to have made `value` up: it is a jumble, or has digits all through it."""
    size = sum(map(str.isalnum, value))
    if size < 8 or " " in value:
        return False
    numbers = len(re.findall("[0-9]+", _TECHNICAL.sub("", value)))
    return numbers >= max(2, size / 12) or (_is_jumbled(value) and (numbers > 0 or size >= 16))


def _is_jumbled(value: str) -> bool:
    """Whether cases and digits change too often for words, or the vowels are too few."""
    parts = _PART.findall(value)
    letters = "".join(filter(str.isalpha, parts))
    vowels = len(re.findall("(?i)[aeiou]", letters))
    if len(parts) < 4 or len(letters) < 6:
        return False
    part_size = sum(map(len, parts)) / len(parts)
    is_abbreviated_name = re.fullmatch("[A-Za-z]+(?:[._][a-z]+)+", value)
    return part_size < 2.5 or (part_size < 4 and vowels < 0.28 * len(letters) and not is_abbreviated_name)


def _is_placeholder(value: str) -> bool:
    """Whether `value` is an example or was made up for a test: it says so, repeats itself or counts up."""
    if _PLACEHOLDER.search(value) or len(set(value[-16:])) <= 4:
        return True
    value = value.lower()
    letters, digits = re.sub("[^a-z]", "", value), re.sub("[^0-9]", "", value)
    return _counts_up(value, 6) or _counts_up(digits, 7) or _counts_up(letters[-12:], 6)


def _counts_up(text: str, length: int) -> bool:
    """Whether `text` has so many characters in a row as `abcdef` and `123456` do."""
    steps = "".join("+" if ord(after) == ord(before) + 1 else " " for before, after in pairwise(text))
    return "+" * (length - 1) in steps


def _decoded(value: str) -> str:
    """What the start of a value in base 64 spells."""
    start = re.sub("[^A-Za-z0-9+/_-]", "", value[: 2 * _JUDGED_CHARS])
    return urlsafe_b64decode((start[:-1] if len(start) % 4 == 1 else start) + "==").decode("latin-1")
