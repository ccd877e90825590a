"""What may be passed on: names, numbers, file paths, titles and agent descriptions, but no private text.

with without_private_text(connection):
    run(connection, "tools", {}, Request("error"))  # Any report; the messages are NULL.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from transcript_tools.facts.tables import TABLES
from transcript_tools.facts.types import Privacy
from transcript_tools.store.connection import Connection
from transcript_tools.store.schema import public_tables

# The columns that are private in part, each with what is left of it.
_PARTLY_PRIVATE: dict[str, dict[str, str]] = {
    "sessions": {"title": "if(title_source = 'prompt', NULL, title)"},
    # Hooks that all had no name would be summed as one.
    "hook_runs": {
        "command": """CASE
            WHEN command IS NOT NULL THEN event || ' hook ' || dense_rank() OVER (PARTITION BY event ORDER BY command)
        END"""
    },
    "tool_calls": {
        # A slash command has arguments after its name. An MCP tool's `path` may be a URL, and its `to` an address.
        "target": r"""CASE
            WHEN target_kind = 'file' AND NOT regexp_matches(target, '://|\?.*=') THEN target
            WHEN target_kind = 'skill' AND mcp_server IS NULL THEN regexp_extract(target, '\S+')
            WHEN target_kind = 'agent' AND mcp_server IS NULL THEN target
        END""",
        # With the digest, a guess at a command could be confirmed. Its rank still tells which inputs are equal.
        "input_digest": "if(input_digest IS NULL, NULL, dense_rank() OVER (ORDER BY input_digest))",
    },
}
_PRIVATE_TABLES = ("messages",)

# A public column with the name of a fact's field has that field's privacy class. These others may be passed on.
_DERIVED = """
    project folder git_branch source forked_from spawn_tool_use_id link_method chain spawn_prompt_id requested_model
    main_model start_cwd client_version turn_id model_name region mcp_server path detail name scope root tools
    disallowed_tools skills mcp_servers hooks memory color cache_ttl faults pull_request typed_on_branch
    claude_version definition_digest continues_session_id window tool_name
"""


def shareable_names() -> set[str]:
    """The names of the text columns that go out as they are. Any other text is withheld."""
    fields = [item for table in TABLES.values() for item in table.items()]
    private = {name for name, field in fields if field.privacy is Privacy.PRIVATE}
    return {*_DERIVED.split(), *(name for name, _ in fields)} - private


def withheld_columns(connection: Connection, table: str) -> dict[str, str]:
    """The columns of a public table that do not go out whole, each with the SQL for what is left of it."""
    shareable, types = shareable_names(), _types(connection, table)
    texts = [name for name, kind in types.items() if "VARCHAR" in kind or "JSON" in kind]
    return {name: "NULL" for name in texts if name not in shareable} | _PARTLY_PRIVATE.get(table, {})


@contextmanager
def without_private_text(connection: Connection) -> Iterator[None]:
    """Within the block, this connection sees the public tables with their private text as NULL."""
    database = connection.execute("SELECT current_database()").fetchall()[0][0].replace('"', '""')
    covered = []
    for table in (table.name for table in public_tables()):
        if left := withheld_columns(connection, table):
            types = _types(connection, table)
            columns = ", ".join(f'({value})::{types[name]} AS "{name}"' for name, value in left.items())
            # A temporary view hides the table of its name.
            rows = f'"{database}".main.{table}' + (" WHERE false" if table in _PRIVATE_TABLES else "")
            connection.execute(f"CREATE TEMP VIEW {table} AS SELECT * REPLACE ({columns}) FROM {rows}")
            covered.append(table)
    yield
    for table in covered:  # After a failure they stay: the text is never uncovered by accident.
        connection.execute(f"DROP VIEW temp.{table}")


def _types(connection: Connection, table: str) -> dict[str, str]:
    return {name: str(kind) for name, kind, *_ in connection.execute(f"FROM {table} LIMIT 0").description}
