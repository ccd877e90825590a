"""The records and files that the client writes about a conversation."""

from transcript_tools.claude_code.records.api_errors import add_retried_error
from transcript_tools.claude_code.records.assistant import add_response
from transcript_tools.claude_code.records.delegation import add_notifications
from transcript_tools.claude_code.records.hooks import add_hook_attachment, add_hook_notice, add_stop_hooks
from transcript_tools.claude_code.records.listings import LISTINGS, add_listing
from transcript_tools.claude_code.records.user import LOCAL_OUTPUT, read_message
from transcript_tools.claude_code.records.values import content_text, mapping, objects, string
from transcript_tools.facts import notes
from transcript_tools.facts.rows import At, Facts
from transcript_tools.files.repair import Record

_TITLES = {"custom-title": ("custom", "customTitle"), "ai-title": ("ai", "aiTitle"), "summary": ("summary",) * 2}


def read_system(facts: Facts, at: At, record: Record) -> tuple[object, None]:
    subtype = record.get("subtype")
    if subtype in ("compact_boundary", "microcompact_boundary"):
        kind = "full" if subtype == "compact_boundary" else "micro"
        data = mapping(record.get("compactMetadata" if kind == "full" else "microcompactMetadata"))
        before, after, saved = data.get("preTokens"), data.get("postTokens"), data.get("tokensSaved")
        if type(before) is int and type(saved) is int and after is None:
            after = before - saved
        facts.add(at, notes.Compaction(kind, data.get("trigger"), before, after, data.get("durationMs")))
    elif subtype == "local_command":
        if string(record.get("content")).startswith(("<command-", *LOCAL_OUTPUT)):
            read_message(facts, at, record, {}, record["content"])
    elif subtype == "api_error":
        add_retried_error(facts, at, record)
    elif subtype == "stop_hook_summary":
        add_stop_hooks(facts, at, record)
    elif subtype in (None, "informational"):
        add_hook_notice(facts, at, record)
    return subtype, None


def read_attachment(facts: Facts, at: At, record: Record) -> tuple[object, str | None]:
    attachment = record.get("attachment")
    if type(attachment) is not dict:
        facts.wrong_type(at, "attachment")
        return None, None
    subtype, role = attachment.get("type"), None
    if subtype == "queued_command":
        prompt = attachment.get("prompt")
        if attachment.get("commandMode") == "task-notification":
            add_notifications(facts, at, content_text(prompt), mapping(attachment.get("origin")))
            role = "notification"
        else:
            role = read_message(facts, at, record, attachment, prompt)
            role = "injected" if role == "instruction" else role  # It arrived mid-run, and starts none.
    elif subtype == "max_turns_reached":
        facts.add(at, notes.Limit(attachment.get("maxTurns")))
        role = "limit"
    elif subtype == "model_call":
        _read_model_call(facts, at, record, attachment)
    elif subtype in LISTINGS:
        add_listing(facts, at, attachment)
    elif string(subtype).startswith("hook_"):
        add_hook_attachment(facts, at, attachment)
    return subtype, role


def _read_model_call(facts: Facts, at: At, record: Record, call: Record) -> None:
    """One of the client's own requests. `sent` opens a chain and names the model; `came` has the usage."""
    if sent := mapping(call.get("sent")):
        runs = objects(mapping(sent.get("from")).get("runs"))
        agent = runs[0].get("agentId", "main") if runs else None
        facts.add(at, notes.ModelCall(call.get("source"), agent, record.get("uuid"), sent.get("model")))
    came = mapping(call.get("came"))
    if came.get("usage") is not None:
        name = string(came.get("requestId")) or string(record.get("uuid"))
        add_response(facts, at, name, True, {}, came | {"model": sent.get("model")})


def read_progress(facts: Facts, at: At, record: Record) -> tuple[object, None]:
    data = mapping(record.get("data"))
    subtype = data.get("type")
    if subtype == "agent_progress" and (agent := string(data.get("agentId"))):
        facts.add(at, notes.Link("progress", agent, record.get("parentToolUseID")))
    return subtype, None


def read_fork_pointer(facts: Facts, at: At, record: Record) -> tuple[None, None]:
    facts.add(at, notes.Opening("fork"))
    return None, None


def read_title(facts: Facts, at: At, record: Record) -> tuple[None, None]:
    source, field = _TITLES[record["type"]]
    if record.get(field):
        facts.add(at, notes.Title(source, record[field], record.get("leafUuid")))
    return None, None


def read_mode(facts: Facts, at: At, record: Record) -> tuple[None, None]:
    facts.add(at, notes.Mode(record.get("permissionMode")))
    return None, None


def read_pull_request(facts: Facts, at: At, record: Record) -> tuple[None, None]:
    facts.add(at, notes.PullRequest(record.get("prRepository"), record.get("prNumber")))
    return None, None


def read_journal(facts: Facts, at: At, record: Record) -> bool:
    """Note how a workflow's agent ended. Gives whether the line said so."""
    outcome = {"result": "completed", "failed": "failed"}.get(string(record.get("type")))
    agent = string(record.get("agentId"))
    if outcome and agent:
        facts.add(at, notes.End(outcome, "journal", agent))
    return bool(outcome and agent)


def read_sidecar(facts: Facts, at: At, sidecar: Record, kind: object = None) -> None:
    get = sidecar.get
    agent_type, name, shape = get("agentType"), get("name"), get("requestShape")
    if get("taskKind") == "in_process_teammate":  # Its `agentType` is its name.
        kind, name, agent_type = "teammate", name or agent_type, get("customAgentType")
    elif get("isFork") is True or agent_type == "fork":
        kind = "fork"
    elif get("isWholeTurn") is True:
        kind = "skill"
    note = notes.Sidecar(
        tool_use_id=get("toolUseId"),
        agent_name=name,
        description=get("description"),
        agent_kind=kind,
        agent_type=agent_type,
        model=get("model"),
        team=get("teamName"),
        parent_agent_id=get("parentAgentId"),
        worktree=get("worktreePath"),
        background=None if shape is None else shape == "background",
        depth=get("spawnDepth"),
        permission_mode=get("permissionMode"),
    )
    facts.add(at, note)
    if get("stoppedByUser") is True:
        facts.add(at, notes.End("interrupted", "sidecar"))
