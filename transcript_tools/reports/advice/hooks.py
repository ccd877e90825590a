"""Advice on hooks that keep Claude or the person waiting."""

from collections.abc import Iterator

from transcript_tools.reports.advice.study import Advice, AdviceContext, quoted
from transcript_tools.store.query import Row
from transcript_tools.words import duration, plural

_SLOW_MS = 1_000
_SLOW_STOP_MS = 5_000  # While a Stop hook runs, the person is reading the answer anyway.
_LEAST_MS = 180_000
_LEAST_RUNS = 3
# A hook in the background decides nothing, and its output comes late. These events are mostly there to be told of.
_NEED_NO_ANSWER = ("PostToolUse", "PostToolUseFailure", "Notification", "Stop", "SubagentStop")


def advise(study: AdviceContext) -> Iterator[Advice]:
    for spellings in _by_hook(study.rows("hooks", slow_ms=_SLOW_MS)):
        hook = spellings[0]
        runs, own_ms, cut_off = (sum(row[name] for row in spellings) for name in ("runs", "own_ms", "cut_off"))
        event = hook["event"]
        if own_ms < _LEAST_MS or runs < _LEAST_RUNS or (event == "Stop" and hook["median_ms"] < _SLOW_STOP_MS):
            continue
        name = quoted(min((row["command"] for row in spellings), key=len), keep_end=True)
        evidence = (
            f"{name} has {plural(runs, 'timed run')}, usually of {duration(hook['median_ms'])}, "
            f"which held up the session for {duration(own_ms)} in all."
        )
        if cut_off:
            evidence += f" It was cut off in {cut_off:,} of them."
        in_plugin = "CLAUDE_PLUGIN_ROOT" in hook["command"]
        if event in _NEED_NO_ANSWER and not in_plugin and not any(row["decides"] for row in spellings):
            summary = f"Run a slow {event} hook in the background"
            assumption = "Assumes that Claude does not need its result at once, and may edit files while it runs."
            where, line = "Beside its `command`, in the settings that `/hooks` names for it", '"async": true'
        elif in_plugin:
            summary, assumption = f"Do without a plugin's slow {event} hook", "Assumes that you can spare the plugin."
            where, line = "To stop this hook, disable its plugin, which `/hooks` names, under", "/plugin"
        else:
            summary = f"Speed up or remove a slow {event} hook"
            assumption = "Assumes that you can make it quicker or run it less often. Claude has to wait for its answer."
            where, line = "To find where it is defined, run", "/hooks"
        yield Advice("slow-hook", summary, evidence, assumption, where, line, hook["example"], saving_ms=own_ms)


def _by_hook(rows: list[Row]) -> list[list[Row]]:
    """A command that only wraps another, as `sh -c` does, is the same hook."""
    hooks: list[list[Row]] = []
    for row in rows:
        for hook in hooks:
            shorter, longer = sorted((row["command"], hook[0]["command"]), key=len)
            if row["event"] == hook[0]["event"] and f" {shorter} " in f" {longer} ".replace("'", " ").replace('"', " "):
                hook.append(row)
                break
        else:
            hooks.append([row])
    return hooks
