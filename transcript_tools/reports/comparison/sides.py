"""What is compared with what."""

from collections.abc import Iterable
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple

from transcript_tools.store.query import Rows

TICK = timedelta(microseconds=1)
_TYPES = ["VARCHAR", "VARCHAR", *["TIMESTAMP WITH TIME ZONE"] * 2, *["BIGINT"] * 3, *["VARCHAR"] * 3]


class Side(NamedTuple):
    """Before or after. A period has `days`, and runs have the fields from `runs` on.

    Attributes:
        since, until: The first and last instant of a period, or the starts of the first and last run.
        days: Those of the period that the history covers.
        model: The model of most runs.
        edited: How this version's frontmatter differs from that of the version before, if both are known.
    """

    label: str
    since: datetime | None = None
    until: datetime | None = None
    days: int | None = None
    runs: int | None = None
    sessions: int | None = None
    model: str | None = None
    definition_digest: str | None = None
    edited: str | None = None


class Comparison(NamedTuple):
    """`per` says what the figures in `rows` are of: a `run` or a `day` on average, or a whole `period`."""

    per: str
    before: Side
    after: Side
    rows: list[dict[str, Any]]
    caveats: list[str]

    def sides(self) -> Rows:
        return Rows(["side", *Side._fields], [("before", *self.before), ("after", *self.after)], _TYPES)


def moment_text(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d}" if moment.time() == time.min else f"{moment:%Y-%m-%d %H:%M}"


def period_text(start: datetime, end: datetime) -> str:
    """From `start` up to `end`, which is not in the period."""
    last = f"{end - TICK:%Y-%m-%d}" if end.time() == time.min else moment_text(end)
    return last if last == moment_text(start) else f"{moment_text(start)} to {last}"


def total(rows: Iterable[dict[str, Any]], column: str) -> Any:
    return sum(row[column] or 0 for row in rows)
