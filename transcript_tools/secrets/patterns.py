"""What gives a secret away: its own shape, or its lead, which is the text just before it.

Python's `re` and Polars share these patterns, so none looks ahead or behind. Polars passes over gigabytes a second
only while a search starts with one of at most 64 literal texts, best of four characters or more. Beyond that it is five
times as slow. Hence the several searches, and no word that starts one is matched in every mixture of cases.
"""

from pathlib import Path

from xxhash import xxh3_64_hexdigest

_FOLDER = Path(__file__).parent
_SOURCES = sorted(_FOLDER.glob("*.py"))
# Changes whenever `mask` or `find` may give another result, since it is a digest of all their code.
VERSION = xxh3_64_hexdigest(b"".join(path.read_bytes().replace(b"\r", b"") for path in _SOURCES))

# Colours and cursor moves, titles and links, character sets, and short codes. No escape is left to start a new one.
ESCAPE = r"\x1b(?:\[[0-9:;<=>?]*[ -/]*[@-~]|[\]P^_X][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-B]|[78=>\\])?"


def _cased(words: str) -> str:
    """Any of `words`, in lower case, capitalised or in upper case."""
    return "(?:" + "|".join(f"{word}|{word.capitalize()}|{word.upper()}" for word in words.split()) + ")"


_ALNUM, _HEX, _URL64, _BASE64 = "[A-Za-z0-9]", "[0-9a-f]", "[A-Za-z0-9_-]", "[A-Za-z0-9+/=]"

# Between the lines of a key: line numbers, the marks of a diff or a comment, or the joint of two string literals.
_GAP = r"""(?:\s|\\+[nr]|[0-9]+[→:\t]|[\n→\t][#>-]|["'][ +,.]*\r?\n[\s0-9→+-]*["'])+"""
_PRIVATE = "[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_KEY_FIELDS = rf"(?:{_GAP}(?:Proc-Type|DEK-Info|Version|Comment): [A-Za-z0-9 ,.:/-]+)*"
_WHOLE_KEY = rf"(?:{_BASE64}+{_GAP})+{_BASE64}*-----END {_PRIVATE}|{_BASE64}{{32,}}-----END {_PRIVATE}"
_CUT_KEY = rf"{_BASE64}{{32,}}(?:{_GAP}{_BASE64}{{16,}})*"
_PEM = rf"-----BEGIN {_PRIVATE}{_KEY_FIELDS}(?:{_GAP})?(?:{_WHOLE_KEY}|{_CUT_KEY})"

