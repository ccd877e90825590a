"""How the last checks of a session or an agent ended, and which files were changed afterwards."""

from transcript_tools.reports.declaration import Report
from transcript_tools.reports.failures import later
from transcript_tools.reports.failures.commands import in_short
from transcript_tools.reports.result import Request, Result
from transcript_tools.reports.runner import result_of, sql_file
from transcript_tools.shell.commands import commands_of
from transcript_tools.shell.verdict import Verdict
from transcript_tools.shell.writes import named_files
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Row, Values, query, rows_from

_ADDED = {"command": "VARCHAR", "changed": "BOOLEAN", "changed_files": "VARCHAR[]", "committed": "BOOLEAN"}
_ADDED["unnamed_changes"] = "BOOLEAN"


def build(connection: Connection, report: Report, values: Values, request: Request) -> Result:
    """`values` name the session. If they name an agent too, only its own checks and changes count."""
    table = query(connection, sql_file("failures/last_checks"), values)
    runs = table.dicts()
    sessions = later.load(
        connection, [(run["session_id"], run["when"]) for run in runs if run["target"]], values.get("agent")
    )
    found = ((run, sessions.get(run["session_id"])) for run in runs)
    rows = [run | _afterwards(run, session) for run, session in found if not _is_outdated(run, session)]
    table = table.without(("when", "target", "cwd"))
    types = dict(zip(table.columns, table.types, strict=True)) | _ADDED
    return result_of(connection, report, values, request, rows_from(types, rows))


def _hooked(run: Row) -> str | None:
    """The git command whose hook ran the check, if the line names no check itself."""
    commands = commands_of(run["target"], run["cwd"])
    if any(command.check for command in commands):
        return None
    return next((command.name for command in commands if command.name in later.SHIPPING), None)


def _is_outdated(run: Row, session: later.Session | None) -> bool:
    if not (session and run["target"]):
        return False
    hooked = _hooked(run)
    if hooked and session.last_shipped > run["when"]:  # The hook ran again, and its output was not shown.
        return True
    if run["kind"] != "lint":
        return False
    if run["passed"]:  # A hook lints only what is staged, which may be a note.
        return bool(hooked)
    return any(command.fixes for call in session.soon_after(run["when"]) for command in call.commands)


def _afterwards(run: Row, session: later.Session | None) -> Row:
    """`changed` is unknown if a command followed that may have changed files without naming them."""
    if not (session and run["target"]):
        return dict.fromkeys(_ADDED)
    named = named_files(Verdict(tuple(session.writes_after(run["when"], run["kind"]))), run["cwd"])
    # What is removed is mostly what a build left behind.
    files = sorted({write.path for write in named.writes if write.path and write.reason != "rm"})
    changed = True if files else None if session.is_changed_after(run["when"], run["kind"]) else False
    unnamed = bool(named.doubts) or session.last_unjudged > run["when"]
    hooked = _hooked(run)
    command = f"a hook of {hooked}" if hooked else in_short(run["target"], run["cwd"], run["kind"])
    committed = session.last_shipped > run["when"] and session.last_shipped >= session.last_write
    return dict(zip(_ADDED, (command, changed, files, committed, unnamed), strict=True))
