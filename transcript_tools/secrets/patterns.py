"""What gives a secret away: its own shape, a word nearby that names it, or its place in an address or a command.

Python's `re` and Polars share these patterns, so none looks ahead or behind. Polars passes over gigabytes a second
only while a search starts with one of at most 64 literal texts, best of four characters or more. Beyond that it is five
times as slow. Hence the several searches, and no word that starts one is matched in every mixture of cases.
"""

# Raise it when `mask` or `find` gives another result, as a test will ask. Every database is then masked and read again.
VERSION = "4"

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

# The words that name a secret, some without the first letter, whose case varies.
_WHOLE_WORDS = _cased("pwd psk secret token key creds credential bearer") + "|ookie|[_ ]pw|_PW|pw:|PW:|&sig"
ENGLISH = f"{_cased('pass')}(?i:word|wd| ?phrase|code|wort)?|{_cased('auth')}(?i:orization)?|{_WHOLE_WORDS}"
FOREIGN = (
    "[Mm]ot de passe|ennwort|achtwoord|ontraseña|[Ss]enha|SENHA|ösenord|assord|dgangskode|alasana|asło|[Hh]eslo|elszó"
    "|[Şş]ifre|ật khẩu|ароль|окен|[Кк]люч|[Cc]lave|[Cc]have|密码|密碼|密钥|令牌|パスワード|トークン|비밀번호|토큰"
)
QUOTE = r"""(?:\\*["']|&quot;|%22)"""
SIGN = r"(?:=>|[:?!]=|={1,3}|:-?|%3[ADad]|%253[ADad]|\\u003[Dd]|&#61;|：)"

URL_USER = r"://([A-Za-z0-9_.-]{12,256})(?::[a-z-]*)?@"  # A token in place of the user's name.
ENCODED_URL = r"%3A%2F%2F[A-Za-z0-9_.-]*%3A((?:[A-Za-z0-9_.~!*-]|%2[0-9A-E]|%40)+)%40"
AFTER_DSN = r"@(?:tcp|unix)\("  # Go writes MySQL's addresses without a scheme.
SQL = r"(?:IDENTIFIED|identified) (?i:(?:with [a-z0-9_]+ )?by) "
LOGIN = r"""uth(?:=| = )?\(["'][^\s"'(]+["'], ?"""  # auth=("name", "…")
# What leads up to the password in `creds: ann:…`, or in `https://a.test (admin / …)`.
_ACCOUNT = r"(?:[A-Za-z][A-Za-z0-9_.@-]*(?::| / )|admin/|root/)"
_USUAL_ACCOUNT = r"(?:admin|root|user|[A-Za-z0-9_.-]+@[a-z.-]+)[a-z0-9]*(?::| / )"
_LOGINS = "reds|redentials|REDS|REDENTIALS|uth|UTH|ogin|:pass"
PAIR = rf"""(?:{_LOGINS})(?:["']? ?[:=] ?| are | is | with | as )["'`]?{_ACCOUNT}"""
PAIR_AFTER_URL = rf"://[!-~]+ (?:with |as |- )?\(?{_USUAL_ACCOUNT}"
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
_REST_OF_LINE = r"(?:.|\\\r?\n)*"
_COMMAND = "|".join(rf"(?:{name})(?:\.exe)? (?:{_REST_OF_LINE}\s)?{option}" for name, option in OPTIONS.items())

# A sieve matches wherever there may be a secret, so that Python looks at few lines. A limit such as `.{0,80}` would
# make it thirty times as slow.
_NEAR = r"s?(?:[^a-z\n][^\n;{]*?)??(?:\n[^A-Za-z]*?(?:value.{1,3}|[a-z]*\n)?[A-Za-z0-9_-]*?)??"
_JUMBLE = (
    "[0-9A-Fa-f]{12}|[0-9](?:[a-z]+[g-z][a-z]*|[g-z][a-z]+|[A-Z]{2,3})[0-9]|[a-z][A-Z]+[0-9]+[A-Za-z]"
    "|[A-Z][0-9]+[a-z]{2}|[0-9][a-z]*[A-Z]+[a-z]{1,2}[A-Z0-9]|[0-9][a-z]+[A-Z]+[A-Z0-9]|[0-9][A-Z]+[0-9]+[A-Z]+[0-9]"
    "|(?:[A-Z]{2}[a-z]{1,2}[A-Z0-9]+|[a-z][A-Z]{2,}[a-z]|[a-z][A-Z][a-z][A-Z]+)[a-z]?[A-Z0-9]"
)
_NEAR_A_JUMBLE = rf"{_NEAR}(?:{_JUMBLE}|\|[ :]*--)"
_NAME_END = rf"(?:[_.-]?[0-9]|[_.-][A-Za-z]+)?(?:{QUOTE}\]?|[*`]+| string)?"
_SET = rf"""{_NAME_END}(?:[ \t]*{SIGN}|>| ["']|,?\s+"?value|(?: is| to| was| now)*[ \t(,]+[!-~]*[0-9])"""
_RARE = (
    f"{FOREIGN}|assw|ASSW|assphrase|ass phrase|repass|eypass|_PASS|[_ ]pw[ :=]|_PW|(?:as|is) the (?:token|secret|key)"
)
NAME_SIEVES = (f"(?:{ENGLISH})(?:{_SET}|{_NEAR_A_JUMBLE})", _RARE)
NAME_SIEVES_FOR_ROWS = (f"(?:{ENGLISH})(?:{_NEAR_A_JUMBLE})", FOREIGN)  # Only what a machine made up is reported.
PLACE_SIEVES = (
    rf"(?:://[^\s:/]*:\S+@|{URL_USER}|{ENCODED_URL}|{AFTER_DSN}|{PAIR_AFTER_URL}).*",
    rf"""(?:{_COMMAND}|{SQL}["']|{LOGIN}|{PAIR}|{READS_PIPE}){_REST_OF_LINE}""",
)
