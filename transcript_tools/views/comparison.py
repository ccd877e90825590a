"""Before against after."""

from transcript_tools.reports.columns import Column
from transcript_tools.reports.comparison.interval import FEWEST, LEVEL
from transcript_tools.reports.comparison.verdict import CHANCE, INCOMPLETE, TOO_FEW
from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row, names_of
from transcript_tools.views.blocks import (
    Blocks,
    Cell,
    DayChoice,
    Facts,
    Field,
    Notes,
    Pending,
    Section,
    Table,
    Title,
    say,
)
from transcript_tools.views.table import fields_of, notes_of
from transcript_tools.views.text import NOTHING, describe, one_line, when
from transcript_tools.words import hinted, plural

_METRICS = {
    "cost_usd": "cost",
    "subtree_cost_usd": "subtree",
    "subagent_cost_usd": "by agents",
    "duration_ms": "time",
    "active_ms": "active",
    "completed_rate": "completed",
    "failed_rate": "failed",
    "max_turns_rate": "at limit",
}
_UNCLEAR = {
    CHANCE: "That may be chance.",
    TOO_FEW: "That is too few days to call it a change.",
    INCOMPLETE: "The side that looks lower has more unrecorded usage.",
}
_OF_PERIODS = "This period against the one before"


def comparison_screen(result: Result) -> Blocks:
    title = _OF_PERIODS + (", per day" if _is_per_day(result) else "")
    if _is_of_runs(result):
        title = f"{', '.join(names_of(result.values, 'agent_type') or ['Sessions'])}, per run"
    opening: Blocks = [Title(Cell(one_line(title)), layout="plain"), _sides(result)]
    if "verdict" not in result.table.columns:
        return [*opening, _movers(result) if result.count else say("Nothing matches."), Notes(notes_of(result))]
    return [*opening, _metrics(result), *moved_most(result), _notes(result)]


def page(parts: Pending, agent_type: str | None) -> Blocks:
    result = parts["compare"]
    moved = result and moved_most(result)
    return [
        Title(Cell("Compare"), [Cell("This type's runs, before and after" if agent_type else _OF_PERIODS)]),
        Section("compare", "What changed", result and changed(result)),
        Section("movers", "Where the cost moved", moved) if moved else None,
    ]


def changed(result: Result) -> Blocks:
    choice = DayChoice("at", "Before and after another day", "Compare")
    if any(side["runs"] == 0 for side in result.parts["sides"].table.dicts()):
        return [
            _sides(result),
            Notes(["One side has no runs, so there is nothing to compare.", *result.caveats]),
            choice,
        ]
    return [_sides(result), _metrics(result), _notes(result), choice]


def moved_most(result: Result) -> Blocks:
    sections = []
    for grouping, title in result.report.previews.items():
        part = result.parts.get(grouping)
        # A lone one would repeat the total.
        if part and part.count > 1 and any(row["before"] != row["after"] for row in part.table.dicts()):
            is_cut = part.count > len(part.table.rows)
            aside = hinted("", f"--by {grouping.replace('_', '-')} shows all {part.count:,}" if is_cut else "")
            sections.append(Section("", f"{title} that moved most", [_movers(part)], aside, counted=False))
    return sections


def change_in_cost(result: Result) -> str:
    """One or two sentences. Where nothing came before, there is nothing to say."""
    row = next(row for row in result.table.dicts() if row["metric"] == "cost_usd")
    if row["before"] is None or row["after"] is None:
        return ""
    before, after = _side_amount(row, "before"), _side_amount(row, "after")
    verdict = "" if row["unclear_because"] else f"That is clearly {row['verdict']}."
    if row["per"] == "run":
        return f"A run cost {after} lately, and {before} before. {verdict}"
    side = result.parts["sides"].table.dicts()[1]
    period = f"the {plural(side['days'], 'day')} to {when(side['until'].date())}"
    after += " a day" if row["per"] == "day" else ""
    return f"{after} in {period}, after {before} in those before. {verdict or _UNCLEAR[row['unclear_because']]}"


def _is_of_runs(result: Result) -> bool:
    return result.parts["sides"].table.dicts()[1]["runs"] is not None


def _is_per_day(result: Result) -> bool:
    return any(row["per"] == "day" for row in result.table.dicts())


