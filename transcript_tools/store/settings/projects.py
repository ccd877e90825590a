"""The names that `[projects]` in settings.toml gives to working directories."""

import os
import re

from transcript_tools.config import settings_file
from transcript_tools.errors import InvalidInput
from transcript_tools.store.connection import quoted

_WILDCARDS = {"/**": "(/.*)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_TOKEN = re.compile(r"/\*\*(?=/|$)|\*\*|.", re.DOTALL)
_ABSOLUTE = re.compile(r"/|\*\*|[A-Za-z]:/")


def naming_macro(projects: dict[str, object]) -> str:
    """The SQL that defines `project_name(folder)`. Of patterns that fit, the deepest wins, then the first."""
    rules = [(name, pattern) for name, given in projects.items() for pattern in _patterns(name, given)]
    rules.sort(key=lambda rule: -rule[1].removesuffix("/**").count("/"))
    cases = "".join(
        f"WHEN regexp_full_match(replace(folder, '\\', '/'), {quoted(_regex(pattern))}) THEN {quoted(name)} "
        for name, pattern in rules
    )
    return f"CREATE OR REPLACE MACRO project_name(folder) AS {f'CASE {cases}ELSE folder END' if rules else 'folder'}"


def _patterns(name: str, given: object) -> list[str]:
    listed = given if isinstance(given, list) else [given]
    paths = [os.path.expanduser(path).replace("\\", "/") for path in listed if isinstance(path, str)]
    # In double quotes, TOML reads the `\t` of C:\tools as a tab.
    if not name or len(paths) < len(listed) or not all(_ABSOLUTE.match(p) and (name + p).isprintable() for p in paths):
        raise InvalidInput(
            f"{settings_file()}: the project {name!r} needs absolute paths or globs, as in "
            "\"my.shop\" = ['/home/*/shop', '**/shop', 'C:\\src\\shop']."
        )
    return [path.rstrip("/") for path in paths]


def _regex(pattern: str) -> str:
    """Fits the folder and all below it. Windows paths fit in any case."""
    body = "".join(_WILDCARDS.get(t) or (t if t.isalnum() else f"\\x{{{ord(t):x}}}") for t in _TOKEN.findall(pattern))
    flags = "si" if pattern[1:2] == ":" else "s"
    return f"(?{flags}){body}(/.*)?"
