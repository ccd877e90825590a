"""What the entries of a conversation are called, and in which order they are read."""

from collections import defaultdict
from collections.abc import Iterator

from transcript_tools.claude_code.records.delegation import told
from transcript_tools.claude_code.records.shapes import notification, task_output
from transcript_tools.claude_code.tools import SPAWNERS, canonical_tool
from transcript_tools.reports.conversation.entries import Entry
from transcript_tools.reports.conversation.spool import Spool
from transcript_tools.views.text import one_line

# Each kind's label and style.
KINDS = {
    "prompt": ("You", "bold green"),
    "command": ("You ran", "bold green"),
    "instruction": ("Instruction", "bold green"),
    "reply": ("Claude", "bold cyan"),
    "answer": ("Answer", "bold cyan"),
    "thinking": ("Thinking", "dim"),
    "call": ("Call", "bold"),
    "result": ("Result", "dim"),
    "branch": ("Subagent", "bold magenta"),
    "compaction": ("Compaction", "bold yellow"),
    "rewind": ("Rewound", "bold yellow"),
    "summary": ("Summary", "yellow"),
    "notification": ("Notification", "magenta"),
    "injected": ("Added by Claude Code", "dim"),
    "interrupt": ("Interrupted", "yellow"),
    "api-error": ("API error", "red"),
    "api-retry": ("API error, retried", "yellow"),
    "hook-error": ("Hook failed", "red"),
    "hook-blocked": ("Hook blocked it", "yellow"),
    "limit": ("Turn limit reached", "yellow"),
}
SPOKEN = ("prompt", "command", "instruction", "reply", "answer")


def in_reading_order(entries: Spool[Entry]) -> Iterator[tuple[Entry, bool]]:
    """Each entry, and whether it stands under its call. Parallel calls are recorded before their results."""
    under: dict[int, list[int]] = defaultdict(list)
    calls: dict[str | None, int] = {}
    tops = []
    for i, entry in enumerate(entries):
        if entry.kind == "call" and entry.tool_use_id:
            calls[entry.tool_use_id] = i
        if entry.kind in ("result", "branch") and entry.tool_use_id in calls:
            under[calls[entry.tool_use_id]].append(i)
        else:
            tops.append(i)
    for i in tops:
        yield entries[i], False
        yield from ((entries[below], True) for below in under.get(i, ()))


def in_short(entry: Entry) -> Entry:
    """Without what Claude Code wraps around a report for the model."""
    if entry.kind == "notification":
        _, summary, report = notification(entry.text or "")
        return entry._replace(text=f"{summary}\n{report}") if summary else entry
    if entry.kind == "result" and entry.tool in SPAWNERS and entry.text:
        return entry._replace(text=told(entry.text))
    if entry.kind == "result" and canonical_tool(entry.tool or "") == "TaskOutput" and entry.text:
        return entry._replace(text=task_output(entry.text))
    return entry


def entry_label(entry: Entry, attached: bool) -> str:
    label, is_call = KINDS[entry.kind][0], entry.kind == "call"
    if is_call:
        label = one_line(entry.tool or label)
    elif entry.kind == "branch":
        label += f" {one_line(entry.child_agent_id or '')}"
    if entry.outcome and not is_call:
        label += f": {entry.outcome}"
    remarks = {
        "run by the API": is_call and entry.server_side,
        "no result": is_call and entry.outcome == "pending",
        "text gone": not (is_call or entry.whole or entry.text),
        "rewound": entry.rewound and not attached,
    }
    said = [remark for remark, applies in remarks.items() if applies]
    return f"{label} ({', '.join(said)})" if said else label
