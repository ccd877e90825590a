"""The runs of one agent type, before against after."""

from collections import Counter, defaultdict
from datetime import datetime

from transcript_tools.errors import NotFound
from transcript_tools.reports.columns import UNFINALISED, UNPRICED
from transcript_tools.reports.comparison.interval import FEWEST, FEWEST_GROUPS
from transcript_tools.reports.comparison.periods import choose_periods
from transcript_tools.reports.comparison.sides import Comparison, Side, moment_text, total
from transcript_tools.reports.comparison.verdict import Sample, judged, mean_of
from transcript_tools.reports.comparison.versions import Split, split_by_version
from transcript_tools.reports.result import caveats_of
from transcript_tools.reports.runner import sql_file
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Row, Values, names_of, query
from transcript_tools.words import hinted, plural

_METRICS = (
    "cost_usd", "subtree_cost_usd", "turns", "duration_ms", "errors", "completed_rate", "failed_rate", "max_turns_rate",
)  # fmt: skip
_OF_DELEGATIONS = ("duration_ms", "completed_rate", "failed_rate", "max_turns_rate")
# For each cost, the columns that count its unfinalised turns, and all of its turns.
_TURNS = {"cost_usd": (UNFINALISED, "turns"), "subtree_cost_usd": ("subtree_unfinalised_turns", "subtree_turns")}


def compare_runs(connection: Connection, values: Values, at: datetime | None) -> Comparison:
    """Before and after `at`; else the last two versions of the definition; else this period and the one before."""
    runs = selected_runs(connection, values)
    if at:
        split = _split_at(runs, at, f"started before {moment_text(at)}", f"from {moment_text(at)} on")
    elif runs and (by_version := split_by_version(connection, runs)):
        split = by_version
    else:
        split = _split_by_period(connection, values, runs)
    return compare_split(split)


def _split_by_period(connection: Connection, values: Values, runs: list[Row]) -> Split:
    """Where two weeks have too few of the `runs` for a verdict, and no dates were given, all of them are halved."""
    periods, hint = choose_periods(connection, values, None), "; --since and --at choose others"
    note = hinted("No version of its definition is known, so two periods are compared", hint, ".")
    recent = selected_runs(connection, periods.selecting(values))
    split = _split_at(recent, periods.cut, periods.before.label, periods.after.label, note)
    fewest = min(len(split.before_runs), len(split.after_runs))
    if values.get("since") or values.get("until") or fewest >= min(FEWEST, len(runs) // 2):
        return split
    cut = runs[len(runs) // 2]["started_at"]
    note = hinted("No version of its definition is known, so its earlier and later runs are compared", hint, ".")
    return _split_at(runs, cut, f"started before {moment_text(cut)}", f"from {moment_text(cut)} on", note)


def compare_split(split: Split) -> Comparison:
    before, after = ([run for run in side if not run["is_open"]] for side in (split.before_runs, split.after_runs))
    rows, notes = judge_runs(before, after), list(split.notes)
    if count := len(split.before_runs + split.after_runs) - len(before + after):
        notes.append(f"Left out: {plural(count, 'run')} with no recorded end.")
    if any(row["verdict"] != "unclear" for row in rows) and _sessions(before) + _sessions(after) < FEWEST_GROUPS:
        notes.append("These runs come from so few sessions that the difference may lie in their tasks alone.")
    sides = described(split.before, before), described(split.after, after)
    return Comparison("run", *sides, rows, notes + _lacking(before + after))


def judge_runs(before: list[Row], after: list[Row]) -> list[dict[str, object]]:
    """A row for each metric that these runs can have."""
    runs, metrics = before + after, list(_METRICS)
    if all(run["subtree_agents"] == 1 for run in runs):
        metrics.remove("subtree_cost_usd")
    if runs and not any(run["delegated"] for run in runs):
        metrics = [metric for metric in metrics if metric not in _OF_DELEGATIONS]
    return [judged(metric, _sample(metric, before), _sample(metric, after)) for metric in metrics]


def selected_runs(connection: Connection, values: Values) -> list[Row]:
    runs = query(connection, sql_file("comparison/runs"), values).dicts()
    anywhere = "FROM agents WHERE lower(agent_type) = lower(?) LIMIT 1"
    for name in names_of(values, "agent_type") or ():
        if not runs and not connection.execute(anywhere, [name]).fetchall():
            raise NotFound(hinted(f"No agent of the type {name!r} has run.", " `tt agents` lists what there is."))
    return runs


def _split_at(runs: list[Row], cut: datetime, before: str, after: str, *notes: str) -> Split:
    earlier = [run for run in runs if run["started_at"].timestamp() < cut.timestamp()]
    return Split(Side(before), Side(after), earlier, runs[len(earlier) :], [*notes])


def _sample(metric: str, runs: list[Row]) -> Sample:
    measured = [run for run in runs if run[metric] is not None]
    by_session = defaultdict(list)
    for run in measured:
        by_session[run["session_id"]].append(run[metric])
    groups, gaps = list(by_session.values()), {}
    if metric in _TURNS:
        unfinalised, turns = (total(measured, name) for name in _TURNS[metric])
        gaps[UNFINALISED] = unfinalised / max(turns, 1)
    return Sample(mean_of(groups), groups, gaps)


def _sessions(runs: list[Row]) -> int:
    return len({run["session_id"] for run in runs})


def described(side: Side, runs: list[Row]) -> Side:
    models = Counter(run["main_model"] for run in runs if run["main_model"]).most_common(1)
    side = side._replace(runs=len(runs), sessions=_sessions(runs), model=models[0][0] if models else None)
    return side._replace(since=runs[0]["started_at"], until=runs[-1]["started_at"]) if runs else side


def _lacking(runs: list[Row]) -> list[str]:
    notes = []
    if count := total(runs, "unmeasured"):
        notes.append(f"{count:,} of {plural(len(runs), 'run')} left no usage, and count only for time and outcome.")
    if count := sum(run[UNPRICED] > 0 for run in runs):
        notes.append(hinted(f"Cost leaves out {plural(count, 'run')} with no known price", "; see `tt doctor`", "."))
    return notes + caveats_of({UNFINALISED: total(runs, UNFINALISED)}, None)
