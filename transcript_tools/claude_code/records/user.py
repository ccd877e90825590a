"""What reaches a model from outside. Few of these records are something that a person typed."""

import re
from textwrap import dedent
from typing import Any

from transcript_tools.claude_code.records.delegation import NOTIFICATIONS, add_handback, add_notifications
from transcript_tools.claude_code.records.results import add_result
from transcript_tools.claude_code.records.values import (
    add_message,
    between,
    content_text,
    mapping,
    objects,
    string,
    words_digest,
)
from transcript_tools.facts.notes import Compaction, LocalOutput, Mode, Opening, Plan, Prompt, Queue, Team, Title
from transcript_tools.facts.rows import At, Facts
from transcript_tools.files.repair import Record

LOCAL_OUTPUT = ("<local-command-stdout>", "<local-command-stderr>")
_PEER_BANNER = "Another Claude session sent a message:\n"
# How the client begins what it sends by itself, whatever `origin` says.
_AUTOMATIC = re.compile(
    r"<(?:local-command-|bash-std(?:out|err)>|tick>|goal>|agent-message|teammate-message|scheduled-task\b"
    r"|cross-session-message|[a-z]+(?:-[a-z]+)*-(?:event|notification|hook)[ >])|Caveat: The messages below|"
    + _PEER_BANNER
)
_TASK_STARTED = re.compile(r'\{"task_id":".*"task_type":"')  # Some versions queue this for each background task.
_AUTOMATIC_TURNS = ("scheduled", "task_notification", "peer")
_CONTEXT_TAG = re.compile(r"\s*<(ide_opened_file|ide_selection|system-reminder|system[-_]instruction)>")
_PASTE_TAG = re.compile(r'\n?</?pasted_content id="[^"\n]{0,64}">\n?')
_HEADING = re.compile(r"\s*#+ +(?:Plan ?[:\u2014-] +)?(\S.*)")
_BARE_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")
_TEAMMATE = re.compile(r'<teammate-message teammate_id="([^"]*)"')
_FROM_COORDINATOR = "The coordinator sent a message while you were working:"
_AFTER_COORDINATOR = "Address this before completing your current task."


def read_user(facts: Facts, at: At, record: Record) -> tuple[None, str | None]:
    if "permissionMode" in record:
        facts.add(at, Mode(record["permissionMode"]))
    content = mapping(record.get("message")).get("content")
    if type(content) is list:
        results = [block for block in content if type(block) is dict and block.get("type") == "tool_result"]
        if results:
            for block in results:
                add_result(facts, at, record, block)
            if len(content) > len(results) and "<fork-boilerplate>" in content_text(content):
                facts.add(at, Opening("fork"))
            return None, "result"
    elif type(content) is not str:
        facts.wrong_type(at, "message")
        return None, None
    if "teamName" in record:
        facts.add(at, Team(record["teamName"], record.get("agentName"), record.get("agentSetting")))
    if record.get("isCompactSummary"):
        facts.add(at, Compaction("summary"))
        add_message(facts, at, "summary", content_text(content))
        return None, "summary"
    return None, read_message(facts, at, record, record, content)


