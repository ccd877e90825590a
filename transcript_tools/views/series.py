"""Cost over time, as matplotlib and the pages draw it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from datetime import date
from typing import NamedTuple

from transcript_tools.reports.columns import GAPS
from transcript_tools.store.query import Row

_MOST_COLUMNS = 92


class Period(NamedTuple):
    """Its `number` counts from any day, so that periods without cost keep their place."""

    name: str
    number: Callable[[date], int]
    first_day: Callable[[int], date]


PERIODS = {
    "day": Period("day", date.toordinal, date.fromordinal),
    "week": Period("week", lambda day: (day.toordinal() - 1) // 7, lambda n: date.fromordinal(n * 7 + 1)),
    "month": Period("month", lambda day: day.year * 12 + day.month - 1, lambda n: date(n // 12, n % 12 + 1, 1)),
    "year": Period("year", lambda day: day.year, lambda n: date(n, 1, 1)),
}


def period_for(days: Collection[date]) -> Period:
    """The shortest of which few enough cover these days."""
    fitting = (each for each in PERIODS.values() if each.number(max(days)) - each.number(min(days)) < _MOST_COLUMNS)
    return next(fitting, PERIODS["year"])


class Series(NamedTuple):
    """Each bar's rows by its place. The first is at 0, and is the period of the number `start`."""

    period: Period
    start: int
    bars: dict[int, list[Row]]

    def first_day(self, place: int) -> date:
        return self.period.first_day(self.start + place)


def series(rows: Collection[Row], period: Period, day: str = "day") -> Series:
    start, bars = min(period.number(row[day]) for row in rows), defaultdict(list)
    for row in rows:
        bars[period.number(row[day]) - start].append(row)
    return Series(period, start, dict(sorted(bars.items())))


def dated(rows: Iterable[Row]) -> list[Row]:
    """Those of `usage` by day whose period has a first and a last day."""
    return [row for row in rows if row["day"] and 1 < row["day"].year < 9999]


def layers(rows: Iterable[Row], name: Callable[[Row], str]) -> dict[str, float]:
    """The known cost of the rows of each name, the highest first."""
    costs: Counter[str] = Counter()
    for row in rows:
        costs[name(row)] += row["cost_usd"] or 0
    return dict(costs.most_common())


def summed(rows: Iterable[Row]) -> Row:
    """The cost of these rows, with the gaps beside it. It is unknown if that of each row is."""
    rows = list(rows)
    known = [row["cost_usd"] for row in rows if row["cost_usd"] is not None]
    gaps = {gap: sum(row.get(gap) or 0 for row in rows) for gap in GAPS}
    return {"cost_usd": sum(known) if known else None, **gaps}
