"""The facts that have a table of their own, and the columns of every table.

These declarations make the Polars frames, the tables in the schema `_facts`, and the rule for what may be
passed on. Each row also has the `Place` of the record that it came from.
"""

from typing import NamedTuple

from transcript_tools.facts.notes import KINDS
from transcript_tools.facts.types import (
    Count,
    Digest,
    Excerpt,
    Field,
    Flag,
    Key,
    Name,
    Offset,
    Target,
    Time,
    Words,
    fields_of,
)


class Place(NamedTuple):
    file_id: Count
    pos: Offset


class Envelope(NamedTuple):
    """One record in one file. Copies are merged only when deriving."""

    digest: Digest  # Of the uuid that it was first written with, else of its thread and content.
    session_id: Key
    agent_id: Key  # NULL in an inline sidechain.
    origin: Key  # line; echo (repeated inside a `progress` record); aside (about a thread, as a sidecar is)
    uuid: Key = None
    parent_uuid: Key = None
    ts: Time = None
    type: Key = None
    subtype: Key = None
    role: Key = None  # See events.role.
    cwd: Name = None
    version: Key = None
    branch: Name = None
    copied_from: Key = None  # The session that it says it was copied from.
    copied_uuid: Key = None
    entrypoint: Name = None
    printed: Flag = None  # It is from the log of a headless run.


class Response(NamedTuple):
    """The usage on one line of a response. Part 0 is the response; others are advisors and declined attempts."""

    part: Count
    digest: Digest  # Of the message id. NULL where that id may recur.
    message_id: Key
    model: Key
    stop_reason: Key
    tool_limits: Name
    speed: Key
    inference_geo: Key
    input_tokens: Count
    output_tokens: Count
    cache_read_tokens: Count
    cache_write_tokens: Count
    cache_write_1h_tokens: Count
    web_searches: Count
    has_iterations: Flag
    last_context_tokens: Count  # Where the usage sums several requests, the input of the last.
    refusal_category: Key
    cache_miss_reason: Key
    skill: Name
    effort: Key


class Call(NamedTuple):
    part: Count
    tool_use_id: Key
    tool: Name
    target: Target
    target_kind: Key
    input_digest: Digest
    input_chars: Count
    server_side: Flag
    target_cut: Flag = None  # Known once the target is masked.
    unsandboxed: Flag = None


class Result(NamedTuple):
    tool_use_id: Key
    outcome: Key
    is_error: Flag
    chars: Count
    error_text: Excerpt = None
    error_cause: Excerpt = None
    web_searches: Count = None
    denial_kind: Key = None
    decided_by: Key = None
    run_ms: Count = None
    decision_reason: Key = None


class Message(NamedTuple):
    """Something that was said. A task or answer in a parent's file has the call, or the agent, that it is about."""

    part: Count
    kind: Key  # prompt, reply, summary, task, answer or refusal
    text: Words
    text_digest: Digest
    chars: Count
    about_agent: Key = None  # An id or a name.
    tool_use_id: Key = None


class HookRun(NamedTuple):
    part: Count
    evidence: Key  # own (a record for this run alone), summary (of the Stop hooks) or result (of a blocked call)
    event: Key
    command: Excerpt
    outcome: Key
    duration_ms: Count = None
    error_text: Excerpt = None
    tool_use_id: Key = None
    hook_type: Key = None  # Only `prompt`. The others show in the command.


OWN_TABLES: dict[str, type] = {
    "records": Envelope,
    "responses": Response,
    "calls": Call,
    "results": Result,
    "messages": Message,
    "hook_runs": HookRun,
}
TABLES: dict[str, dict[str, Field]] = {name: fields_of(Place) | fields_of(fact) for name, fact in OWN_TABLES.items()}
TABLES["notes"] = fields_of(Place) | {"kind": Field("VARCHAR")}
TABLES["notes"] |= {name: field for note in KINDS for name, field in fields_of(note).items()}
