"""What reports can be grouped by."""

from collections.abc import Iterable

from transcript_tools.errors import InvalidOption

Names = str | Iterable[str]

# Each grouping's columns, with the SQL that makes them from a `selected_*` view.
GROUPINGS: dict[str, dict[str, str]] = {
    "session": {"session_id": "session_id", "title": "title"},
    "project": {"project": "project"},
    "source": {"source": "source"},
    "agent_type": {"agent_type": "agent_type"},
    "agent": {"session_id": "session_id", "agent_id": "agent_id", "agent_type": "agent_type"},
    "definition": {
        "agent_type": "agent_type",
        "definition_digest": "definition_digest",
        "saved_at": "(SELECT min(valid_from) FROM definitions WHERE digest = definition_digest)",
    },
    "model": {"model": "model_name"},
    "version": {"version": "claude_version"},
    "entrypoint": {"entrypoint": "entrypoint"},
    "depth": {"depth": "depth"},
    "branch": {"branch": "branch"},
    "prompt": {
        "session_id": "session_id",
        "prompt_id": "prompt_id",
        "prompt": "(SELECT text FROM (SELECT prompt_id AS id, text FROM prompts) WHERE id = prompt_id LIMIT 1)",
    },
    "skill": {"skill": "skill"},
    "pr": {"pr": "pull_request"},
    "day": {"day": "ts::DATE"},
    "week": {"week": "date_trunc('week', ts::DATE)::DATE"},
    "month": {"month": "strftime(ts::DATE, '%Y-%m')"},
    "block": {"block": "block"},
    "turn": {"turn": "turn", "growth_tokens": "growth_tokens"},
    "kind": {"kind": "kind", "tool": "tool"},
    "target": {"kind": "kind", "tool": "tool", "target": "target"},
    "tool": {"tool": "canonical_tool(tool)"},
    "server": {"mcp_server": "mcp_server"},
    "hook": {"event": "event", "command": "command"},
    "event": {"event": "event"},
    "trigger": {"trigger": '"trigger"'},
    "error": {"tool": "canonical_tool(tool)", "outcome": "outcome", "message": "error_cause[:160]"},
}
PERIODS = ("day", "week", "month")


def parse_by(by: Names | None, allowed: tuple[str, ...]) -> list[str]:
    """Groupings from `"day,agent-type"` or a list of such."""
    given = ",".join([by] if isinstance(by, str) else by or ())
    chosen = list(dict.fromkeys(given.lower().replace("-", "_").replace(",", " ").split()))
    if unknown := [grouping for grouping in chosen if grouping not in allowed]:
        options = ", ".join(allowed).replace("_", "-") or "none"
        raise InvalidOption(f"Cannot group this by {unknown[0]!r}. Its groupings: {options}.")
    return chosen


def grouped(sql: str, by: list[str], groupings: dict[str, dict[str, str]] = GROUPINGS) -> str:
    """`sql` with its `{by}` and `{keys}` filled in."""
    columns = {name: value for grouping in by for name, value in groupings[grouping].items()}
    sql = sql.replace("{by}", ", ".join(f'{value} AS "{name}"' for name, value in columns.items()))
    return sql.replace("{keys}", ", ".join(f'"{name}"' for name in columns))
