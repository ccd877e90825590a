import shutil
from pathlib import Path

import pytest
from builder import History
from stored_bytes import anywhere, in_bytes, in_tables

import transcript_tools

SESSIONS = "SELECT session_id FROM sessions ORDER BY 1"


@pytest.fixture
def private(history):
    """A session in which every name and text has the word `zebra`, beside one that has none."""
    history.session("public").tool("Read")
    private = history.session("zebra-1", cwd="/srv/zebra", folder="zebra")
    leaf = private.prompt("zebra prompt")
    private.meta("ai-title", aiTitle="zebra title")
    private.delegate("zebra-agent", "zebra-type", task="zebra task").tool(
        "Bash", "zebra error", error=True, command="zebra"
    )
    private.say("zebra reply")
    private.add("system", subtype="stop_hook_summary", hookInfos=[{"command": "zebra hook"}], hookErrors=["zebra"])
    private.meta("pr-link", prRepository="zebra/repository", prNumber=1)
    private.records.append(b"damage\n")
    history.threads[0].records.append({"type": "summary", "summary": "zebra summary", "leafUuid": leaf["uuid"]})
    history.query(SESSIONS)
    assert {"_facts.messages", "_facts.hook_runs", "main.pull_requests", "history.duckdb"} <= set(traces(history))
    history.wait(days=2)
    return private


def traces(history):
    files = [path.name for path in history.db.parent.glob("history*") if in_bytes(path, "zebra")]
    return in_tables(history.db, "zebra") + files


@pytest.mark.parametrize(
    "choice", [["--session", "zeb"], ["--project", "zebra"], ["--project", "zebra", "--before", "20260602"]]
)
def test_it_is_gone_from_the_bytes_and_stays_gone(history, private, tt, choice):
    tt("forget", *choice, "--yes", *history.options)
    assert traces(history) == []
    shutil.copytree(history.root / "projects", history.root / "backup")
    private.path.touch()
    assert history.query(SESSIONS) == [("public",)]
    assert traces(history) == []
    assert history.query("SELECT count(*) FROM tool_calls") == [(1,)]


def test_a_forgotten_session_is_barred_but_its_project_is_not(history, private, tt):
    tt("forget", "--project", "/srv/zebra", "--yes", *history.options)
    private.say()
    history.session("later", cwd="/srv/zebra").say()
    assert history.query(SESSIONS) == [("later",), ("public",)]


def test_a_sync_still_succeeds_when_all_is_forgotten(history, tt):
    history.session("only").say()
    history.query(SESSIONS)
    tt("forget", "--session", "only", "--yes", *history.options)
    assert "Nothing new; 0 sessions" in tt("sync", *history.options).stderr


def test_before_cuts_a_session_which_may_go_on(history, private, tt):
    private.prompt("kept")
    history.write()
    tt("forget", "--before", "2026-06-02", "--yes", *history.options)
    private.prompt("later")
    private.path.write_bytes(b"\n" + private.path.read_bytes())
    assert history.query("SELECT text FROM prompts ORDER BY seq") == [("kept",), ("later",)]
    assert history.query("SELECT count(*) FROM turns") == [(0,)]


@pytest.mark.parametrize(("forgotten", "left"), [("original", "own"), ("fork", "shared")])
def test_shared_history_goes_with_the_session_that_produced_it(history, forgotten, left):
    original, fork = history.session("original"), history.session("fork")
    fork.records.append(original.prompt("shared") | fork.envelope)
    fork.prompt("own")
    history.write()
    transcript_tools.load(history.root, history.db).forget(forgotten)
    assert history.query("SELECT text FROM prompts") == [(left,)]


@pytest.mark.parametrize(("answer", "status", "left"), [("", 1, 2), ("n\n", 1, 2), ("y\n", 0, 1)])
def test_it_says_what_goes_and_asks(history, private, tt, answer, status, left):
    done = tt("forget", "--session", "zeb", *history.options, input=answer, status=status)
    assert "zebra title" in done.stderr
    assert "Remove 1 session from" in done.stderr
    assert len(history.query(SESSIONS)) == left


def test_disposable_databases_are_listed_and_cleared(history, private, tt, home):
    assert "disposable database" in tt("doctor", "--root", history.root, "--format", "csv").stdout
    assert len(list(home.rglob("*.duckdb"))) == 1
    tt("forget", "--cache", "--yes")
    assert list(home.rglob("*.duckdb")) == []


