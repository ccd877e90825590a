"""The status line and its refresh."""

import io
import json
import os
import stat
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from builder import COMMAND
from platforms import WINDOWS, needs_installation

import transcript_tools
from transcript_tools.config import history_file, settings_file, status_folder
from transcript_tools.render.terminal.grid import Screen
from transcript_tools.reports.runner import run as run_report
from transcript_tools.statusline import notes, run
from transcript_tools.statusline.client import Client
from transcript_tools.statusline.line import line
from transcript_tools.statusline.notes import SessionNote
from transcript_tools.statusline.refresh import refresh
from transcript_tools.store.database import Database
from transcript_tools.store.erase.other_databases import clear_caches
from transcript_tools.store.lock import is_locked, lock_database
from transcript_tools.views.text import width_of

DOLLAR = {"model": "claude-opus-5", "input": 200_000, "output": 0}
NOTE = SessionNote(1, "$4.00+", "$3.00+", "reviewer $2.00", [4e9, 4e9, 1], "claude-opus-5", "$0.10", "$1.25", 4e9)


@pytest.fixture(autouse=True)
def claude_code(history, monkeypatch):
    """The history is Claude Code's own and a minute old, in a zone where it is about noon."""
    history.now = datetime.now(UTC) - timedelta(minutes=1)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(history.root))
    monkeypatch.setenv("NO_COLOR", "1")
    if not WINDOWS:
        monkeypatch.setenv("TZ", f"Etc/GMT{history.now.hour - 12:+}")
        time.tzset()
    yield
    monkeypatch.undo()
    if not WINDOWS:
        time.tzset()


@pytest.fixture
def started(monkeypatch):
    """The refreshes that the line asks for. A test runs them itself."""
    asked = []
    monkeypatch.setattr(run, "detach", lambda arguments: asked.append(arguments[-2:]))
    return asked


@pytest.fixture
def shown(monkeypatch, capfd, started):
    def show(given):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given if type(given) is bytes else sent(given))))
        run.print_line()
        return capfd.readouterr().out.removesuffix("\n")

    return show


def sent(main):
    """The keys of Claude Code's documentation."""
    given = {
        "session_id": main.envelope["sessionId"],
        "transcript_path": str(main.path),
        "cwd": "/srv/shop",
        "model": {"id": "claude-opus-5[1m]", "display_name": "Opus"},
        "workspace": {"current_dir": "/srv/shop", "project_dir": "/srv/shop"},
        "cost": {"total_cost_usd": 0.5, "total_duration_ms": 45000},
        "context_window": {"context_window_size": 200000, "used_percentage": None, "current_usage": None},
    }
    return json.dumps(given).encode()


def refreshed(main):
    main.history.write()
    refresh(main.envelope["sessionId"], str(main.path))
    return main


def busy_session(history):
    main = history.session("s1")
    main.prompt()
    done, running = main.delegate("a1", "reviewer"), main.delegate("a2", "Explore")
    done.say(**DOLLAR)
    done.say(**DOLLAR)
    main.result(done.spawn)
    running.call("Read", DOLLAR, file_path="/srv/shop/cart.py")
    main.say(**DOLLAR)
    history.write()
    return main


BUSY = "session $4.00 · agents $3.00 · 1 agent running · costliest reviewer $2.00 · next turn ~$1.00 · today $4.00"


def query(sql):
    with Database().open() as connection:
        return connection.execute(sql).fetchall()


def make_older(seconds):
    for path in Path(status_folder()).iterdir():
        os.utime(path, (path.stat().st_mtime - seconds,) * 2)


@needs_installation
def test_as_a_process_it_answers_at_once_while_the_database_is_held(history, tt):
    given = sent(busy_session(history)).decode()
    with Database().lock():
        command = [sys.executable, "-X", "importtime", *COMMAND[1:], "statusline"]
        first = subprocess.run(command, input=given, capture_output=True, encoding="utf-8", timeout=60, check=True)
        assert first.stdout == "session ~$0.50 · not read yet\n"
        assert not {"duckdb", "polars", "typer"} & {row.split("|")[-1].strip() for row in first.stderr.splitlines()}
        assert tt("statusline", input=given).stdout == first.stdout
    for _ in range(1200):
        if os.path.exists(notes.day_path()) and not is_locked(status_folder()):
            break
        time.sleep(0.05)
    with Database().lock():
        assert tt("statusline", input=given).stdout == BUSY + "\n"
    if not WINDOWS:
        kept = [Path(status_folder()), *Path(status_folder()).iterdir()]
        assert [stat.S_IMODE(path.stat().st_mode) for path in kept] == [0o700, 0o600, 0o600, 0o600]


