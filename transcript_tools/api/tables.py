"""The tables as frames, and a user's frames as tables."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from transcript_tools.api.frames import fetch_frame
from transcript_tools.errors import InvalidInput, NotFound
from transcript_tools.sharing.rows import table_rows
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Values, select
from transcript_tools.store.schema import public_tables, selected_views


def table_frame(connection: Connection, name: str, values: Values) -> pl.DataFrame:
    """What the filters select of a table or a ready-joined view, as in an export."""
    tables, views = {table.name: table for table in public_tables()}, [view.name for view in selected_views()]
    if name not in (*tables, *views):
        raise NotFound(f"There is no table {name!r}. The tables: {', '.join([*tables, *views])}.")
    select(connection, values)
    return fetch_frame(connection, table_rows(tables[name], values) if values and name in tables else f"FROM {name}")


def add_frames(connection: Connection, frames: Mapping[str, Any]) -> None:
    """Copy each into a table that lasts as long as the connection. A stream could be read only once."""
    taken = {table.name for table in (*public_tables(), *selected_views())} if frames else set()
    for name, frame in frames.items():
        if not name.isidentifier() or name.lower() in taken:
            raise InvalidInput(f"{name!r} cannot name your frame. Choose a plain word that names no other table.")
        taken.add(name.lower())
        connection.register("_incoming", _as_polars(name, frame).__arrow_c_stream__())
        connection.execute(f'CREATE TEMP TABLE "{name}" AS FROM _incoming')
        connection.unregister("_incoming")


def _as_polars(name: str, frame: Any) -> pl.DataFrame:
    if type(frame).__module__.partition(".")[0] == "pandas":
        frame = pl.DataFrame(frame.reset_index() if any(frame.index.names) else frame)  # A named index is a key.
    if not isinstance(frame, pl.DataFrame | pl.LazyFrame) or not frame.collect_schema():
        raise InvalidInput(f"The table {name!r} must be a Polars or pandas frame with columns.")
    return frame.lazy().with_columns(pl.col(pl.Null).cast(pl.String)).collect()
