"""Spans in the Trace Event format: a process for each session, and a track for each agent.

Transcripts count milliseconds and the format microseconds. The spare digits keep slices that meet
apart, and give each end of a flow a moment that lies inside its own slice and no other.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count, groupby
from typing import Any

import orjson

from transcript_tools.sharing.destination import starts_with
from transcript_tools.sharing.rows import Span, spans
from transcript_tools.store.connection import Connection
from transcript_tools.views.text import one_line
from transcript_tools.words import plural

Event = dict[str, Any]

_OPENING = b'{"otherData":{"generator":"transcript-tools"},"displayTimeUnit":"ms","traceEvents":['
_SHORTEST_SLICE = 2
_MILLISECOND = 1000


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
    """One session."""

    def __init__(self, numbers: Iterator[int]) -> None:
        self._numbers = numbers
        self._pid = next(numbers)
        self._flow_ends: dict[str | None, tuple[int, int]] = {}  # For each span so far, its track and a moment in it.

    def events(self, members: Iterable[Span]) -> Iterator[Event]:
        for _, thread in groupby(members, lambda span: span.id if span.kind == "agent" else span.parent):
            first = next(thread)
            if first.kind == "session":
                name = one_line(f"{first.session_id[:8]} {first.name or ''}")
                if unmeasured := first.details["unmeasured_agents"]:
                    name += f" [{unmeasured:,} of {plural(first.details['agents'], 'agent')} left no usage]"
                yield {"ph": "M", "name": "process_name", "pid": self._pid, "args": {"name": name}}
            elif first.kind == "agent":
                yield from self._agent(first, thread)  # noqa: B031 (The rest of the group.)

    def _agent(self, agent: Span, steps: Iterable[Span]) -> Iterator[Event]:
        """Slices on a track must nest, so calls that overlap get further tracks below the agent's own."""
        label = one_line(": ".join(filter(None, (agent.name, agent.details.get("description")))))
        if agent.details.get("unmeasured"):
            label += " [no usage]"
        own = next(self._numbers)
        yield from self._track(own, label)
        source, spawned = self._flow_ends.get(agent.parent, (None, 0))
        start = max(agent.start, spawned) if spawned < agent.start + _MILLISECOND else agent.start
        busy_until = {own: start + _SHORTEST_SLICE}
        for step in steps:
            if step.kind == "prompt":
                yield self._event(step, own, step.start) | {"ph": "i", "s": "t"}
                continue
            tid = next((tid for tid, until in busy_until.items() if until < step.start + _MILLISECOND), None)
            if tid is None:
                tid = next(self._numbers)
                yield from self._track(tid, f"{label} (parallel)")
            begin = max(step.start, busy_until.get(tid, 0))
            busy_until[tid] = max(step.end, begin + _SHORTEST_SLICE)
            yield self._slice(step, tid, begin, busy_until[tid])
        yield self._slice(agent, own, start, max(agent.end, busy_until[own]))
        if source:
            flow = {"cat": "delegation", "name": "spawn", "id": own, "pid": self._pid}
            yield flow | {"ph": "s", "tid": source, "ts": spawned}
            yield flow | {"ph": "f", "tid": own, "ts": max(start + 1, spawned), "bp": "e"}

    def _track(self, tid: int, name: str) -> Iterator[Event]:
        about = {"ph": "M", "pid": self._pid, "tid": tid}
        yield about | {"name": "thread_name", "args": {"name": name}}
        yield about | {"name": "thread_sort_index", "args": {"sort_index": tid}}

    def _slice(self, span: Span, tid: int, start: int, end: int) -> Event:
        self._flow_ends[span.id] = tid, start + 1
        return self._event(span, tid, start) | {"ph": "X", "dur": end - start}

    def _event(self, span: Span, tid: int, start: int) -> Event:
        name = one_line(span.name or span.kind)
        return {"name": name, "cat": span.kind, "pid": self._pid, "tid": tid, "ts": start, "args": span.details}
