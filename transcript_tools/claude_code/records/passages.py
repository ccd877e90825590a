"""The text of a record, as a person reads it."""

from typing import Any, NamedTuple

import polars as pl

from transcript_tools.claude_code.records.calls import input_text, spelled
from transcript_tools.claude_code.records.user import as_typed, without_context
from transcript_tools.claude_code.records.values import content_text, mapping, objects, string
from transcript_tools.files.repair import Record
from transcript_tools.secrets.masking import mask

_NAME = "\U0010fffc"  # Marks the name of an input until `readable` has seen it.


class Passage(NamedTuple):
    """`kind` is `reply`, `thinking`, `call`, `result`, `command` or `api-error`, or None where the database tells.

    A call that changes a file has `edits`: each text that it replaces, and the new one.
    """

    kind: str | None
    text: str
    tool_use_id: str | None = None
    edits: tuple[tuple[str, str], ...] = ()


def record_id(record: Record) -> str | None:
    return string(record.get("uuid")) or None


def passages(record: Record) -> list[Passage]:
    """What a record adds to the conversation. The text is raw: pass it through `readable`."""
    kind, content = record.get("type"), mapping(record.get("message")).get("content")
    if kind == "assistant" and record.get("isApiErrorMessage"):
        return [Passage("api-error", content_text(content).strip())]
    if kind == "assistant":
        blocks = [{"text": content}] if type(content) is str else objects(content)
        return [passage for block in blocks if (passage := _said(block))]
    if kind == "user":
        results = [
            Passage("result", _with_media(block.get("content")), string(block.get("tool_use_id")) or None)
            for block in objects(content)
            if block.get("type") == "tool_result"
        ]
        return results + _message(None, content)
    attachment, typed = mapping(record.get("attachment")), string(record.get("content"))
    if kind == "attachment" and attachment.get("type") == "queued_command":
        return _message(None, attachment.get("prompt"))
    if kind == "queue-operation" and record.get("operation") == "enqueue":
        return _message(None, record.get("content"))
    is_command = kind == "system" and record.get("subtype") == "local_command" and typed.startswith("<command-")
    return _message("command", typed) if is_command else []


def readable(texts: list[str], *, names: bool) -> pl.Series:
    """`texts` cleaned and masked, and with or without the `names` of a call's inputs.

    A name can reveal that its value is a secret, so names go last.
    """
    masked = mask(pl.Series(texts, dtype=pl.String))
    return masked.str.replace_all(_NAME if names else _NAME + ".*?: ", "")


def _said(block: Record) -> Passage | None:
    if string(block.get("type")).endswith("_tool_result"):
        return Passage("result", _server_result(block.get("content")), string(block.get("tool_use_id")) or None)
    if block.get("type") in ("tool_use", "server_tool_use", "mcp_tool_use"):
        arguments = {name: f"{_NAME}{name}: {spelled(value)}" for name, value in mapping(block.get("input")).items()}
        return Passage("call", input_text(arguments), string(block.get("id")) or None, _edits(block))
    kind, field = ("thinking", "thinking") if block.get("type") == "thinking" else ("reply", "text")
    return Passage(kind, text) if (text := string(block.get(field)).strip()) else None


def _edits(call: Record) -> tuple[tuple[str, str], ...]:
    given = mapping(call.get("input"))
    if call.get("name") == "Write":
        return (("", string(given.get("content"))),)
    edits = [given] if call.get("name") == "Edit" else objects(given.get("edits")) * (call.get("name") == "MultiEdit")
    return tuple((string(edit.get("old_string")), string(edit.get("new_string"))) for edit in edits)


def _server_result(content: Any) -> str:
    """What can be read of the result of a call that the API ran itself. Most of it is encrypted."""
    fields = ("text", "error_code", "title", "url", "stdout", "stderr")
    values = [
        value for item in objects(content) or [mapping(content)] for name, value in item.items() if name in fields
    ]
    return string(content) or "\n".join(filter(None, map(string, values)))


def _message(kind: str | None, content: Any) -> list[Passage]:
    text = as_typed(without_context(_with_media(content)))[1]
    return [Passage(kind, text)] if text else []


def _with_media(content: Any) -> str:
    """The text of `content`, or if it has none, a word for each picture or document."""
    kinds = [block.get("type") for block in objects(content)]
    return content_text(content) or " ".join(f"[{kind}]" for kind in kinds if kind in ("image", "document"))
