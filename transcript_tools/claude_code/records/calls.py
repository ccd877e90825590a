"""A tool call: what it acts on, and what it tells another agent."""

from typing import Any

from xxhash import xxh3_64_intdigest

from transcript_tools.claude_code.records.values import add_message, as_json, mapping, string, words_digest
from transcript_tools.claude_code.tools import SPAWNERS
from transcript_tools.facts.notes import Plan, Spawn
from transcript_tools.facts.rows import At, Facts, constructor
from transcript_tools.facts.tables import Call
from transcript_tools.files.repair import Record

# What a call acts on: the first of these inputs that it has.
_TARGETS = (
    ("command", "command"),
    ("file_path", "file"),
    ("notebook_path", "file"),
    ("pattern", "pattern"),
    ("url", "url"),
    ("query", "query"),
    ("skill", "skill"),
    ("subagent_type", "agent"),
    ("to", "agent"),
    ("path", "file"),
    ("task_id", "task"),
)
_call = constructor(Call)


def input_text(arguments: Record) -> str:
    """A call's input as a person reads it: its values, one to a line."""
    return "\n".join([value if type(value) is str else as_json(value) for value in arguments.values()])


def spelled(value: Any) -> str:
    """A nested input with a line for each value. As JSON, its quotes and backslashes would be escaped."""
    lines, rest = [], [("", value)]
    while rest:
        name, value = rest.pop()
        if type(value) is dict:
            rest += [(f"{key}: ", item) for key, item in reversed(value.items())]
        elif type(value) is list:
            rest += [(name, item) for item in reversed(value)]
        else:
            lines.append(name + input_text({name: value}))
    return "\n".join(lines)


def add_call(facts: Facts, at: At, part: int, block: Record, *, server_side: bool = False) -> None:
    call_id, tool, arguments = block.get("id"), block.get("name"), mapping(block.get("input"))
    target = target_kind = None
    for field, kind in _TARGETS:
        if type(value := arguments.get(field)) is str:
            target, target_kind = value, kind
            break
    if target_kind == "command" and tool in ("Skill", "SlashCommand"):
        target_kind = "skill"
    text = input_text(arguments)
    call = _call(
        part=part,
        tool_use_id=call_id,
        tool=tool,
        target=target,
        target_kind=target_kind,
        input_digest=xxh3_64_intdigest(text.encode()),
        input_chars=len(text),
        server_side=server_side,
        unsandboxed=arguments.get("dangerouslyDisableSandbox") is True,
    )
    facts.add(at, call)
    facts.scan(at, "tool input", text, call_id)
    if tool in SPAWNERS:
        _add_spawn(facts, at, part, call_id, arguments)
    elif tool == "SendMessage" and (recipient := string(arguments.get("to"))):
        add_message(facts, at, "task", string(arguments.get("message")), recipient, call_id, part)
    elif tool == "SubagentHandback":
        add_message(facts, at, "reply", string(arguments.get("message")), part=part)
    elif tool == "StructuredOutput":
        add_message(facts, at, "reply", spelled(arguments), part=part)
    elif tool == "ExitPlanMode" and (plan := string(arguments.get("plan"))):
        facts.add(at, Plan(words_digest(plan), call_id))


def _add_spawn(facts: Facts, at: At, part: int, call_id: object, arguments: Record) -> None:
    prompt = string(arguments.get("prompt"))
    spawn = Spawn(
        tool_use_id=call_id,
        agent_name=arguments.get("name"),
        description=arguments.get("description"),
        about_agent=arguments.get("resume") or None,
        isolation=arguments.get("isolation"),
        agent_type=arguments.get("subagent_type"),
        model=arguments.get("model"),
        team=arguments.get("team_name"),
        text_digest=words_digest(prompt),
        background=arguments.get("run_in_background") is True or None,
    )
    facts.add(at, spawn)
    if call_id:
        add_message(facts, at, "task", prompt, tool_use_id=call_id, part=part)
