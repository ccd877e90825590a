"""One agent's conversation: its text from the transcripts, and what that means from the database."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple

from transcript_tools.errors import NotFound
from transcript_tools.normalize.layout import is_record
from transcript_tools.normalize.passages import Passage, passages, readable, record_id
from transcript_tools.queries.runner import Rows, canned, fetch
from transcript_tools.queries.session import choose_session
from transcript_tools.queries.transcripts import Sources, Transcript, record_key
from transcript_tools.read.files import open_file
from transcript_tools.read.lines import Lines
from transcript_tools.store.connection import Connection
from transcript_tools.store.snapshot import refuse_snapshot

_MARKS = ("compaction", "branch", "limit")  # These have no text in a transcript.


class Entry(NamedTuple):
    """A row of a conversation. `whole` is false where the text is only what the database holds."""

    seq: int
    ts: datetime | None
    kind: str
    tool: str | None = None
    tool_use_id: str | None = None
    outcome: str | None = None
    child_agent_id: str | None = None
    text: str | None = None
    whole: bool = True


class Conversation(NamedTuple):
    """`about` describes the agent and its session. `notes` say what is missing, and why."""

    about: dict[str, Any]
    entries: list[Entry]
    notes: list[str]

    @property
    def rows(self) -> Rows:
        return Rows(list(Entry._fields), list(self.entries))


class _Place(NamedTuple):
    pos: int
    uuid: str | None
    seq: int
    ts: datetime | None
    role: str | None


def conversation(connection: Connection, session_id: str, agent: str | None = None) -> Conversation:
    """The conversation of a session's main thread, or of the agent with this name or start of an id."""
    refuse_snapshot(connection, "show")
    about = _choose_agent(connection, session_id, agent or "main")
    only = {"session": session_id, "agent": about["agent_id"]}
    stored: dict[int, list[Entry]] = defaultdict(list)
    for row in fetch(connection, canned("_conversation", only)).rows:
        stored[row[0]].append(Entry(*row)._replace(whole=row[2] in _MARKS))

    read: dict[int, list[Entry]] = {}
    changes = []
    places = Sources(connection, only).fetch(connection, "_conversation_sources").rows
    for transcript, rows in groupby(places, lambda row: Transcript(*row[:4])):
        changes.append(transcript.has_changed())
        for place, found in _read(transcript.path, [_Place(*row[4:]) for row in rows], changes[-1]):
            read[place.seq] = _entries(place, found, stored[place.seq])

    entries = []
    for seq in sorted(stored.keys() | read.keys()):
        said = read.get(seq, [entry for entry in stored[seq] if not entry.whole])
        marks = [entry for entry in stored[seq] if entry.whole]
        entries += sorted(said + marks, key=lambda entry: (entry.kind != "compaction", entry.kind == "branch"))
    return Conversation(about, entries, _notes(about, entries, any(changes)))


def session_of_agent(connection: Connection, parameters: Mapping[str, object], agent: str) -> str:
    """The session that `choose_session` would prefer, of those that have such an agent."""
    query = "SELECT session_id FROM agents WHERE starts_with(agent_id, $1) OR agent_name = $1"
    holders = {session_id for (session_id,) in connection.execute(query, [agent]).fetchall()}
    preferred = fetch(connection, canned("_latest", {**parameters, "here": os.getcwd()})).rows
    return next((row[0] for row in preferred if row[0] in holders), None) or choose_session(connection, parameters)


def _choose_agent(connection: Connection, session_id: str, given: str) -> dict[str, Any]:
    agents = fetch(connection, canned("_conversation_agents", {"session": session_id})).dicts()
    matches = (
        [agent for agent in agents if agent["agent_id"] == given]
        or [agent for agent in agents if agent["agent_name"] == given]
        or [agent for agent in agents if agent["agent_id"].startswith(given)]
    )
    if len(matches) == 1:
        return matches[0]
    ids = [agent["agent_id"] for agent in matches or agents]
    listed = ", ".join(ids[:6]) + (", …" if len(ids) > 6 else "")
    if matches:
        raise NotFound(f"{given!r} fits {len(matches)} agents ({listed}). Give more of it.")
    raise NotFound(f"No agent of session {session_id[:8]} matches {given!r}. It has {listed}.")


def _read(path: str, places: list[_Place], changed: bool | None) -> Iterator[tuple[_Place, list[Passage]]]:
    """The masked passages at those of `places` that are still there."""
    wanted = {record_key(changed, place.uuid, place.pos): place for place in places}
    wanted.pop((None, None), None)
    found = []
    with suppress(OSError), open_file(path) as file:
        for pos, record in Lines(file, 0, sys.maxsize, sys.maxsize, is_record):
            if place := wanted.pop(record_key(changed, record_id(record), pos), None):
                found.append((place, passages(record)))
    texts = iter(readable([passage.text for _, parts in found for passage in parts], names=True))
    for place, parts in found:
        yield place, [passage._replace(text=next(texts)) for passage in parts]


def _entries(place: _Place, found: list[Passage], stored: list[Entry]) -> list[Entry]:
    known = {(entry.kind, entry.tool_use_id): entry for entry in stored}
    entries = []
    for kind, text, tool_use_id in found:
        # Text beside a tool result is the client's, and so is that of a failed request.
        role = "injected" if place.role in (None, "result") else str(place.role)
        kind = role if role == "api-error" or kind is None else kind
        entry = known.get((kind, tool_use_id), Entry(place.seq, place.ts, kind, tool_use_id=tool_use_id))
        entries.append(entry._replace(text=text, whole=True))
    return entries


def _notes(about: dict[str, Any], entries: list[Entry], changed: bool) -> list[str]:
    notes = []
    lost = sum(not entry.whole for entry in entries)
    if not about["has_transcript"]:
        notes.append("This agent's transcript was never seen. Showing what the database holds.")
    elif lost and all(entry.kind in _MARKS for entry in entries if entry.whole):
        notes.append(
            "The transcript is gone or was replaced. Showing what the database holds: the start of each prompt, "
            "and the calls. Claude Code deletes transcripts after `cleanupPeriodDays`."
        )
    elif lost:
        notes.append(f"The transcript has changed: {lost:,} of {len(entries):,} entries show what the database holds.")
    elif changed:
        notes.append("The transcript has changed since the last sync. Its records were matched by their ids.")
    if about["forked_from"] and about["agent_id"] == "main":
        notes.append(f"This session is a fork. `tt show {about['forked_from'][:8]}` shows the history that it copied.")
    return notes