def test_a_refresh_is_started_only_when_due_and_old_figures_are_marked(history, shown, started):
    main = busy_session(history)
    shown(main)
    shown(main)
    assert started == [["s1", str(main.path)]]
    refreshed(main)
    make_older(100)
    assert (shown(main), len(started)) == (BUSY, 1)

    history.threads[2].say(**DOLLAR)  # Only an agent's file grows.
    history.write()
    with lock_database(status_folder(), print):  # Another session's refresh is at work.
        assert (shown(main), len(started)) == (BUSY, 1)
    make_older(120)
    assert (shown(main), len(started)) == (BUSY + " · stale 2m00s", 2)
    assert shown(refreshed(main)).startswith("session $5.00 · agents $4.00 · costliest ")


@pytest.mark.skipif(WINDOWS, reason="Links need a privilege there.")
def test_a_refresh_reads_one_session_as_a_whole_sync_would(history, shown, started, tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(history.root)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "link"))
    other = history.session("s2")
    other.say(**DOLLAR)
    main = busy_session(history)
    main.path = tmp_path / "link/projects/shop/s1.jsonl"
    refreshed(main)
    assert query("SELECT session_id, source FROM sessions") == [("s1", "local")]
    assert query("SELECT path FROM _facts.roots") == [(str(history.root / "projects"),)]
    assert shown(main) == BUSY + "+"

    assert Database().sync().files == 1
    make_older(20)
    other.meta("custom-title", customTitle="Unread, and no turn")
    shown(main)
    assert len(started) == 1  # Since the database has changed.
    assert shown(refreshed(main)).endswith("today $5.00")


@pytest.mark.parametrize("is_known", [True, False])
def test_a_transcript_from_elsewhere_makes_no_root(history, home, monkeypatch, is_known):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    main = busy_session(history)
    if is_known:
        Database([f"laptop={history.root}"], history_file()).sync()
    main.say(**DOLLAR)
    refreshed(main)
    source = "laptop" if is_known else "local"
    assert query("SELECT source, count(*) FROM selected_turns WHERE cost_usd >= 1 GROUP BY 1") == [(source, 5)]
    assert query("SELECT path, label, is_default FROM _facts.roots") == [
        (str(history.root if is_known else home / ".claude/projects"), source, not is_known)
    ]


def test_what_is_not_known_is_not_shown_as_a_figure(history, shown):
    main = history.session("s1")
    assert shown(refreshed(main)) == "session ~$0.50 · today $0.00"
    main.result(main.call("Agent", DOLLAR, prompt="Look.", subagent_type="Explore"))
    main.compact()
    assert shown(refreshed(main)) == "session $1.00+ · agents unknown · today $1.00+"


def test_a_failing_refresh_leaves_the_figures_with_its_cause_and_is_tried_less_often(history, shown, started):
    main = refreshed(busy_session(history))
    Path(settings_file()).parent.mkdir(parents=True, exist_ok=True)
    Path(settings_file()).write_text("keep_text = 1")
    main.say(**DOLLAR)
    assert shown(refreshed(main)).startswith(f"{BUSY} · stale · {settings_file()[:20]}")
    make_older(30)
    shown(main)
    assert len(started) == 1
    os.remove(settings_file())
    assert shown(refreshed(main)).endswith("today $5.00")


@pytest.mark.parametrize("given", [b"", b"[1]", b"\xff{", b"[" * 100_000, b'{"session_id": 7, "cost": []}'], ids=len)
def test_bad_input_gives_a_line_and_starts_nothing(shown, started, given):
    assert (shown(given), started) == ("no session on standard input", [])


def test_a_hostile_id_or_a_damaged_note_does_no_harm(shown):
    given = b'{"session_id": "../../x", "transcript_path": "a\\u0000", "cost": {"total_cost_usd": NaN}}'
    assert shown(given) == "not read yet"
    assert [len(name) for name in os.listdir(status_folder())] == [len("0123456789abcdef.started")]
    Path(notes.session_path("../../x")).write_text('{"stamp": ')
    assert shown(given) == "not read yet"


