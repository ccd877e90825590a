"""Reads one session's files into the user's database, and leaves the figures for the line."""

import os
import time
from contextlib import suppress
from datetime import datetime
from typing import Any

from transcript_tools.claude_code.layout import has_response
from transcript_tools.config import status_folder
from transcript_tools.reports.resolving import resolve
from transcript_tools.reports.result import Request
from transcript_tools.reports.runner import run
from transcript_tools.statusline import notes
from transcript_tools.statusline.notes import DayNote, SessionNote
from transcript_tools.store.connection import Connection
from transcript_tools.store.database import Database
from transcript_tools.store.lock import lock_database
from transcript_tools.store.snapshot import refuse_snapshot
from transcript_tools.store.sync.plan import Job, make_plan
from transcript_tools.store.sync.run import ReadOptions
from transcript_tools.views.text import figure, headline, one_line, short
from transcript_tools.views.tree import RUNNING_FOR, last_heard, outcome_now
from transcript_tools.words import money

_NAME_CELLS = 24


def refresh(session: str, transcript: str) -> None:
    path = notes.session_path(session)
    os.makedirs(os.path.dirname(status_folder()), 0o700, exist_ok=True)
    with lock_database(status_folder(), lambda message: None):
        try:
            _refresh(session, transcript)
        except Exception as error:
            note = notes.read(path, SessionNote)._replace(failure=one_line(str(error) or type(error).__name__))
            notes.write(path, note, os.path.getmtime(path) if note.stamp else time.time())
        notes.remove_old()


def _refresh(session: str, transcript: str) -> None:
    as_of, stamp = time.time(), notes.files_stamp(transcript)
    database = Database(read_options=ReadOptions(workers=1), only=transcript)
    # The notes are written under the database's lock, so that none brings back what `forget` has cleared.
    with database.open(sync=True) as connection:
        refuse_snapshot(connection, "statusline")
        notes.write(notes.session_path(session), _session_note(connection, session)._replace(stamp=stamp), as_of)
        day = DayNote(notes.today(), notes.database_stamp(), _cost_today(connection, database, session))
        notes.write(notes.day_path(), day, time.time())


def _session_note(connection: Connection, session: str) -> SessionNote:
    only = {"session": session}
    totals = run(connection, "totals", only).table.first()
    if not totals["turns"] and not totals["subagents"]:
        return SessionNote()
    agents = [agent for agent in run(connection, "chains", only).table.dicts() if agent["kind"] != "main"]
    note = SessionNote(
        cost=headline("cost_usd", totals),
        agents_cost=headline("subagent_cost_usd", totals) if agents else None,
        costliest=_costliest(agents),
        running_until=[(last_heard(a) + RUNNING_FOR).timestamp() for a in agents if outcome_now(a) == "running"],
    )
    for turn in run(connection, "next_turn", only, Request(is_part=True)).table.dicts():
        if turn["warm_usd"] is not None:
            note = note._replace(
                model=turn["model"],
                next_warm=money(max(turn["warm_usd"], 0.01)),
                next_cold=money(max(turn["cold_usd"], 0.01)),
                cache_expires_at=turn["cache_expires_at"] and turn["cache_expires_at"].timestamp(),
            )
    return note


def _costliest(agents: list[dict[str, Any]]) -> str | None:
    if not (priced := [agent for agent in agents if agent["cost_usd"]]):
        return None
    agent = max(priced, key=lambda agent: agent["cost_usd"])
    return f"{short(agent['agent_type'] or agent['kind'], _NAME_CELLS)} {figure('cost_usd', agent)}"


def _cost_today(connection: Connection, database: Database, session: str) -> str | None:
    """A lower bound if other sessions' files have turns of today that no sync has read."""
    values = resolve(connection, {"since": "today", "until": "today"})
    totals = run(connection, "totals", values).table.first()
    jobs = make_plan(connection, database.roots).jobs
    is_whole = not any(_has_turns_since(job, values["since"]) for job in jobs if job.file.session_id != session)
    if totals["cost_usd"] is None:
        return money(0) if is_whole and totals["turns"] == 0 else None
    cost = figure("cost_usd", totals)
    return cost if is_whole else cost.removesuffix("+") + "+"


def _has_turns_since(job: Job, moment: datetime) -> bool:
    with suppress(OSError):
        if os.path.getmtime(job.entry.path) >= moment.timestamp():
            return has_response(job.entry.path, job.file.read_to)
    return False
