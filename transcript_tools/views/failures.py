"""Failures: the list, and what was left failing."""

from functools import partial
from typing import Any, Literal

from transcript_tools.claude_code.tools import EDITORS
from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row
from transcript_tools.views.blocks import (
    Blocks,
    Card,
    Cell,
    Group,
    Item,
    Items,
    Link,
    Notes,
    Pending,
    Place,
    Section,
    Title,
    joined,
    say,
    section,
    to,
)
from transcript_tools.views.table import notes_of, report_screen
from transcript_tools.views.text import inside_folder, one_line, short, when
from transcript_tools.words import hinted, plural, words_of

LEFT_FAILING = "Left failing"
NONE_LEFT = "No work is known to have been left failing."
NONE_RECORDED = "No failure is recorded."
_REFUSALS = ("denied", "blocked")


def failures_screen(result: Result) -> Blocks:
    if not result.count:
        nothing = "Nothing was left unresolved." if result.request.arguments["unresolved"] else "Nothing failed."
        return [say(nothing), Notes(result.caveats)]
    if result.request.by:
        return report_screen(result)
    return [log(result), Notes([f"{sums(result)}.", *notes_of(result)])]


def page(parts: Pending) -> Blocks:
    unresolved, failures = parts["unresolved"], parts["failures"]
    every = failures and [
        _tries(unresolved, failures),
        log(failures) if failures.count else say(NONE_RECORDED),
        Notes(failures.caveats),
    ]
    return [
        Title(Cell("Failures"), [Cell("Calls, hooks, requests and agents that failed or were refused")]),
        section("unresolved", LEFT_FAILING, unresolved, lambda it: [left(it)], NONE_LEFT, aside="each thing once"),
        Section("failures", "Every failure", every, sums(failures) if failures and failures.count else ""),
    ]


def in_report(unresolved: Result, failures: Result, session: Row | None) -> Section | None:
    """`session` is the summary of the only one, if there is only one."""
    every = log(failures, session["folder"] if session else None, most=100, within="session" if session else "")
    blocks = [
        section("", LEFT_FAILING, unresolved, lambda it: [left(it, session, most=25)], aside="each thing once"),
        _tries(unresolved, failures),
        Group("", "Every failure", "the latest first", [every], is_open=not unresolved.count and failures.count <= 10),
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
    """Rows of `failures`. Paths are given from `folder`, or else from their project."""
    return Items("log", failures.table.dicts(), partial(_item, folder), failures.count, **more)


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
    recovered, unresolved = failures.totals["recovered_failures"], failures.totals["unresolved_failures"]
    return f"{plural(failures.count, 'failure')}: {recovered:,} recovered, {unresolved:,} unresolved"


def target_link(row: Row) -> Link | None:
    """To the page of the file that a call names, if it names one."""
    return to("file", path=row["target"]) if row["target"] and row["tool"] in (*EDITORS, "Read") else None


def _tries(unresolved: Result | None, failures: Result) -> Notes | None:
    tries = failures.totals["unresolved_failures"]
    if not unresolved or tries <= unresolved.count:
        return None
    return Notes(
        [f"The {tries:,} unresolved failures were tries at the {plural(unresolved.count, 'thing')} left failing."]
    )


def _item(folder: str | None, row: Row) -> Item:
    tool, kind = one_line(row["tool"] or "unknown"), row["kind"]
    agent = "Session" if row["agent_id"] == "main" else "Agent"
    title = {"tool": tool, "hook": f"{tool} hook", "api": "API request", "agent": agent}[kind]
    if kind in ("agent", "api") and not row["message"]:
        title += " at its turn limit" if row["outcome"] == "max_turns" else " failed"
    target = one_line(inside_folder(row["target"] or "", folder or row.get("project")))
    return Item(
        title,
        Cell(target, "" if kind == "agent" else "code", link=target_link(row)) if target else None,
        # A page may lack a cause that was recorded, because private text is left out of it.
        one_line(row["message"] or "") or hinted("", "No cause was recorded"),
        status=_ending(row) if "recovered" in row else None,
        place=Place.of(row),
    )


def _ending(failure: Row) -> Cell:
    if failure["recovered"]:
        return Cell("recovered", "green")
    if failure["unresolved"]:
        return Cell("unresolved", "red")
    if failure["outcome"] in _REFUSALS:
        return Cell(failure["outcome"], "yellow")
    return Cell("unknown" if failure["recovered"] is None else "failed", "dim")
