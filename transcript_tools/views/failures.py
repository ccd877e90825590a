"""Failures: the list, and what was left failing."""

import re
from functools import partial
from typing import Any, Literal

from transcript_tools.claude_code.tools import EDITORS, SHELLS
from transcript_tools.reports.columns import Column
from transcript_tools.reports.failures.problems import ENDINGS, by_problem
from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row
from transcript_tools.views.blocks import (
    Blocks,
    Card,
    Cell,
    Field,
    Group,
    Item,
    Items,
    Link,
    Notes,
    Pending,
    Place,
    Section,
    Table,
    Title,
    joined,
    say,
    section,
    to,
)
from transcript_tools.views.table import field, moment, notes_of, report_screen, times
from transcript_tools.views.text import NOTHING, inside_folder, one_line, short, when
from transcript_tools.words import hinted, plural, words_of

LEFT_FAILING = "Left failing"
NONE_LEFT = "No work is known to have been left failing."
NONE_RECORDED = "No failure is recorded."
_EXIT_CODE = re.compile(r"^Exit code \d+: ")
_STYLES = {"recovered": "green", "unresolved": "red", "refused": "yellow", "unknown": "dim"}
_MEANINGS = {
    "recovered": "the same thing succeeded later",
    "unresolved": "it was left failing",
    "refused": "you, a rule or a hook said no",
    "unknown": "the transcript does not show whether it was put right",
}


def failures_screen(result: Result) -> Blocks:
    if not result.count:
        nothing = "Nothing was left unresolved." if result.request.arguments["unresolved"] else "Nothing failed."
        return [say(nothing), Notes(result.caveats)]
    if result.request.by:
        return [*report_screen(result), _legend(result)]
    return [_problems(result), Notes([f"{sums(result)}.", *notes_of(result)]), _legend(result)]


def page(parts: Pending) -> Blocks:
    unresolved, failures = parts["unresolved"], parts["failures"]
    every = failures and [
        _tries(unresolved, failures),
        _problems(failures) if failures.count else say(NONE_RECORDED),
        _legend(failures),
        Notes(failures.caveats),
    ]
    return [
        Title(Cell("Failures"), [Cell("Calls, hooks, requests and agents that failed or were refused")]),
        section("unresolved", LEFT_FAILING, unresolved, lambda it: [left(it)], NONE_LEFT, aside="each thing once"),
        Section("failures", "Every problem", every, sums(failures) if failures and failures.count else ""),
    ]


def in_report(unresolved: Result, failures: Result, session: Row | None) -> Section | None:
    """`session` is the summary of the only one, if there is only one."""
    every = log(failures, session["folder"] if session else None, most=100, within="session" if session else "")
    blocks = [
        section("", LEFT_FAILING, unresolved, lambda it: [left(it, session, most=25)], aside="each thing once"),
        _tries(unresolved, failures),
        Group(
            "", "Every problem", "", [every, _legend(failures)], is_open=not unresolved.count and failures.count <= 10
        ),
    ]
    return Section("failures", "Failures", blocks, sums(failures), menu="Failures") if failures.count else None


def card(unresolved: Result | None, link: Link) -> Card:
    empty = Card("unresolved", Cell(LEFT_FAILING, link=link))
    if unresolved is None:
        return empty
    if not unresolved.count:
        return empty._replace(big=Cell("None", "quiet"), text=Cell(NONE_LEFT))
    first = _item(None, row := unresolved.table.first())
    detail = words_of(first.text) or (first.target and first.target.text)
    title = Cell(first.title + (":" if detail else ""), "bold")
    detail = short(detail or (f"on {when(row['ts'].date())}" if row["ts"] else ""), 80)
    others = Cell(f" and {unresolved.count - 1:,} more", "dim") if unresolved.count > 1 else None
    return empty._replace(big=Cell(f"{unresolved.count:,}", "red"), text=joined(title, f" {detail}", others))


def log(failures: Result, folder: str | None = None, **more: Any) -> Items:
    """Each problem once, as it last came up. Paths are given from `folder`, or else from their project."""
    rows = failures.table.dicts()
    problems = rows if "failures" in failures.table.columns else by_problem(rows)
    return Items("log", problems, partial(_item, folder), failures.count - len(rows) + len(problems), **more)


