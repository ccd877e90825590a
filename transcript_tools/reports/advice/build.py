"""Gathers the advice, and says where the money went."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from transcript_tools.reports.advice import hooks, models, rebuilds, recurring, replay, results, start, waits
from transcript_tools.reports.advice.study import Advice, AdviceContext
from transcript_tools.reports.catalogue import REPORTS
from transcript_tools.reports.columns import GAPS, UNFINALISED
from transcript_tools.reports.declaration import Report
from transcript_tools.reports.lookup import choose
from transcript_tools.reports.result import Request, Result, caveats_of
from transcript_tools.reports.runner import result_of, run
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Rows, Values, typed_rows
from transcript_tools.store.sync.plan import is_partial
from transcript_tools.words import pasted

# A saving is worth a change if it reaches both.
_LEAST_USD, _LEAST_SHARE = 0.5, 0.03
_LEAST_SESSION_USD = 2 * _LEAST_USD  # A cheaper session would have to save over half of its cost.
_COSTLIEST = 5
_SAVING_MONEY = (replay.advise, models.advise, rebuilds.advise, results.advise, start.large)
_OTHERS = (hooks.advise, waits.advise, recurring.advise)
_COLUMNS = {
    "advice": "VARCHAR",
    "saving_usd": "DOUBLE",
    "saving_ms": "BIGINT",
    "replayed": "BOOLEAN",
    "basis_usd": "DOUBLE",
    "sessions": "BIGINT",
    **dict.fromkeys(("summary", "evidence", "assumption", "fix", "line", "session_id", "agent_id"), "VARCHAR"),
}
_KINDS = {"cache_read": "cache reads", "cache_write": "cache writes", "output": "output", "input": "uncached input"}
_SPLIT = {"kind": "VARCHAR", "total_tokens": "BIGINT", "cost_usd": "DOUBLE", "cost_share": "DOUBLE"}


def build(connection: Connection, report: Report, values: Values, request: Request) -> Result:
    """The rows are the advice. The parts are `summary`, `split`, `prompts`, `agents` and `rebuilds`."""
    if request.arguments["id"]:
        values = {**values, **choose(connection, values, request.arguments)}
    summary = run(connection, "totals", values, Request(is_part=True))
    totals = summary.table.first()
    study = AdviceContext(connection, values, _least_usd(totals))
    causes = rebuilds.by_cause(study)
    found = [*rebuilds.advise(study, causes)]
    for advise in (replay.advise, models.advise, results.advise, start.large, start.unused, *_OTHERS):
        found += advise(study)
    result = result_of(connection, report, values, request, _table(found, study.least_usd))
    result.caveats = caveats_of(totals, totals["subagents"])
    tables = {
        "split": _split(totals),
        "prompts": study.table("prompts", most=_COSTLIEST),
        "agents": study.table("agents", most=_COSTLIEST),
        "rebuilds": rebuilds.summed(causes),
    }
    result.parts = {"summary": summary} | {name: _part(values, table) for name, table in tables.items()}
    return result


def best(connection: Connection, report: Report, values: Values, request: Request) -> Result:
    """The first row of `build`, with its part `split`."""
    totals = run(connection, "totals", values, Request(is_part=True)).table.first()
    study = AdviceContext(connection, values, _least_usd(totals))
    table = _best(study, (*_SAVING_MONEY, start.unused))
    if not table.rows:
        table = _best(study, _OTHERS)
    return replace(_part(values, table), parts={"split": _part(values, _split(totals))})


def in_brief(connection: Connection, values: Values, totals: Mapping[str, Any]) -> dict[str, Result]:
    """For the session report: the split of the cost in `totals`, and the advice that saves the most.

    Unused skills and servers are left out, since only the whole history tells of them. The other advice
    learns from it too, such as what a compaction costs, and so waits until all has been read.
    """
    table = _table([], 0)
    if (totals["cost_usd"] or 0) >= _LEAST_SESSION_USD and not is_partial(connection):
        table = _best(AdviceContext(connection, values, _least_usd(totals)), _SAVING_MONEY)
    return {"split": _part(values, _split(totals)), "advice": _part(values, table)}


def _best(study: AdviceContext, advisers: Iterable[Callable[[AdviceContext], Iterable[Advice]]]) -> Rows:
    """What one adviser finds raises the bar for the next, which may then need no query."""
    found: list[Advice] = []
    least_usd = study.least_usd
    for advise in advisers:
        found += advise(study)
        study.least_usd = max([least_usd, *(advice.saving_usd or 0 for advice in found)])
    table = _table(found, least_usd)
    return table._replace(rows=table.rows[:1])


def _least_usd(totals: Mapping[str, Any]) -> float:
    return max(_LEAST_USD, _LEAST_SHARE * (totals["cost_usd"] or 0.0))


def _table(found: Iterable[Advice], least_usd: float) -> Rows:
    """Money before recurring failures before time, and the largest saving first."""
    worth = [advice for advice in found if advice.saving_usd is None or advice.saving_usd >= least_usd]
    worth.sort(
        key=lambda advice: (
            -_rounded(advice.saving_usd or 0),
            -(advice.sessions or 0),
            -(advice.saving_ms or 0),
            advice[:3],
        )
    )
    return typed_rows(_COLUMNS, [_row(advice) for advice in worth])


def _row(advice: Advice) -> tuple[Any, ...]:
    row = advice._asdict()
    row["session_id"], row["agent_id"] = advice.example
    row |= {name: row[name] and _rounded(row[name]) for name in ("saving_usd", "basis_usd")}
    row["fix"] = pasted(advice.where, advice.line)
    return tuple(row[name] for name in _COLUMNS)


def _rounded(usd: float) -> float:
    """Twice, or the order in which a sum was added up would decide which way a half goes."""
    return round(round(usd, 9), 6)


def _split(totals: Mapping[str, Any]) -> Rows:
    """What each kind of token cost, the dearest first. `other` is advisors, declined attempts and web searches."""
    rows = []
    if whole := totals["cost_usd"]:
        costs = [(label, totals[f"{kind}_tokens"], totals[f"{kind}_usd"]) for kind, label in _KINDS.items()]
        costs.append(("other", None, round(whole - sum(usd for _, _, usd in costs), 6)))
        for kind, size, usd in sorted(costs, key=lambda cost: -cost[2]):
            gaps = [totals[gap] if kind == "output" or gap != UNFINALISED else 0 for gap in GAPS]
            rows += [(kind, size, usd, round(usd / whole, 10), *gaps)] if usd > 0 else []
    return typed_rows(_SPLIT | dict.fromkeys(GAPS, "BIGINT"), rows)


def _part(values: Values, table: Rows) -> Result:
    return Result(REPORTS["advise"], Request(), values, table, len(table.rows))
