"""What results and notifications tell a parent of its agents: who they are, how they ended, what they answered."""

import re
from textwrap import dedent

from transcript_tools.claude_code.records.causes import cause_of
from transcript_tools.claude_code.records.commands import add_exit, add_fetched_output
from transcript_tools.claude_code.records.values import add_message, between, content_text, mapping, string
from transcript_tools.facts.notes import End, Figures, Launch, Link
from transcript_tools.facts.rows import At, Facts
from transcript_tools.files.repair import Record

NOTIFICATIONS = ("<task-notification>", "<agent-notification>")
_NOTIFICATION = re.compile("|".join(NOTIFICATIONS))
_AGENT_ID = re.compile(r"^\s*agentId: ([\w-]{1,200})", re.MULTILINE)
# What the client appends to an agent's report.
_FOOTER = re.compile(
    r"^\s*agentId: [\w-]+ \((?:for resuming|use SendMessage).*(?:\nworktree\w+: .*)*(?:\s*<usage>[^<]*</usage>)?\s*\Z",
    re.MULTILINE,
)
# The line above an indented report. The client's own notes may stand before it, indented too.
_HAND_BACK = re.compile(r"(?:(?:[ <].*)?\n){0,20}\[Subagent hand-back\].*\n?")
_LIMIT_NOTE = "NOTE: this agent stopped at its"
_RUN_ID = re.compile(r"^Run ID: ([\w-]{1,200})", re.MULTILINE)
_TURN_LIMIT = re.compile(r"stopped at its (\d{1,9})-turn limit")
_FIELD = re.compile(r"<(task[-_]id|agent-id|tool-use-id|task_type|status|summary)>([^<]*)")
_USAGE = re.compile(r"(total_tokens|subagent_tokens|tool_uses)(?:>|: )(\d{1,9})")
_LAUNCHED = ("async_launched", "remote_launched", "teammate_spawned")
STATUSES = {"completed": "completed", "failed": "failed", "killed": "interrupted", "stopped": "interrupted"}
_EDGE = 1000


def add_delegation(facts: Facts, at: At, call_id: object, text: str, details: Record) -> None:
    """The tool is not known here, so these facts count only where the call turns out to be a spawn."""
    head, tail = text[:_EDGE], text[-_EDGE:]
    if "retrieval_status" in details or head.startswith("<retrieval_status>"):
        _add_fetched(facts, at, text, details)
        return
    if agent := string(details.get("agentId")):
        facts.add(at, Link("result", agent, call_id, details.get("agentType"), details.get("worktreePath")))
    elif ("agentId: " in tail and (found := _AGENT_ID.findall(tail))) or (
        head.startswith("Async agent launched") and (found := _AGENT_ID.findall(head))
    ):
        facts.add(at, Link("result-text", found[-1], call_id))

    if launch := _launch(call_id, text, details):
        facts.add(at, launch)
        _add_run(facts, at, None, call_id, details)
        return
    if "turnLimit" in details or _LIMIT_NOTE in head:
        limit = mapping(details.get("turnLimit")).get("turns") or turn_limit(head)
        facts.add(at, End("max_turns", "result", tool_use_id=call_id, turn_limit=limit))
    elif head.startswith("Agent terminated early"):
        facts.add(at, End("failed", "result", tool_use_id=call_id))
    # Other tools' output is never kept, so a result must have one of the marks of an agent's report.
    footer = _FOOTER.search(tail) if "agentId: " in tail else None
    if footer or "totalToolUseCount" in details or (agent and details.get("status") in ("completed", "forked")):
        report = content_text(details.get("content")) or string(details.get("result"))
        report = report or text[: len(text) - len(footer[0]) if footer else None]
        _add_run(facts, at, None, call_id, details, report, tail)


def _launch(call_id: object, text: str, details: Record) -> Launch | None:
    status = details.get("status")
    if status == "teammate_spawned":
        return Launch(call_id, "teammate", agent_name=details.get("name"), team=details.get("team_name"))
    if text.startswith("Workflow launched") or "runId" in details:
        run = string(details.get("runId")) or next(iter(_RUN_ID.findall(text)), None)
        return Launch(call_id, "workflow", workflow_run=run)
    in_background = status in _LAUNCHED or (status == "forked" and details.get("background") is True)
    if in_background or text.startswith(("Async agent launched", "Fork started", "Spawned successfully")):
        return Launch(call_id)
    return None


