"""What a user edits out of a transcript leaves the database's bytes. What Claude Code trims away stays."""

import shutil
from pathlib import Path

import pytest
from builder import line
from stored_bytes import anywhere, in_bytes

from transcript_tools.store.database import Database
from transcript_tools.store.sync.run import ReadOptions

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


@pytest.mark.parametrize("deleted", [{0}, {3}, {2, 3}, {0, 4, 5}], ids=str)
def test_a_deleted_line_loses_its_text_and_keeps_its_numbers(history, talk, deleted):
    assert all(in_bytes(history.db, f"zebra {n}") for n in deleted)
    save(talk, [record for n, record in enumerate(talk.records) if n not in deleted])
    assert history.query(SAID) == [(["REDACTED_forgotten" if n in deleted else f"zebra {n}" for n in range(8)],)]
    assert history.query("SELECT sum(output_tokens) FROM turns") == [(20,)]
    assert not any(anywhere(history.db, f"zebra {n}") for n in deleted)


@pytest.mark.parametrize(
    "kept", [range(8), range(2, 8), range(7), range(2, 5), [0, 4, 6, 7], []], ids=lambda kept: str(list(kept))
)
def test_a_trim_or_a_move_loses_nothing_and_needs_no_rewrite(history, talk, monkeypatch, kept):
    monkeypatch.setattr(Database, "rewrite", lambda self: pytest.fail("The database was rewritten."))
    save(talk, [talk.records[n] for n in kept])
    history.query("SELECT 1")
    (history.root / "moved").mkdir()
    shutil.move(talk.path, history.root / "moved")
    assert history.query(SAID) == [([f"zebra {n}" for n in range(8)],)]


def test_a_cache_loses_it_too(history):
    main = history.session()
    main.prompt(SECRET)
    cache = Database([history.write()])
    cache.sync()
    assert in_bytes(Path(cache.path), SECRET)
    replace(main.path, "it")
    cache.sync()
    assert not anywhere(Path(cache.path), SECRET)
