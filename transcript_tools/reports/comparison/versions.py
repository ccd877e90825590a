"""Which runs belong to the last two versions of an agent's definition."""

from dataclasses import fields
from datetime import datetime
from time import time
from typing import NamedTuple

from transcript_tools.claude_code.definitions.definition import Definition
from transcript_tools.reports.comparison.sides import Side, moment_text
from transcript_tools.store.connection import Connection
from transcript_tools.store.definitions.versions import HOMES, CapturedDefinitions, Home
from transcript_tools.store.query import Row
from transcript_tools.words import hinted, plural

# A snapshot does not know its sessions' roots, but it knows their labels.
_HOMES = f"""
SELECT session_id, coalesce(root, (SELECT min(root) FROM definitions AS d WHERE d.source = s.source)), s.folder
FROM ({HOMES}) JOIN sessions AS s USING (session_id)
"""
_SAVED = "SELECT min(valid_from) FROM definitions WHERE digest = ?"
_NOT_FRONTMATTER = ("scope", "path", "mtime", "digest", "faults")
_QUOTED = ("model", "effort", "max_turns", "permission_mode", "cache_ttl", "auto_compact_window")


class Split(NamedTuple):
    """The two sides, each with its runs, and what to say of the runs that are on neither."""

    before: Side
    after: Side
    before_runs: list[Row]
    after_runs: list[Row]
    notes: list[str]


def split_by_version(connection: Connection, runs: list[Row]) -> Split | None:
    """After is the version that the latest run would get today. None if no version of a definition is known.

    Before is the last other version that ran. If there is none, it is all that ran before this one was saved.
    """
    captured, now = CapturedDefinitions(connection), time()
    homes = {session: Home(root, folder) for session, root, folder in connection.execute(_HOMES).fetchall()}
    places = [(homes[run["session_id"]], run["agent_type"]) for run in runs]
    in_place = {place: captured.at(*place, now, in_worktree=False)[0] for place in set(places)}
    today = [definition.digest if (definition := in_place[place]) else None for place in places]
    alike = [run for run, digest in zip(runs, today, strict=True) if digest == today[-1]]
    known = [run["definition_digest"] for run in alike if run["definition_digest"]]
    newest = today[-1] or (known[-1] if known else None)
    if newest is None:
        return None
    previous = next((digest for digest in reversed(known) if digest != newest), None)
    saved: datetime = connection.execute(_SAVED, [newest]).fetchall()[0][0]

    after = Side(f"version {newest[:8]}, saved {moment_text(saved)}", definition_digest=newest)
    after_runs = [run for run in alike if run["definition_digest"] == newest]
    notes: list[str] = []
    if previous:
        before = Side(f"version {previous[:8]}", definition_digest=previous)
        before_runs = [run for run in alike if run["definition_digest"] == previous]
        after = after._replace(edited=_edits(captured.with_digest(previous), captured.with_digest(newest)))
        first = min(run["started_at"] for run in [before_runs[0], *after_runs[:1]])
    else:
        before, first = Side("earlier runs, of unknown versions"), saved
        before_runs = [run for run in alike if not run["definition_digest"] and run["started_at"] < saved]
    unknown = sum(not run["definition_digest"] and run["started_at"] >= first for run in alike)
    if unknown:
        notes.append(
            f"Left out: {plural(unknown, 'run')} whose version is not certain."
            + hinted("", f" To split all runs by time, add --at {saved:%Y-%m-%dT%H:%M}.")
        )
    if elsewhere := len(runs) - len(alike):
        notes.append(
            hinted(f"Left out: {plural(elsewhere, 'run')} in projects with another definition", "; see --project", ".")
        )
    if not after_runs:
        notes.append(hinted("No run of the newest version is known.", " To compare around another day, add --at DATE."))
    return Split(before, after, before_runs, after_runs, notes)


def _edits(old: Definition, new: Definition) -> str:
    edits = []
    for name in (field.name for field in fields(Definition) if field.name not in _NOT_FRONTMATTER):
        was, now = getattr(old, name), getattr(new, name)
        if was != now:
            edits.append(f"{name} {was or 'unset'} → {now or 'unset'}" if name in _QUOTED else name)
    return ", ".join(edits) or "none of the recorded frontmatter"
