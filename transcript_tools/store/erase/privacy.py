"""Keeps what is stored in line with today's masking patterns, and with the database's choice of `keep_text`."""

from collections.abc import Mapping
from typing import Any

from transcript_tools.secrets.patterns import VERSION
from transcript_tools.store import notices
from transcript_tools.store.connection import Connection, transaction
from transcript_tools.store.erase.rewrite import request_rewrite
from transcript_tools.store.schema import set_meta

_MASKING = "masking"  # The version of the patterns that all stored text has been through.
_DECLINED = "declined_text"
NO_MESSAGES = 1  # As a file's `parser`: below that of any reading with messages.


def start(connection: Connection, keep_text: bool | None) -> None:
    """For a new database, which has no text to mask again."""
    set_meta(connection, _MASKING, VERSION)
    if keep_text is False:
        set_meta(connection, _DECLINED, True)


def is_current(meta: Mapping[str, str], keep_text: bool | None) -> bool:
    """`keep_text` is None where the database's last choice holds."""
    return meta.get(_MASKING) == VERSION and keep_text in (None, _DECLINED not in meta)


def update(connection: Connection, meta: Mapping[str, str], keep_text: bool | None) -> None:
    if keep_text and _DECLINED in meta:
        with transaction(connection):
            connection.execute("DELETE FROM _facts.meta WHERE key = ?", [_DECLINED])
            connection.execute("UPDATE _facts.files SET parser = least(abs(parser), ?)", [NO_MESSAGES])
    elif keep_text is False and _DECLINED not in meta:
        _remove_messages(connection)
    if meta.get(_MASKING) != VERSION:
        _mask_again(connection)


def keeps_text(connection: Connection) -> bool:
    return not connection.execute("FROM _facts.meta WHERE key = ?", [_DECLINED]).fetchall()


def _remove_messages(connection: Connection) -> None:
    with transaction(connection):
        if connection.execute("DELETE FROM _facts.messages").fetchall()[0][0]:
            connection.execute("DELETE FROM _derived.message_places")
            request_rewrite(connection)
        set_meta(connection, _DECLINED, True)
        notices.withdraw(connection, "messages")


def _mask_again(connection: Connection) -> None:
    import polars as pl

    from transcript_tools.facts.tables import TABLES
    from transcript_tools.secrets.masking import mask
    from transcript_tools.store.erase.texts import TEXT_FIELDS, change_column, change_definitions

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
        connection.execute("UPDATE _facts.files SET parser = -abs(parser)")
        set_meta(connection, _MASKING, VERSION)
        request_rewrite(connection)
