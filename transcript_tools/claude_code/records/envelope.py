"""A record's envelope, and the choice of who reads the rest of it."""

from collections.abc import Callable, Iterable

import orjson
from xxhash import xxh3_64_intdigest

from transcript_tools.claude_code.layout import STATUS_LIMITS, Owner
from transcript_tools.claude_code.records.assistant import read_assistant
from transcript_tools.claude_code.records.housekeeping import (
    read_attachment,
    read_fork_pointer,
    read_journal,
    read_mode,
    read_progress,
    read_pull_request,
    read_sidecar,
    read_system,
    read_title,
)
from transcript_tools.claude_code.records.limits import read_status_limits
from transcript_tools.claude_code.records.printed import read_printed
from transcript_tools.claude_code.records.user import read_queue_operation, read_user
from transcript_tools.claude_code.records.values import mapping, string
from transcript_tools.facts.rows import At, Facts, constructor
from transcript_tools.facts.tables import Envelope
from transcript_tools.files.repair import Record
from transcript_tools.files.walk import text_digest

# A reader adds a record's facts, and gives its subtype and its role in the conversation.
Reader = Callable[[Facts, At, Record], tuple[object, str | None]]

READERS: dict[str, Reader] = {
    "assistant": read_assistant,
    "user": read_user,
    "system": read_system,
    "attachment": read_attachment,
    "progress": read_progress,
    "queue-operation": read_queue_operation,
    "fork-context-ref": read_fork_pointer,
    "summary": read_title,
    "ai-title": read_title,
    "custom-title": read_title,
    "permission-mode": read_mode,
    "pr-link": read_pull_request,
    "printed": read_printed,
    "printed-aside": read_printed,
    STATUS_LIMITS: read_status_limits,
}
_envelope = constructor(Envelope)


def add_records(facts: Facts, file_id: int, owner: Owner, records: Iterable[tuple[int, Record]]) -> None:
    """Add the facts of a file's records."""
    for pos, record in records:
        if owner.journal:
            if read_journal(facts, (file_id, pos), record):
                _add_aside(facts, (file_id, pos), owner, f"{record['type']} {record['agentId']}")
        else:
            _add_record(facts, (file_id, pos), owner, record, "line")


def add_sidecar(facts: Facts, file_id: int, owner: Owner, sidecar: Record) -> None:
    """Add the facts of an `agent-*.meta.json`."""
    read_sidecar(facts, (file_id, 0), sidecar)
    _add_aside(facts, (file_id, 0), owner, f"sidecar {owner.agent_id}")


def _add_aside(facts: Facts, at: At, owner: Owner, name: str) -> None:
    digest = text_digest(f"{owner.session_id} {name}")
    facts.add(at, Envelope(digest, owner.session_id, owner.agent_id or "main", origin="aside"))


def _add_record(facts: Facts, at: At, owner: Owner, record: Record, origin: str) -> None:
    get = record.get
    kind, uuid, session, agent = get("type"), get("uuid"), get("sessionId"), owner.agent_id
    if type(kind) is not str:
        facts.problem(at, "lost", "The record has no type")
        return
    if type(session) is not str or not session:
        session = owner.session_id
    if agent or get("isSidechain") is True:
        # Inline sidechains have no id. Their agents are told apart later, by the chain of parents.
        agent = string(get("agentId")) or agent
        record["isSidechain"] = True
    else:
        agent = "main"

    copied_from = copied_uuid = None
    if "forkedFrom" in record:
        source = mapping(record["forkedFrom"])
        copied_from, copied_uuid = source.get("sessionId"), string(source.get("messageUuid")) or None
    elif get("requestSessionId", session) != session:
        copied_from = record["requestSessionId"]

    if type(uuid) is str and uuid:
        key = copied_uuid or uuid
        if kind == "assistant":
            key += string(mapping(get("message")).get("id"))
        digest = xxh3_64_intdigest(key.encode(), origin == "echo")
    else:
        # A prompt typed mid-turn may lack a uuid. A fork's copy of it differs only in its envelope.
        timed = kind == "attachment" and get("timestamp")
        content = [timed, get("attachment"), get("parentUuid")] if timed else record
        try:
            digest = xxh3_64_intdigest(orjson.dumps(content), 0 if timed else text_digest(f"{session} {agent}"))
        except orjson.JSONEncodeError:
            facts.problem(at, "too-deep", "The line is nested too deeply")
            return

    reader = READERS.get(kind)
    subtype, role = reader(facts, at, record) if reader else (get("subtype"), None)
    envelope = _envelope(
        digest=digest,
        session_id=session,
        agent_id=agent,
        origin="aside" if kind in ("printed-aside", STATUS_LIMITS) else origin,
        uuid=uuid or None,
        parent_uuid=get("parentUuid"),
        ts=get("timestamp"),
        type=kind,
        subtype=subtype,
        role=role,
        cwd=get("cwd"),
        version=get("version"),
        branch=get("gitBranch"),
        copied_from=copied_from,
        copied_uuid=copied_uuid,
        entrypoint=get("entrypoint"),
        printed=get("printed"),
    )
    facts.add(at, envelope)
    if subtype == "agent_progress" and kind == "progress":
        _add_echo(facts, at, owner, record)


def _add_echo(facts: Facts, at: At, owner: Owner, progress: Record) -> None:
    """A `progress` record repeats a subagent's message, which may be found nowhere else."""
    data = progress["data"]
    inner, agent = mapping(data.get("message")), string(data.get("agentId"))
    if agent and inner.get("type") in ("assistant", "user"):
        record = progress | inner | {"isSidechain": True, "agentId": agent}
        _add_record(facts, (at[0], at[1] + 1), owner, record, "echo")
