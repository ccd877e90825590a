"""Failures and findings that were judged with their private text, made fit to pass on."""

import json
from dataclasses import replace
from typing import Any

from transcript_tools.claude_code.writes import files_written
from transcript_tools.reports.result import Result
from transcript_tools.sharing.policy import without_private_text
from transcript_tools.shell.writes import named_files
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import query

Calls = dict[tuple[str, str], dict[str, Any]]

# A failure's text that is not named here is withheld.
_SHAREABLE = ("session_id", "agent_id", "agent_type", "kind", "tool", "outcome", "project", "tool_use_id", "ending")
_ABOUT_WRITES = ("read-only-agent-wrote", "left-worktree")
_CALLS = """
SELECT session_id, tool_use_id, agent_id, ts, tool, target, target_kind, target_cut, cwd FROM tool_calls
WHERE tool_use_id IN (SELECT unnest(from_json($ids, '["VARCHAR"]')))
"""


def without_text(connection: Connection, parts: dict[str, Result]) -> dict[str, Result]:
    """`failures` and `unresolved` keep of a call's target what the policy lets through.

    The findings of `audit`, which was told to quote nothing, gain the `tool` and `file` of their call.
    """
    ids = json.dumps([row["tool_use_id"] for result in parts.values() for row in result.table.dicts()])
    whole = _calls(connection, ids)
    with without_private_text(connection):
        shareable = _calls(connection, ids)
    return {
        name: _with_files(result, whole, shareable) if name == "audit" else _withheld(result, shareable)
        for name, result in parts.items()
    }


def _calls(connection: Connection, ids: str) -> Calls:
    return {(row["session_id"], row["tool_use_id"]): row for row in query(connection, _CALLS, {"ids": ids}).dicts()}


def _withheld(failures: Result, shareable: Calls) -> Result:
    table, rows = failures.table, []
    texts = [name for name, kind in zip(table.columns, table.types, strict=True) if "VARCHAR" in kind]
    for row in table.dicts():
        call = shareable.get((row["session_id"], row["tool_use_id"]), {})
        target = {"tool": call.get("target"), "agent": row["target"]}.get(row["kind"])  # An agent's is its description.
        row |= {name: None for name in texts if name not in _SHAREABLE} | {"target": target}
        rows.append(tuple(row.values()))
    return replace(failures, table=table._replace(rows=rows))


def _with_files(audit: Result, whole: Calls, shareable: Calls) -> Result:
    tools, files = [], []
    for finding in audit.table.dicts():
        key = finding["session_id"], finding["tool_use_id"]
        # A finding about a whole run names the call that started it, which says nothing here.
        is_about_call = key in whole and all(whole[key][name] == finding[name] for name in ("agent_id", "ts"))
        tools.append(whole[key]["tool"] if is_about_call else None)
        files.append(_files(whole[key], shareable[key], finding["rule"]) if is_about_call else None)
    return replace(audit, table=audit.table.with_column("tool", "VARCHAR", tools).with_column("file", "VARCHAR", files))


def _files(call: dict[str, Any], shareable: dict[str, Any], rule: str) -> str | None:
    """The file that a call names, or those that its command writes, if that is what was found."""
    if call["target_kind"] != "command":
        return shareable["target"] if call["target_kind"] == "file" else None
    if rule not in _ABOUT_WRITES:
        return None
    verdict = files_written(call["tool"], call["target"], call["cwd"], target_cut=call["target_cut"])
    return ", ".join(sorted({write.path for write in named_files(verdict, call["cwd"]).writes if write.path})) or None
