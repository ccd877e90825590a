"""One metric on both sides, and whether it changed."""

from collections.abc import Mapping
from math import fsum
from typing import Any, NamedTuple

from transcript_tools.reports.columns import UNFINALISED, UNMEASURED, UNPRICED
from transcript_tools.reports.comparison.interval import Groups, change_interval

TOO_FEW, CHANCE, INCOMPLETE = "too few", "could be chance", "incomplete usage"
# The side that looks lower may lack this much more than the other: as a share of its threads for agents that left no
# usage, and else of its turns. An unfinalised turn lacks only a part of its output.
_TOLERATED = {UNMEASURED: 0.1, UNPRICED: 0.1, UNFINALISED: 0.5}

COLUMNS = {
    "metric": "VARCHAR",
    "before": "DOUBLE",
    "after": "DOUBLE",
    "change": "DOUBLE",
    "relative_change": "DOUBLE",
    "change_low": "DOUBLE",
    "change_high": "DOUBLE",
    "before_count": "BIGINT",
    "after_count": "BIGINT",
    "verdict": "VARCHAR",
    "unclear_because": "VARCHAR",
    "before_is_lower_bound": "BOOLEAN",
    "after_is_lower_bound": "BOOLEAN",
}


class Sample(NamedTuple):
    """A metric on one side. `value` is what is shown, and `gaps` has the share of each thing that it lacks."""

    value: float | None
    groups: Groups
    gaps: Mapping[str, float]

    @property
    def size(self) -> int:
        return sum(map(len, self.groups))


def mean_of(groups: Groups) -> float | None:
    values = [value for group in groups for value in group]
    return fsum(values) / len(values) if values else None


def judged(metric: str, before: Sample, after: Sample, scale: int = 1) -> dict[str, Any]:
    """The metric's row. The change is that of the mean, times `scale`."""
    start, end = mean_of(before.groups), mean_of(after.groups)
    change = relative = low = high = None
    if start is not None and end is not None:
        change, relative = round((end - start) * scale, 8), round(end / start - 1, 8) if start else None
    verdict, because = "unclear", None
    if interval := change_interval(before.groups, after.groups):
        low, high = (round(bound * scale, 8) for bound in interval)
        if metric.endswith("_rate"):
            high = min(high, 1)
        lower, higher = (before, after) if low > 0 else (after, before)
        if low <= 0 <= high:
            because = CHANCE
        elif any(lower.gaps.get(gap, 0) - higher.gaps.get(gap, 0) > most for gap, most in _TOLERATED.items()):
            because = INCOMPLETE
        else:
            verdict = "higher" if low > 0 else "lower"
        low = max(low, -round((start or 0) * scale, 8))  # Nothing falls by more than it was.
        if low == high == 0:  # Nothing varied, so nothing tells how much it could.
            low = high = None
    else:
        because = TOO_FEW
    row = {"metric": metric, "change": change, "relative_change": relative, "change_low": low, "change_high": high}
    for side, sample in (("before", before), ("after", after)):
        row[side] = None if sample.value is None else round(sample.value, 8)
        row[f"{side}_count"] = sample.size
        row[f"{side}_is_lower_bound"] = sample.value is not None and any(sample.gaps.values())
    return row | {"verdict": verdict, "unclear_because": because}
