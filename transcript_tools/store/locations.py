"""Which roots and which database a command means."""

import glob
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from transcript_tools.claude_code.layout import config_folder
from transcript_tools.config import StrPath, cache_folder, history_file
from transcript_tools.errors import InvalidOption, NotFound
from transcript_tools.files.opening import is_url
from transcript_tools.files.walk import text_digest

MEMORY = ":memory:"
_LABELLED = re.compile(r"([\w.@-]+)=(.+)", re.DOTALL)
# A query, a password, or a user name (which may be a token) where the scheme does not need one.
_CREDENTIALS = r"(?si)\w\w:/(?:.*\?|/?[^/@]*:.*@)|(?<![a-z])(?!abfss?:|sftp:|ssh:)[a-z][a-z\d]+://?[^/]*@"


class Root(NamedTuple):
    """A folder or file to read. `label` becomes its sessions' `source`; None keeps the one it has."""

    path: str
    label: str | None = None
    is_default: bool = False

    @property
    def is_missing(self) -> bool:
        return not (self.is_default or is_url(self.path) or os.path.exists(self.path))


def default_roots() -> list[Root]:
    folders = [config_folder()]
    if not os.environ.get("CLAUDE_CONFIG_DIR"):  # A few 1.0 versions wrote to the XDG folder.
        folders.append(os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "claude"))
    return [Root(os.path.realpath(os.path.join(folder, "projects")), "local", True) for folder in folders]


def parse_root(given: StrPath, *, may_be_known: bool = False) -> Root:
    """A root from `PATH`, `URL` or `LABEL=` and either. A path must exist, unless it is a source that may be known."""
    path, label = os.fspath(given), None
    if not os.path.exists(path) and (labelled := _LABELLED.fullmatch(path)):
        label, path = labelled.groups()
    path = os.path.expanduser(path)
    if is_url(path) or not os.path.exists(path):
        _refuse_credentials(path)
        if is_url(path) and path.endswith(".duckdb"):
            raise InvalidOption("A database to merge must be a local file, not a URL. Copy it here first.")
        if is_url(path):
            return Root(re.sub(r"(?<=[^:/])/+$", "", path), label)
        if not (label and may_be_known):
            raise no_such_root(path)
    return Root(os.path.realpath(path), label)


def no_such_root(path: str) -> NotFound:
    return NotFound(f"The root {path} does not exist. Name a folder or file that holds transcripts.")


def _refuse_credentials(url: str) -> None:
    """URLs are stored and printed. So one that holds a secret is refused, and not repeated."""
    if re.search(_CREDENTIALS, url):
        raise InvalidOption(
            "A URL must hold no password, token or signature. Give credentials through the environment, "
            "as in AWS_ACCESS_KEY_ID, or the service's own configuration."
        )


def disposable_databases() -> list[str]:
    return sorted(glob.glob(os.path.join(glob.escape(cache_folder()), "*.duckdb")))


def is_database(root: str) -> bool:
    """Whether a root is a DuckDB file. The name counts too, since damage may have hit the file's signature."""
    with suppress(OSError):
        if os.path.isfile(root):
            with open(root, "rb") as file:
                return root.endswith(".duckdb") or file.read(12)[8:] == b"DUCK"
    return False


def is_own(database: str) -> bool:
    """Whether it is the user's own history or a disposable one, and not one that they only name."""
    folder = os.path.realpath(os.path.dirname(database))
    return database in (MEMORY, os.path.realpath(history_file())) or folder == os.path.realpath(cache_folder())


def db_option(database: str) -> str:
    """What to add to a command so that it uses this database."""
    import shlex

    return "" if database == os.path.realpath(history_file()) else f" --db {shlex.quote(database)}"


def database_exists(path: str) -> bool:
    """An empty file, such as `mktemp` makes, is a place for one."""
    return os.path.exists(path) and os.path.getsize(path) > 0


def locate(given_roots: Iterable[StrPath], db: StrPath | None) -> tuple[str, list[Root]]:
    """The database's path, and the roots to sync. No roots means those that the database remembers."""
    is_kept = db is not None and database_exists(os.path.expanduser(db))
    roots = [parse_root(root, may_be_known=is_kept) for root in given_roots]
    if db == MEMORY:
        return MEMORY, roots or default_roots()
    if db is not None:
        if is_url(os.fspath(db)):
            raise InvalidOption("The database must be a local file, not a URL. Copy it here first.")
        path = os.path.realpath(os.path.expanduser(db))
        if os.path.isdir(path):
            raise InvalidOption(f"{path} is a folder. --db names a database file; transcripts go in --root.")
        if any(root.path == path for root in roots):
            raise InvalidOption(f"{path} cannot be merged into itself. Name the other database with --root.")
        # A database that is yet to be made remembers nothing.
        return path, roots or ([] if database_exists(path) else default_roots())
    if not roots:
        return os.path.realpath(history_file()), default_roots()
    name = text_digest("\n".join(sorted({root.path for root in roots})))
    return os.path.join(cache_folder(), f"root-{name:016x}.duckdb"), roots