def add_notifications(facts: Facts, at: At, text: str, origin: Record, *, delivered: bool = True) -> None:
    """Note how background tasks ended. Shells and workflows notify too, under ids that match no agent."""
    notifications = _NOTIFICATION.split(text)[1:]
    for part, notification in enumerate(notifications):
        header, _, body = notification.partition("<result>")
        fields = dict(_FIELD.findall(header))
        if not (agent := fields.get("task-id") or fields.get("agent-id")):
            continue
        summary = fields.get("summary", "")
        add_exit(facts, at, agent, summary)
        limit = turn_limit(summary)
        if len(notifications) == 1:
            limit = mapping(origin.get("turnLimit")).get("turns") or limit
        if outcome := STATUSES.get(fields.get("status", "")):
            evidence = "notification" if delivered else "queued"
            cause = cause_of(summary.partition(" failed: ")[2] or summary) if outcome == "failed" else None
            facts.add(at, End("max_turns" if limit else outcome, evidence, agent, None, limit, cause or None))
            report, _, footer = body.rpartition("</result>")
            _add_run(facts, at, agent, None, {}, unescaped(report), footer or header, part)
        if "tool-use-id" in fields:
            facts.add(at, Link("notification", agent, fields["tool-use-id"]))


def add_handback(facts: Facts, at: At, text: str, origin: Record) -> None:
    if agent := origin.get("from"):
        facts.add(at, End("completed", "notification", agent))
        report = string(origin.get("handbackReportText")) or between(text, ">", "</agent-message>")
        _add_run(facts, at, agent, None, {}, report)


def _add_fetched(facts: Facts, at: At, text: str, details: Record) -> None:
    """The result of TaskOutput, or of the AgentOutputTool before it. A task that is still running says nothing."""
    add_fetched_output(facts, at, text)
    if "agents" in details:
        tasks = [mapping(task) | {"task_id": agent} for agent, task in mapping(details["agents"]).items()]
    elif "task" in details:
        tasks = [mapping(details["task"])]
    else:
        header, _, body = text.partition("<output>")
        output, _, rest = body.rpartition("</output>")
        tasks = [dict(_FIELD.findall(header), output=output, error=between(rest or header, "<error>", "</error>"))]
    for part, task in enumerate(tasks):
        agent, outcome = string(task.get("task_id")), STATUSES.get(string(task.get("status")))
        if agent and outcome and string(task.get("task_type", "agent")).endswith("agent"):
            facts.add(at, End(outcome, "fetched", agent, error_cause=cause_of(string(task.get("error"))) or None))
            # In some versions `output` is the agent's whole log, with its tools' output.
            output = string(task.get("output")).strip()
            is_log = output.startswith(("{", "[Truncated")) or "[Tool: " in output
            _add_run(facts, at, agent, None, {}, string(task.get("result")) or ("" if is_log else output), part=part)


def _add_run(
    facts: Facts,
    at: At,
    agent: object,
    call_id: object,
    details: Record,
    report: str = "",
    footer: str = "",
    part: int = 0,
) -> None:
    """What is said of one run: in `details`, or else in the `<usage>` of its `footer`."""
    report = _unframed(report)
    usage = {name: int(number) for name, number in _USAGE.findall(footer.partition("<usage>")[2])}
    figures = Figures(
        about_agent=agent,
        tool_use_id=call_id,
        model=details.get("resolvedModel"),
        reported_calls=details.get("totalToolUseCount", usage.get("tool_uses")),
        reported_context_tokens=details.get("totalTokens", usage.get("subagent_tokens", usage.get("total_tokens"))),
        answer_chars=len(report.strip()) or None,
    )
    if report or usage or details:
        facts.add(at, figures)
    if agent or call_id:
        add_message(facts, at, "answer", report, agent, call_id, part)


def _unframed(report: str) -> str:
    if frame := _HAND_BACK.match(report):
        return dedent(report[frame.end() :])
    return report.lstrip().partition("\n")[2] if report.lstrip().startswith(_LIMIT_NOTE) else report


def told(result: str) -> str:
    """What the result of a call that started an agent says to a person."""
    if result.startswith("Async agent launched"):
        return "Started in the background."
    return _unframed(result[:-_EDGE] + _FOOTER.sub("", result[-_EDGE:]))


def unescaped(report: str) -> str:
    """Newer clients escape a notification's report as XML. One that has a bare `<` or `>` is from an older one."""
    if "<" in report or ">" in report:
        return report
    return report.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def turn_limit(text: str) -> int | None:
    return int(found[1]) if (found := _TURN_LIMIT.search(text)) else None
