"""Kills, full disks, other programs and other releases."""

import errno
import gzip
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pytest
from builder import COMMAND, public_rows
from platforms import WINE, needs_limits, needs_signals

from transcript_tools.errors import DatabaseBusy, DatabaseUnusable
from transcript_tools.sample import write_history
from transcript_tools.store import connection, schema
from transcript_tools.store.database import Database

# A sync with workers that commits after every small batch, and prints a line each time.
SYNC = """
import signal, sys
from transcript_tools.store.derive import run as derive
from transcript_tools.store.sync import load
from transcript_tools.store.database import Database
from transcript_tools.store.sync.run import Observer, ReadOptions

class Printer(Observer):
    def advance(self, stage, done, total):
        print(stage, flush=True)

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background shell passes it on as ignored.
load.COMMIT_RECORDS, derive._BATCH_RECORDS = 1, 300
Database([sys.argv[1]], sys.argv[2], observer=Printer(), read_options=ReadOptions(2, 300_000)).sync()
"""


@pytest.fixture(scope="module")
def big(tmp_path_factory):
    root = tmp_path_factory.mktemp("big")
    write_history(root, 12_000_000)
    return root


def start_sync(root, db, stage, times):
    process = subprocess.Popen(
        [sys.executable, "-c", SYNC, root, db],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    while times:
        heard = process.stdout.readline()
        assert heard, "the sync ended early"
        times -= heard.strip() == stage
    return process


def wait_for_group(process):
    """Returns once the process and its workers are gone: they all hold the pipe."""
    process.communicate(timeout=60)


@needs_signals
def test_kills_lose_nothing_and_leave_no_workers(big, tmp_path):
    db = tmp_path / "history.duckdb"
    stored = []
    for stage, times, delay in (
        (b"Reading", 3, 0),
        (b"Reading", 3, 0.02),
        (b"Reading", 5, 0.05),
        (b"Linking", 1, 0.05),
    ):
        process = start_sync(big, db, stage, times)
        time.sleep(delay)
        process.kill()
        wait_for_group(process)
        with duckdb.connect(db, read_only=True) as opened:
            stored += opened.execute("SELECT count(*) FROM _facts.records").fetchone()
    assert 0 < stored[0] < stored[1] < stored[2] < stored[3]
    assert public_rows(big, db) == public_rows(big)


@needs_signals
def test_ctrl_c_stops_a_sync_and_its_workers(big, tmp_path):
    db = tmp_path / "history.duckdb"
    process = start_sync(big, db, b"Reading", 2)
    os.killpg(process.pid, signal.SIGINT)
    wait_for_group(process)
    assert process.returncode == -signal.SIGINT
    assert Database([big], db).sync().files > 0
    assert public_rows(big, db) == public_rows(big)


@needs_limits
@pytest.mark.parametrize("room", [20_000, 700_000])
def test_a_full_disk(big, tmp_path, tt, room):
    import resource

    def fill_up():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    db = tmp_path / "history.duckdb"
    done = tt("sync", "--root", big, "--db", db, status=1, preexec_fn=fill_up, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert done.stderr.startswith("error: Cannot use the database")
    assert done.stderr.count("\n") == 1
    assert public_rows(big, db) == public_rows(big)


def test_eight_commands_at_once_beside_a_live_object(history):
    history.session().say(output=7)
    history.write()
    live = Database([history.root], history.db)
    command = [*COMMAND, "sql", "SELECT sum(output_tokens) AS n FROM turns", "--format", "json", *history.options]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(8)]
    live.sync()
    assert [json.loads(process.communicate(timeout=120)[0]) for process in processes] == [[{"n": 7}]] * 8


def test_a_folder_that_refuses_the_lock_file_is_read_without_it(history, monkeypatch):
    def refuse(path, *arguments, **options):
        raise PermissionError(errno.EACCES, "Permission denied", path)

    history.session().say()
    history.query("FROM turns")
    with monkeypatch.context() as patch:  # Real permissions would not stop root.
        patch.setattr(os, "open", refuse)
        patch.setattr(os, "access", lambda path, mode: os.name == "nt" and os.path.exists(path))
        assert history.query("SELECT count(*) FROM turns") == [(1,)]


def test_a_waiting_command_says_so(history):
    history.session().say()
    with Database([history.write()], history.db).open(sync=True):
        process = subprocess.Popen([*COMMAND, "sync", *history.options], stderr=subprocess.PIPE, text=True)
        assert process.stderr.readline().startswith("Waiting for another transcript-tools command")
    assert process.communicate(timeout=60)[1].startswith("Nothing new")


@pytest.mark.parametrize("read_only", [True, False])
def test_an_outside_program_is_named_and_no_stale_number_is_given(history, monkeypatch, read_only):
    monkeypatch.setattr(connection, "_WAIT_SECONDS", 0.2)
    main = history.session()
    main.say()
    history.query("FROM turns")
    main.say()
    hold = f"import duckdb, sys; c = duckdb.connect(sys.argv[1], read_only={read_only}); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", hold, history.db], stdin=-1, stdout=-1) as holder:
        holder.stdout.readline()
        name = "another program" if WINE else f"PID {holder.pid}"  # Wine does not tell who holds a file.
        with pytest.raises(DatabaseBusy, match=rf"held by .*{name}.*tt export"):
            history.query("FROM turns")
        holder.communicate(b"\n")
    assert history.query("SELECT count(*) FROM turns") == [(2,)]


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("newer", "newer transcript-tools"),
        ("foreign", "not a transcript-tools database"),
        ("text", "Cannot use"),
        ("cut", "Cannot use"),
        ("scrambled", "Cannot use"),
    ],
)
def test_a_file_that_is_not_ours_to_change_is_left_untouched(history, kind, message):
    main = history.session()
    main.say()
    history.query("FROM turns")
    data = history.db.read_bytes()
    if kind in ("newer", "foreign"):
        change = (
            "UPDATE _facts.meta SET value = '99' WHERE key = 'format'" if kind == "newer" else "DROP TABLE _facts.meta"
        )
        with duckdb.connect(history.db) as opened:
            opened.execute(change)
    else:
        spoilt = {"text": b"Dear diary" * 999, "cut": data[:20_000], "scrambled": data[:12_288] + data[:12_287:-1]}
        history.db.write_bytes(spoilt[kind])
    before = history.db.read_bytes()
    main.say()
    with pytest.raises(DatabaseUnusable, match=message):
        history.query("FROM turns")
    assert history.db.read_bytes() == before


