"""A stretch of a conversation, with what a page adds to it for someone who reviews the work."""

from typing import NamedTuple

from transcript_tools.reports.conversation.entries import Conversation, Entry, conversation
from transcript_tools.reports.runner import sql_file
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Row, query

_AGENTS = "SELECT agent_id, agent_name, agent_type, description FROM agents WHERE session_id = $session ORDER BY 1"
_NO_END = 2**31 - 1


class Review(NamedTuple):
    """`incidents` are the hooks and requests that failed between its entries. `agents` are by id and by name."""

    conversation: Conversation
    incidents: list[Entry]
    agents: dict[str, Row]


def review(connection: Connection, session: str, agent: str, first_seq: int, last_seq: int | None) -> Review:
    said = conversation(connection, session, agent, first_seq=first_seq, last_seq=last_seq, with_edits=True)
    stretch = {"session": session, "agent": agent, "first_seq": first_seq, "last_seq": last_seq or _NO_END}
    shown = {entry.seq for entry in said.entries if entry.kind == "api-error"}
    rows = query(connection, sql_file("conversation/incidents"), stretch).rows
    incidents = [Entry(seq, ts, kind, text=text) for seq, ts, kind, text in rows if seq not in shown]
    agents = query(connection, _AGENTS, stretch).dicts()
    return Review(said, incidents, {row[key]: row for key in ("agent_name", "agent_id") for row in agents if row[key]})
