"""When much is unread, a question about one session is answered first, and as after a full sync."""

import subprocess
import sys
import time
from threading import Thread

import pytest

from transcript_tools.cli.options import Output, Source
from transcript_tools.cli.reports import print_report
from transcript_tools.hook import background
from transcript_tools.reports.catalogue import REPORTS
from transcript_tools.store import database as store
from transcript_tools.store.database import Database
from transcript_tools.store.sync.run import Printer

STORED = "SELECT list(DISTINCT session_id ORDER BY session_id) FROM _facts.records"


@pytest.fixture
def started(history, monkeypatch):
    """The syncs that were left for the background. A large, old session makes for much to read."""
    started = []
    monkeypatch.setattr(store, "_MUCH_BYTES", 1000)
    monkeypatch.setattr(background, "detach", started.append)
    history.session("old").tool("Read", "x" * 100_000)
    history.wait(days=1)
    return started


def ask(history, capsys, db, filters=None, **arguments):
    print_report(
        REPORTS["session"], Source([str(history.write())], db and str(db)), filters or {}, Output(), **arguments
    )
    return capsys.readouterr()


def read_first(history, capsys, **question):
    """The sessions that were read for an answer, which must be the one after a full sync."""
    first = ask(history, capsys, history.db, **question)
    with Database(db=history.db).open() as connection:
        stored = connection.execute(STORED).fetchall()[0][0]
    assert ("is being read in the background" in first.err) == ("old" not in stored)
    history.query("SELECT 1")
    assert ask(history, capsys, history.db, **question) == (first.out, "")
    return stored


def copy_of(history, name, records):
    copy = history.session(name, folder="elsewhere")
    copy.records += [record | copy.envelope for record in records]
    return copy


def test_a_fork_after_a_compaction_brings_its_original_and_its_title(history, started, capsys):
    original = history.session("original")
    original.prompt()
    original.say()
    original.compact()
    original.say(output=1000)
    history.session("meanwhile").say()
    fork = copy_of(history, "fork", original.records[2:])
    fork.delegate("a1").say()
    titles = history.session("titles", folder="elsewhere")
    titles.meta("summary", summary="A title", leafUuid=fork.say()["uuid"])
    history.session("cleared").prompt("<command-name>/clear</command-name>")
    assert read_first(history, capsys) == ["fork", "original", "titles"]


def test_a_named_session_brings_its_forks_its_team_and_its_plan(history, started, capsys):
    lead = history.session("lead")
    lead.prompt(slug="red-fox")
    lead.tool("Agent", name="north", team_name="crew")
    mate = history.session("mate")
    mate.prompt("<teammate-message>Hi", teamName="crew", agentName="north")
    mate.say()
    lead.tool("ExitPlanMode", plan="# Do it")
    copy_of(history, "fork", lead.records).say()
    history.wait(days=2)
    history.session("next").prompt("Implement it.", planContent="# Do it", slug="red-fox")
    history.session("other").say()
    assert read_first(history, capsys, id="le") == ["fork", "lead", "mate", "next"]


def test_the_latest_session_of_the_project_that_we_stand_in(history, started, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    history.session("here", cwd=str(tmp_path)).say()
    history.session("later").say()
    assert read_first(history, capsys) == ["here"]


def test_a_fork_that_never_answered_gives_way_to_the_next_latest(history, started, capsys):
    original = history.session("original")
    original.say()
    history.session("between").say()
    copy_of(history, "fork", original.records).prompt()
    assert read_first(history, capsys) == ["between", "fork", "original"]


def test_a_filter_needs_the_whole_history(history, started, capsys):
    history.session("new").say()
    assert (read_first(history, capsys, filters={"project": "shop"}), started) == (["new", "old"], [])


@pytest.mark.parametrize(("given", "read"), [(["ne"], ["new"]), (["ne", "ol"], ["new", "old"])])
def test_one_session_in_the_filter_is_read_first(history, started, capsys, given, read):
    history.session("new").say()
    assert read_first(history, capsys, filters={"session": given}) == read


def test_nothing_goes_on_for_a_disposable_database(history, started, capsys):
    history.session("new").say()
    said = [ask(history, capsys, db).err[:32] for db in (None, None, ":memory:")]
    assert (said, started) == (["Only this session has been read.", "", ""], [])


def test_advice_waits_for_the_whole_history(history, started, capsys):
    main = history.session("new")
    for n in range(60):
        main.say(read=150_000 + 10_000 * n, write=10_000)
    assert ["Advice" in ask(history, capsys, history.db).out for _ in range(2)] == [False, True]


def test_the_rest_is_read_by_the_process_that_is_left(history, started, capsys, tt):
    history.session("new").say()
    ask(history, capsys, history.db)
    sessions = ["sql", "SELECT count(*) FROM sessions", "--format", "csv", "--db", history.db, "--no-sync"]
    assert "Only a part of the transcripts has been read" in tt(*sessions).stderr
    subprocess.run([sys.executable, *started[0]], check=True)
    done = tt(*sessions)
    assert (done.stdout.split()[-1], done.stderr) == ("2", "")


def test_a_command_that_waits_hears_how_far_the_sync_is(history):
    history.session().say()
    history.query("SELECT 1")
    syncing, waiting, heard = Database(db=history.db), Database(db=history.db, observer=Printer()), []
    waiting.observer.advance = lambda *progress: heard.append(progress)
    command = Thread(target=waiting.sync)
    with syncing.lock():
        syncing.observer.advance("Reading", 3, 10)
        command.start()
        while not heard and command.is_alive():
            time.sleep(0.01)
    command.join()
    assert heard[0] == ("Reading", 3, 10)
