"""One agent's conversation: its text from the transcripts where they still have it, and else from the database."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from transcript_tools.claude_code.records.passages import Passage, passages, readable
from transcript_tools.reports.conversation.notes import conversation_notes
from transcript_tools.reports.conversation.reader import RecordReader
from transcript_tools.reports.conversation.spool import Spool
from transcript_tools.reports.conversation.transcripts import Sources
from transcript_tools.reports.declaration import NOTHING, Report
from transcript_tools.reports.lookup import choose
from transcript_tools.reports.result import Request, Result
from transcript_tools.reports.runner import sql_file
from transcript_tools.store.connection import Connection
from transcript_tools.store.erase.privacy import keeps_text
from transcript_tools.store.query import Rows, Values, query, typed_rows
from transcript_tools.store.snapshot import refuse_snapshot

_MARKS = ("compaction", "branch", "limit")  # These have no text in a transcript.
_BATCH_RECORDS, _BATCH_CHARS = 5000, 8 * 1024 * 1024  # As much as is quick to mask at once.


class Entry(NamedTuple):
    """A row of a conversation. `whole` is false where the database holds only a part of the text, or none."""

    seq: int
    ts: datetime | None
    kind: str
    tool: str | None = None
    tool_use_id: str | None = None
    outcome: str | None = None
    child_agent_id: str | None = None
    text: str | None = None
    whole: bool = True
    server_side: bool = False
    rewound: bool = False


class Conversation(NamedTuple):
    """`about` describes the agent and its session. `notes` say what these entries lack, and why."""

    about: dict[str, Any]
    entries: Spool[Entry]
    notes: list[str]
    next_seq: int | None = None  # The `first_seq` of the next page, if there is one.
    edits: Mapping[str, list[tuple[str, str]]] = NOTHING  # By call, each replaced text and the new one.

    @property
    def rows(self) -> Rows:
        types = dict.fromkeys(Entry._fields, "VARCHAR") | {"seq": "INTEGER", "ts": "TIMESTAMPTZ"}
        return typed_rows(types | dict.fromkeys(("whole", "server_side", "rewound"), "BOOLEAN"), list(self.entries))


class _Step(NamedTuple):
    """All that there is at one `seq`. `found` is None unless its record was read from a transcript."""

    seq: int
    stored: list[Entry]
    relayed: list[Entry]
    ts: datetime | None = None
    text_kind: str | None = None
    withheld: bool = False
    found: list[Passage] | None = None


def build(connection: Connection, report: Report, values: Values, request: Request) -> Result:
    chosen = choose(connection, values, request.arguments)
    found = conversation(connection, chosen["session"], chosen["agent"], request.limit)
    found.entries.keep(request.limit or len(found.entries))
    return Result(report, request, chosen, found.rows, len(found.entries), caveats=found.notes)


def conversation(
    connection: Connection,
    session_id: str,
    agent: str | None = None,
    limit: int | None = None,
    first_seq: int = 0,
    last_seq: int | None = None,
    *,
    with_edits: bool = False,
) -> Conversation:
    """The conversation of a session's main thread, or of the agent with this id.

    With a `limit` it is a page from `first_seq` on, and only that part of an intact transcript is read. A page ends
    with the record that fills it, so it may have a few entries more. It ends at `last_seq` at the latest.
    """
    refuse_snapshot(connection, "show")
    only = {"session": session_id, "agent": agent or "main"}
    about = query(connection, sql_file("conversation/about"), only).first()
    rewinds = query(connection, sql_file("conversation/rewinds"), only).rows
    rewind_marks = {seq: Entry(seq, ts, "rewind", text=text) for _, seq, ts, text in rewinds}
    rewound = {seq for first, end, *_ in rewinds for seq in range(first, end)}

    entries: Spool[Entry] = Spool()
    origins: Counter[str] = Counter()
    next_seq, edited = None, list[Passage]()
    with RecordReader(connection) as reader:
        rows = _rows(connection, only, first_seq, about["last_seq"] if last_seq is None else last_seq, limit)
        for step in _masked(_steps(rows, reader), min(limit or _BATCH_RECORDS, _BATCH_RECORDS)):
            origin, said = _said(step, has_messages=about["has_messages"])
            marks = [entry for entry in step.stored if entry.kind in _MARKS]
            marks += [rewind_marks[step.seq]] if step.seq in rewind_marks else []
            ordered = sorted(marks + said, key=lambda entry: entry.kind == "branch") + step.relayed
            if ordered and limit and len(entries) >= limit:
                next_seq = step.seq
                break
            origins[origin] += len(said)
            edited += [passage for passage in step.found or () if with_edits and passage.edits]
            for entry in ordered:
                entries.append(entry._replace(rewound=True) if step.seq in rewound else entry)
    notes = conversation_notes(about, origins, len(entries), keeps_text=keeps_text(connection))
    return Conversation(about, entries, notes, next_seq, _masked_edits(edited))


def _masked_edits(calls: list[Passage]) -> dict[str, list[tuple[str, str]]]:
    sides = [text for call in calls for edit in call.edits for text in edit]
    texts = iter(readable(sides, names=True) if sides else ())
    return {call.tool_use_id or "": [(next(texts), next(texts)) for _ in call.edits] for call in calls}


def _rows(
    connection: Connection, only: Mapping[str, str], first_seq: int, last_seq: int, limit: int | None
) -> Iterator[tuple[Any, ...]]:
    """The rows of `entries.sql`. Many records give no entry, so a page asks for ever longer stretches."""
    sources = Sources(connection, only)
    connection.execute(sql_file("conversation/stored"))
    span = 10 * limit + 1000 if limit else last_seq + 1
    while first_seq <= last_seq:
        result = sources.execute(connection, "entries", first_seq=first_seq, last_seq=min(first_seq + span, last_seq))
        while rows := result.fetchmany(_BATCH_RECORDS):
            yield from rows
        first_seq, span = first_seq + span + 1, span * 8


def _steps(rows: Iterable[tuple[Any, ...]], reader: RecordReader) -> Iterator[_Step]:
    for seq, group in groupby(rows, itemgetter(0)):
        step = _Step(seq, [], [])
        for *fields, relayed, text_kind, uuid, file_id, pos, withheld in group:
            entry = Entry(*fields)
            if entry.kind:
                (step.relayed if relayed else step.stored).append(entry)
            else:
                record = None if file_id is None else reader.read(file_id, pos, uuid)
                found = None if record is None else passages(record)
                step = _Step(seq, step.stored, step.relayed, entry.ts, text_kind, withheld, found)
        yield step


def _masked(steps: Iterator[_Step], batch_records: int) -> Iterator[_Step]:
    while batch := _batch(steps, batch_records):
        texts = iter(readable([passage.text for step in batch for passage in step.found or ()], names=True))
        for step in batch:
            if step.found:
                step.found[:] = [passage._replace(text=next(texts)) for passage in step.found]
            yield step


def _batch(steps: Iterator[_Step], records: int) -> list[_Step]:
    batch, chars = [], 0
    for step in steps:
        batch.append(step)
        chars += sum(len(passage.text) for passage in step.found or ())
        if len(batch) >= records or chars > _BATCH_CHARS:
            break
    return batch


def _said(step: _Step, *, has_messages: bool) -> tuple[str, list[Entry]]:
    """The entries of a step's own record, and why they are not from a transcript: `lost`, `withheld`, or `read`."""
    stored = [entry for entry in step.stored if entry.kind not in _MARKS]
    if step.found is None:
        # Where replies are kept, one without text was only thinking.
        if has_messages or len(stored) > 1:
            stored = [entry for entry in stored if entry.text or entry.kind != "reply"]
        return "withheld" if step.withheld else "lost", stored
    known = {(entry.kind, entry.tool_use_id): entry for entry in stored if entry.kind in ("call", "result")}
    entries = []
    for own_kind, text, call_id, _ in step.found:
        kind = own_kind or step.text_kind
        # A forked agent opens with its parent's call, which is none of its own.
        if kind and (kind != "call" or not call_id or (kind, call_id) in known):
            entry = known.get((kind, call_id)) or Entry(step.seq, None, kind, tool_use_id=call_id)
            entries.append(entry._replace(ts=step.ts, text=text, whole=True))
    return "read", entries
