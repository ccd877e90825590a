"""Definitions are captured at sync, kept over time, and applied to the sessions that saw them."""

import hashlib
import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from builder import START

from transcript_tools.audit.engine import audit
from transcript_tools.audit.settings import Settings
from transcript_tools.reports.result import Request
from transcript_tools.reports.runner import run
from transcript_tools.store.database import Database
from transcript_tools.store.erase.forget import ForgetScope, forget

EARLIER = START.timestamp() - 60


def define(folder, name, fields="", saved=EARLIER):
    path = Path(folder) / "agents" / f"{name}.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"---\nname: {name}\ndescription: Helps.\n{fields}\n---\n")
    os.utime(path, (saved, saved))
    return path


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "shop" / ".git").mkdir(parents=True)
    return tmp_path / "shop"


@pytest.fixture
def local(history, monkeypatch):
    """A database of the default root, which is the history's."""
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(history.root))
    return Database(db=history.db)


def rows(database, sql, **options):
    with database.open(sync=True, **options) as connection:
        return connection.execute(sql).fetchall()


def scout(history, session, cwd):
    """A session whose scout runs on Sonnet."""
    history.session(session, cwd=str(cwd)).delegate(f"in-{session}", "scout").say()
    history.write()


def mismatches(database, **settings):
    with database.open(sync=True, all_projects=True) as connection:
        findings = audit(connection, {}, Settings(["model-mismatch"], **settings)).findings.dicts()
    return sorted((f["session_id"], f["severity"], f["evidence"].partition("says ")[2]) for f in findings)


def test_every_scope_is_captured_for_the_default_root(history, local, shop):
    define(Path(os.environ["TRANSCRIPT_TOOLS_MANAGED_DIR"]) / ".claude", "guard")
    define(history.root, "mine")
    define(shop / ".claude", "ours")
    scout(history, "s1", shop)
    assert rows(local, "SELECT name, scope, project, source FROM definitions ORDER BY 1") == [
        ("guard", "managed", None, "local"),
        ("mine", "user", None, "local"),
        ("ours", "project", str(shop), "local"),
    ]


def test_another_root_gets_its_own_folder_and_nothing_of_this_machine(history, home, shop):
    define(home / ".claude", "mine")
    define(shop / ".claude", "ours")
    define(history.root, "theirs")
    scout(history, "s1", shop)
    assert history.query("SELECT name, scope FROM definitions") == [("theirs", "cli")]


def test_fields_are_typed_and_secrets_stay_out(history):
    key = "AKIA" + "Q7" * 8
    fields = f"tools: Read, Bash(git *)\nmaxTurns: 7\ninitialPrompt: Use {key}\nmcpServers: [{{db: {{token: {key}}}}}]"
    define(history.root, "scout", fields)
    assert history.query(
        "SELECT tools, max_turns, initial_prompt, mcp_servers, epoch(valid_from) FROM definitions"
    ) == [(["Read", "Bash(git *)"], 7, "Use REDACTED_aws_key", ["db"], EARLIER)]


def test_the_nearest_folder_wins(history, local, shop):
    define(history.root, "scout", "model: fable")
    define(shop / ".claude", "scout", "model: opus")
    define(shop / "web" / ".claude", "scout", "model: haiku")
    for session, cwd in (("web", shop / "web"), ("top", shop), ("away", shop.parent / "gone")):
        scout(history, session, cwd)
    assert mismatches(local) == [("away", "error", "fable"), ("top", "error", "opus"), ("web", "error", "haiku")]


def test_agents_given_as_json_win_and_are_not_stored(history, local, shop, tmp_path):
    define(shop / ".claude", "scout", "model: sonnet")
    given = tmp_path / "agents.json"
    given.write_text(json.dumps({"scout": {"description": "Looks.", "model": "haiku"}}))
    define(Path(os.environ["TRANSCRIPT_TOOLS_MANAGED_DIR"]) / ".claude", "scout", "model: sonnet")
    scout(history, "s1", shop)
    assert mismatches(local, agents=[str(given)]) == [("s1", "error", "haiku")]
    assert mismatches(local) == []


def test_what_an_earlier_release_made_of_a_file_is_replaced(history, local):
    define(history.root, "courier", "tools: ListAgents")
    scout(history, "s1", "/srv/shop")
    local.sync()
    with local.connect(write=True) as connection:
        stale = json.dumps({"faults": [{"kind": "no-usable-tool", "detail": "", "fix": ""}]})
        connection.execute("UPDATE _facts.definitions SET fields = json_merge_patch(fields, ?)", [stale])
        connection.execute("UPDATE _facts.looks SET stamp = 1 WHERE project IS NULL")
    assert rows(local, "SELECT faults, epoch(valid_from), absent_at FROM definitions") == [([], EARLIER, None)]


