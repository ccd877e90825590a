"""Advice that comes from pricing the recorded turns again: a smaller context, and the cache's other lifetime."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from transcript_tools.reports.advice.study import IN_SETTINGS, OVER_READING, Advice, AdviceContext, some, tokens
from transcript_tools.store.query import Row
from transcript_tools.words import hinted, money, plural

# `autoCompactWindow` takes 100,000 to 1,000,000, and Claude Code compacts about 33,000 tokens short of it.
# https://code.claude.com/docs/en/model-config#set-the-auto-compact-window
_WINDOWS = (100_000, 150_000, 200_000, 300_000, 400_000, 600_000)
_RESERVE = 33_000
# A summary loses detail, which has no price. So a window must save this share of the turns that it changes, it
# must leave this many turns between compactions, and a larger one wins if it saves nearly as much.
_WINDOW_SHARE = 0.2
_TURNS_BETWEEN = 25
_NEARLY = 0.9
_SUMS = ("threads", "turns", "compactions", "recorded_usd", "replayed_usd", "saving_usd")
# A lifetime holds for all later work, and a few threads say little of the pauses in that.
_MANY_THREADS, _SHARE_OF_MANY, _SHARE_OF_FEW = 10, 0.05, 0.15


class Compaction(NamedTuple):
    """What one compaction involves. The defaults are for a history that has none to go by."""

    observed: int = 0
    summary_tokens: int = 8_000
    added_tokens: int = 10_000
    reread_tokens: int = 12_000
    reread_turns: int = 4


def replay(study: AdviceContext, changes: Sequence[Mapping[str, int]], compaction: Compaction) -> list[Row]:
    """The turns' recorded and replayed cost under each change, by the threads that one setting covers."""
    rows = study.rows("replay", changes=json.dumps(changes), **compaction._asdict())
    return [row | {"saving_usd": row["recorded_usd"] - row["replayed_usd"]} for row in rows]


def observed_compaction(study: AdviceContext) -> Compaction:
    return Compaction(**{name: value for name, value in study.rows("compactions")[0].items() if value is not None})


def advise(study: AdviceContext) -> Iterator[Advice]:
    changes, compaction = [], Compaction()
    if study.highest(f"sum(cost_usd) FILTER (peak > {_WINDOWS[0] - _RESERVE})") >= study.least_usd:
        changes += [{"limit_tokens": window - _RESERVE} for window in _WINDOWS]
        compaction = observed_compaction(study)
    if study.highest(f"sum({OVER_READING})") >= study.least_usd:
        changes += [{"new_lifetime": 5}, {"new_lifetime": 60}]
    rows = [row for row in replay(study, changes, compaction) if row["scope"] != "internal"] if changes else []
    yield from (_lifetime(study, row) for row in rows if row["new_lifetime"] and _lifetime_helps(row))
    yield from _windows(study, [row for row in rows if row["limit_tokens"]], compaction)


def _lifetime_helps(row: Row) -> bool:
    if row["new_lifetime"] == row["latest_lifetime"]:  # It has been set since.
        return False
    if row["scope"] == "agent" and row["new_lifetime"] == 5 and not row["has_setting"]:
        return False  # Clients that have the setting give agents five minutes unasked.
    return _saves(row, _SHARE_OF_MANY if row["threads"] >= _MANY_THREADS else _SHARE_OF_FEW)


def _windows(study: AdviceContext, rows: list[Row], compaction: Compaction) -> Iterator[Advice]:
    """One window for all threads, since agents inherit the setting; failing that, one for each agent's definition.

    The variable CLAUDE_CODE_AUTO_COMPACT_WINDOW is never advised, because it overrides both, for every thread.
    """
    definitions = {row["agent_type"]: study.definition(row["agent_type"] or "") for row in rows}
    heirs = [row for row in rows if row["scope"] == "main" or not definitions[row["agent_type"]].window]
    # The setting is judged only where the main threads, which it changes too, were replayed.
    if study.highest("count(*) FILTER (agent_kind = 'main')") and (best := _best_window(heirs)):
        yield _window(study, best, compaction, "", IN_SETTINGS, '"autoCompactWindow": {}')
        return
    for name, definition in definitions.items():
        best = _best_window([row for row in rows if row["scope"] == "agent" and row["agent_type"] == name])
        if best and definition.where and best["limit_tokens"] + _RESERVE < (definition.window or math.inf):
            where = f"{definition.where} (Claude Code 2.1.296 or later)"
            yield _window(study, best, compaction, f"{name} ", where, "autoCompactWindow: {}")


