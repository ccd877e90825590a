"""What the next command does about a killed process, a damaged file or a mistyped name."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest
from platforms import needs_numpy

import transcript_tools
from transcript_tools.errors import DatabaseUnusable
from transcript_tools.hook.log import log_path, record
from transcript_tools.sharing.destination import staged
from transcript_tools.store.database import Database

# Each dies as if by SIGKILL: a sync when all is committed, a query that has spilled, and an export just before its end.
SYNC = """
class Killer(Observer):
    def advance(self, *progress):
        self.finish = lambda: os._exit(9)
Database([root], db, observer=Killer()).sync()
"""
QUERY = """
with Database(db=db).open() as connection:
    connection.execute("SET memory_limit = '30MB'; SET threads = 1")
    connection.execute("CREATE TEMP TABLE big AS SELECT md5(range::VARCHAR) FROM range(1500000)")
    os._exit(9)
"""
EXPORT = """
t = transcript_tools.load(root, ":memory:")
os.replace = lambda *paths: os._exit(9)
t.export("otlp", os.path.join(os.path.dirname(db), "spans.json"), include_text=True)
"""
PREAMBLE = """
import os, sys, transcript_tools
from transcript_tools.store.database import Database
from transcript_tools.store.sync.run import Observer
root, db = sys.argv[1:]
"""
CLEAN = ["history.duckdb", "history.duckdb.lock", "root"]


def killed(code, history):
    assert subprocess.run([sys.executable, "-c", PREAMBLE + code, history.write(), history.db]).returncode == 9


def sessions(db):
    with Database(db=db).open() as connection:
        return [name for (name,) in connection.execute("SELECT session_id FROM sessions ORDER BY 1").fetchall()]


@pytest.fixture
def synced(history):
    history.session("s1").say()
    history.query("SELECT 1")
    return history


def test_the_log_of_a_killed_sync(synced, tmp_path):
    db, log = synced.db, tmp_path / "history.duckdb.wal"
    backup = db.read_bytes()
    synced.session("s2").say()
    synced.query("SELECT 1")
    synced.session("s3").say()
    killed(SYNC, synced)
    original, logged = db.read_bytes(), log.read_bytes()

    db.write_bytes(backup)
    with pytest.raises(DatabaseUnusable, match=r"history.duckdb.wal .* another copy. Move that file away"):
        synced.query("SELECT 1")
    db.unlink()
    with pytest.raises(DatabaseUnusable, match=r"history.duckdb.wal .* its database is gone. Put .* back, or delete"):
        synced.query("SELECT 1")
    assert (db.exists(), log.read_bytes()) == (False, logged)

    for content, expected in ((logged, ["s1", "s2", "s3"]), (logged[:40], ["s1", "s2"]), (b"", ["s1", "s2"])):
        db.write_bytes(original)
        log.write_bytes(content)
        assert sessions(db) == expected
        assert sorted(os.listdir(tmp_path)) == CLEAN
        with duckdb.connect(db, read_only=True) as alone:
            assert alone.execute("SELECT count(*) FROM sessions").fetchall() == [(len(expected),)]


@pytest.mark.parametrize("code", [QUERY, EXPORT], ids=["query", "export"])
def test_the_next_command_clears_temporary_files(synced, tmp_path, code):
    killed(code, synced)
    (left,) = {*os.listdir(tmp_path)} - {*CLEAN}
    assert os.listdir(tmp_path / left)
    assert sessions(synced.db) == ["s1"]
    assert sorted(os.listdir(tmp_path)) == CLEAN


def test_a_running_export_is_not_cleared(synced, tmp_path, tt):
    with staged(str(tmp_path / "out"), bool) as scratch:
        with open(scratch, "w") as file:
            file.write("whole")
        tt("sync", *synced.options)
    assert (tmp_path / "out").read_text() == "whole"


def test_a_flipped_bit_in_any_block_is_named_and_nothing_is_written(synced):
    db, sound, dates = synced.db, synced.db.read_bytes(), synced.db.stat()
    with duckdb.connect(db, read_only=True) as connection:
        size, total, free = connection.execute(
            "SELECT block_size, total_blocks, free_blocks FROM pragma_database_size()"
        ).fetchone()
    synced.session("s2").say()
    refused = 0
    for block in range(total):
        damaged = bytearray(sound)
        damaged[len(sound) - (block + 1) * size + 100] ^= 1
        db.write_bytes(damaged)
        os.utime(db, ns=(dates.st_atime_ns, dates.st_mtime_ns))
        try:
            assert synced.query("SELECT count(*) FROM turns") == [(2,)]  # The block was not in use.
        except DatabaseUnusable as error:
            assert "it is damaged. To save all that can be read" in str(error)
            assert db.read_bytes() == damaged
            with pytest.raises(DatabaseUnusable, match="it is damaged"):
                transcript_tools.load(db=db, sync=False).doctor()
            refused += 1
    assert refused == total - free


def test_a_query_that_only_speaks_of_damage(synced):
    with pytest.raises(transcript_tools.InvalidInput):
        transcript_tools.load(db=synced.db).sql("SELECT error('Corrupt database file')")


@needs_numpy
def test_a_mistyped_database_is_not_created(history, home, tmp_path, tt):
    history.root = home / ".claude"
    history.session().say()
    history.write()
    typo = tmp_path / "new" / "tema.duckdb"
    for command in (["report", "-o", tmp_path / "out.html"], ["forget", "--session", "s1", "--yes"], ["doctor"]):
        assert "There is no database at" in tt(*command, "--db", typo, status=1).stderr
    assert os.listdir(tmp_path) == ["root"]
    assert tt("sync", "--db", typo).stderr.startswith(f"Created the database {typo}.\n")
    assert tt("sessions", "--db", typo).stderr == ""
    assert tt("sessions", "--root", history.root, "--db", history.db).stderr == f"Created the database {history.db}.\n"
    assert transcript_tools.load(db=tmp_path / "loaded.duckdb").sessions().height == 1


def test_the_next_command_tells_of_a_failed_hook_once(synced, tt):
    record("failed: The disk is full.")
    os.utime(log_path(), (0, 1_780_000_000))
    said = [tt("sessions", *synced.options).stderr for _ in range(2)]
    assert said[0].startswith("The hook's last sync, at 2026-05-2") and said[0].endswith("failed: The disk is full.\n")
    assert said[1] == ""
    record("failed: The disk is full.")
    assert "The disk is full." in tt("sessions", *synced.options).stderr


@needs_numpy
def test_a_chart_is_not_drawn_into_a_root(synced, tt):
    (synced.root / "mine.png").write_text("mine")
    for command, path in (("session", synced.root / "mine.png"), ("usage", synced.root / "projects/new.svg")):
        assert "is in the root" in tt(command, "--plot", path, "--db", synced.db, status=1).stderr
    assert (synced.root / "mine.png").read_text() == "mine"


@pytest.mark.parametrize("db", ["history.duckdb", ":memory:"])
def test_threads_share_a_database(synced, tmp_path, monkeypatch, db):
    monkeypatch.chdir(tmp_path)
    t = transcript_tools.load(synced.root, db)
    synced.session("s2").say()
    synced.write()

    def count(_):
        t.sync()
        return t.sql("SELECT count(*) FROM sessions").item()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count, range(8))) == [2] * 8