def test_a_run_is_judged_by_the_definition_of_its_day(history, local, shop):
    define(shop / ".claude", "scout", "model: haiku")
    scout(history, "old", shop)
    local.sync()
    history.now = datetime.now(UTC) - timedelta(seconds=2)  # The agent starts two records later, which is now.
    scout(history, "between", shop)
    define(shop / ".claude", "scout", "model: opus", saved=datetime.now(UTC).timestamp())
    history.wait(hours=1)
    scout(history, "new", shop)
    assert mismatches(local) == [
        ("between", "warning", "haiku (the definition changed around the time of this run)"),
        ("new", "error", "opus"),
        ("old", "error", "haiku"),
    ]


DIGESTS = "SELECT session_id, definition_digest FROM agents WHERE delegated"


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_an_agent_has_the_digest_of_its_version_where_that_is_certain(history, local, shop):
    history.now = START - timedelta(days=1)
    scout(history, "earlier", shop)
    history.now = START
    first = digest(define(shop / ".claude", "scout", "model: haiku"))
    scout(history, "old", shop)
    scout(history, "worktree", shop / ".claude" / "worktrees" / "fix")
    history.session("built-in", cwd=str(shop)).delegate("a1", "Explore").say()
    history.write()
    local.sync()
    history.now = datetime.now(UTC) - timedelta(seconds=2)
    scout(history, "between", shop)
    second = digest(define(shop / ".claude", "scout", "model: opus", saved=datetime.now(UTC).timestamp()))
    history.wait(hours=1)
    scout(history, "new", shop)
    local.sync()
    scout(history, "newer", shop)  # Here no definition changes.
    unknown = dict.fromkeys(("earlier", "worktree", "built-in", "between"))
    assert dict(rows(local, DIGESTS)) == {"old": first, "new": second, "newer": second, **unknown}
    with local.open() as connection:
        table = run(connection, "agents", {"agent_type": "scout"}, Request("definition")).table.dicts()
    assert [(row["definition_digest"], row["agents"]) for row in table] == [(None, 3), (second, 2), (first, 1)]
    assert table[2]["saved_at"].timestamp() == EARLIER


def test_a_cache_loses_the_digest_with_the_definition(history):
    path = define(history.root, "scout")
    scout(history, "s1", "/srv/shop")
    cache = Database([history.root])
    assert rows(cache, DIGESTS) == [("s1", digest(path))]
    path.unlink()
    assert rows(cache, DIGESTS) == [("s1", None)]


def test_a_file_that_a_later_sync_did_not_find_judges_no_earlier_run(history, local, shop):
    scout(history, "s1", shop)
    local.sync()
    define(shop / ".claude", "scout", "model: haiku")
    assert mismatches(local) == []
    assert rows(local, "SELECT name, valid_from = absent_at FROM definitions") == [("scout", True)]


def test_a_touched_file_is_no_new_version_and_a_removed_one_is_kept(history, local, shop):
    path = define(shop / ".claude", "scout", "model: haiku")
    scout(history, "s1", shop)
    local.sync()
    path.touch()
    local.sync()
    path.unlink()
    assert mismatches(local) == [("s1", "error", "haiku")]
    assert rows(local, "SELECT epoch(valid_from), valid_until IS NULL FROM definitions") == [(EARLIER, False)]


def test_a_project_is_looked_at_when_it_has_new_records_or_when_asked(history, local, shop):
    scout(history, "s1", shop)
    local.sync()
    query = "SELECT name FROM definitions ORDER BY 1"
    define(shop / ".claude", "one")
    assert rows(local, query) == []
    scout(history, "s2", shop)
    assert rows(local, query) == [("one",)]
    define(shop / ".claude", "two")
    assert rows(local, query, all_projects=True) == [("one",), ("two",)]


def test_with_nothing_new_nothing_is_written_or_parsed(history, local, shop):
    define(history.root, "mine")
    define(shop / ".claude", "ours")
    (shop / ".claude" / "agents" / "README.md").write_text("About these agents.")
    scout(history, "s1", shop)
    local.sync()
    before = history.db.read_bytes()
    code = (
        "import sys; from transcript_tools.store.database import Database; Database(db=sys.argv[1]).sync();"
        "print({'yaml', 'polars'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, history.db], text=True) == "set()\n"
    assert history.db.read_bytes() == before


def test_a_forgotten_project_takes_its_definitions_along(history, local, shop, tmp_path):
    define(tmp_path / "hush" / ".claude", "whisperer")
    define(shop / ".claude", "ours")
    scout(history, "s1", tmp_path / "hush")
    scout(history, "s2", shop)
    local.sync()
    assert b"whisperer" in history.db.read_bytes()
    forget(local, ForgetScope(["s1"]))
    assert rows(local, "SELECT name FROM definitions", all_projects=True) == [("ours",)]
    assert rows(local, "SELECT project FROM _facts.looks WHERE project IS NOT NULL") == [(str(shop),)]
    assert b"whisperer" not in history.db.read_bytes()