SHAPES = {
    "private_key": r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    "aws_key": rf"(?:AKIA|ASIA)[A-Z0-9]{{16,}}|ABSK{_BASE64}{{100,}}",
    "anthropic_key": rf"sk-ant-{_URL64}{{20,}}",
    "openai_key": rf"sk-(?:(?:proj|svcacct|admin|or-v1)-{_URL64}{{20,}}|{_ALNUM}{{32,}})",
    "github_token": rf"gh[pousr]_{_ALNUM}{{30,}}|github_pat_[A-Za-z0-9_]{{30,}}",
    "gitlab_token": rf"gl(?:pat|dt|rt|ptt|cbt|oas|agent)-{_URL64}{{20,}}(?:\.[0-9a-z.]{{8,11}}[0-9a-z])?",
    "slack_token": r"(?:xox[a-z]|xapp)-[A-Za-z0-9-]{20,}",
    "slack_webhook": r"hooks\.slack\.com/(?:services|workflows|triggers)/[A-Z][A-Za-z0-9/]{20,}",
    "discord_webhook": rf"discord(?:app)?\.com/api/webhooks/[0-9]+/{_URL64}{{30,}}",
    "stripe_key": rf"[sr]k_(?:live|test)_{_ALNUM}{{20,}}|whsec_{_BASE64}{{24,}}",
    "google_key": rf"AIza{_URL64}{{35,}}",
    "google_token": rf"GOCSPX-{_URL64}{{24,}}|ya29\.(?:[a-z]\.)?{_URL64}{{40,}}",
    "npm_token": rf"npm_{_ALNUM}{{36,}}",
    "pypi_token": rf"pypi-AgE{_URL64}{{50,}}",
    "rubygems_token": rf"rubygems_{_HEX}{{48,}}",
    "docker_token": rf"dckr_[po]at_{_URL64}{{24,}}",
    "huggingface_token": rf"hf_{_ALNUM}{{34,}}",
    "groq_key": rf"gsk_{_ALNUM}{{48,}}",
    "xai_key": rf"xai-{_ALNUM}{{60,}}",
    "perplexity_key": rf"pplx-{_ALNUM}{{40,}}",
    "digitalocean_token": rf"do[opr]_v1_{_HEX}{{60,}}",
    "databricks_token": rf"dapi{_HEX}{{32,}}",
    "supabase_key": rf"sbp_{_HEX}{{40,}}|sb_secret_{_URL64}{{24,}}",
    "vault_token": rf"hv[sb]\.{_URL64}{{80,}}",
    "onepassword_token": rf"ops_eyJ{_BASE64}{{100,}}",
    "atlassian_token": r"ATATT3[A-Za-z0-9_=-]{100,}",
    "linear_key": rf"lin_api_{_ALNUM}{{36,}}",
    "notion_token": rf"ntn_{_ALNUM}{{40,}}",
    "sentry_token": r"sntry[su]_[A-Za-z0-9+/=_]{60,}",
    "grafana_token": rf"glsa_[A-Za-z0-9_]{{40,}}|glc_eyJ{_BASE64}{{30,}}",
    "sendgrid_key": rf"SG\.{_URL64}{{20,}}\.{_URL64}{{40,}}",
    "shopify_token": rf"shp[a-z]{{2}}_{_HEX}{{32,}}",
    "jwt": rf"eyJ{_URL64}{{10,}}\.eyJ{_URL64}{{10,}}\.{_URL64}{{10,}}",
}
# A search is only as fast as its shortest prefix allows, so those of three characters have their own. JSON web tokens
# are apart too: beside others, each `eyJ` that starts no token would be read again after every match.
_SHORT = ("openai_key", "slack_token", "huggingface_token", "sendgrid_key", "shopify_token")
SHAPE_SEARCHES = (
    "|".join([_PEM, *(shape for kind, shape in SHAPES.items() if kind not in (*_SHORT, "jwt"))]),
    "|".join(SHAPES[kind] for kind in _SHORT),
    SHAPES["jwt"],
)

# A name that ends in one of these words, what links it to its value, and the value: `"dbPassword": "…"`.
_PASSWORD = _cased("pass") + "(?i:word|wd|phrase|code)?|_pw|_PW|" + _cased("pwd secret")
_OTHER = _cased("token key auth creds") + "|" + _cased("credential") + "[sS]?|&sig"
ENDING = "(?:[_.-]?(?:[0-9]|(?i:base|value|data|confirm|confirmation|old|new|prod|production|staging|live|dev|test)))?"
_NAME = f"(?:{_PASSWORD}|{_OTHER}){ENDING}"
_QUOTE = r"""(?:\\*["']|&quot;|%22)"""
_SIGN = r"(?:=>|[:?!]=|={1,3}|:-?|%3[ADad]|%253[ADad]|\\u003[Dd]|&#61;|：)"
_TYPE = r"(?:: ?(?:str|string|String|&str|SecretStr|Optional\[str\])| string)"
_NEXT_LINE = r"\r?\n[ \t0-9→]*"
_LINKS = {
    "field": rf"{_QUOTE}?,?(?: |{_NEXT_LINE}){_QUOTE}?value{_QUOTE}? ?[:=] ?",  # key="Password" value="…"
    "below": rf"(?::(?: [|>]-?)?| =){_NEXT_LINE}",
    "sign": rf"(?:{_QUOTE}\]?|\*\*|`|{_TYPE})?[ \t]*{_SIGN}(?:\*\* )?(?:%20|[ \t]*)",
    "element": ">",
    "argument": rf"{_QUOTE}, ?|\(",  # getenv("PASSWORD", "…")
}
_WORDS = r"(?: (?:is now|is|was|to):?)?[ \t]+"
NAMED = f"(?P<name>{_NAME})(?:{'|'.join(f'(?P<{name}>{link})' for name, link in _LINKS.items())}|(?P<words>{_WORDS}))"

