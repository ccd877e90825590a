"""Keeps what is stored in line with today's masking patterns, and with the user's choice of `keep_text`."""

from collections.abc import Mapping
from typing import Any

from transcript_tools.config import settings_file
from transcript_tools.secrets.patterns import VERSION
from transcript_tools.store.connection import Connection, transaction
from transcript_tools.store.definitions.capture import TEXT_FIELDS
from transcript_tools.store.erase.rewrite import request_rewrite
from transcript_tools.store.schema import set_meta
from transcript_tools.store.settings.values import KEEP_TEXT, Settings

_MASKING = "masking"  # The version of the patterns that all stored text has been through.
_UNTOLD = "untold"  # The database comes from a release that kept no messages, and nobody has been told yet.
_DECLINED = "declined_text"
_READ_AGAIN = "UPDATE _facts.files SET parser = 0"


def start(connection: Connection) -> None:
    """For a new database, which has no text to mask again."""
    set_meta(connection, _MASKING, VERSION)


def is_current(meta: Mapping[str, str], settings: Settings) -> bool:
    return meta.get(_MASKING) == VERSION and (_DECLINED not in meta) == settings.values[KEEP_TEXT]


def update(connection: Connection, meta: Mapping[str, str], settings: Settings) -> None:
    if settings.values[KEEP_TEXT] and _DECLINED in meta:
        with transaction(connection):
            connection.execute("DELETE FROM _facts.meta WHERE key = ?", [_DECLINED])
            connection.execute(_READ_AGAIN)
    elif not settings.values[KEEP_TEXT] and _DECLINED not in meta:
        _remove_messages(connection)
    if meta.get(_MASKING) != VERSION:
        _mask_again(connection)


def keeps_text(connection: Connection) -> bool:
    return not connection.execute("FROM _facts.meta WHERE key = ?", [_DECLINED]).fetchall()


def is_untold(meta: Mapping[str, str]) -> bool:
    return _UNTOLD in meta


def take_notice(connection: Connection) -> str | None:
    """What a person must hear after the upgrade, for the first caller only."""
    untold = connection.execute("DELETE FROM _facts.meta WHERE key = ? RETURNING key", [_UNTOLD]).fetchall()
    if not untold or not keeps_text(connection):
        return None
    return (
        "The database now keeps whole prompts, replies, and agents' tasks and answers, with recognised secrets masked. "
        f"To keep none, and remove those stored, put the line `keep_text = false` at the top of {settings_file()}."
    )


def _remove_messages(connection: Connection) -> None:
    with transaction(connection):
        if connection.execute("DELETE FROM _facts.messages").fetchall()[0][0]:
            connection.execute("DELETE FROM _derived.message_places")
            request_rewrite(connection)
        set_meta(connection, _DECLINED, True)


def _mask_again(connection: Connection) -> None:
    import polars as pl

    from transcript_tools.facts.tables import TABLES
    from transcript_tools.secrets.masking import mask
    from transcript_tools.store.erase.texts import change_column, change_definitions

    def masked(fields: dict[str, Any]) -> dict[str, Any]:
        names = [name for name in TEXT_FIELDS if fields.get(name)]
        return fields | dict(
            zip(names, mask(pl.Series([fields[name] for name in names], dtype=pl.String)), strict=True)
        )

    with transaction(connection):
        for table, fields in TABLES.items():
            for name in (name for name, field in fields.items() if field.chars):
                change_column(connection, table, name, mask)
        change_definitions(connection, masked)
        # Only a transcript shows a secret that an excerpt cuts short, or that is in a tool's output.
        connection.execute(_READ_AGAIN)
        set_meta(connection, _MASKING, VERSION)
        request_rewrite(connection)
