"""The parts of those passages that a page lays out: notifications, tasks' output, and answers to questions."""

import re
from typing import NamedTuple

from transcript_tools.claude_code.records.delegation import unescaped
from transcript_tools.claude_code.records.values import between

_SENDER = re.compile(
    r'<(?:task[-_]id|agent-id)>([^<]+)<|<(?:agent|teammate)-message [^>]*?(?:from|teammate_id)="([^"]+)"'
)
_ANSWER = re.compile(r'(?s)"(.*?)"="(.*?)"([^"]*?)(?:, (?=")|\. You can now continue.*|$)')


class Notification(NamedTuple):
    """`sender` is an agent's id or name, or the id of a background shell."""

    sender: str | None
    summary: str
    report: str


def notification(text: str) -> Notification:
    """Of several in one text, the first is named, and the report is all of the text."""
    senders = [first or second for first, second in _SENDER.findall(text)]
    report = text.partition("<result>")[2].rpartition("</result>")[0] if len(senders) == 1 else ""
    return Notification(
        next(iter(senders), None), unescaped(between(text, "<summary>", "</summary>")), unescaped(report)
    )


def task_output(result: str) -> str:
    """How the task stands and what it printed, from the result of `TaskOutput`."""
    header, _, rest = result.partition("<output>")
    if not result.startswith("<retrieval_status>") or not (status := between(header, "<status>", "</status>")):
        return result
    output, _, after = rest.rpartition("</output>") if "</output>" in rest else (rest, "", "")
    code, error = between(header, "<exit_code>", "</exit_code>"), between(after or header, "<error>", "</error>")
    standing = status.capitalize() + (f", with exit code {code}." if code else ".")
    return "\n".join(filter(None, [standing, error.strip(), output.strip()]))


def answers(result: str) -> list[tuple[str, str]]:
    """Each question and its answer, from the result of `AskUserQuestion`."""
    if '"="' not in result or len(result) > 20_000:
        return []
    return [(question, answer + remark) for question, answer, remark in _ANSWER.findall(result)]
