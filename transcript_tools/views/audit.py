"""An audit: its findings by rule, worst first, and then what was checked."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import partial
from operator import eq
from typing import Any

from transcript_tools.audit.finding import SEVERITIES
from transcript_tools.reports.audit.findings import tally as tally
from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row
from transcript_tools.views.blocks import (
    Amount,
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
    Text,
    Title,
    anchor,
    joined,
    linked,
    say,
)
from transcript_tools.views.table import report_screen, shortened
from transcript_tools.views.text import one_line, short
from transcript_tools.words import hinted, line_of, money, plural, words_of

_STYLES = {"error": "red", "warning": "yellow", "info": "cyan"}
_EXAMPLES = 3
_TYPES = 8
_ON_A_PAGE = 10
_NOT_IN_EXPORTS = "An export lacks what an audit needs."


def audit_screen(result: Result) -> Blocks:
    """The limit is the most findings to list for each rule and agent type. Info is summed up unless it is asked for."""
    findings, limit = result.parts["findings"].table.dicts(), result.request.limit
    verdicts = [*result.caveats, tally(result)] if findings or not result.caveats else result.caveats
    ending = [Cell(verdict, "bold") for verdict in verdicts]
    if result.request.by:
        return [
            *(report_screen(replace(result, caveats=[])) if result.count else []),
            *_checks(result)[1:2],
            Text(ending),
        ]
    examples = _EXAMPLES if limit is None else limit or None
    settings = result.request.arguments["settings"]
    in_brief = limit is None and not settings.rules and settings.fail_on != "info"
    rules, brief, listed = [], [], 0
    for rule, rows in _by_rule(result.table.dicts()):
        if in_brief and rows[0]["severity"] == "info":
            brief.append({"title": rule, "text": _total(rows)})
            listed += len(rows)
            continue
        groups = _grouped(rows, "agent_type")
        shown = groups[:_TYPES] if limit is None else groups
        types: list[Group | Text] = []
        for agent_type, own in shown:
            has_agent = agent_type or any(row["agent_id"] for row in own)  # A day or a project has none.
            items = Items("findings", own, _item, len(own), examples)
            name = short(agent_type or "unknown type", 48) if has_agent else ""
            types.append(Group("", name, _total(own) if own[1:] else "", [items]))
            listed += len(own[:examples])
        if len(shown) < len(groups):
            types.append(say(f"and {plural(len(groups) - len(shown), 'more agent type')}", "dim"))
        rules.append(_rule(result, rule, rows, types))
    info = Section("", "For information", [_lines(brief)], hinted("", "--rule NAME lists them")) if brief else None
    cut = [Cell(note, "dim") for note in shortened(listed, len(findings), "findings")]
    return [*rules, info, *_checks(result), Text([*ending, *cut])]


def page(parts: Pending, rule: str | None) -> Blocks:
    """With one `rule`, all of its findings can be reached."""
    title = Title(Cell("Audit"), [Cell("Breaches of definitions, risks and waste")])
    if "audit" not in parts:
        return [title, say(_NOT_IN_EXPORTS)]
    result = parts["audit"]
    only = {"most": None, "rule": rule} if rule else {}
    blocks = result and _whole(result, **only)
    more = linked("All rules", "audit") if rule else None
    return [title, Section("audit", "Findings", blocks, tally(result) if result else "", more=more)]


def section_of(parts: Pending, *, in_session: bool = False, **more: Any) -> Section | None:
    """As a part of a larger page. An export has none."""
    if "audit" not in parts:
        return None
    result = parts["audit"]
    return Section("audit", "Audit", result and _whole(result, in_session=in_session), **more)


def findings(
    result: Result, id: str, *, most: int | None = _ON_A_PAGE, in_session: bool = False, **only: object
) -> Blocks:
    """By rule. `only` names the values that they must have."""
    chosen = result.table
    for name, value in only.items():
        chosen = chosen.where(name, partial(eq, value))
    rules: list[Group] = []
    for rule, rows in _by_rule(chosen.dicts()):
        severity = rows[0]["severity"]
        items = Items("findings", rows, _item, len(rows), most, "session" if in_session else "")
        where = {"session": rows[0]["session_id"]} if in_session else {}
        rest = linked(f"All findings of {rule}", "audit", rule=rule, **where) if most and rows[most:] else None
        group = _rule(result, rule, rows, [items])._replace(id=anchor(id, rule, severity), more=rest)
        rules.append(group._replace(is_open=not rules or (severity == "error" and len(rows) <= 3)))
    return rules


def card(parts: Pending, link: Link) -> Card:
    if "audit" not in parts:
        return Card("audit", Cell("Audit"), Cell("Unknown", "quiet"), Cell(_NOT_IN_EXPORTS))
    title, result = Cell("Audit", link=link), parts["audit"]
    if result is None:
        return Card("audit", title)
    if not result.count:
        unchecked = _unchecked(result)
        text = (
            f"{plural(unchecked, 'rule')} could not check everything." if unchecked else "Every rule could be checked."
        )
        return Card("audit", title, Cell("No findings", "quiet"), Cell(text))
    rule, rows = _by_rule(result.table.dicts())[0]
    severity = rows[0]["severity"]
    count = result.totals[severity]
    words = "for information" if severity == "info" else severity + ("s" if count > 1 else "")
    words += f", {plural(result.count, 'finding')} in all" if result.count > count else ""
    some = Cell(f"{len(rows):,} of them: ", "bold") if len(rows) < result.count else None
    big = joined(f"{count:,} ", Cell(words, "small"), style=_STYLES[severity])
    return Card("audit", title, big, joined(some, Cell(_summary(result, rule), "prose")))


def _whole(result: Result, **options: Any) -> Blocks:
    total = plural(result.parts["checks"].count, "rule")
    total += f", of which {count} could not check everything" if (count := _unchecked(result)) else ""
    checks = Group("checks", "What was checked", total, _checks(result))
    return [*(findings(result, "audit", **options) or [say("No findings.")]), checks, Notes(result.caveats)]


def _rule(result: Result, rule: str, rows: list[Row], blocks: Blocks) -> Group:
    severity = rows[0]["severity"]
    return Group("", rule, _total(rows), blocks, Cell(severity, _STYLES[severity]), _summary(result, rule))


def _summary(result: Result, rule: str) -> str:
    return str(result.parts["checks"].table.where("rule", lambda each: each == rule).first()["summary"])


def _item(row: Row) -> Item:
    """Where a report leaves out the command, the `tool` and `file` of a finding say what it is about."""
    line = line_of(row["fix"])
    names_tool = row.get("tool") and (row["file"] or row["tool"] not in row["evidence"])
    return Item(
        one_line(row["tool"]) if names_tool else "",
        Cell(one_line(row["file"]), "code") if names_tool and row["file"] else None,
        _with_source(row),
        fix=words_of(row["fix"]) if line else row["fix"],
        line=line,
        amount=Amount("about", money(row["waste_usd"])) if row["waste_usd"] else None,
        remark=f"After the prompt: {one_line(row['prompt'])}" if row["prompt"] else "",
        place=Place.of(row),
    )


def _with_source(row: Row) -> str:
    """A source that was given a label is named, unless it is what the finding is about."""
    source, evidence = row["source"] or "local", row["evidence"]
    is_named = source != "local" and not re.search(r"[/\\]", source) and row["rule"] != "quiet-source"
    return hinted("", evidence.removesuffix(words_of(evidence)), f"{source}: " * is_named + words_of(evidence))


def _by_rule(findings: list[Row]) -> list[tuple[str, list[Row]]]:
    """A rule has a group for each severity, so that a count is of the severity that it stands beside."""
    alike = ([row for row in findings if row["severity"] == severity] for severity in SEVERITIES)
    return [group for rows in alike for group in _grouped(rows, "rule")]


def _grouped(findings: list[Row], column: str) -> list[tuple[Any, list[Row]]]:
    """Worst first. Of equals, waste comes last and dearest first, and all else by number."""
    groups = defaultdict(list)
    for row in findings:
        groups[row[column]].append(row)

    def rank(group: tuple[Any, list[Row]]) -> tuple[int, bool, float, int]:
        rows = group[1]
        return SEVERITIES.index(rows[0]["severity"]), _waste(rows) > 0, -_waste(rows), -len(rows)

    return sorted(groups.items(), key=rank)


def _waste(rows: list[Row]) -> float:
    return float(sum(row["waste_usd"] or 0 for row in rows))


def _total(rows: list[Row]) -> str:
    return plural(len(rows), "finding") + (f", about {money(waste)}" if (waste := _waste(rows)) else "")


def _unchecked(result: Result) -> int:
    return len(result.parts["checks"].table.where("not_checked", bool).rows)


def _checks(result: Result) -> Blocks:
    checks = result.parts["checks"].table.dicts()
    idle = ", ".join(check["rule"] for check in checks if check["status"] == "idle")
    lists = {
        "Passed": [{"title": each["rule"], "text": each["checked"]} for each in checks if each["status"] == "passed"],
        "Could not be checked": [
            {"title": each["rule"], "text": each["not_checked"]} for each in checks if each["not_checked"]
        ],
        "Nothing to check": [{"text": idle}] if idle else [],
    }
    return [Section("", title, [_lines(rows)]) if rows else None for title, rows in lists.items()]


def _lines(rows: list[Row]) -> Items:
    return Items("lines", rows, lambda row: Item(**row), len(rows), len(rows))
