"""What a user edits out of a transcript leaves the database's bytes. What is damaged or merely missing stays."""

import shlex
import shutil
from pathlib import Path

import pytest
from builder import line
from stored_bytes import anywhere, in_bytes

from transcript_tools.store.database import Database
from transcript_tools.store.locations import db_option
from transcript_tools.store.sync.run import Printer, ReadOptions

SECRET = "zebra-7391"
SAID = "SELECT list(text ORDER BY seq) FROM messages"


def save(thread, records):
    thread.path.write_bytes(b"".join(map(line, records)))


def replace(path, new):
    with path.open("r+b") as file:  # In place, so the file keeps its inode.
        data = file.read().replace(SECRET.encode(), new.encode())
        file.seek(0)
        file.write(data)
        file.truncate()


def test_the_search_of_the_bytes_finds_a_deleted_and_compressed_message(history):
    history.session().say(f"{SECRET[:7]} {SECRET[3:]} " * 50 + SECRET)
    history.query("SELECT 1")
    database = Database(db=history.db)
    with database.lock(), database.connect(write=True) as connection:
        connection.execute("DELETE FROM _facts.messages")
    assert SECRET.encode() not in history.db.read_bytes()
    assert in_bytes(history.db, SECRET)


@pytest.mark.parametrize("batch_bytes", [50_000, 10**7])
def test_an_edit_of_the_same_length_with_an_append(history, batch_bytes):
    main = history.session()
    main.tool("Read", "x" * 123_456)
    main.say(f"It is {SECRET}.")
    main.tool("Read", "x" * 700_000)
    database = Database([history.write()], history.db, read_options=ReadOptions(1, batch_bytes))
    database.sync()
    added = main.say("More.")
    history.write()
    assert database.sync().bytes == len(line(added))
    assert in_bytes(history.db, SECRET)
    replace(main.path, "X" * len(SECRET))
    main.say("Last.")
    assert history.query(SAID) == [(["It is XXXXXXXXXX.", "More.", "Last."],)]
    assert not anywhere(history.db, SECRET)


def test_it_goes_from_every_place_and_from_copies_whose_files_are_gone(history):
    original, fork, titles = history.session("original"), history.session("fork"), history.session("titles")
    first = original.prompt(f"Use {SECRET}.")
    original.tool("Bash", f"Wrong: {SECRET}", error=True, command=f"login {SECRET}")
    original.delegate("a1", task=f"Try {SECRET}.").sidecar["description"] = SECRET
    fork.records += [record | fork.envelope for record in original.records]
    fork.meta("queue-operation", operation="enqueue", content=f"Or {SECRET}.")
    fork.meta("queue-operation", operation="remove")
    fork.say()
    fork.meta("ai-title", aiTitle=f"About {SECRET}")
    titles.meta("summary", summary=f"Of {SECRET}", leafUuid=first["uuid"])
    history.query("SELECT 1")
    assert in_bytes(history.db, SECRET)
    original.path.unlink()
    for path in history.root.rglob("*.json*"):
        replace(path, "it")
    assert history.query("SELECT list(text ORDER BY text) FROM prompts") == [(["Or it.", "Use it."],)]
    assert history.query("SELECT target, error_text FROM tool_calls WHERE tool = 'Bash'") == [("login it", "Wrong: it")]
    assert history.query("SELECT title FROM sessions WHERE title IS NOT NULL ORDER BY 1") == [("About it",), ("Of it",)]
    assert not anywhere(history.db, SECRET)


@pytest.fixture
def talk(history):
    """Eight messages, numbered from 0."""
    main = history.session()
    for n in range(0, 8, 2):
        main.prompt(f"zebra {n}")
        main.say(f"zebra {n + 1}")
    history.query("SELECT 1")
    return main


ALL = [([f"zebra {n}" for n in range(8)],)]


def told(history):
    """What a person hears at their next command."""
    database, said = Database([history.write()], history.db, observer=Printer()), []
    database.observer.say = said.append
    database.sync()
    return said


def notice(history, records):
    return (
        f"The transcript of session s1 has lost {records}, which the database keeps. "
        f"If that was on purpose, erase the text with `tt forget --missing --session s1{db_option(str(history.db))}`."
    )


