"""The HTML report: one file that holds all it needs, for a session or any selection."""

from functools import partial

from transcript_tools.config import StrPath
from transcript_tools.reports.filters import Filters
from transcript_tools.reports.resolving import resolve
from transcript_tools.sharing.destination import allowed_path, starts_with, write_file
from transcript_tools.sharing.export import Exported
from transcript_tools.store.connection import private_files
from transcript_tools.store.database import Database

_OPENING = "<!doctype html>\n<!-- transcript-tools report -->\n"  # Marks a file that a later report may replace.


def report(database: Database, path: StrPath, filters: Filters, *, include_text: bool = False) -> Exported:
    """Write the report on what `filters` select to `path`. Does not sync."""
    from transcript_tools.render.html.page import file_page  # It loads Jinja.
    from transcript_tools.sharing.report_parts import report_parts
    from transcript_tools.views.report import page

    with database.open() as connection:
        target = allowed_path(path, database, connection)
        selected = resolve(connection, filters, one_project=True)
        parts, sessions = report_parts(connection, selected, include_text=include_text)
    titles = {row["session_id"]: row["title"] for row in parts["sessions"].table.dicts()}
    text = _OPENING + file_page(page(parts, sessions, selected, include_text=include_text), titles)
    with private_files():
        write_file(target, text.encode(), partial(starts_with, opening=_OPENING.encode()))
    return Exported(target, len(parts["sessions"].table.rows))