def test_notes_go_with_age_and_with_forget(history, shown):
    refreshed(history.session("s2"))
    make_older(8 * 86400)
    main = refreshed(busy_session(history))
    assert len(os.listdir(status_folder())) == 2
    transcript_tools.load().forget(session="s1")
    assert not os.path.exists(status_folder())
    assert shown(refreshed(main)) == "session ~$0.50 · today $0.00"
    clear_caches(print)
    assert not os.path.exists(status_folder())


@pytest.mark.parametrize(
    ("width", "expected"),
    [
        (100, "session $4.00+ · agents $3.00+ · 2 agents running · next turn ~$0.10 · today $9.00 · stale 1m00s"),
        (62, "session $4.00+ · 2 agents running · today $9.00 · stale 1m00s"),
        (36, "session $4.00+ · stale 1m00s"),
        (16, "stale 1m00s"),
    ],
)
def test_a_narrow_screen_loses_whole_parts(width, expected):
    assert line(Screen(width), Client("s1"), NOTE, "$9.00", 60) == expected


def test_it_fits_every_width_and_has_colour_unless_refused(shown, monkeypatch):
    note = NOTE._replace(costliest="レビュー $2.00", failure="The disk is full. " * 9)
    assert all(width_of(line(Screen(width), Client("s1"), note, "$9.00", 60)) <= width for width in range(1, 200))
    monkeypatch.delenv("NO_COLOR")
    monkeypatch.setenv("COLUMNS", "14")
    assert shown(b"") == "\x1b[2mno sessio…\x1b[0m"


@pytest.mark.parametrize(
    ("client", "expires_at", "expected"),
    [
        ({}, 1, ["next turn ~$1.25 (cache cold)"]),
        ({"cache_is_warm": True}, 1, ["next turn ~$0.10"]),
        ({"cache_is_warm": False}, 4e9, ["next turn ~$1.25 (cache cold)"]),
        ({"model": "claude-haiku-4-5"}, 4e9, []),
    ],
)
def test_the_next_turn_follows_the_cache_and_the_model(client, expires_at, expected):
    text = line(Screen(), Client("s1", **client), NOTE._replace(cache_expires_at=expires_at), None, 0)
    assert text.split(" · ")[4:] == expected


@pytest.mark.parametrize(("kept_an_hour", "write_rate", "seconds"), [(0, 3.75, 300), (1, 6, 3600)])
def test_the_next_turn_is_the_context_again_with_the_usual_growth(history, kept_an_hour, write_rate, seconds):
    main = history.session("s1")
    for read, write, output in [(0, 48_000, 100), (48_000, 1000, 200), (49_000, 1000, 200), (50_000, 50_000, 9000)]:
        written = {"cache_creation": {"ephemeral_1h_input_tokens": write * kept_an_hour}}
        main.say(input=0, read=read, write=write, output=output, usage=written)
    with Database([history.write()], history.db).open(sync=True) as connection:
        turn = run_report(connection, "next_turn", {"session": "s1"}).table.first()
    assert turn["warm_usd"] == pytest.approx((100_000 * 0.30 + 1000 * write_rate + 200 * 15) / 1e6)
    assert turn["cold_usd"] == pytest.approx((101_000 * write_rate + 200 * 15) / 1e6)
    assert round((turn["cache_expires_at"] - history.now).total_seconds()) == seconds


def test_the_limits_that_the_line_is_told_of_are_kept_once_each_and_are_no_activity(history, shown):
    main = history.session()
    main.say(**DOLLAR)
    history.write()
    resets_at = int(time.time()) + 3600
    for percent in (12.5, 12.5, 40):
        limits = {"five_hour": {"used_percentage": percent, "resets_at": resets_at}, "seven_day": None}
        shown(json.dumps(json.loads(sent(main)) | {"rate_limits": limits}).encode())
        refresh("s1", str(main.path))
    clear_caches(os.remove)  # The database outlives the status line's files.
    t = transcript_tools.load()
    assert t.sql("SELECT used_percent FROM limit_readings ORDER BY 1").rows() == [(12.5,), (40,)]
    assert t.limits()["source", "used_percent", "hit", "cost_usd"].rows() == [("local", 40, False, 1)]
    assert abs(t.sessions()["ended_at"].item() - history.now) < timedelta(seconds=1)
    assert "status-line" not in str(t.doctor().rows())
    assert transcript_tools.load(history_file(), ":memory:").limits()["used_percent"].to_list() == [40]  # Merged.