def _sides(result: Result) -> Facts:
    before, after = result.parts["sides"].table.dicts()
    facts = {"before": _side(before), "after": _side(after), "edited": after["edited"]}
    return Facts({label: Cell(one_line(text)) for label, text in facts.items() if text})


def _side(side: Row) -> str:
    if side["runs"] is None:
        return str(side["label"])
    runs = f"{plural(side['runs'], 'run')} in {plural(side['sessions'], 'session')}" if side["runs"] else "no runs"
    return " · ".join(filter(None, (side["label"], runs, side["model"] and describe("model", side["model"]))))


def _metrics(result: Result) -> Table:
    def interval(row: Row) -> Cell:
        low, high = (_amount(row, name, signed=True) for name in ("change_low", "change_high"))
        return Cell(NOTHING if row["change_low"] is None else f"{low} to {high}", "dim")

    of_runs = _is_of_runs(result)
    fields = [
        Field(
            "metric",
            Column("", least=9),
            lambda row: Cell(_metric_name(row["metric"])),
            "per run" if of_runs else "per day" if _is_per_day(result) else "in the period",
        ),
        *_changes(0, 2),
        Field("interval", Column(f"{LEVEL:.0%} interval", drop_priority=1), interval),
        Field(
            "counts",
            Column("measured" if of_runs else "days", drop_priority=4),
            lambda row: Cell(f"{row['before_count']:,} and {row['after_count']:,}", "dim"),
        ),
        Field(
            "verdict", Column("verdict"), lambda row: Cell(row["verdict"], "dim" if row["unclear_because"] else "bold")
        ),
    ]
    return Table(result, fields, len(result.table.rows), narrow="metric before after verdict", medium="change relative")


def _movers(result: Result) -> Table:
    names = fields_of(result, result.table.columns[: result.table.columns.index("metric")])
    narrow = f"{names[0].name} after change"
    return Table(result, [*names, *_changes(1, 0)], len(result.table.rows), narrow=narrow, medium="before")


def _changes(drop_before: int, drop_change: int) -> list[Field]:
    def relative(row: Row) -> Cell:
        share = row["relative_change"]
        is_telling = share and share < 10 and not row["metric"].endswith("_rate")  # Not from next to nothing.
        return Cell(f"{share:+,.0%}" if is_telling else "", "dim")

    return [
        Field("before", Column("before", True, drop_before), lambda row: Cell(_side_amount(row, "before"))),
        Field("after", Column("after", True), lambda row: Cell(_side_amount(row, "after"))),
        Field("change", Column("change", True, drop_change), lambda row: Cell(_amount(row, "change", signed=True))),
        Field("relative", Column("", True, drop_priority=3), relative, "relative"),
    ]


def _notes(result: Result) -> Notes:
    return Notes(_unclear_notes(result.table.dicts(), "run" if _is_of_runs(result) else "day") + notes_of(result))


def _metric_name(metric: str) -> str:
    return _METRICS.get(metric, metric)


def _side_amount(row: Row, side: str) -> str:
    return _amount(row, side) + ("+" if row[f"{side}_is_lower_bound"] else "")


def _amount(row: Row, name: str, *, signed: bool = False) -> str:
    """In the unit of the row's metric. A run can cost less than a cent, and a period has whole counts."""
    metric, value = row["metric"], row[name]
    if value is None:
        return NOTHING
    size, is_mean = abs(value), row.get("per") in ("run", "day")
    if metric.endswith("_usd") and is_mean and 0.0005 <= size < 0.1:
        text = f"${size:.3f}"
    elif metric.endswith(("_usd", "_ms", "_rate")):
        text = describe(metric, size)
    else:
        text = describe(metric, size if is_mean else round(size))
    return text if not (signed and value) else ("+" if value > 0 else "-") + text


def _unclear_notes(rows: list[Row], unit: str) -> list[str]:
    """Why verdicts are unclear."""
    meanings = {
        CHANCE: f"the change is within the usual variation from {unit} to {unit}",
        TOO_FEW: f"each side needs {FEWEST} {'measured runs' if unit == 'run' else 'days'}",
        INCOMPLETE: "the side that looks lower has more unrecorded usage",
    }
    notes = []
    for reason, meaning in meanings.items():
        names = [_metric_name(row["metric"]) for row in rows if row["unclear_because"] == reason]
        if names:
            notes.append(
                f"Unclear: {meaning}." if len(names) == len(rows) else f"Unclear ({', '.join(names)}): {meaning}."
            )
    return notes
