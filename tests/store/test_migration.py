"""A database of format 1 becomes one of today's format."""

import gzip
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import transcript_tools
from transcript_tools.store.database import Database

TESTS = Path(__file__).parents[1]
TABLES = ("sessions", "agents", "prompts", "turns", "tool_calls", "compactions", "secrets", "events", "definitions")
# Dies without tidying up, once the facts are migrated and before that is committed.
KILLED = """
import os, sys
from transcript_tools.store.settings import prices
from transcript_tools.store.database import Database
prices.load = lambda *arguments: os._exit(9)
with Database(db=sys.argv[1]).open():
    pass
"""


@pytest.fixture
def old(tmp_path):
    """Written by 0.1.0 from its sample_data, which lay at /gone."""
    db = tmp_path / "old.duckdb"
    db.write_bytes(gzip.decompress((TESTS / "databases" / "format-1.duckdb.gz").read_bytes()))
    return db


def rows_of(connection, columns):
    tables = {
        name: connection.execute(f"SELECT {columns[name]} FROM {name} ORDER BY ALL").fetchall() for name in TABLES
    }
    return {
        name: [tuple(round(value, 9) if type(value) is float else value for value in row) for row in rows]
        for name, rows in tables.items()
    }


@pytest.mark.parametrize("killed", [False, True])
def test_every_row_and_value_survives_without_the_transcripts(old, killed):
    with duckdb.connect(old, read_only=True) as opened:
        columns = {name: ", ".join(f'"{c}"' for c in opened.sql(f"FROM {name}").columns) for name in TABLES}
        before = rows_of(opened, columns)
    assert [len(before[name]) for name in TABLES[:6]] == [12, 46, 23, 272, 226, 3]
    if killed:
        assert subprocess.run([sys.executable, "-c", KILLED, old]).returncode == 9
    with Database(db=old).open(sync=True) as opened:
        assert rows_of(opened, columns) == before


def test_what_an_older_release_did_not_read_is_unknown(old):
    t = transcript_tools.load(db=old)
    for report, what in (("failures", "results of checks"), ("limits", "lockouts")):
        with pytest.warns(UserWarning) as heard:
            t.run(report)
        assert f"The {what} of 12 sessions that only an older release read" in str([w.message for w in heard])
    with pytest.raises(transcript_tools.NotFound, match="The commits of 12 sessions"):
        t.session(commit="1a2b3c4")


def test_files_that_still_exist_are_read_again_and_counted_once(old, history):
    main = history.session()
    main.prompt("Fix the cart.")
    main.say("It is fixed.")
    shutil.copy(old, history.db)
    history.query("SELECT 1")
    with duckdb.connect(history.db) as opened:  # As if 0.1.0 had read the file.
        opened.execute("DELETE FROM _facts.messages; UPDATE _facts.files SET parser = 2")
    query = "SELECT kind, text, (SELECT count(*) FROM turns) FROM messages ORDER BY seq"
    assert history.query(query) == [("prompt", "Fix the cart.", 273), ("reply", "It is fixed.", 273)]
