"""Turns printed messages into the records of a transcript. Each has `printed`, so that a real transcript can win.

What a transcript has no record for gets the type `printed`, or `printed-aside` if it is only said about a thread.
`records/printed.py` reads those.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from html import escape
from typing import Any

from transcript_tools.claude_code.printed.bills import Bills
from transcript_tools.claude_code.records.values import as_json, content_text, mapping, objects, string
from transcript_tools.files.repair import Record
from transcript_tools.files.walk import text_digest

Records = Iterator[Record]

# Progress and the SDK's own traffic. Any other unknown type becomes an event, so that `tt doctor` names it.
_PASSED_OVER = ("tool_", "control_", "auth_status", "keep_alive", "prompt_suggestion")
_WORKFLOW_STATES = {"done": "completed", "error": "failed"}
_COMPACTION_FIELDS = {
    "trigger": "trigger",
    "pre_tokens": "preTokens",
    "post_tokens": "postTokens",
    "duration_ms": "durationMs",
}


def translate(log: Iterable[Record]) -> Records:
    """Goes through the log twice, because older versions name an agent or a refusal only afterwards."""
    runs: dict[str, _Run] = defaultdict(_Run)
    for message in log:
        if message["session_id"] and message["type"] in ("system", "assistant", "result"):
            runs[message["session_id"]].preview(message)
        elif run := runs.get(message["session_id"]):  # What was sent to a run may be logged under any id.
            run.preview(message)
    for message in log:
        if run := runs.get(message["session_id"]):
            yield from run.translate(message)


class _Run:
    """The messages of one session."""

    def __init__(self) -> None:
        self._agents: dict[str, str] = {}  # By the call that started or resumed them.
        self._refused: set[str] = set()
        self._has_conversation = False
        self._envelope: Record = {}
        self._bills = Bills()
        self._started: set[str] = set()
        self._ended: set[str] = set()  # Of a workflow's agents, which each report of its progress lists again.
        self._launched: set[str] = set()  # The calls that went on without waiting for their task.
        self._streamed: Record = {}
        self._answered_at: Any = None

    def preview(self, message: Record) -> None:
        kind, parent = message["type"], string(message.get("parent_tool_use_id"))
        self._has_conversation |= kind == "assistant" or message.get("subtype") == "init"
        self._refused.update(string(call.get("tool_use_id")) for call in objects(message.get("permission_denials")))
        if message.get("subtype") == "task_started" and message.get("task_type") == "local_agent":
            self._agents[string(message.get("tool_use_id"))] = string(message.get("task_id"))
        elif kind == "assistant" and parent:
            self._agents.setdefault(parent, string(message.get("agent_id")) or parent)
        elif agent := string(mapping(message.get("tool_use_result")).get("agentId")):
            self._agents |= {call: agent for call in _answered_calls(message) if self._agents.get(call) == call}
        self._agents.pop("", None)

    def translate(self, message: Record) -> Records:
        kind = string(message.get("subtype")) if message["type"] == "system" else message["type"]
        if not (reader := _READERS.get(kind)) and (message["type"] == "system" or kind.startswith(_PASSED_OVER)):
            return
        parent = string(message.get("parent_tool_use_id"))
        agent = self._agents.get(parent) or string(message.get("agent_id"))
        own = {
            "printed": True,
            "sessionId": message["session_id"],
            "uuid": string(message.get("uuid")) or f"{text_digest(as_json(message)):016x}",
            "timestamp": message.get("timestamp") or message.get("written_at"),
            "agentId": agent,
        }
        opening = self._start(parent, {"subagent_type": message.get("subagent_type")}) if agent and parent else ()
        for records in (opening, reader(self, message) if reader else [{"type": kind}]):
            for fields in records:
                record = self._envelope | own | fields
                if name := record.pop("name", None):  # It is not the message itself, and needs an id of its own.
                    record["uuid"] = f"{own['uuid']} {name}"
                yield record | {"isSidechain": bool(record["agentId"])}

    def init(self, message: Record) -> Records:
        self._envelope = {
            "cwd": message.get("cwd"),
            "version": message.get("claude_code_version"),
            "entrypoint": message.get("entrypoint"),
        }
        self._bills.model = string(message.get("model"))
        yield {"type": "printed", "subtype": "init", "permissionMode": message.get("permissionMode")}

    def assistant(self, message: Record) -> Records:
        self._answered_at = message.get("timestamp")
        yield {
            "type": "assistant",
            "message": message.get("message"),
            "requestId": message.get("request_id"),
            "isApiErrorMessage": bool(message.get("is_api_error_message") or message.get("error")),
            "error": message.get("error"),
        }

    def stream_event(self, message: Record) -> Records:
        """The final usage of a response, as one more line of it. An agent's would hide that its last is not printed."""
        event = mapping(message.get("event"))
        if message.get("parent_tool_use_id"):
            return
        if event.get("type") == "message_start":
            self._streamed = mapping(event.get("message"))
        elif event.get("type") == "message_delta" and self._streamed:
            final = {name: count for name, count in mapping(event.get("usage")).items() if count is not None}
            usage = mapping(self._streamed.get("usage")) | final
            ending: Record = {
                "content": [],
                "usage": usage,
                "stop_reason": mapping(event.get("delta")).get("stop_reason"),
            }
            yield {"type": "assistant", "message": self._streamed | ending}

    def user(self, message: Record) -> Records:
        calls, meta = _answered_calls(message), next(iter(objects(message.get("tool_result_meta"))), {})
        self._launched.update(calls)
        refusal = {"decision": "reject"} if self._refused.intersection(calls) else None
        text = content_text(mapping(message.get("message")).get("content"))
        parent = string(message.get("parent_tool_use_id"))
        is_meta = bool(message.get("isSynthetic") or (parent and parent not in self._agents))
        yield {
            "type": "user",
            "message": message.get("message"),
            "parentUuid": "",  # A transcript's thread opens with null, which is unknown here.
            "toolUseResult": message.get("tool_use_result"),
            "toolDenialKind": meta.get("non_execution_kind"),
            "permissionDecision": meta.get("permission_decision") or refusal,
            "origin": message.get("origin"),
            "isMeta": is_meta,
            "isCompactSummary": text.startswith("This session is being continued from a previous conversation"),
        }

    def compact_boundary(self, message: Record) -> Records:
        data = mapping(message.get("compact_metadata"))
        fields = {name: data.get(printed) for printed, name in _COMPACTION_FIELDS.items()}
        yield {"type": "system", "subtype": "compact_boundary", "compactMetadata": fields}

    def api_retry(self, message: Record) -> Records:
        error = {"status": message.get("error_status"), "message": message.get("error")}
        yield {"type": "system", "subtype": "api_error", "error": error}

    def rate_limit_event(self, message: Record) -> Records:
        when = message.get("timestamp") or self._answered_at or message.get("written_at")
        yield {"type": "printed", "subtype": "limit", "quota": message.get("rate_limit_info"), "timestamp": when}

    def task_started(self, message: Record) -> Records:
        call = string(message.get("tool_use_id"))
        if message.get("is_backgrounded"):
            self._launched.add(call)
        yield from self._start(call, message)

    def _start(self, call: str, task: Record) -> Records:
        if (agent := self._agents.get(call)) and agent not in self._started:
            self._started.add(agent)
            background = task.get("is_backgrounded")
            sidecar = {
                "toolUseId": call,
                "agentType": task.get("subagent_type"),
                "description": task.get("description"),
                "parentAgentId": task.get("parent_task_id"),
                "spawnDepth": task.get("spawn_depth"),
                "requestShape": None if background is None else "background" if background else "foreground",
            }
            yield _aside("started", agent, sidecar=sidecar, prompt=task.get("prompt"))

    def task_notification(self, message: Record) -> Records:
        task, call = string(message.get("task_id")), string(message.get("tool_use_id"))
        status, summary = string(message.get("status")), string(message.get("summary"))
        usage = mapping(message.get("usage"))
        if task in self._started:
            # Older versions, which name no messages, repeat the task's description there.
            answer = summary if message.get("report_message_uuids") else None
            figures = {"calls": usage.get("tool_uses"), "tokens": usage.get("total_tokens")}
            yield _aside("ended", task, status=status, summary=summary, answer=answer, **figures)
        elif call in self._launched:  # A shell command or a workflow.
            fields = {"task-id": task, "tool-use-id": call, "status": status, "summary": summary}
            tags = "\n".join(f"<{tag}>{escape(text, quote=False)}</{tag}>" for tag, text in fields.items())
            yield {"type": "user", "message": {"content": f"<task-notification>\n{tags}\n</task-notification>"}}

    def task_progress(self, message: Record) -> Records:
        for step in objects(message.get("workflow_progress")):
            agent, status = string(step.get("agentId")), _WORKFLOW_STATES.get(string(step.get("state")))
            if agent and agent not in self._started:
                self._started.add(agent)
                sidecar = {
                    "toolUseId": message.get("tool_use_id"),
                    "agentType": step.get("agentType") or "workflow-subagent",
                    "description": step.get("label"),
                    "spawnDepth": 1,
                    "requestShape": "background",
                }
                yield _aside("started", agent, sidecar=sidecar, kind="workflow")
            if agent and status and agent not in self._ended:
                self._ended.add(agent)
                figures = {"calls": step.get("toolCalls"), "tokens": step.get("tokens"), "model": step.get("model")}
                yield _aside("ended", agent, status=status, summary=step.get("error"), **figures)

    def result(self, message: Record) -> Records:
        text, errors = string(message.get("result")), message.get("errors")
        causes = "; ".join(map(string, errors)) if type(errors) is list else ""
        subtype = string(message.get("subtype"))
        failed = message.get("is_error") is True or subtype.startswith("error")
        yield {
            "type": "printed" if self._has_conversation else "printed-aside",
            "subtype": "result",
            "outcome": "max_turns" if subtype == "error_max_turns" else "failed" if failed else "completed",
            "cause": (causes or text or subtype) if failed else None,
            "reply": None if self._has_conversation or failed else text,
        }
        time = message.get("written_at") or self._answered_at
        yield _aside("bill", "unprinted", models=self._bills.added_by(message), timestamp=time)


def _aside(subtype: str, agent: str, **fields: Any) -> Record:
    return {"type": "printed-aside", "subtype": subtype, "agentId": agent, "name": f"{subtype} {agent}", **fields}


def _answered_calls(message: Record) -> list[str]:
    blocks = objects(mapping(message.get("message")).get("content"))
    return [string(block.get("tool_use_id")) for block in blocks if block.get("type") == "tool_result"]


# By a message's type, or a system message's subtype.
_READERS = {
    "init": _Run.init,
    "assistant": _Run.assistant,
    "stream_event": _Run.stream_event,
    "user": _Run.user,
    "compact_boundary": _Run.compact_boundary,
    "api_retry": _Run.api_retry,
    "rate_limit_event": _Run.rate_limit_event,
    "task_started": _Run.task_started,
    "task_notification": _Run.task_notification,
    "task_progress": _Run.task_progress,
    "result": _Run.result,
}
