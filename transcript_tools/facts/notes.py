"""The rarer facts. They share the table `notes`, where `kind` tells them apart.

A field of one name means the same in each. `about_agent` is the agent that a record speaks of, where
that is not the one in whose thread it stands.
"""

from typing import NamedTuple

from transcript_tools.facts.types import Count, Digest, Excerpt, Flag, Key, Label, Name, Offset


class Prompt(NamedTuple):
    prompt_kind: Key  # text, command or shell
    text: Excerpt
    chars: Count
    text_digest: Digest
    prompt_id: Key = None


class Queue(NamedTuple):
    """A change to the queue of what was typed while the model worked. An entry that is a prompt has its fields."""

    operation: Key
    prompt_kind: Key = None
    text: Excerpt = None
    chars: Count = None
    text_digest: Digest = None


class LocalOutput(NamedTuple):
    """The client answered a slash command itself, so that was no skill."""


class Title(NamedTuple):
    title_source: Key  # custom, ai, summary or plan
    title: Label
    leaf_uuid: Key  # The last record that a summary covers.


class Plan(NamedTuple):
    """A plan that this call asks to have approved or, without a call, that this prompt says to carry out."""

    text_digest: Digest
    tool_use_id: Key = None


class Compaction(NamedTuple):
    compaction_kind: Key  # full, micro, or summary for the text that follows a full one
    trigger: Key = None
    pre_tokens: Count = None
    post_tokens: Count = None
    duration_ms: Count = None


class ModelCall(NamedTuple):
    """One of the client's own requests."""

    purpose: Key
    about_agent: Key
    request_uuid: Key
    model: Key


class Spawn(NamedTuple):
    tool_use_id: Key
    agent_name: Name
    description: Label
    about_agent: Key  # The agent that the call resumes.
    isolation: Key
    agent_type: Name
    model: Key
    team: Name
    text_digest: Digest  # Of the prompt.
    background: Flag


class Launch(NamedTuple):
    """A call's result is only a receipt: the agent works on."""

    tool_use_id: Key
    agent_kind: Key = None  # teammate or workflow
    agent_name: Name = None
    workflow_run: Key = None
    team: Name = None


class Link(NamedTuple):
    evidence: Key  # result, result-text, progress or notification
    about_agent: Key
    tool_use_id: Key
    agent_type: Name = None
    worktree: Name = None


class End(NamedTuple):
    outcome: Key
    evidence: Key  # result, notification, queued, fetched, journal, sidecar or run (the result of a headless one)
    about_agent: Key = None
    tool_use_id: Key = None
    turn_limit: Count = None
    error_cause: Excerpt = None


class Figures(NamedTuple):
    """What a parent was told of its agent's run."""

    about_agent: Key
    tool_use_id: Key
    model: Key
    reported_calls: Count
    reported_context_tokens: Count
    answer_chars: Count


class Opening(NamedTuple):
    """How a thread begins."""

    opened_as: Key  # task, teammate, fork, skill or warmup
    text_digest: Digest = None


class Sidecar(NamedTuple):
    tool_use_id: Key
    agent_name: Name
    description: Label
    agent_kind: Key  # teammate, fork, skill or workflow
    agent_type: Name
    model: Key
    team: Name
    parent_agent_id: Key
    worktree: Name
    background: Flag
    depth: Count
    permission_mode: Key


class Team(NamedTuple):
    team: Name
    agent_name: Name  # NULL if the session leads the team.
    agent_type: Name


class Limit(NamedTuple):
    turn_limit: Count


class Block(NamedTuple):
    """A hook refused this call."""

    tool_use_id: Key


class Secret(NamedTuple):
    secret_kind: Key
    place: Key
    tool_use_id: Key


class Mode(NamedTuple):
    permission_mode: Key


class ApiError(NamedTuple):
    status: Count
    error_kind: Key
    retried: Flag
    error_cause: Excerpt


class PullRequest(NamedTuple):
    repository: Name
    number: Count


class Check(NamedTuple):
    """A call's command runs this kind of check."""

    tool_use_id: Key
    check_kind: Key  # test, build or lint
    shows_status: Flag  # If the call succeeds, the check did.
    sets_status: Flag  # If the call fails, a check did.
    shows_output: Flag  # If the check printed anything, the result has some of it.
    is_repeated: Flag  # It runs twice, as to show that a test fails without a change.


class Summary(NamedTuple):
    """What the output of a call, or of a command in the background, says of a check."""

    tool_use_id: Key
    task_id: Key
    signs: Key  # Those of `summaries.SIGNS` and `silent`, with spaces between.
    failed_tests: Count
    error_cause: Excerpt  # Only if a check failed.


class Commit(NamedTuple):
    """Git's answer in such output or, if `is_logged`, a line of `git log --oneline`."""

    tool_use_id: Key
    task_id: Key
    sha: Key
    branch: Label  # Like all that is read from output, it is masked and forgotten as free text.
    subject: Excerpt
    is_logged: Flag = None


class Background(NamedTuple):
    """A call's command goes on in the background."""

    tool_use_id: Key
    task_id: Key


class Exit(NamedTuple):
    """A command in the background has ended."""

    task_id: Key
    exit_code: Count


class Bill(NamedTuple):
    """What a headless run was billed for one model since its last result."""

    model: Key
    input_tokens: Offset
    output_tokens: Offset
    cache_read_tokens: Offset
    cache_write_tokens: Offset
    cache_write_1h_tokens: Offset
    nano_usd: Offset


class Listing(NamedTuple):
    """What the client put into the context for the model to choose from."""

    listed: Key  # skill or mcp-server
    sizes: Name  # A JSON object: the characters that each name took.


class LimitReading(NamedTuple):
    """How full a window of a subscription was. Times are seconds since 1970."""

    limit_window: Key
    resets_at: Offset
    used_permille: Count
    hit: Flag
    read_at: Offset  # Where the record has no time.


KINDS: dict[type, str] = {
    Prompt: "prompt",
    Queue: "queue",
    LocalOutput: "local-output",
    Title: "title",
    Plan: "plan",
    Compaction: "compaction",
    ModelCall: "model-call",
    Spawn: "spawn",
    Launch: "launch",
    Link: "link",
    End: "end",
    Figures: "figures",
    Opening: "opening",
    Sidecar: "sidecar",
    Team: "team",
    Limit: "limit",
    Block: "block",
    Secret: "secret",
    Mode: "mode",
    ApiError: "api-error",
    PullRequest: "pull-request",
    Check: "check",
    Summary: "summary",
    Commit: "commit",
    Background: "background",
    Exit: "exit",
    Bill: "bill",
    Listing: "listing",
    LimitReading: "limit-reading",
}
