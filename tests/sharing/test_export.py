"""Table exports, what they withhold, and where they may be written."""

import os
import shutil
import subprocess
from pathlib import Path

import duckdb
import pytest
from builder import COMMAND, History
from platforms import needs_limits

from transcript_tools.cli import COMMANDS, build
from transcript_tools.errors import ExportFailed, InvalidInput, InvalidOption, NotFound
from transcript_tools.reports.filters import Filters
from transcript_tools.sharing import policy as sharing
from transcript_tools.sharing.export import export
from transcript_tools.store.database import Database
from transcript_tools.store.schema import public_tables

FORMATS = ["parquet", "duckdb", "perfetto", "otlp"]
SAMPLE = Path(__file__).parents[2] / "sample_data"
PRIVATE = ["PROMPT", "COMMAND", "ERROR", "URL", "PATTERN", "QUERY", "ARGUMENT", "ADDRESS", "LINK"]


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    """s1 in /srv/shop on 1 and 2 June, with private text everywhere; s2 in /srv/blog, with a damaged line."""
    history = History(tmp_path_factory.mktemp("private"))
    main = history.session("s1")
    main.prompt("private-PROMPT")
    main.tool("Bash", "private-ERROR", error=True, command="echo private-COMMAND")
    main.tool("Bash", command="echo private-COMMAND")
    main.tool("WebFetch", url="https://example.com/private-URL")
    main.tool("Grep", pattern="private-PATTERN")
    main.tool("WebSearch", query="private-QUERY")
    main.tool("SlashCommand", command="/review private-ARGUMENT")
    main.tool("mcp__mail__send", to="private-ADDRESS@example.com")
    main.tool("mcp__web__get", path="https://example.com/private-LINK")
    skill = main.call("Skill", command="stocktake private-ARGUMENT")
    main.result(skill, toolUseResult={"status": "forked", "agentId": "a2"})
    (history.root / "agents").mkdir()
    fields = "name: a\ndescription: A.\nhooks: [say private-COMMAND]\nmcpServers: [db --key private-ARGUMENT]"
    (history.root / "agents" / "a.md").write_text(f"---\n{fields}\n---\n")
    history.wait(days=1)
    child = main.delegate("a1", "Explore")
    child.tool("Read", file_path="/srv/shop/cart.py")
    other = history.session("s2", cwd="/srv/blog", folder="blog")
    other.prompt("Write.")
    other.records.append(b"not JSON\n")
    other.say()
    other.meta("custom-title", customTitle="A post")
    database = Database([history.write()], history.db)
    database.sync()
    return database


def rows(folder, sql):
    with duckdb.connect() as connection:
        for file in Path(folder).glob("*.parquet"):
            connection.execute(f"CREATE VIEW {file.stem} AS FROM '{file}'")
        return connection.execute(sql).fetchall()


def everything_in(path, format):
    tables = [table.name for table in public_tables()]
    if format == "parquet":
        return str([rows(path, f"FROM {table}") for table in tables])
    if format == "duckdb":
        with duckdb.connect(path, read_only=True) as connection:
            return str([connection.execute(f"FROM {table}").fetchall() for table in tables]) + str(path.read_bytes())
    return path.read_text()


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_these_columns_are_private():
    with Database(db=":memory:").open() as connection:
        withheld = {table.name: [*sharing.withheld_columns(connection, table.name)] for table in public_tables()}
    assert {table: columns for table, columns in withheld.items() if columns} == {
        "sessions": ["title"],
        "agents": ["failure"],
        "prompts": ["text"],
        "tool_calls": ["target", "error_text", "error_cause", "input_digest"],
        "hook_runs": ["command", "error_text"],
        "api_errors": ["error_cause"],
        "checks": ["failure"],
        "commits": ["subject"],
        "messages": ["text"],
        "definitions": ["initial_prompt"],
    }


def test_an_unclassed_column_is_withheld(database, monkeypatch):
    monkeypatch.setattr(sharing, "_DERIVED", "")
    query = "SELECT session_id, project FROM sessions ORDER BY 1 LIMIT 1"
    with database.open() as connection:
        with sharing.without_private_text(connection):
            assert connection.execute(query).fetchall() == [("s1", None)]
        assert connection.execute(query).fetchall() == [("s1", "/srv/shop")]


@pytest.mark.parametrize("format", FORMATS)
def test_private_text_goes_out_only_when_asked_for(database, tmp_path, format):
    out = tmp_path / "out"
    export(database, format, out, include_text=True)
    text = everything_in(out, format)
    assert [word for word in PRIVATE if f"private-{word}" not in text] == []
    export(database, format, out)
    text = everything_in(out, format)
    assert "private-" not in text
    assert all(kept in text for kept in ("/srv/shop/cart.py", "A post", "Look.", "/review"))
    assert os.name == "nt" or not out.stat().st_mode & 0o077


def test_digests_of_inputs_become_ranks(database, tmp_path):
    export(database, "parquet", tmp_path / "out")
    query = "SELECT count(*), count(DISTINCT input_digest), max(input_digest) FROM tool_calls"
    assert rows(tmp_path / "out", query) == [(11, 10, 10)]