_SCHEME = _cased("bearer basic token apikey bot") + "(?: +|%20)"
HEADER = rf"""{_cased("authorization")}(?:{_QUOTE}\]?)? ?[:=] ?{_QUOTE}?(?:{_SCHEME})?|[Bb]earer(?: +|%20)"""
COOKIES = rf"""[Cc]ookie{_QUOTE}?: ?{_QUOTE}?([A-Za-z0-9_.-]+=[^\r\n"'`\\]+)"""

# The password runs to the last `@` before the path or, if it holds a slash, to the first.
URL = r"""://[^\s:/"'`<>]{0,128}:([^\s/"'`]{1,256}|[^\s@"'`]{1,256})@[\w\[${%<]"""
ENCODED_URL = r"%3A%2F%2F[A-Za-z0-9_.-]*%3A((?:[A-Za-z0-9_.~!*-]|%2[0-9A-E]|%40)+)%40"
AFTER_DSN = r"@(?:tcp|unix)\("  # Go writes MySQL's addresses without a scheme.

SQL = r"(?:IDENTIFIED|identified) (?i:(?:with [a-z0-9_]+ )?by) "
LOGIN = r"""[Aa]uth ?=? ?\(["'][^\s"'(]+["'], ?"""  # auth=("name", "…")
READS_PIPE = "sudo -k?S|chpasswd|--password-stdin|--with-token"
_USER = r"""["']?[^\s:"']*:"""
# Programs, and the option after which each takes a password. An option such as `--password` is a name, as above.
OPTIONS = {
    "mysql[a-z]*|mariadb[a-z-]*|7z[az]? [aetux]": "-p",
    "sshpass": "-p ?",
    "login|twine|mongo(?:sh|dump|restore|export|import)?": "-p[ =]",
    "sqlcmd|bcp|zip|ipmitool|mosquitto_[ps]ub": "-P ?",
    "redis-cli": "(?:-a|AUTH) ",
    "lftp": r"""-u ["']?[^\s,"']*,""",
    "xfreerdp": "/p:",
    "rabbitmqctl": r"(?:add_user|change_password) \S+ ",
    "gh secret": "(?:-b|--body)[ =]",
    "ldap(?:search|add|modify|delete|whoami)": "-w ?",
    "curl": rf"(?:-[sSLkfiv]*[uU] ?|--(?:proxy-)?user[ =]){_USER}",
    "smbclient": r"""-U ?["']?[^\s%"']*%""",
    "openssl": "(?:-k |-pass[a-z]* [\"']?pass:)",
    "ssh-keygen": "-N ",
    "sqlplus": r"""["']?\w+/""",
    "net user": r"[\w.-]+ ",
    "htpasswd": r"-(?:[Bms]?(?:n[Bms]?b|b[Bms]?n)[Bms]?|[Bcms]*b[Bcms]* \S+) \S+ ",
    "ConvertTo-SecureString": "(?:-String )?",
}

# The rest of a line, and of those that a backslash joins to it.
REST_OF_LINE = r"(?:.|\\\r?\n)*"
_COMMAND = "|".join(rf"(?:{name})(?:\.exe)? (?:{REST_OF_LINE}\s)?{option}" for name, option in OPTIONS.items())
_MARK = r"""[^\s"'(\[]"""
_DIGITS = rf"""[bruN@$]?\\*["']?(?:{_MARK}*[0-9]{_MARK}{{2}}|{_MARK}{{3,}}[0-9]|[A-Za-z_-]{{16}})"""

# A sieve matches wherever a lead may have a secret behind it. One that looks real has digits, or is long.
_LINK = f"(?:{'|'.join(_LINKS.values())})"
NAME_SIEVE_FOR_ROWS = rf"(?:{_NAME}(?:{_LINK}|{_WORDS})|{HEADER}){_DIGITS}|{COOKIES}"
NAME_SIEVE = rf"{NAME_SIEVE_FOR_ROWS}|(?:{_NAME}{_LINK}|(?:{_PASSWORD}){ENDING}{_WORDS}|{_NAME} [\x22']|{HEADER})\S"
COMMAND_SIEVE = rf"""{_COMMAND}|{SQL}["']|{LOGIN}|{READS_PIPE}"""
ADDRESS_SIEVE = rf"://[^\s:/]*:\S+@|{ENCODED_URL}|{AFTER_DSN}"
