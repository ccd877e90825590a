"""Stored text follows the masking patterns and `keep_text`, and what is removed leaves the file's bytes."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from stored_bytes import anywhere, in_bytes

import transcript_tools
from transcript_tools.config import history_file, settings_file
from transcript_tools.errors import InvalidInput
from transcript_tools.hook.__main__ import main as hook
from transcript_tools.secrets import masking
from transcript_tools.store.database import Database
from transcript_tools.store.erase import privacy, rewrite, texts

SECRET = "Xk29fjq81Lm"
COMMAND = f"mysql -u root -p{SECRET} shop"
MASKED = "mysql -u root -pREDACTED_password shop"
SAID = "SELECT text FROM messages ORDER BY session_id, seq"
NOTICE = "keep_text = false"
# Dies without tidying up, at the call that its second argument names.
KILLED = """
import os, pkgutil, sys
from transcript_tools.store.database import Database
module, name = sys.argv[2].split(":")
setattr(pkgutil.resolve_name(module), name, lambda *arguments: os._exit(9))
Database(db=sys.argv[1]).sync()
"""


def choose(text):
    Path(settings_file()).parent.mkdir(parents=True, exist_ok=True)
    Path(settings_file()).write_text(text)


@pytest.fixture
def unmasked(history, monkeypatch):
    """A database that earlier patterns wrote, whose transcript and definition are gone."""
    main = history.session()
    main.prompt(COMMAND)
    main.tool("Bash", COMMAND, error=True, command=COMMAND)
    main.say(COMMAND)
    main.meta("ai-title", aiTitle=COMMAND)
    (history.root / "agents").mkdir()
    (history.root / "agents/a.md").write_text(f"---\nname: a\ndescription: {COMMAND}\n---\n")
    with monkeypatch.context() as earlier:
        earlier.setattr(masking, "mask", lambda texts: texts)
        earlier.setattr(privacy, "VERSION", "earlier")
        history.query("SELECT 1")
    assert in_bytes(history.db, SECRET)
    main.path.unlink()
    (history.root / "agents/a.md").unlink()
    return history


@pytest.fixture
def old(tmp_path):
    db = tmp_path / "old.duckdb"
    db.write_bytes(gzip.decompress((Path(__file__).parents[1] / "databases/format-1.duckdb.gz").read_bytes()))
    return db


def test_better_patterns_mask_what_is_stored(unmasked, monkeypatch):
    monkeypatch.setattr(texts, "_CHUNK_BYTES", 50)
    assert unmasked.query(SAID) == [(MASKED,), (MASKED,)]
    query = "SELECT title, text, target, error_text, description FROM sessions, prompts, tool_calls, definitions"
    assert unmasked.query(query) == [(MASKED,) * 5]
    assert not anywhere(unmasked.db, SECRET)
    assert os.name == "nt" or unmasked.db.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "place",
    ["transcript_tools.store.erase.texts:change_definitions", "transcript_tools.store.erase.rewrite:withdraw_request"],
)
def test_after_a_kill_the_next_command_finishes_it(unmasked, place):
    assert subprocess.run([sys.executable, "-c", KILLED, unmasked.db, place]).returncode == 9
    with Database(db=unmasked.db).open() as connection:
        assert connection.execute(SAID).fetchall() == [(MASKED,), (MASKED,)]
    assert not anywhere(unmasked.db, SECRET)
    assert sorted(path.name for path in unmasked.db.parent.glob("history*")) == [
        "history.duckdb",
        "history.duckdb.lock",
    ]


def test_without_room_for_a_copy_reports_go_on_and_say_so(unmasked, monkeypatch):
    def fail(connection, source):
        raise duckdb.IOException("No space left on device")

    database, said = Database(db=unmasked.db), []
    database.observer.say = said.append
    with monkeypatch.context() as full:
        full.setattr(rewrite, "copy_tables", fail)
        with database.open() as connection:
            assert connection.execute(SAID).fetchall() == [(MASKED,), (MASKED,)]
    assert len(said) == 1
    assert "is still in the bytes" in said[0]
    database.sync()
    assert not anywhere(unmasked.db, SECRET)


def test_the_text_of_format_1_is_masked_again(old):
    with duckdb.connect(old) as connection:
        connection.execute("UPDATE _facts.notes SET text = ? WHERE text IS NOT NULL", [COMMAND])
        connection.execute("UPDATE _facts.calls SET target = ?", [COMMAND])
        connection.execute(
            "UPDATE _facts.definitions SET fields = json_merge_patch(fields, json_object('initial_prompt', ?))",
            [COMMAND],
        )
    assert in_bytes(old, SECRET)
    query = "SELECT text FROM prompts UNION SELECT target FROM tool_calls UNION SELECT initial_prompt FROM definitions"
    assert transcript_tools.load(db=old, sync=False).sql(query).rows() == [(MASKED,)]
    assert not anywhere(old, SECRET)


def test_keep_text(history):
    history.db = Path(history_file())
    gone, main = history.session("gone"), history.session("s1")
    gone.say("zebra 0")
    main.prompt("Hello.")
    main.say("zebra 1")
    history.query("SELECT 1")
    assert in_bytes(history.db, "zebra")
    gone.path.unlink()

    choose("keep_text = false")
    main.say("zebra 2")
    assert history.query(SAID) == []
    assert history.query("SELECT text, (SELECT count(*) FROM turns) FROM prompts") == [("Hello.", 3)]
    assert not anywhere(history.db, "zebra")

    for unreadable in ("keep_text = tru", "keep-text = false", 'keep_text = "true"'):
        choose(unreadable)
        main.say("zebra 3")
        with pytest.raises(InvalidInput, match=r"settings\.toml"):
            history.query(SAID)
        assert not anywhere(history.db, "zebra")

    choose("")
    assert history.query(SAID) == [("Hello.",), ("zebra 1",), ("zebra 2",), *[("zebra 3",)] * 3]


def test_keep_text_holds_beside_a_misspelt_key(history):
    history.session().say("zebra")
    choose("keep_text = false\n[projcts]")
    Database([history.write()], history.db).sync()
    assert not anywhere(history.db, "zebra")


def test_the_choice_of_a_named_database_changes_only_by_a_command(history, tt):
    history.session().say("zebra")
    history.query("SELECT 1")
    choose("keep_text = false")
    history.threads[0].say("zebra")
    history.write()
    assert "That database keeps messages" in tt("sync", "--db", history.db).stderr
    assert history.query(SAID) == [("zebra",)] * 2

    assert "Erased 2 messages" in tt("forget", "--messages", "--db", history.db, "--yes").stderr
    assert not anywhere(history.db, "zebra")
    choose("")
    assert history.query(SAID) == []

    tt("sync", "--keep-text", "--db", history.db)
    assert history.query(SAID) == [("zebra",)] * 2
    assert "Put `keep_text = false` at the top of" in tt("forget", "--messages", "--yes", status=2).stderr


def test_a_person_is_told_once_also_if_the_hook_upgraded(old, tt, monkeypatch):
    monkeypatch.setattr("transcript_tools.hook.__main__._LAG_SECONDS", 0)
    hook(["--detached", "--db", str(old)])
    with duckdb.connect(old, read_only=True) as connection:
        assert connection.execute("SELECT value FROM _facts.meta WHERE key = 'format'").fetchall() == [("3",)]
    assert NOTICE in tt("sessions", "--db", old).stderr
    assert NOTICE not in tt("sync", "--db", old).stderr


@pytest.mark.parametrize(("setting", "times"), [("", 1), ("keep_text = false", 0)])
def test_python_tells_those_who_have_not_declined(old, history, capsys, setting, times):
    choose(setting)
    Path(history_file()).parent.mkdir(parents=True, exist_ok=True)
    transcript_tools.load(db=old.rename(history_file())).sync()
    transcript_tools.load(history.root)  # A new database has nothing to tell.
    assert capsys.readouterr().err.count(NOTICE) == times
