"""What a person must hear once. A sync may have nobody watching, so a notice waits in the database for one that has."""

from collections.abc import Mapping

from transcript_tools.store.connection import Connection
from transcript_tools.store.schema import set_meta

_PREFIX = "notice "


def leave(connection: Connection, subject: str, text: str) -> None:
    """It replaces a waiting notice on the same subject. `{db}` stands for the options that name this database."""
    set_meta(connection, _PREFIX + subject, text)


def withdraw(connection: Connection, subject: str) -> bool:
    """Gives whether one was waiting."""
    return bool(connection.execute("DELETE FROM _facts.meta WHERE key = ?", [_PREFIX + subject]).fetchall()[0][0])


def are_waiting(meta: Mapping[str, str]) -> bool:
    return any(key.startswith(_PREFIX) for key in meta)


def take(connection: Connection, db_option: str) -> list[str]:
    taken = connection.execute("DELETE FROM _facts.meta WHERE starts_with(key, ?) RETURNING value", [_PREFIX])
    return [text.replace(" {db}", db_option) for (text,) in taken.fetchall()]
