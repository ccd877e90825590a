"""Bars what another database has forgotten. What this one already holds stays, and the person is told."""

import polars as pl

from transcript_tools.files.walk import text_digest
from transcript_tools.store import notices
from transcript_tools.store.connection import Connection, transaction
from transcript_tools.store.erase.marks import STORED, spread
from transcript_tools.store.erase.texts import make_temporary
from transcript_tools.store.scripts import script
from transcript_tools.words import plural

_NAMED = 5


def adopt_marks(connection: Connection, other: Connection, path: str) -> None:
    for name in ("tombstones", "withheld", "spared"):
        make_temporary(connection, f"their_{name}", pl.DataFrame(other.sql(f"FROM _facts.{name}")))
    marks = {mark for (mark,) in connection.execute("FROM their_tombstones").fetchall()}
    if not marks and not connection.execute("FROM their_withheld LIMIT 1").fetchall():
        return
    stored = connection.execute("SELECT DISTINCT session_id FROM _facts.records").fetchall()
    with transaction(connection):
        connection.execute("SET VARIABLE barred = ?::VARCHAR[]", [[id for (id,) in stored if text_digest(id) in marks]])
        spread(connection, "their_tombstones", STORED)
        connection.execute(script("merge/forgetting.sql"))
        if held := [id[:8] for (id,) in connection.execute("FROM held_sessions ORDER BY 1").fetchall()]:
            named = ", ".join(held[:_NAMED]) + (", …" if len(held) > _NAMED else "")
            notices.leave(
                connection,
                f"forgotten in {path}",
                f"{path} has forgotten all or part of {plural(len(held), 'session')} that this database already held: "
                f"{named}. Nothing was erased here. To erase it, repeat that command as `tt forget {{db}} …`.",
            )
