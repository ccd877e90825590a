"""Creates the tables, and brings a database from an earlier release up to date."""

import json
import re
from typing import NamedTuple

import duckdb

from transcript_tools.claude_code import tools
from transcript_tools.claude_code.layout import PARSER_VERSION
from transcript_tools.errors import DatabaseUnusable
from transcript_tools.files.walk import text_digest
from transcript_tools.store.connection import Connection, quoted, transaction
from transcript_tools.store.scripts import derive_scripts, script
from transcript_tools.store.settings import prices
from transcript_tools.store.settings.values import PRICES, Settings

# MIGRATIONS[n] is the SQL that takes the facts from format n + 1 to the next. New tables and columns need none:
# they are added from their declarations. Each format has a stored database in tests/databases.
MIGRATIONS = [script(f"sql/migrations/format_{n}.sql") for n in (2, 3)]

_TABLE = re.compile(r"^-- (.*)\nCREATE OR REPLACE (TABLE|VIEW) (\w+) .*\n((?:    .*\n)+)", re.MULTILINE)
_COLUMN = re.compile(r'^ +(?:.* AS (?=\w+,? +--)|\w+\.)?"?(\w+).*? -- (.*)$', re.MULTILINE)


class Table(NamedTuple):
    name: str
    kind: str
    comment: str
    columns: dict[str, str]


def public_tables() -> list[Table]:
    """The public tables and views with their comments, as public.sql declares them."""
    return _commented(script("sql/public.sql"))


def selected_views() -> list[Table]:
    """The ready-joined views with their comments."""
    return _commented(_views())


def _commented(sql: str) -> list[Table]:
    return [
        Table(name, kind, comment, dict(_COLUMN.findall(body))) for comment, kind, name, body in _TABLE.findall(sql)
    ]


def _views() -> str:
    return "".join(script(f"sql/{name}.sql") for name in ("selection", "waits", "repricing"))


def comment_on(connection: Connection, table: Table) -> None:
    statements = [f"COMMENT ON {table.kind} {table.name} IS {quoted(table.comment)}"]
    statements += [f'COMMENT ON COLUMN {table.name}."{c}" IS {quoted(text)}' for c, text in table.columns.items()]
    connection.execute(";".join(statements))


def current_format() -> int:
    return len(MIGRATIONS) + 1


def read_meta(connection: Connection, path: str, remedy: str = "Name another with --db.") -> dict[str, str]:
    """The database's settings. Refuses a file that this release must not touch."""
    try:
        meta = dict(connection.execute("FROM _facts.meta").fetchall())
        found = int(meta["format"])
    except (duckdb.CatalogException, duckdb.BinderException, KeyError, ValueError):
        raise DatabaseUnusable(f"{path} is not a transcript-tools database. {remedy}") from None
    if found > current_format():
        raise DatabaseUnusable(f"{path} was written by a newer transcript-tools (format {found}). Upgrade this one.")
    return meta


def set_meta(connection: Connection, key: str, value: object) -> None:
    connection.execute("DELETE FROM _facts.meta WHERE key = ?", [key])
    connection.execute("INSERT INTO _facts.meta VALUES (?, ?)", [key, str(value)])


def is_current(meta: dict[str, str], settings: Settings) -> bool:
    return int(meta["format"]) == current_format() and meta.get("derivation") == _derivation(settings)


def create(connection: Connection, settings: Settings) -> None:
    with transaction(connection):
        create_facts(connection)
        set_meta(connection, "format", current_format())
        _reset_public(connection, settings)


def upgrade(connection: Connection, meta: dict[str, str], settings: Settings) -> None:
    """Migrate the facts, and have every session derived again."""
    with transaction(connection):
        migrate(connection, int(meta["format"]))
        _reset_public(connection, settings)


def migrate(connection: Connection, format: int) -> None:
    """Bring the facts from this format to today's."""
    for migration in MIGRATIONS[format - 1 :]:
        connection.execute(migration)
    _add_fact_columns(connection)
    set_meta(connection, "format", current_format())


def create_facts(connection: Connection) -> None:
    connection.execute(script("sql/bookkeeping.sql"))
    _add_fact_columns(connection)


def _add_fact_columns(connection: Connection) -> None:
    """Add each declared table and column that the database lacks."""
    from transcript_tools.facts.tables import TABLES
    from transcript_tools.facts.types import MESSAGE_CHARS

    query = "SELECT table_name, list(column_name) FROM duckdb_columns() WHERE schema_name = '_facts' GROUP BY 1"
    present = dict(connection.execute(query).fetchall())
    for table, fields in TABLES.items():
        # DuckDB's own choice of compression takes five times the room for long text.
        columns = [
            f'"{name}" {field.type}' + (" USING COMPRESSION zstd" if field.chars == MESSAGE_CHARS else "")
            for name, field in fields.items()
            if name not in present.get(table, ())
        ]
        if table not in present:
            connection.execute(f"CREATE TABLE _facts.{table} ({', '.join(columns)})")
        else:
            for column in columns:
                connection.execute(f"ALTER TABLE _facts.{table} ADD COLUMN {column}")


def macros() -> str:
    """The SQL for all macros but those that come from settings.toml."""
    tests = {
        "is_editor": tools.EDITORS,
        "is_shell": tools.SHELLS,
        "is_spawner": tools.SPAWNERS,
        "is_asker": tools.ASKERS,
    }
    bodies = {name: f"tool IN ({', '.join(map(quoted, names))})" for name, names in tests.items()}
    renamed = " ".join(f"WHEN {quoted(old)} THEN {quoted(new)}" for old, new in tools.RENAMED.items())
    bodies["canonical_tool"] = f"CASE tool {renamed} ELSE tool END"
    return script("sql/macros.sql") + "".join(
        f"CREATE OR REPLACE MACRO {name}(tool) AS {body};" for name, body in bodies.items()
    )


def create_public(connection: Connection) -> None:
    connection.execute(script("sql/public.sql") + macros() + _views() + script("sql/marks.sql"))


def _reset_public(connection: Connection, settings: Settings) -> None:
    create_public(connection)
    for table in [*public_tables(), *selected_views()]:
        comment_on(connection, table)
    prices.load(connection, settings.values[PRICES])
    connection.execute(settings.sql())
    connection.execute("INSERT INTO _facts.pending SELECT DISTINCT session_id FROM _facts.records")
    set_meta(connection, "settings", json.dumps(settings.values))
    set_meta(connection, "derivation", _derivation(settings))


def _derivation(settings: Settings) -> str:
    """Changes with anything but the facts that the public tables depend on."""
    inputs = [script("sql/public.sql"), _views(), macros(), *derive_scripts(), str(PARSER_VERSION)]
    inputs += [script("sql/marks.sql"), prices.shipped_text(), settings.sql(), json.dumps(settings.values)]
    return str(text_digest("\n".join(inputs)))