@pytest.mark.parametrize("deleted", [{0, 1}, {2, 3}, {6, 7}, {*range(8)}], ids=str)
def test_deleted_lines_are_kept_and_told_of_once(history, talk, monkeypatch, deleted):
    monkeypatch.setattr(Database, "rewrite", lambda self: pytest.fail("The database was rewritten."))
    save(talk, [record for n, record in enumerate(talk.records) if n not in deleted])
    assert history.query(SAID) == ALL  # Nobody watches this sync, as with the hook's.
    assert told(history) == [notice(history, f"{len(deleted)} records")]
    (history.root / "moved").mkdir()
    shutil.move(talk.path, history.root / "moved")
    assert told(history) == []
    assert history.query(SAID) == ALL


@pytest.mark.parametrize("kept", [0, 6])
def test_an_end_that_is_put_back_is_no_longer_missing(history, talk, kept):
    save(talk, talk.records[:kept])
    history.query("SELECT 1")
    save(talk, talk.records)
    assert history.query("SELECT count(*), (SELECT count(*) FROM _facts.missing) FROM _facts.records") == [(8, 0)]


def test_the_command_that_is_named_erases_their_text_for_good(history, talk, tt):
    fork = history.session("fork")
    fork.records += [record | fork.envelope for record in talk.records]
    fork.prompt("own")
    history.query("SELECT 1")
    save(talk, talk.records[:6])
    command = tt("sessions", "--db", history.db).stderr.split("`")[1]
    assert in_bytes(history.db, "zebra 6")
    assert "Erased the text of 2 records." in tt(*shlex.split(command)[1:], "--yes").stderr
    fork.path.touch()
    said = "SELECT list(text ORDER BY ts)[6:], (SELECT sum(output_tokens) FROM turns) FROM messages"
    assert history.query(said) == [(["zebra 5", "REDACTED_forgotten", "REDACTED_forgotten", "own"], 20)]
    assert not any(anywhere(history.db, f"zebra {n}") for n in (6, 7))


DAMAGE = {
    "NULs over four lines": (lambda lines: [*lines[:2], b"\0" * sum(map(len, lines[2:6])), *lines[6:]], "4 records"),
    "a line that does not parse": (lambda lines: [*lines[:3], lines[3][:-9] + b"\n", *lines[4:]], "1 record"),
    "a byte that is not text": (lambda lines: [each.replace(b"zebra 3", b"zebr\xe1 3") for each in lines], "1 record"),
}


@pytest.mark.parametrize(("spoil", "lost"), DAMAGE.values(), ids=DAMAGE)
def test_damage_erases_nothing(history, talk, spoil, lost):
    talk.path.write_bytes(b"".join(spoil([*map(line, talk.records)])))
    assert told(history) == [notice(history, lost)]
    talk.path.touch()
    assert told(history) == []
    assert history.query(SAID) == ALL
    save(talk, talk.records)
    assert history.query("SELECT count(*), (SELECT count(*) FROM _facts.missing) FROM _facts.records") == [(8, 0)]


@pytest.mark.parametrize(("kept", "lost"), [([], None), ([5, 7], None), ([2, 3, 4, 5, 6, 7], "2 records")], ids=str)
def test_only_trimming_up_to_a_compaction_is_claude_codes_own(history, talk, kept, lost):
    talk.compact()
    history.write()
    save(talk, [*(talk.records[n] for n in kept), *talk.records[8:]])
    assert told(history) == ([notice(history, lost)] if lost else [])
    assert history.query(f"{SAID} WHERE kind <> 'summary'") == ALL


def test_another_session_at_the_same_path_is_no_loss(history, talk):
    other = history.session("s2")
    other.path = talk.path
    talk.path.unlink()
    other.prompt()
    assert told(history) == []


def test_lines_without_text_are_never_replaced_by_others(history):
    main = history.session()
    main.path.parent.mkdir(parents=True)
    for mode in ("plan", "default"):
        save(main, [{"type": "permission-mode", "permissionMode": mode, "sessionId": "s1"}])
        stored = history.query("SELECT list(permission_mode ORDER BY file_id) FROM _facts.notes")
    assert stored == [(["plan", "default"],)]


def test_one_notice_covers_all_sessions_since_the_last(history, talk):
    other = history.session("s2")
    other.prompt()
    history.query("SELECT 1")
    for thread in (talk, other):
        save(thread, thread.records[:-1])
        history.query("SELECT 1")
    (said,) = told(history)
    assert said.startswith("The transcripts of 2 sessions have lost 2 records")
    save(talk, talk.records[:-2])
    assert told(history) == [notice(history, "1 record")]


def test_a_cache_loses_it_too(history):
    main = history.session()
    main.prompt(SECRET)
    cache = Database([history.write()])
    cache.sync()
    assert in_bytes(Path(cache.path), SECRET)
    replace(main.path, "it")
    cache.sync()
    assert not anywhere(Path(cache.path), SECRET)
