"""A session in time, as matplotlib and the pages draw it: a lane for each agent, on an axis with shortened gaps."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo
from itertools import accumulate, pairwise
from typing import NamedTuple

from transcript_tools.claude_code.tools import SPAWNERS
from transcript_tools.store.query import Row

Lives = dict[str, tuple[float, float]]  # When each agent started and ended.

_GAP_SECONDS = 15 * 60
_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400)
_LABEL_POINTS = 62
_OUTCOMES = {"error": "error", "denied": "refused", "blocked": "refused", "interrupted": "refused"}


class Clock:
    """Maps instants, in seconds since 1970, to places on the axis. `stretches` are the times without a long gap."""

    def __init__(self, moments: Iterable[float], zone: tzinfo | None) -> None:
        first, *rest = sorted(moments)
        self.zone = zone
        self.stretches = [(first, first)]
        for moment in rest:
            start, end = self.stretches[-1]
            if moment - end > _GAP_SECONDS:
                self.stretches.append((moment, moment))
            else:
                self.stretches[-1] = (start, moment)
        busy = max(sum(end - start for start, end in self.stretches), 1)
        self._cut = busy * min(0.1, 0.4 / len(self.stretches))
        self._places = [0.0, *accumulate(end - start + self._cut for start, end in self.stretches)]
        self.length = max(self._places[-1] - self._cut, 1)

    def place(self, moment: float) -> float:
        """Where one of the moments lies, or any time in a stretch."""
        i = max(bisect_right(self.stretches, moment, key=lambda stretch: stretch[0]) - 1, 0)
        return self._places[i] + moment - self.stretches[i][0]

    def gaps(self) -> list[tuple[float, float]]:
        """The moments at which each long gap begins and ends."""
        return [(end, start) for (_, end), (start, _) in pairwise(self.stretches)]

    def ticks(self, points: float) -> dict[float, str]:
        """Labels by place, for an axis so many points long. The first label of each day has its date."""
        apart = self.length * _LABEL_POINTS / points
        step = next((step for step in _STEPS if step >= apart), _STEPS[-1])
        ticks: dict[float, str] = {}
        last, day = -apart, None
        for start, end in self.stretches:
            offset = datetime.fromtimestamp(start, self.zone).utcoffset()
            rounded = range(
                int(start + -(start + (offset.total_seconds() if offset else 0)) % step), int(end) + 1, step
            )
            for moment in [max(moment, start) for moment in rounded] or [start]:
                if (place := self.place(moment)) >= last + apart * 0.99:
                    time = datetime.fromtimestamp(moment, self.zone)
                    ticks[place] = f"{time:{'%H:%M:%S' if step < 60 else '%H:%M'}}"
                    if time.date() != day:
                        ticks[place] += f"\n{time.day} {time:%b}"
                    last, day = place, time.date()
        return ticks


class Step(NamedTuple):
    """Its `style` is `prompt`, `turn`, `compaction`, or for a call `call`, `delegation`, `error` or `refused`."""

    event: Row
    style: str
    start: float
    end: float


class Lanes(NamedTuple):
    """There is no `clock` if nothing was recorded with a time."""

    steps: list[Step]
    lives: Lives
    clock: Clock | None


def lanes_of(agents: Sequence[Row], events: Iterable[Row]) -> Lanes:
    """From rows of `chains` and of `timeline`."""
    times = {row["agent_id"]: [row[end] for end in ("started_at", "ended_at") if row[end]] for row in agents}
    lives = {agent: (min(own).timestamp(), max(own).timestamp()) for agent, own in times.items() if own}
    steps = [_step(event) for event in events if event["agent_id"] in times]
    dated = [*(time for own in times.values() for time in own), *(step.event["ts"] for step in steps[:1])]
    moments = [moment for span in (*(step[2:] for step in steps), *lives.values()) for moment in span]
    return Lanes(steps, lives, Clock(moments, dated[0].tzinfo) if moments else None)


def _step(event: Row) -> Step:
    moment, seconds = event["ts"].timestamp(), max(event["duration_ms"] or 0, 0) / 1000
    if event["kind"] != "call":
        return Step(event, event["kind"], moment - seconds, moment)
    style = _OUTCOMES.get(event["outcome"], "delegation" if event["tool"] in SPAWNERS else "call")
    return Step(event, style, moment, moment + seconds)
