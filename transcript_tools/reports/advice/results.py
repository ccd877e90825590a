"""Advice on results that were large, and then were read again with every turn.

Files and web pages have no such setting, and Claude mostly needed them; `tt context` lists them.
"""

from collections import defaultdict
from collections.abc import Iterator

from transcript_tools.reports.advice.study import IN_SETTINGS, Advice, AdviceContext, quoted, some, tokens
from transcript_tools.store.query import Row
from transcript_tools.words import money, plural

_KEPT_CHARS = 9_000
_KEPT_TOKENS = _KEPT_CHARS // 3
# https://code.claude.com/docs/en/settings-reference#bashoutputmaxchars and https://code.claude.com/docs/en/mcp
_FIXES = {
    "command": (
        "Keep long output of commands out of the context",
        f"{IN_SETTINGS} (Claude Code 2.1.261 or later), to have longer output saved to a file",
        f'"bashOutputMaxChars": {_KEPT_CHARS}',
    ),
    "mcp": (
        "Keep long results of MCP tools out of the context",
        f"{IN_SETTINGS}, to have longer results saved to a file",
        f'"env": {{"MAX_MCP_OUTPUT_TOKENS": "{_KEPT_TOKENS}"}}',
    ),
}


def advise(study: AdviceContext) -> Iterator[Advice]:
    if study.highest(f"sum(greatest(growth - {_KEPT_TOKENS}, 0) * (carry_usd + entry_usd))") < study.least_usd:
        return
    by_kind = defaultdict(list)
    for row in study.rows("results", kept_chars=_KEPT_CHARS):
        by_kind[row["kind"]].append(row)
    for kind, rows in by_kind.items():
        summary, where, line = _FIXES[kind]
        results, size, cost, saving = (
            sum(row[name] for row in rows) for name in ("results", "result_tokens", "cost_usd", "saving_usd")
        )
        dearest = sorted(rows, key=lambda row: -row["cost_usd"])
        evidence = (
            f"{plural(results, 'result')} of about {tokens(size / results)} tokens stayed in the context for up to "
            f"{plural(max(row['carried_turns'] for row in rows), 'turn')}, which cost {money(cost)}: "
            f"{some([_source(row) for row in dearest])}."
        )
        assumption = f"Assumes that {tokens(_KEPT_TOKENS)} tokens of each would have done, and the rest is not fetched."
        example = dearest[0]["session_id"], dearest[0]["agent_id"]
        yield Advice("large-results", summary, evidence, assumption, where, line, example, saving, cost)


def _source(row: Row) -> str:
    """Where private text is hidden, a command or URL is NULL, and its tool stands for it."""
    name = quoted(row["target"] or row["tool"])
    times = f"{row['results']:,} times, " if row["results"] > 1 else ""
    return f"{name} ({times}{money(row['cost_usd'])})"
