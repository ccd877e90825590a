"""What the database was read from, and what in it needs a second look."""

import os

from transcript_tools.claude_code.layout import KNOWN_TYPES, STATUS_LIMITS
from transcript_tools.config import settings_file
from transcript_tools.files.opening import is_url
from transcript_tools.hook.log import last_outcome
from transcript_tools.reports.conversation.transcripts import Sources
from transcript_tools.reports.runner import sql_file
from transcript_tools.store.connection import Connection
from transcript_tools.store.damage import read_every_table
from transcript_tools.store.erase.privacy import keeps_text
from transcript_tools.store.locations import disposable_databases
from transcript_tools.store.query import Rows, query
from transcript_tools.store.settings.prices import shipped_text
from transcript_tools.store.settings.values import PRICES, read_settings
from transcript_tools.store.snapshot import refuse_snapshot


def examine(connection: Connection, path: str) -> Rows:
    """One row for each observation: its topic, its subject, a count and a detail."""
    refuse_snapshot(connection, "doctor")
    read_every_table(connection)
    found = query(connection, sql_file("upkeep/doctor"), {"known_types": [*KNOWN_TYPES, STATUS_LIMITS]})
    rows: list[tuple[object, ...]] = [
        ("database", path, None, _size(path) + ("" if keeps_text(connection) else "; keeps no messages"))
    ]
    settings = read_settings({})
    rows += [("settings", "no report runs until this is put right", None, fault) for fault in settings.faults]
    for topic, subject, count, detail in found.rows:
        missing = topic == "root" and not is_url(subject) and not os.path.exists(subject)
        rows.append((topic, subject, count, f"{detail}; does not exist" if missing else detail))
    gone = len(Sources(connection, {}).gone(connection))
    rows.append(("transcripts gone", "sessions", gone, "gone; Claude Code deletes them after `cleanupPeriodDays`"))
    rows.append(("prices", "shipped", None, shipped_text()[2:].partition(";")[0]))
    if settings.values[PRICES]:
        rows.append(("prices", settings_file(PRICES), None, "yours"))
    if hook := last_outcome():
        rows.append(("hook", f"{hook[0]:%Y-%m-%d %H:%M}", None, hook[1]))
    rows += [("disposable database", name, None, _size(name)) for name in disposable_databases()]
    return found._replace(rows=rows)


def _size(path: str) -> str:
    return f"{os.path.getsize(path) / 1e6:.1f} MB" if os.path.exists(path) else "in memory"
