"""Advice on caches that were written again, from what the audit's rule `cache-rebuilt` finds."""

from collections import defaultdict
from collections.abc import Iterator

from transcript_tools.audit.rules import cache_rebuilt as rule
from transcript_tools.reports.advice.replay import observed_compaction
from transcript_tools.reports.advice.study import IN_MEMORY, OVER_READING, Advice, AdviceContext, tokens
from transcript_tools.store.query import Row, Rows, query, typed_rows
from transcript_tools.words import hinted, money, plural

# The most that rebuilds can have wasted.
_WASTE = f"sum({OVER_READING}) FILTER (cache_write_tokens >= {rule.LEAST_TOKENS} AND earlier_seq IS NOT NULL)"
_COLUMNS = {
    "cause": "VARCHAR",
    "rebuilds": "BIGINT",
    "rebuilt_tokens": "BIGINT",
    "waste_usd": "DOUBLE",
    "session_id": "VARCHAR",
    "agent_id": "VARCHAR",
}
_FRESH = "Assumes that the work could have gone on in a new context."
# Each with its summary, and what to do. At most a longer lifetime helps with the other causes.
_FIXES = {
    rule.RESUME: (
        "Start a new agent in place of an idle one",
        IN_MEMORY,
        "Do not resume an agent that has been idle for long; start a new one with a short brief.",
    ),
    rule.MODEL: (
        "Change the model, effort or speed only between tasks",
        "Before /model, /effort or /fast, run",
        "/clear",
    ),
    rule.SERVERS: ("Change MCP servers and plugins only between tasks", "Before /mcp or /plugin, run", "/clear"),
    rule.UPGRADE: ("Start afresh after an upgrade", "In place of going on with a long session, run", "/clear"),
}
_LEAST_REBUILDS = 2  # One is no habit.


def by_cause(study: AdviceContext) -> dict[str, list[Row]]:
    """The rows of the rule's query, by `Cause.kind`."""
    grouped: dict[str, list[Row]] = defaultdict(list)
    if study.highest(_WASTE):
        for row in query(study.connection, rule.REBUILDS, {**study.values, "tokens": rule.LEAST_TOKENS}).dicts():
            if row["waste"]:
                grouped[rule.cause_of(row).kind].append(row)
    return grouped


def summed(causes: dict[str, list[Row]]) -> Rows:
    """The dearest cause first, each with the session and agent of its dearest rebuild."""
    rows = []
    for cause, found in causes.items():
        _, *example = max((row["waste"], row["session_id"], row["agent_id"]) for row in found)
        waste = round(sum(row["waste"] for row in found), 8)
        rows.append((cause, len(found), sum(row["rebuilt"] for row in found), waste, *example))
    return typed_rows(_COLUMNS, sorted(rows, key=lambda row: (-row[3], row[0])))


def advise(study: AdviceContext, causes: dict[str, list[Row]] | None = None) -> Iterator[Advice]:
    """`causes` are those of `by_cause`, if they are at hand."""
    if causes is None and study.highest(_WASTE) < study.least_usd:
        return
    causes = by_cause(study) if causes is None else causes
    for row in summed(causes).dicts():
        if row["rebuilds"] < _LEAST_REBUILDS or row["waste_usd"] < study.least_usd:
            continue
        if row["cause"] == rule.BREAK:
            yield from _breaks(study, [rebuild["turn_id"] for rebuild in causes[rule.BREAK]])
        elif row["cause"] in _FIXES:
            summary, where, line = _FIXES[row["cause"]]
            example, waste = (row["session_id"], row["agent_id"]), row["waste_usd"]
            yield Advice("cache-rebuilt", summary, _evidence(study, row), _FRESH, where, line, example, waste, waste)


def _breaks(study: AdviceContext, turn_ids: list[str]) -> Iterator[Advice]:
    compaction = observed_compaction(study)
    for row in study.rows("breaks", turn_ids=turn_ids, **compaction._asdict()):
        if row["rebuilds"] >= _LEAST_REBUILDS:
            least = tokens(row["least_tokens"] // 10_000 * 10_000)
            yield Advice(
                "cache-rebuilt",
                f"Compact a context of over {least} tokens before a long break",
                _evidence(study, row | {"cause": rule.BREAK}),
                "Assumes that you saw each break coming, and that a summary was enough. Compacting is priced in.",
                "Use /clear if the task is done. Otherwise, before you leave, run",
                "/compact",
                row["example"],
                row["saving_usd"],
                row["waste_usd"],
            )


def _evidence(study: AdviceContext, row: Row) -> str:
    return hinted(
        f"{plural(row['rebuilds'], 'turn')} wrote about {tokens(row['rebuilt_tokens'] / row['rebuilds'])} tokens each "
        f"to the cache again {row['cause']}, for {money(row['waste_usd'])} more than reading them.",
        f" `{study.command('audit')} --rule cache-rebuilt` shows where.",
    )
