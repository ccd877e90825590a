"""A definition is skipped, shadowed, or holds something that Claude Code ignores."""

from collections.abc import Iterator

from transcript_tools.audit.finding import Checked, Finding, Result, Severity, Subject, ToolsChange
from transcript_tools.audit.history import History
from transcript_tools.claude_code.definitions.definition import Definition, Fault, type_key
from transcript_tools.claude_code.definitions.tool_lists import tool_faults
from transcript_tools.store.definitions.versions import Home
from transcript_tools.store.query import names_of

# What is not listed is a warning.
_SEVERITIES: dict[str, Severity] = {
    "skipped": "error",
    "fields-lost": "error",
    "no-usable-tool": "error",
    "lenient": "info",
    "bom": "info",
    "bad-color": "info",
    "shadowed": "info",
}
_CONSEQUENCES = {
    "skipped": "is skipped silently",
    "fields-lost": "loads without any of its fields",
    "shadowed": "is shadowed",
}


def check(history: History) -> Iterator[Result]:
    only = [type_key(name) for name in names_of(history.filters, "agent_type") or ()]
    files, reported = set(), set()
    for home, definitions in sorted(history.definitions_today.items(), key=lambda item: str(item[0])):
        for definition in definitions:
            if only and type_key(definition.name) not in only:
                continue
            key = definition.path, definition.name
            files.add(key)
            for fault in definition.faults:
                if (key, fault) not in reported:
                    reported.add((key, fault))
                    yield from _findings(history, home, definition, fault)
    yield Checked("definition", len(files))


def _findings(history: History, home: Home, definition: Definition, fault: Fault) -> Iterator[Finding]:
    faults, change = [fault], None
    if fault.kind in ("unknown-tool", "no-usable-tool"):
        # The history may show that a tool exists.
        if fault.detail.startswith("`tools`"):
            faults = list(tool_faults("tools", definition.tools or (), history.tools_seen))
            change = ToolsChange("Correct the list", definition.path, definition.tools)
        else:
            faults = list(tool_faults("disallowedTools", definition.disallowed_tools, history.tools_seen))
    subject = Subject(home.project if definition.scope == "project" else None, None, None, definition.name)
    for kind, detail, fix in faults:
        severity = _SEVERITIES.get(kind, "warning")
        if severity == "error" and definition.scope == "plugin" and definition not in history.definitions.policy:
            severity = "warning"  # Only its author can mend it.
        what = f"{definition.path} {_CONSEQUENCES.get(kind, '')}".rstrip()
        yield Finding(severity, subject, f"{what}: {detail}", fix, change=change, key=(definition.name, kind))
