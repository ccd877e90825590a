"""Requests that failed: those that the client tried again, and those at which it gave up."""

import re

from transcript_tools.claude_code.records.causes import cause_of
from transcript_tools.claude_code.records.limits import add_refusal
from transcript_tools.claude_code.records.values import mapping, string
from transcript_tools.facts.notes import ApiError
from transcript_tools.facts.rows import At, Facts
from transcript_tools.files.repair import Record

_STATUS = re.compile(r"API Error:? \(?(\d{3})\b")
_TYPE = re.compile(r'"type": ?"(\w+_error)"')
# The client's own names, as `error` has them on a final failure.
_KINDS = {400: "invalid_request", 401: "authentication_failed", 429: "rate_limit", 529: "overloaded"}


def add_retried_error(facts: Facts, at: At, record: Record) -> None:
    """`error` is the SDK's exception, in a shape that has changed over time."""
    error = mapping(record.get("error"))
    body = mapping(error.get("error"))
    body = mapping(body.get("error")) or body
    text = string(error.get("formatted")) or string(body.get("message")) or string(error.get("message"))
    status, cause = error.get("status"), error.get("cause", record.get("cause"))
    kind = _kind(status, string(body.get("type")) or next(iter(_TYPE.findall(string(error.get("message")))), ""))
    if not kind and (cause is not None or error.get("connection")):
        kind, text = "connection", text or string(mapping(cause).get("code"))
    facts.add(at, ApiError(status, kind, retried=True, error_cause=cause_of(text) or None))


def add_final_error(facts: Facts, at: At, record: Record, text: str) -> None:
    status = record.get("apiErrorStatus") or (int(found[1]) if (found := _STATUS.match(text)) else None)
    kind = record.get("error")
    if kind in (None, "unknown"):
        kind = "rate_limit" if "usage limit reached" in text else _kind(status, "")
    facts.add(at, ApiError(status, kind, retried=False, error_cause=cause_of(text) or None))
    add_refusal(facts, at, record, text)


def _kind(status: object, api_type: str) -> str | None:
    if type(status) is int and (status in _KINDS or status >= 500):
        return _KINDS.get(status, "server_error")
    return api_type.removesuffix("_error") or None