def left(unresolved: Result, session: Row | None = None, most: int | None = None) -> Items:
    """Rows of `unresolved`. `session` is the summary of the one that they are all from."""

    def item(row: Row) -> Item:
        found = _item(session["folder"] if session else None, row)
        if session and (row["kind"], row["agent_id"], session["outcome"]) == ("api", "main", "failed"):
            return found._replace(title="The session failed", target=None)
        return found._replace(times=row["failures"])

    within: Literal["", "session"] = "session" if session else ""
    return Items("problems", unresolved.table.dicts(), item, unresolved.count, most, within)


def sums(failures: Result) -> str:
    counted = ", ".join(f"{number:,} {ending}" for ending, number in _endings(failures.totals).items())
    return f"{plural(sum(_endings(failures.totals).values()), 'failure')}: {counted}"


def target_link(row: Row) -> Link | None:
    """To the page of the file that a call names, if it names one."""
    return to("file", path=row["target"]) if row["target"] and row["tool"] in (*EDITORS, "Read") else None


def _problems(failures: Result) -> Table:
    def what(row: Row) -> Cell:
        item = _item(None, row)
        text = item.target.text if item.target and row["tool"] in SHELLS else None
        return Cell(text or ": ".join(filter(None, [item.title, item.target and item.target.text])), link=moment(row))

    def cause(row: Row) -> Cell:
        return Cell(words_of(_item(None, row).text) or NOTHING)

    fields = [
        times("failures")._replace(column=Column("times", True)),
        Field("what", Column("what", least=22, most=50), what),
        Field("message", Column("cause", least=34, most=100, is_prose=True), cause),
        Field("ending", Column("outcome"), _ending),
        field(failures, "session_id", how=Column("last in", drop_priority=1)),
        field(failures, "sessions", how=Column("sessions", drop_priority=2)),
        field(failures, "ts", how=Column("last", drop_priority=3)),
    ]
    return Table(failures, fields, narrow="message failures", medium="what ending")


def _tries(unresolved: Result | None, failures: Result) -> Notes | None:
    tries = failures.totals["unresolved_failures"]
    if not unresolved or tries <= unresolved.count:
        return None
    things = plural(unresolved.count, "thing")
    return Notes([f"The {tries:,} unresolved failures were attempts at the {things} left failing."])


def _item(folder: str | None, row: Row) -> Item:
    tool, kind = one_line(row["tool"] or "unknown"), row["kind"]
    agent = "Session" if row["agent_id"] == "main" else "Agent"
    title = {"tool": tool, "hook": f"{tool} hook", "api": "API request", "agent": agent}[kind]
    if kind in ("agent", "api") and not row["message"]:
        title += " at its turn limit" if row["outcome"] == "max_turns" else " failed"
    target = one_line(inside_folder(row["command"] or row["target"] or "", folder or row.get("project")))
    if row.get("targets", 1) > 1 and row["tool"] not in SHELLS:
        row, target = row | {"target": None}, plural(row["targets"], "file" if target_link(row) else "target")
    return Item(
        title,
        Cell(target, "" if kind == "agent" else "code", link=target_link(row)) if target else None,
        # A page may lack a cause that was recorded, because private text is left out of it.
        one_line(_EXIT_CODE.sub("", row["message"] or "")) or hinted("", "No cause was recorded"),
        status=_ending(row) if "recovered" in row else None,
        place=Place.of(row),
    )


def _endings(counts: Row) -> dict[str, int]:
    return {ending: counts[f"{ending}_failures"] for ending in ENDINGS if counts.get(f"{ending}_failures")}


def _ending(problem: Row) -> Cell:
    endings = _endings(problem)
    counted = ", ".join(f"{number:,} {ending}" for ending, number in endings.items())
    style = _STYLES[problem["ending"]] if len(endings) == 1 else ""
    return Cell(counted if problem["failures"] > 1 else problem["ending"], style)


def _legend(failures: Result) -> Notes:
    meanings = [f"{ending.capitalize()}: {_MEANINGS[ending]}." for ending in _endings(failures.totals)]
    return Notes([" ".join(meanings)] if meanings else [])
