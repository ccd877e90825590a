"""How a tool call ended."""

import re

import orjson

from transcript_tools.claude_code.records.causes import cause_of
from transcript_tools.claude_code.records.commands import add_output
from transcript_tools.claude_code.records.delegation import add_delegation
from transcript_tools.claude_code.records.hooks import add_blocking_hook
from transcript_tools.claude_code.records.values import add_message, content_text, mapping, string
from transcript_tools.facts.notes import Mode
from transcript_tools.facts.rows import At, Facts, constructor
from transcript_tools.facts.tables import Result
from transcript_tools.files.repair import Record

# The client's own words open a result; further in, they are only quoted by some program's output.
_BLOCKED = re.compile(r"(?:Error: )?(?:PreToolUse:\S+ hook|Hook PreToolUse:|\w+ operation blocked by hook)")
_INTERRUPTED = re.compile(
    r"\[Request interrupted by user|Sibling tool call errored|Cancelled: parallel tool call"
    r"|Interrupted by user|Exit code \d+\n\[Request interrupted by user"
)
_DENIED = re.compile(
    r"The user doesn't want to (?:proceed|take this action)|User rejected |Permission to use .* denied"
    r"|Permission to use \S+ with command |Permission for this .* denied|(?:Claude )?requested permissions to "
    r"|(?!Exit code).*(?:(?:[Cc]ommands?\b.{0,100}|parts? )requires? approval|requires? (?:explicit|manual) approval"
    r"|' needs approval|haven't granted it yet|was blocked\. For security"
    r"|[Aa]uto mode (?:classifier|cannot|could not))"
)
# What comes before a person's words. "Chat about this" on a question sends the client's own there.
_BEFORE_WORDS = re.compile(
    r"(?:Error: )?(?:The user doesn't want|User rejected|Permission for this tool use).{0,600}?"
    r"(?:[Tt]he user said|reason for the rejection):(?P<chat>\s*The user wants to clarify)?",
    re.DOTALL,
)
_CLIENTS_NOTE = "\n\nNote: The user's next message may contain"
_STRUCTURED_REJECTION = ("User rejected tool use", "Error: The user doesn't want")
_PLAN_APPROVED = ("User has approved your plan", "User has approved exiting plan mode")
_FILE_LINE = re.compile(r" *\d+[→\t]")  # As Read numbers them.
_OPENING_CHARS = 1000
_result = constructor(Result)


def add_result(facts: Facts, at: At, record: Record, block: Record) -> None:
    call_id, text = block.get("tool_use_id"), content_text(block.get("content"))
    is_error, details = block.get("is_error") or False, mapping(record.get("toolUseResult"))
    error = None
    if is_error:
        error = text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>").strip()
        outcome = _failure(record, error[:_OPENING_CHARS])
    elif details.get("interrupted") is True:
        outcome = "interrupted"
    elif text.startswith('{"success":false'):  # A SendMessage that reached no one.
        outcome, error = "error", _message_of(text)
    else:
        outcome = "ok"
    # The words are a message and no part of the error, so that they go with `keep_text = false`.
    if error and outcome == "denied" and (lead := _BEFORE_WORDS.match(error)):
        if not lead["chat"]:
            add_message(facts, at, "refusal", error[lead.end() :].partition(_CLIENTS_NOTE)[0])
        error, cause = lead[0], "Rejected, to talk it over" if lead["chat"] else "Rejected, with a reason"
    else:
        cause = cause_of(error, from_program=not text.startswith("<tool_use_error>")) if error else ""
    result = _result(
        tool_use_id=call_id,
        outcome=outcome,
        is_error=is_error,
        chars=len(text),
        error_text=error,
        error_cause=cause or None,
        web_searches=details.get("searchCount"),
        denial_kind=record.get("toolDenialKind"),
        decided_by=mapping(record.get("permissionDecision")).get("source"),
        run_ms=_run_ms(details),
        decision_reason=mapping(record.get("permissionDecision")).get("reasonType"),
    )
    facts.add(at, result)
    facts.scan(at, "tool result", text, call_id)
    if outcome == "blocked":
        add_blocking_hook(facts, at, call_id, error or "")
    if text.startswith(_PLAN_APPROVED):  # The mode that was chosen with it is recorded only later.
        facts.add(at, Mode(None))
    # The tool is not known here. Subagents' results and failures have no details to tell it by.
    if "stdout" in details or not (details or _FILE_LINE.match(text)):
        add_output(facts, at, call_id, text, details)
    if "stdout" not in details:
        add_delegation(facts, at, call_id, text, details)


def add_server_result(facts: Facts, at: At, block: Record) -> None:
    """The result of a call that the API ran itself. It is a block of the response."""
    details = mapping(block.get("content"))
    text = content_text(block.get("content")) or string(details.get("text"))
    failed = block.get("is_error") is True or string(details.get("type")).endswith("_error")
    error = (string(details.get("error_code")) or text or None) if failed else None
    outcome, chars = "error" if failed else "ok", len(text) or None  # Most such results are encrypted.
    facts.add(at, Result(block.get("tool_use_id"), outcome, failed, chars, error, error and cause_of(error)))


def _run_ms(details: Record) -> int | None:
    """WebFetch and Glob time themselves in milliseconds, and WebSearch in seconds."""
    seconds = details.get("durationSeconds")
    spent = seconds * 1000 if isinstance(seconds, int | float) else details.get("durationMs")
    return round(spent) if isinstance(spent, int | float) and 0 <= spent < 2**31 - 1 else None


def _message_of(text: str) -> str:
    try:
        return string(orjson.loads(text).get("message")) or text
    except orjson.JSONDecodeError:
        return text


def _failure(record: Record, text: str) -> str:
    kind, decision = record.get("toolDenialKind"), mapping(record.get("permissionDecision"))
    rejected = decision.get("decision") == "reject"
    if (rejected and decision.get("source") == "hook") or _BLOCKED.match(text):
        return "blocked"
    if kind in ("cancelled", "interrupted") or _INTERRUPTED.match(text):
        return "interrupted"
    refused = string(record.get("toolUseResult")).startswith(_STRUCTURED_REJECTION)
    return "denied" if kind or rejected or refused or _DENIED.match(text) else "error"
