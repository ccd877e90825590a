"""Two sources, run by run: the first that was named is "before"."""

from transcript_tools.reports.columns import GAPS, UNFINALISED, UNMEASURED, UNPRICED, column
from transcript_tools.reports.comparison.runs import compare_split, described, selected_runs
from transcript_tools.reports.comparison.sides import Comparison, Side, total
from transcript_tools.reports.comparison.verdict import Sample, judged, mean_of
from transcript_tools.reports.comparison.versions import Split
from transcript_tools.reports.result import caveats_of
from transcript_tools.reports.runner import sql_file
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Row, Values, query

_METRICS = ("cost_usd", "turns", "agents", "errors", "duration_ms", "completed_rate")


def compare_sources(connection: Connection, values: Values) -> Comparison:
    """A run is a whole session, or with `agent_type` one agent."""
    sides = [Side(source) for source in values["source"]]
    if values.get("agent_type"):
        before, after = (selected_runs(connection, {**values, "source": side.label}) for side in sides)
        return compare_split(Split(sides[0], sides[1], before, after, []))
    runs = query(connection, sql_file("comparison/sessions"), values).dicts()
    before, after = ([run for run in runs if run["source"] == side.label] for side in sides)
    known = [metric for metric in _METRICS if metric == "cost_usd" or any(run[metric] is not None for run in runs)]
    rows = [judged(metric, _sample(metric, before), _sample(metric, after)) for metric in known]
    notes = caveats_of({gap: total(runs, gap) for gap in GAPS}, total(runs, "agents"))
    return Comparison("run", described(sides[0], before), described(sides[1], after), rows, notes)


def _sample(metric: str, runs: list[Row]) -> Sample:
    groups = [[run[metric]] for run in runs if run[metric] is not None]
    requests = total(runs, "requests")
    wholes = {UNMEASURED: total(runs, "agents") + len(runs), UNPRICED: requests, UNFINALISED: requests}
    gaps = {gap: total(runs, gap) / max(whole, 1) for gap, whole in wholes.items() if gap in column(metric).gaps}
    return Sample(mean_of(groups), groups, gaps)
