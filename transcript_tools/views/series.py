"""Cost over time, in the periods that charts draw it by."""

from collections.abc import Callable, Collection
from datetime import date
from typing import NamedTuple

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
