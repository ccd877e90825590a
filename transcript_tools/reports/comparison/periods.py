"""This period against the one before, which is as long."""

from datetime import datetime, time, timedelta
from typing import Any, NamedTuple

from transcript_tools.errors import InvalidOption
from transcript_tools.reports.columns import GAPS, UNFINALISED, UNMEASURED, UNPRICED, column
from transcript_tools.reports.comparison.interval import FEWEST
from transcript_tools.reports.comparison.sides import TICK, Comparison, Side, moment_text, period_text, total
from transcript_tools.reports.comparison.verdict import Sample, judged, mean_of
from transcript_tools.reports.resolving import span
from transcript_tools.reports.result import caveats_of
from transcript_tools.reports.runner import sql_file
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Values, query
from transcript_tools.words import hinted, plural

_METRICS = ("cost_usd", "subagent_cost_usd", "prompts", "turns", "agents", "errors", "active_ms")
_DEFAULT_LENGTH = timedelta(days=7)
_LONGEST = timedelta(days=3660)
_DAY = timedelta(days=1)
# In the local time, where a day is a day even when the clocks change.
_TIMES = """
SELECT
    (date_trunc('minute', now()) + INTERVAL 1 MINUTE)::TIMESTAMP,
    $at::TIMESTAMPTZ::TIMESTAMP, $from::TIMESTAMPTZ::TIMESTAMP, $to::TIMESTAMPTZ::TIMESTAMP,
    (SELECT max(last_active(started_at, ended_at)) FROM selected_agents WHERE kind <> 'internal')::TIMESTAMP,
    (SELECT min(started_at) FROM sessions WHERE among(source, selection().source))::TIMESTAMP
"""


class Periods(NamedTuple):
    """Two periods that meet at `cut`, each of `days` days. The history lacks the first `missing_days` of them."""

    before: Side
    after: Side
    cut: datetime
    days: int
    missing_days: int
    notes: list[str]

    def selecting(self, values: Values) -> dict[str, Any]:
        """The filters for both periods together, and the parameters of the SQL that tells them apart."""
        both = {"since": self.before.since, "until": self.after.until, "cut": self.cut}
        before, after = (self.before.days, self.days) if self.is_partial else (int(not self.missing_days), 1)
        return {**values, **both, "days": self.days, "before_scale": before, "after_scale": after}

    @property
    def is_partial(self) -> bool:
        """Whether the history has only a part of the period before, so that only averages can be compared."""
        return 0 < self.missing_days < self.days


def choose_periods(connection: Connection, values: Values, at: datetime | None) -> Periods:
    """The period after begins at `at`, else at `since`, and else is a week."""
    given = {"since": None, "until": None, "at": at, "from": values.get("since"), "to": values.get("until")}
    now, cut, since, until, last, first = query(connection, _TIMES, {**values, **given}).rows[0]
    notes = []
    end = min(until + TICK, now) if until else now
    if not (since or until) and last and (cut or last) <= last < now - _DEFAULT_LENGTH:
        end = datetime.combine(last.date(), time.min) + _DAY
        notes.append(f"Nothing has happened since {last:%Y-%m-%d}, so the period ends there.")
    if cut and since:
        end = min(end, cut + (cut - since))
    cut = cut or since or end - _DEFAULT_LENGTH
    if end <= cut:
        raise InvalidOption(f"There is no time after {moment_text(cut)} to compare. Give an earlier date.")
    if end - cut > _LONGEST or end.year < 1970:
        raise InvalidOption("A period to compare can be ten years long at most, and must end after 1970.")
    start, days = cut - (end - cut), max(round((end - cut) / _DAY), 1)
    missing = min(max(int(((first or cut) - start) / (cut - start) * days), 0), days)
    if missing == days:
        notes.append(hinted("The history has nothing from before this period.", " Give --since a later date."))
    elif missing:
        notes.append(
            f"The history begins on {first:%Y-%m-%d}, and has {days - missing} of the {plural(days, 'day')} before. "
            "So the figures are averages for a day."
        )

    def side(start: datetime, end: datetime, days: int) -> Side:
        return Side(period_text(start, end), _instant(connection, start), _instant(connection, end - TICK), days)

    sides = side(start, cut, days - missing), side(cut, end, days)
    return Periods(*sides, _instant(connection, cut), days, missing, notes)


def _instant(connection: Connection, local: datetime) -> datetime:
    return span(connection, local.date() if local.time() == time.min else local)[0]


def compare_periods(connection: Connection, values: Values, periods: Periods) -> Comparison:
    """The verdict says whether the change is more than the days of the two periods differ anyway."""
    found = query(connection, sql_file("comparison/days"), periods.selecting(values)).dicts()
    before = [day for day in found if day["day"] < periods.days]
    after = [day for day in found if day["day"] >= periods.days]
    off = 0 if periods.missing_days else days_off([day["day"] for day in found], periods.days)
    rows, days = [], periods.days - off
    for metric in _METRICS:
        earlier = _sample(metric, before, days - periods.missing_days)
        later = _sample(metric, after, days)
        if periods.is_partial:
            earlier, later = (sample._replace(value=mean_of(sample.groups)) for sample in (earlier, later))
        row = judged(metric, earlier, later, 1 if periods.is_partial else days)
        rows.append(row | {name: row[name] + off for name in ("before_count", "after_count") if row[name]})
    lacking = caveats_of({gap: total(found, gap) for gap in GAPS}, total(found, "agents"))
    return Comparison(
        "day" if periods.is_partial else "period", periods.before, periods.after, rows, periods.notes + lacking
    )


def days_off(active: list[int], days: int) -> int:
    """How many days of each period to leave out of the test, as a weekend is: they are idle in every week of both.

    `active` are the numbers of the days that had anything, counted through both periods of `days` days.
    """
    worked = {day % 7 for day in active}
    off = min(sum(day % 7 not in worked for day in range(start, start + days)) for start in (0, days))
    return min(off, max(days - FEWEST, 0))


def _sample(metric: str, active_days: list[dict[str, Any]], days: int) -> Sample:
    """A day without a row had nothing."""
    threads = "agents" if metric == "subagent_cost_usd" else "threads"
    wholes = {UNMEASURED: threads, UNPRICED: "requests", UNFINALISED: "requests"}
    gaps = {
        gap: total(active_days, gap) / max(total(active_days, wholes[gap]), 1)
        for gap in wholes.keys() & column(metric).gaps
    }
    value = total(active_days, metric)
    if not days or (not value and any(gaps.values()) and any(day[metric] is None for day in active_days)):
        return Sample(None, [], gaps)
    values = sorted(day[metric] or 0 for day in active_days)
    return Sample(value, [[0]] * (days - len(values)) + [[each] for each in values], gaps)