def test_a_migration_runs_once_and_a_failed_one_changes_nothing(history, monkeypatch):
    main = history.session()
    main.say(output=7)
    history.query("FROM turns")
    main.path.unlink()
    doubling = "UPDATE _facts.responses SET output_tokens = output_tokens * 2"
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, doubling, "SELECT error('a faulty step')"])
    with pytest.raises(duckdb.Error, match="a faulty step"):
        history.query("FROM turns")
    schema.MIGRATIONS.pop()
    for _ in range(2):
        assert history.query("SELECT output_tokens FROM turns") == [(14,)]


# For each format: sessions, prompts, turns, tool calls, compactions, subagents, messages and definitions.
STORED = {
    1: [12, 23, 272, 226, 3, 31, 0, 7],
    2: [18, 34, 449, 389, 3, 56, 185, 8],
    3: [18, 34, 455, 395, 3, 56, 186, 8],
}


@pytest.mark.parametrize("format", range(1, schema.current_format() + 1))
def test_a_stored_database_of_each_format_opens_whole(tmp_path, format):
    """scripts/store_database.py wrote each of them from sample_data, whose files they no longer find."""
    db = tmp_path / "old.duckdb"
    stored = Path(__file__).parents[1] / "databases" / f"format-{format}.duckdb.gz"
    db.write_bytes(gzip.decompress(stored.read_bytes()))
    with duckdb.connect(db) as opened:
        assert opened.execute("SELECT value FROM _facts.meta WHERE key = 'format'").fetchall() == [(str(format),)]
        opened.execute("DELETE FROM _facts.meta WHERE key = 'derivation'")
    with Database(db=db).open(sync=True) as opened:
        tables = ("sessions", "prompts", "turns", "tool_calls", "compactions", "agents WHERE depth > 0")
        tables += ("messages", "definitions")
        counts = [opened.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables]
        assert counts == STORED[format]
        tags = opened.execute("SELECT tags['storage_version'] FROM duckdb_databases() WHERE path IS NOT NULL")
        assert tags.fetchall() == [("v2.0.0+",)]


def test_small_syncs_do_not_bloat_the_file(history):
    """benchmarks/shapes.py does a thousand."""
    main = history.session()
    sizes = []
    for _ in range(30):
        main.tool("Read")
        history.query("SELECT 1")
        sizes.append(history.db.stat().st_size)
    assert max(sizes[15:]) <= 1.25 * max(sizes[:15])