@pytest.mark.parametrize("db", [":memory:", "sample.duckdb"])
def test_a_snapshot_equals_the_public_tables(tmp_path, monkeypatch, db):
    monkeypatch.chdir(tmp_path)
    database = Database([SAMPLE], db)
    database.sync()
    (tmp_path / "it's [a] kind=x").mkdir()
    path = export(database, "duckdb", "it's [a] kind=x/out.duckdb", include_text=True).path
    queries = [f"FROM {table.name} ORDER BY ALL" for table in public_tables()] + [
        "SELECT table_name, column_name, data_type, comment FROM duckdb_columns() "
        "WHERE schema_name = 'main' AND NOT internal AND table_name NOT LIKE 'selected%' ORDER BY ALL",
        "SELECT canonical_model('us.anthropic.claude-opus-4-1-20250805-v1:0'), version_number('2.1.98')",
    ]
    with database.open() as live, duckdb.connect(path, read_only=True) as snapshot:
        for query in queries:
            assert snapshot.execute(query).fetchall() == live.execute(query).fetchall(), query
        assert snapshot.execute("SELECT key FROM _facts.meta ORDER BY 1").fetchall() == [("format",), ("snapshot",)]
        query = "SELECT table_name FROM duckdb_tables() WHERE schema_name <> 'main'"
        assert snapshot.execute(query).fetchall() == [("meta",)]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [  # sessions, agents, prompts, turns, calls, events, problems
        (Filters(), (2, 4, 2, 12, 11, 26, 1)),
        (Filters(project="shop"), (1, 3, 1, 11, 11, 23, 0)),
        (Filters(session="s2"), (1, 1, 1, 1, 0, 3, 1)),
        (Filters(agent_type="Explore"), (1, 1, 0, 1, 1, 3, 0)),
        (Filters(until="2026-06-01", tz="UTC"), (1, 2, 1, 9, 9, 19, 0)),
    ],
)
def test_filters_apply_to_every_table(database, tmp_path, filters, expected):
    export(database, "parquet", tmp_path / "out", filters)
    tables = ["sessions", "agents", "prompts", "turns", "tool_calls", "events", "problems"]
    assert rows(tmp_path / "out", "SELECT " + ", ".join(f"(SELECT count(*) FROM {t})" for t in tables)) == [expected]
    assert sorted(os.listdir(tmp_path / "out")) == sorted(f"{table.name}.parquet" for table in public_tables())


def test_nothing_selected_is_an_error(database, tmp_path):
    with pytest.raises(NotFound):
        export(database, "otlp", tmp_path / "out", Filters(since="2030-01-01"))
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("format", FORMATS)
def test_only_an_earlier_export_is_ever_replaced(database, history, tmp_path, home, format):
    shutil.copy(database.path, tmp_path / "other.duckdb")
    history.session().say()
    Database([history.write()], history.db).sync()
    (tmp_path / "notes.json").write_text("{}")
    (tmp_path / "mine").mkdir()
    duckdb.connect().execute(f"COPY (SELECT 1) TO '{tmp_path}/mine/events.parquet'")
    (tmp_path / "link").symlink_to(history.root)
    (home / ".claude/projects").mkdir(parents=True)
    before = files_in(tmp_path)
    names = ["history.duckdb", "history.duckdb.wal", "other.duckdb", "notes.json", "mine", "root/x", "link/x", "no/x"]
    for path in [*(tmp_path / name for name in names), home / ".claude/projects/x"]:
        with pytest.raises(ExportFailed):
            export(Database(db=history.db), format, path)
    with pytest.raises(InvalidOption):
        export(database, format, "-")
    assert files_in(tmp_path) == before


def test_a_folder_keeps_its_other_files_and_is_restored_after_a_failure(database, tmp_path, monkeypatch):
    out = tmp_path / "out"
    out.mkdir()
    (out / "README").write_text("mine")
    export(database, "parquet", out)
    before, replace = files_in(out), os.replace

    def replace_unless_turns(source, target):
        if source == str(out / "turns.parquet"):
            raise PermissionError(13, "In use")
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace_unless_turns)
    with pytest.raises(ExportFailed, match="In use"):
        export(database, "parquet", out, Filters(session="s2"))
    assert files_in(out) == before
    assert before[out / "README"] == b"mine"


@needs_limits
@pytest.mark.parametrize("format", FORMATS)
def test_a_full_disk_leaves_the_earlier_export(database, tmp_path, format):
    import resource

    export(database, format, tmp_path / "out", Filters(session="s2"))
    before = files_in(tmp_path), files_in(Path(database.path).parent)
    done = subprocess.run(
        [*COMMAND, "export", "--as", format, "-o", tmp_path / "out", "--db", database.path, "--no-sync"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert done.stderr.startswith(f"error: Cannot write {tmp_path / 'out'}: ")
    assert (files_in(tmp_path), files_in(Path(database.path).parent)) == before


def run(*arguments):
    return build([arguments[0]])([*map(str, arguments)], standalone_mode=False)


def test_commands_on_a_snapshot(tmp_path, capsys):
    live, snapshot = tmp_path / "live.duckdb", tmp_path / "snapshot.duckdb"
    Database([SAMPLE], live).sync()
    export(Database(db=live), "duckdb", snapshot, include_text=True)
    before = snapshot.read_bytes()
    reports = ["session", "sessions", "turns", "tools", "compactions", "chains", "agents", "context", "usage"]
    for command in [*([name] for name in reports if name in COMMANDS), ["sql", "SELECT count(*) FROM events"]]:
        printed = []
        for db in (live, snapshot):
            run(*command, "--db", db)
            printed.append(capsys.readouterr().out)
        assert printed[0] == printed[1] != "", command
    for command in (["forget", "--session", "56", "-y"], ["doctor"], ["show"], ["search", "x"], ["sync"]):
        with pytest.raises(InvalidInput, match=f"is an export, and `tt {command[0]}` needs"):
            run(*command, "--db", snapshot)
    assert export(Database(db=snapshot), "otlp", tmp_path / "again.json", Filters(project="shop")).sessions == 5
    assert snapshot.read_bytes() == before
