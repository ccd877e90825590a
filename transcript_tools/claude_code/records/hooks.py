"""The runs of hooks. One run can be recorded in two ways; `evidence` lets the tables count it once."""

import re

from transcript_tools.claude_code.records.values import mapping, objects, string
from transcript_tools.facts.notes import Block
from transcript_tools.facts.rows import At, Facts
from transcript_tools.facts.tables import HookRun
from transcript_tools.files.repair import Record

_OUTCOMES = {
    "hook_success": "ok",
    "hook_non_blocking_error": "error",
    "hook_error_during_execution": "error",
    "hook_blocking_error": "blocked",
    "hook_cancelled": "cancelled",
}
_NOTICE = re.compile(  # As 1.0 wrote it, with the event in bold.
    r"(?:\x1b\[1m)?(\w+)\S* \[(.{1,2000}?)\] (completed successfully|failed|cancelled)(?:[^:\n]*: ?(.*))?", re.DOTALL
)
_NOTICE_OUTCOMES = {"completed successfully": "ok", "failed": "error", "cancelled": "cancelled"}
_FAILED = re.compile(r"Failed (?:with non-blocking|to run)|JSON validation failed|Error executing|Exit code \d|HTTP \d")
_COMMAND = re.compile(r"\[(.{1,2000}?)\]: (.*)", re.DOTALL)


def add_hook_attachment(facts: Facts, at: At, attachment: Record) -> None:
    get = attachment.get
    outcome, event, call_id = _OUTCOMES.get(attachment["type"]), get("hookEvent"), get("toolUseID")
    denied = attachment["type"] == "hook_permission_decision" and get("decision") == "deny"
    if denied or (outcome == "blocked" and event == "PreToolUse"):
        facts.add(at, Block(call_id))
    if outcome:
        blocking = mapping(get("blockingError"))
        text = string(blocking.get("blockingError", get("blockingError"))) or string(get("stderr") or get("content"))
        command, error = _split(text) if outcome in ("error", "blocked") else (None, None)
        if outcome == "cancelled" and get("timedOut") is True:
            outcome, error = "error", "Timed out"
        command = get("command") or blocking.get("command") or command
        facts.add(
            at, HookRun(0, "own", event, command, outcome, get("durationMs"), error, call_id, _type_of(attachment))
        )


def add_stop_hooks(facts: Facts, at: At, summary: Record) -> None:
    """A summary lists the hooks and what they said apart. Where it is open which one spoke, none has an outcome."""
    hooks, listed = objects(summary.get("hookInfos")), summary.get("hookErrors")
    said = [string(text) for text in listed] if type(listed) is list else []
    event = "SubagentStop" if summary.get("isSidechain") is True else "Stop"
    commands = [string(hook.get("command")) for hook in hooks]
    speakers: list[int | None] = [*range(len(said))] if len(said) == len(hooks) else [None] * len(said)
    own = {_speaker(text, commands, speaker): text for text, speaker in zip(said, speakers, strict=True)}
    for part, hook in enumerate(hooks):
        text = own.get(part, own.get(None))
        outcome: str | None = "ok"
        error = None
        if text is not None and _FAILED.match(text):
            outcome, error = "error" if part in own else None, _split(text)[1]
        elif text is not None:  # It sent Claude back to work, and this is its reason.
            outcome, error = ("blocked", _split(text)[1]) if part in own else (None, None)
        run = HookRun(part, "summary", event, hook.get("command"), outcome, hook.get("durationMs"), error)
        facts.add(at, run._replace(tool_use_id=summary.get("toolUseID"), hook_type=_type_of(hook)))


def _speaker(text: str, commands: list[str], otherwise: int | None) -> int | None:
    """Which of `commands` a text begins with. There a plugin's root is a path, and in the list a variable."""
    if named := _split(text)[0]:
        for part, command in enumerate(commands):
            before, variable, after = command.partition("${CLAUDE_PLUGIN_ROOT}")
            if named == command or (variable and named.startswith(before) and named.endswith(after)):
                return part
    return otherwise


def add_hook_notice(facts: Facts, at: At, record: Record) -> None:
    if found := _NOTICE.match(string(record.get("content"))):
        event, command, ending, output = found.groups()
        outcome = _NOTICE_OUTCOMES[ending]
        error = output if outcome == "error" else None
        facts.add(at, HookRun(0, "own", event, command, outcome, None, error, record.get("toolUseID")))


def add_blocking_hook(facts: Facts, at: At, call_id: object, text: str) -> None:
    command, error = _split(text.partition("hook error: ")[2] or text)
    facts.add(at, HookRun(0, "result", "PreToolUse", command, "blocked", None, error, call_id))


def _type_of(hook: Record) -> str | None:
    return "prompt" if "promptText" in hook else None


def _split(error: str) -> tuple[str | None, str | None]:
    """The command that an error may start with, and the rest."""
    error = error.removeprefix("Failed with non-blocking status code: ")
    found = _COMMAND.match(error)
    return (found[1], found[2].strip()) if found else (None, error.strip() or None)