def read_message(facts: Facts, at: At, record: Record, marks: Record, content: Any) -> str:
    """Classify a message, and give its role. `marks` is the object that has its `origin` and `isMeta`."""
    origin = mapping(marks.get("origin"))
    sender, sidechain = origin.get("kind"), record.get("isSidechain") is True
    text = without_context(content_text(content))
    if sender == "task-notification" or text.startswith(NOTIFICATIONS):
        add_notifications(facts, at, text, origin)
        return "notification"
    if sender == "peer" and origin.get("handback") is True:
        add_handback(facts, at, text, origin)
        return "notification"
    if text.startswith("[Request interrupted by user"):
        return "interrupt"
    if text.removeprefix(_PEER_BANNER).startswith("<teammate-message"):
        _add_teammate_messages(facts, at, text)
        return "instruction"
    if sender == "coordinator":
        add_message(facts, at, "task", text.removeprefix(_FROM_COORDINATOR).removesuffix(_AFTER_COORDINATOR))
        return "instruction"
    if marks.get("isMeta") or sender not in (None, "human") or _AUTOMATIC.match(text):
        if sidechain and marks is record and marks.get("isMeta") and record.get("parentUuid") is None:
            facts.add(at, Opening("skill"))
            add_message(facts, at, "task", text)
        elif text.startswith(LOCAL_OUTPUT):
            facts.add(at, LocalOutput())
        return "injected"
    if sidechain and sender != "human":
        facts.add(at, Opening("warmup" if text == "Warmup" else "task", words_digest(text)))
        facts.scan(at, "instruction", text)
        add_message(facts, at, "task", _without_preamble(text))
        return "instruction"
    if marks.get("promptSource") == "system" or marks.get("turnOrigin") in _AUTOMATIC_TURNS:
        return "injected"
    if not text and not any(block.get("type") in ("image", "document") for block in objects(content)):
        return "injected"
    if plan := string(marks.get("planContent")):
        facts.add(at, Plan(words_digest(plan)))
        if heading := _HEADING.match(plan):
            facts.add(at, Title("plan", heading[1].strip(), None))
    kind, typed = _add_typed(facts, at, text)
    facts.add(at, Prompt(kind, typed, len(text), words_digest(typed), string(record.get("uuid")) or None))
    return "prompt" if kind == "text" else "command"


def read_queue_operation(facts: Facts, at: At, record: Record) -> tuple[object, None]:
    """Some versions record a nested agent's end, or a prompt that was typed mid-turn, only here."""
    operation, text = record.get("operation"), without_context(content_text(record.get("content")))
    if text.startswith(NOTIFICATIONS):
        if operation == "enqueue":
            add_notifications(facts, at, text, {}, delivered=False)
    elif operation == "enqueue":
        if text and not _AUTOMATIC.match(text) and not _TASK_STARTED.match(text):
            kind, typed = _add_typed(facts, at, text)
            facts.add(at, Queue(operation, kind, typed, len(text), words_digest(typed)))
    else:
        # What went to an agent is in that agent's file.
        done = "dequeue" if record.get("reason") == "delivered_to_agent" else operation
        facts.add(at, Queue(done, text_digest=words_digest(as_typed(text)[1])))
    return operation, None


def _add_typed(facts: Facts, at: At, text: str) -> tuple[str, str]:
    kind, typed = as_typed(text)
    facts.scan(at, "prompt", text)
    add_message(facts, at, "prompt", typed)
    return kind, typed


def _add_teammate_messages(facts: Facts, at: At, text: str) -> None:
    facts.add(at, Opening("teammate", words_digest(between(text, ">", "</teammate-message>"))))
    for part, message in enumerate(text.split("</teammate-message>")[:-1]):
        sender, words = _TEAMMATE.search(message), message.partition(">")[2].strip()
        if not words.startswith('{"type":'):  # Such as a notice that the teammate is idle.
            add_message(facts, at, "task", words, sender and sender[1], part=part)


def _without_preamble(task: str) -> str:
    """A workflow indents its task under a line of its own, and a fork's follows the rules for forks."""
    if task.startswith("[Workflow harness"):
        return dedent(task.partition("\n")[2]) or task
    return task.partition("</fork-boilerplate>")[2].strip().removeprefix("Your directive:") or task


def as_typed(text: str) -> tuple[str, str]:
    if text.startswith(("<command-name>", "<command-message>")):
        # Without a name, the first of its arguments would be passed on as the skill's.
        name = between(text, "<command-name>", "</command-name>") or "/" + between(text, ">", "<")
        return "command", f"{name} {between(text, '<command-args>', '</command-args>')}".strip()
    if text.startswith("<bash-input>"):
        return "shell", between(text, "<bash-input>", "</bash-input>")
    # A skill that runs as a fork is recorded as typed. `/etc is full` is no command, so it must stand alone.
    return "command" if _BARE_COMMAND.fullmatch(text) else "text", text


def without_context(text: str) -> str:
    """`text` without what an editor, a wrapper or the client put before it, and without the tags around a paste."""
    start = 0
    while (tag := _CONTEXT_TAG.match(text, start)) and (end := text.find(f"</{tag[1]}>", start)) >= 0:
        start = end + len(tag[1]) + 3
    return (_PASTE_TAG.sub("\n", text[start:]) if "pasted_content" in text else text[start:]).strip()
