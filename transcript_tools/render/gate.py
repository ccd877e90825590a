"""An audit for CI: a summary in Markdown, and JUnit's XML. Neither holds a prompt, since a whole team reads them."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from transcript_tools.render.formats import markdown_text, to_markdown
from transcript_tools.reports.audit.findings import broken_rules, counted, failing, tally, unchecked
from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row
from transcript_tools.views.text import one_line
from transcript_tools.words import money, plural

_EXAMPLES = 10
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def summary(result: Result, fail_on: str | None) -> str:
    """The limit is the most findings to list for each rule. Info is only counted, unless it fails the gate."""
    findings, checks, limit = result.parts["findings"].table, result.parts["checks"].table, result.request.limit
    has_failed = failing(result, fail_on) or broken_rules(result)
    parts = ["# Audit failed" if has_failed else "# Audit passed" if fail_on else "# Audit", f"{tally(result)}."]
    parts += map(markdown_text, result.caveats)
    counts = result.table if result.request.by else counted(findings, ["source"], checks).without({"waste_usd"})
    if result.request.by or len(counts.rows) > 1:
        parts.append(to_markdown(counts).rstrip())
    groups = defaultdict(list)
    for finding in findings.dicts():
        groups[finding["severity"], finding["rule"]].append(finding)
    summaries = {check["rule"]: check["summary"] for check in checks.dicts()}
    brief = []
    for (severity, rule), rows in groups.items():
        waste = sum(row["waste_usd"] or 0 for row in rows)
        total = plural(len(rows), "finding") + (f", about {markdown_text(money(waste))}" if waste else "")
        if severity == "info" and fail_on != "info" and limit is None:
            brief.append(f"- {rule}: {total}")
            continue
        parts += [f"## {severity.capitalize()}: {rule} ({total})", markdown_text(summaries[rule])]
        parts += _listed(rows, _EXAMPLES if limit is None else limit or len(rows))
    left = [f"- {rule}: {markdown_text(what)}" for rule, what in unchecked(result)]
    for title, lines in (("Info", brief), ("Could not be checked", left)):
        parts += [f"## {title}", "\n".join(lines)] if lines else []
    return "\n\n".join(parts) + "\n"


def _listed(rows: list[Row], most: int) -> list[str]:
    """Each fix stands once, below its findings."""
    by_fix = defaultdict(list)
    for row in rows[:most]:
        by_fix[row["fix"]].append(f"- {_code(_place(row))} {_code(row['evidence'])}")
    parts = [part for fix, lines in by_fix.items() for part in ("\n".join(lines), f"**Fix:** {_prose(fix)}")]
    return parts + ([f"And {len(rows) - most:,} more; `--limit 0` lists all."] if len(rows) > most else [])


def _place(finding: Row) -> str:
    session, agent = (finding["session_id"] or "")[:8], finding["agent_type"] != "main" and finding["agent_type"]
    return ", ".join(filter(None, [finding["source"], finding["project"], session, agent, f"id {finding['id']}"]))


def _code(text: str) -> str:
    """Only in a code span does text become no link, mention or markup."""
    text = one_line(text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _prose(text: str) -> str:
    """A sentence with `code` in it."""
    pieces = re.split("(`[^`]+`)", one_line(text))
    return "".join(piece if n % 2 else markdown_text(f"x{piece}x")[1:-1] for n, piece in enumerate(pieces))


def junit(result: Result, fail_on: str | None) -> str:
    """A rule's test fails on what fails the gate; without a gate, on warnings and errors."""
    failures = {finding["id"] for finding in failing(result, fail_on or "warning")}
    by_rule = defaultdict(list)
    for finding in result.parts["findings"].table.dicts():
        by_rule[finding["rule"]].append(finding)
    suite = Element("testsuite", name="tt audit")
    for check in result.parts["checks"].table.dicts():
        case = SubElement(suite, "testcase", classname="audit", name=check["rule"])
        bad = [finding for finding in by_rule[check["rule"]] if finding["id"] in failures]
        notes = [_line(finding) for finding in by_rule[check["rule"]] if finding["id"] not in failures]
        left = check["not_checked"] and f"Could not be checked: {one_line(check['not_checked'])}"
        if check["status"] == "failed":
            SubElement(case, "error", message=left)
        elif bad:
            message = f"{plural(len(bad), 'finding')}. {one_line(check['summary'])}"
            SubElement(case, "failure", message=message).text = "\n".join(map(_line, bad))
        elif check["status"] in ("unknown", "idle"):
            SubElement(case, "skipped", message=left or "Nothing to check")
        if notes or left:
            SubElement(case, "system-out").text = "\n".join(filter(None, [*notes, left]))
    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    suite.attrib |= {name: str(len(suite.findall(path))) for name, path in counts.items()}
    root = Element("testsuites")
    root.append(suite)
    indent(root)
    return _NOT_XML.sub("\ufffd", f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n')


def _line(finding: Row) -> str:
    return one_line(f"{finding['severity']}: {finding['evidence']} [{_place(finding)}] Fix: {finding['fix']}")