def _best_window(rows: list[Row]) -> Row | None:
    """The sum of the rows of the best limit. A limit that makes one type of thread compact too often is out."""
    choices = []
    for limit in {row["limit_tokens"] for row in rows}:
        types = [row for row in rows if row["limit_tokens"] == limit]
        whole = max(types, key=lambda row: row["example_usd"]) | {
            name: sum(row[name] for row in types) for name in _SUMS
        }
        whole["peak_tokens"] = max(row["peak_tokens"] for row in types)
        whole["sessions"] = sum(row["threads"] for row in types if row["scope"] == "main")
        bearable = all(row["turns"] >= (row["compactions"] - row["threads"]) * _TURNS_BETWEEN for row in types)
        if bearable and not any(row["thrashes"] for row in types) and _saves(whole, _WINDOW_SHARE):
            choices.append(whole)
    enough = _NEARLY * max((row["saving_usd"] for row in choices), default=0)
    return max(
        (row for row in choices if row["saving_usd"] >= enough), key=lambda row: row["limit_tokens"], default=None
    )


def _saves(row: Row, share: float) -> bool:
    return bool(row["saving_usd"] > row["recorded_usd"] * share)


def _window(study: AdviceContext, row: Row, compaction: Compaction, whose: str, where: str, line: str) -> Advice:
    window = row["limit_tokens"] + _RESERVE
    counts = {"session": row["sessions"], "agent": row["threads"] - row["sessions"]}
    evidence = (
        f"{some([plural(count, what) for what, count in counts.items() if count])} grew past "
        f"{tokens(row['limit_tokens'])} tokens, to as much as {tokens(row['peak_tokens'])}. From there on, "
        f"{plural(row['turns'], 'turn')} cost {money(row['recorded_usd'])}. With this setting, Claude Code would have "
        f"compacted {plural(row['compactions'], 'more time')}, and they would have cost {money(row['replayed_usd'])}."
    )
    source = f"going by {compaction.observed} of yours" if compaction.observed else "as is typical"
    files = f"{tokens(compaction.reread_tokens)} of files" if compaction.reread_tokens else "no files"
    assumption = (
        f"Assumes that a compaction leaves {tokens(compaction.added_tokens)} tokens of summary and has "
        f"{files} read again, {source}. What a summary forgets is not measured."
    )
    summary = f"Compact {whose}earlier, with a window of {tokens(window)} tokens"
    return _advice(study, "long-context", summary, evidence, assumption, where, line.format(window), row)


def _lifetime(study: AdviceContext, row: Row) -> Advice:
    """https://code.claude.com/docs/en/prompt-caching#choose-the-ttl-yourself"""
    is_main, changed = row["scope"] == "main", plural(row["turns_changed"], "turn")
    if row["new_lifetime"] == 60:
        lifetime, value = "an hour", "1h"
        cause = f"{changed} wrote the cache again after a pause of 5 to 60 minutes. With a one-hour cache"
    else:
        lifetime, value = "five minutes", "5m"
        gainers = f"at most {changed}" if row["turns_changed"] else "no turn"
        cause = f"A one-hour cache costs more to write, and {gainers} gained by it. With a five-minute cache"
    evidence = (
        f"{cause}, the {plural(row['turns'], 'turn')} of {'the main thread' if is_main else 'agents'} would have cost "
        f"{money(row['replayed_usd'])} and not {money(row['recorded_usd'])}."
    )
    assumption = "Assumes the same pauses."
    summary = f"Keep the {'cache' if is_main else 'cache of agents'} for {lifetime}"
    setting = "promptCacheTtl" if is_main else "subagentPromptCacheTtl"
    where = f"{IN_SETTINGS} (Claude Code 2.1.243 or later)"
    return _advice(study, "cache-lifetime", summary, evidence, assumption, where, f'"{setting}": "{value}"', row)


def _advice(
    study: AdviceContext, name: str, summary: str, evidence: str, assumption: str, where: str, line: str, row: Row
) -> Advice:
    if row["scope"] == "main" and row["threads"] > 1 and row["example_usd"] > row["saving_usd"] / 2:
        evidence += f" Session {row['example'][0][:8]} alone would have saved {money(row['example_usd'])}."
    if where.startswith(IN_SETTINGS) and any(
        study.values.get(name) for name in ("session", "sessions", "project", "agent_type", "model")
    ):
        assumption += hinted(" The setting holds for all your work", ", so check it with `tt advise --since 30d`", ".")
    amounts = row["saving_usd"], row["recorded_usd"]
    return Advice(name, summary, evidence, assumption, where, line, row["example"], *amounts, replayed=True)