@pytest.mark.parametrize(("forgotten", "output"), [("fork", 321), ("original", 1)])
def test_a_message_known_only_from_progress_goes_with_the_original(history, forgotten, output):
    original, fork = history.session("original"), history.session("fork")
    call = original.call("Task", {"output": 21})
    child = original.agent("a1")
    said = {field: value for field, value in child.say(output=300).items() if field != "sessionId"}
    child.records.clear()
    data = {"type": "agent_progress", "agentId": "a1", "message": said}
    original.add("progress", data=data, parentToolUseID=call)
    fork.records += [record | fork.envelope for record in original.records]
    fork.say(output=1)
    history.write()
    transcript_tools.load(history.root, history.db).forget(forgotten)
    assert history.query("SELECT sum(output_tokens) FROM turns") == [(output,)]


def test_it_goes_from_forks_of_forks_that_renamed_it(history):
    source = history.session("original")
    source.prompt("zebra")
    for name in ("x", "y", "z"):
        copy = history.session(name)
        for record in source.records:
            pointer = {"sessionId": record["sessionId"], "messageUuid": record["uuid"]}
            copy.records.append(record | {"sessionId": name, "uuid": history.new_id("u"), "forkedFrom": pointer})
        copy.prompt(name)
        source = copy
    history.write()
    transcript_tools.load(history.root, history.db).forget("original")
    shutil.copytree(history.root / "projects", history.root / "backup")
    assert history.query("SELECT session_id, text FROM prompts ORDER BY 1") == [("x", "x"), ("y", "y"), ("z", "z")]
    assert traces(history) == []


def test_caches_lose_it_too_and_those_without_it_are_untouched(history, private, tmp_path):
    fork = History(tmp_path / "elsewhere").session("fork")
    fork.records.append(private.records[0] | fork.envelope)
    fork.prompt("own")
    same, copy = (transcript_tools.load(root) for root in (history.root, fork.history.write()))
    unrelated = History(tmp_path / "unrelated")
    unrelated.session("other").prompt()
    other, damaged = Path(transcript_tools.load(unrelated.write()).db), Path(same.db).with_name("damaged.duckdb")
    before = other.read_bytes()
    damaged.write_text("no database")
    caches = [Path(same.db), Path(copy.db)]
    assert all(in_bytes(cache, "zebra") for cache in caches)

    left = transcript_tools.load(db=history.db).forget("zeb").left
    assert [sentence for sentence in left if "cache was not cleared" in sentence and str(damaged) in sentence] == left[
        1:
    ]
    private.path.touch()
    same.sync()
    assert same.sql(SESSIONS).rows() == [("public",)]
    assert copy.sql("SELECT text FROM prompts").rows() == [("own",)]
    assert not any(anywhere(cache, "zebra") for cache in caches)
    assert other.read_bytes() == before


def test_it_names_what_it_leaves(history, home):
    top = history.session("top", cwd="/srv/zebra")
    shared = top.prompt()
    top.say()
    fork = history.session("fork", cwd="/srv/other")
    fork.records.append(shared | fork.envelope)
    fork.prompt()
    history.session("below", cwd="/srv/zebra/web").prompt()
    history.session("beside", cwd="/srv/zebras").prompt()
    shutil.copytree(history.write(), home / ".claude")
    own = transcript_tools.load().db
    assert transcript_tools.load(history.root, history.db).forget(project="/srv/zebra") == (
        ["top"],
        0,
        [
            "Forks keep their own part, which may speak of what they copied: fork.",
            "Sessions that started in a folder below the project are other projects, and stay: /srv/zebra/web.",
            f"The transcripts stay: {top.path}.",
            f"{own} holds it too. Run the same again without --root and --db.",
        ],
    )


def test_the_early_part_of_a_fork_stays_with_its_original(history):
    original, fork = history.session("original"), history.session("fork")
    fork.records.append(original.prompt("shared") | fork.envelope)
    fork.prompt("early")
    history.wait(days=2)
    fork.prompt("late")
    t = transcript_tools.load(history.write(), ":memory:")
    assert t.forget("fork", before="2026-06-02").sessions == ["fork"]
    assert t.sql("SELECT text FROM messages ORDER BY ts").rows() == [("shared",), ("late",)]
