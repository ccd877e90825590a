"""Spans in the Trace Event format: a process for each session, and a track for each agent."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count, groupby
from typing import Any

import orjson

from transcript_tools.present.export.destination import starts_with
from transcript_tools.present.text import one_line
from transcript_tools.queries.export import Span, spans
from transcript_tools.store.connection import Connection

Event = dict[str, Any]

_OPENING = b'{"otherData":{"generator":"transcript-tools"},"displayTimeUnit":"ms","traceEvents":['


def write(connection: Connection, parameters: Mapping[str, object], path: str) -> None:
    numbers = count(1)
    sessions = groupby(spans(connection, parameters), lambda span: span.session_id)
    events = (event for _, members in sessions for event in _Process(numbers).events(members))
    with open(path, "wb") as file:
        file.write(_OPENING)
        file.writelines((b",\n" if i else b"\n") + orjson.dumps(event) for i, event in enumerate(events))
        file.write(b"\n]}\n")


def is_export(path: str) -> bool:
    return starts_with(path, _OPENING)


class _Process:
    """One session. Slices on a track must nest, so an agent's parallel calls get further tracks below its own."""

    def __init__(self, numbers: Iterator[int]) -> None:
        self._numbers = numbers
        self._pid = next(numbers)
        self._placed: dict[str, tuple[int, int]] = {}  # Where a flow from each span would start: track and time.
        self._busy_until: dict[int, int] = {}  # The current agent's tracks.

    def events(self, members: Iterable[Span]) -> Iterator[Event]:
        agent = None
        for span in members:
            if span.kind == "session":
                name = one_line(f"{span.session_id[:8]} {span.name or ''}")
                yield {"ph": "M", "name": "process_name", "pid": self._pid, "args": {"name": name}}
            elif span.kind == "agent":
                agent = span
                yield from self._agent(span)
            elif agent and span.parent == agent.id:
                yield from self._step(span, agent)

    def _agent(self, span: Span) -> Iterator[Event]:
        tid = next(self._numbers)
        self._busy_until = {tid: span.start}
        yield from self._track(tid, _label(span))
        yield self._slice(span, tid)
        if span.parent in self._placed:
            source, spawned = self._placed[span.parent]
            flow = {"cat": "delegation", "name": "spawn", "id": tid, "pid": self._pid}
            yield flow | {"ph": "s", "tid": source, "ts": spawned}
            yield flow | {"ph": "f", "tid": tid, "ts": max(span.start, spawned), "bp": "e"}

    def _step(self, span: Span, agent: Span) -> Iterator[Event]:
        own = next(iter(self._busy_until))
        if span.kind == "prompt":
            yield self._event(span, own) | {"ph": "i", "s": "t"}
            return
        free = (tid for tid, until in self._busy_until.items() if until <= span.start)
        tid = next((tid for tid in free if tid != own or span.end <= agent.end), None)
        if tid is None:
            tid = next(self._numbers)
            yield from self._track(tid, f"{_label(agent)} (parallel)")
        self._busy_until[tid] = span.end
        yield self._slice(span, tid)

    def _track(self, tid: int, name: str) -> Iterator[Event]:
        about = {"ph": "M", "pid": self._pid, "tid": tid}
        yield about | {"name": "thread_name", "args": {"name": name}}
        yield about | {"name": "thread_sort_index", "args": {"sort_index": tid}}

    def _slice(self, span: Span, tid: int) -> Event:
        self._placed[span.id] = tid, span.start
        return self._event(span, tid) | {"ph": "X", "dur": span.end - span.start}

    def _event(self, span: Span, tid: int) -> Event:
        name = one_line(span.name or span.kind)
        return {"name": name, "cat": span.kind, "pid": self._pid, "tid": tid, "ts": span.start, "args": span.details}


def _label(agent: Span) -> str:
    return one_line(": ".join(filter(None, (agent.name, agent.details.get("description")))))
