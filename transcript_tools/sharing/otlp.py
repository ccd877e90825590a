"""Spans as OTLP/JSON, named by OpenTelemetry's conventions for generative AI."""

import os
from collections.abc import Mapping
from typing import Any

import orjson

from transcript_tools.sharing.destination import starts_with
from transcript_tools.sharing.rows import Span, spans
from transcript_tools.store.connection import Connection
from transcript_tools.views.text import one_line

_OPENING = (
    b'{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"claude-code"}}]},'
    b'"scopeSpans":[{"scope":{"name":"transcript-tools"},"spans":['
)
_CLOSING = b"]}]}]}\n"
_LINE_BYTES = 512 * 1024  # Receivers limit the size of a line or request.
_COLLECTOR_BYTES = 20 * 2**20  # The default of the Collector's `max_request_body_size`.
_INTERNAL, _CLIENT = 1, 3
_STATUS_ERROR = 2
_OPERATIONS = {"agent": "invoke_agent", "turn": "chat", "call": "execute_tool"}
_FAILURES = ("error", "denied", "blocked", "failed")
# A detail that the conventions have no name for goes under `transcript_tools.`.
_ATTRIBUTES = {
    "agent_id": "gen_ai.agent.id",
    "agent_type": "gen_ai.agent.name",
    "description": "gen_ai.agent.description",
    "model": "gen_ai.request.model",
    "message_id": "gen_ai.response.id",
    "stop_reason": "gen_ai.response.finish_reasons",
    "context_tokens": "gen_ai.usage.input_tokens",  # The conventions count cached tokens as input.
    "output_tokens": "gen_ai.usage.output_tokens",
    "cache_read_tokens": "gen_ai.usage.cache_read.input_tokens",
    "cache_write_tokens": "gen_ai.usage.cache_write.input_tokens",
    "tool": "gen_ai.tool.name",
    "tool_use_id": "gen_ai.tool.call.id",
}


def write(connection: Connection, parameters: Mapping[str, object], path: str) -> None:
    """One request; or, for a `.jsonl` file, a small request on each line."""
    in_lines, size = _in_lines(path), 0
    with open(path, "wb") as file:
        file.write(_OPENING)
        for span in spans(connection, parameters):
            if in_lines and size > _LINE_BYTES:
                file.write(_CLOSING + _OPENING)
                size = 0
            size += file.write((b"," if size else b"") + orjson.dumps(_span(span)))
        file.write(_CLOSING)


def size_warning(path: str) -> str | None:
    """What to tell of an export that is too large to be sent as it is."""
    if _in_lines(path) or (size := os.path.getsize(path)) <= _COLLECTOR_BYTES:
        return None
    return (
        f"The file is one request of {size / 2**20:.1f} MiB, and an OpenTelemetry Collector refuses more than "
        "20 MiB by default. Export to a name that ends in .jsonl to get a small request on each line."
    )


def _in_lines(path: str) -> bool:
    return path.lower().endswith(".jsonl")


def is_export(path: str) -> bool:
    return starts_with(path, _OPENING)


def _span(span: Span) -> dict[str, Any]:
    attributes: dict[str, Any] = {"gen_ai.conversation.id": span.session_id}
    if operation := _OPERATIONS.get(span.kind):
        attributes |= {"gen_ai.operation.name": operation, "gen_ai.provider.name": "anthropic"}
    for key, value in span.details.items():
        attributes[_ATTRIBUTES.get(key) or f"transcript_tools.{key}"] = [value] if key == "stop_reason" else value
    # Unlike in plain Protobuf JSON, ids are hex and enums are numbers. 64-bit integers are strings.
    encoded: dict[str, Any] = {
        "traceId": span.trace_id,
        "spanId": span.id,
        "name": one_line(f"{operation} {span.name or ''}") if operation else span.kind,
        "kind": _CLIENT if span.kind == "turn" else _INTERNAL,
        "startTimeUnixNano": str(span.start * 1000),
        "endTimeUnixNano": str(span.end * 1000),
    }
    if span.parent:
        encoded["parentSpanId"] = span.parent
    if span.details.get("outcome") in _FAILURES:
        attributes["error.type"] = span.details["outcome"]
        encoded["status"] = {"code": _STATUS_ERROR}
    return encoded | {"attributes": [{"key": key, "value": _value(value)} for key, value in attributes.items()]}


def _value(value: object) -> dict[str, Any]:
    if isinstance(value, str):
        return {"stringValue": value}
    if isinstance(value, list):
        return {"arrayValue": {"values": [_value(item) for item in value]}}
    if isinstance(value, bool):
        return {"boolValue": value}
    return {"intValue": str(value)} if isinstance(value, int) else {"doubleValue": value}
