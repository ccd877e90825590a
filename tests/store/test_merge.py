"""A root may be another database. Merging it equals reading its transcripts."""

import gzip
import random
import shlex
import shutil
from pathlib import Path

import duckdb
import pytest
from builder import History, decline_text, line, public_rows
from invented import invent
from stored_bytes import anywhere
from test_forget_histories import fork

import transcript_tools
from transcript_tools.errors import DatabaseUnusable, InvalidInput, InvalidOption
from transcript_tools.store.database import Database
from transcript_tools.store.sync.run import Printer

SAID = "SELECT session_id, text FROM messages ORDER BY ts, session_id"


def sync(db, *roots):
    """Gives what a person hears."""
    database, said = Database(roots, db, observer=Printer()), []
    database.observer.say = said.append
    database.sync()
    return said


def rows(db, query=SAID):
    with Database(db=db).open() as connection:
        return connection.execute(query).fetchall()


@pytest.fixture
def ours(tmp_path):
    return tmp_path / "ours.duckdb"


@pytest.fixture
def theirs(history):
    """A database of two sessions, whose transcripts still exist."""
    for name, text in (("s1", "Use zebra."), ("s2", "Hello.")):
        history.session(name).prompt(text)
    history.query("SELECT 1")
    return history.db


@pytest.mark.parametrize("seed", range(2))
def test_any_merging_equals_reading_the_same_transcripts(tmp_path, seed):
    """Two machines hold growing, overlapping parts of one history, and lose files as time passes."""
    rng = random.Random(seed)
    history = History(tmp_path / "all")
    files = {path.relative_to(history.root): data for path, data in invent(history, rng).items()}
    one, databases = tmp_path / "one.duckdb", []
    for machine in ("desk", "laptop"):
        root = tmp_path / machine
        root.mkdir()
        held = rng.sample(sorted(files), len(files) * 3 // 4)
        for is_late in (False, True):
            for name in held:
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                lines = files[name].splitlines(keepends=True)
                (root / name).write_bytes(b"".join(lines if is_late else lines[: rng.randint(1, len(lines))]))
                if is_late and rng.random() < 0.3:
                    (root / name).unlink()
            databases.append(tmp_path / f"{machine}-{is_late}.duckdb")
            for db in (one, databases[-1]):
                sync(db, f"{machine}={root}")
    before = [db.read_bytes() for db in databases]

    roots = [*databases, f"laptop={root}", shutil.copy(rng.choice(databases), tmp_path / "again.duckdb")]
    rng.shuffle(roots)
    receiver = shutil.copy(rng.choice(databases), tmp_path / "receiver.duckdb") if seed % 2 else tmp_path / "new.duckdb"
    assert sync(receiver, *roots[:3]) + sync(receiver, *roots[3:]) == []
    assert public_rows(root, receiver) == public_rows(root, one)
    assert [db.read_bytes() for db in databases] == before
    count = "SELECT count(*) FROM _facts.records"
    assert rows(receiver, count) == rows(one, count)


@pytest.mark.parametrize("format", [1, 2])
def test_a_released_format_gives_what_it_gives_when_opened(tmp_path, ours, format):
    stored = gzip.decompress((Path(__file__).parents[1] / "databases" / f"format-{format}.duckdb.gz").read_bytes())
    old, opened, empty = tmp_path / "old.db", tmp_path / "opened.duckdb", tmp_path / "empty"
    for path in (old, opened):
        path.write_bytes(stored)
    empty.mkdir()
    assert sync(ours, old) == []
    assert public_rows(empty, ours) == public_rows(empty, opened)
    assert rows(ours, "FROM definitions ORDER BY ALL") == rows(opened, "FROM definitions ORDER BY ALL")
    assert old.read_bytes() == stored
    assert [path.name for path in tmp_path.glob("old*")] == ["old.db"]


def test_labels_and_later_changes(history, theirs, ours):
    sources = "SELECT list(source ORDER BY session_id) FROM sessions"
    sync(ours, f"laptop={theirs}")
    history.session("s3").prompt()
    history.write()
    assert Database(db=ours).sync().files == 0  # Its roots are not ours.
    history.query("SELECT 1")
    sync(ours)
    assert rows(ours, sources) == [(["laptop"] * 3,)]
    sync(ours, f"desk={theirs}")
    assert rows(ours, sources) == [(["desk"] * 3,)]
    theirs.write_text("No database any more.")
    assert "was not merged" in sync(ours)[0]
    theirs.unlink()
    assert (sync(ours), len(rows(ours))) == ([], 3)


def test_an_edit_replaces_the_text_whichever_comes_first(history, theirs, tmp_path):
    backup = shutil.copy(theirs, tmp_path / "backup.duckdb")
    path = history.threads[0].path
    path.write_bytes(path.read_bytes().replace(b"zebra", b"it"))
    history.query("SELECT 1")
    for n, order in enumerate([(backup, theirs), (theirs, backup)]):
        sync(db := tmp_path / f"{n}.duckdb", order[0])
        sync(db, order[1])
        assert rows(db) == [("s1", "Use it."), ("s2", "Hello.")]
        assert not anywhere(db, "zebra")


def test_definitions_count_once_and_keep_their_versions(history, ours, tmp_path):
    history.session().prompt()
    (history.root / "agents").mkdir()
    for tools in ("Read", "Bash"):
        (history.root / "agents/a.md").write_text(f"---\nname: a\ndescription: Works.\ntools: {tools}\n---\n")
        history.query("SELECT 1")
        sync(ours, shutil.copy(history.db, tmp_path / f"{tools}.duckdb"))
    sync(ours, history.root)
    query = "FROM definitions ORDER BY valid_from"
    assert (len(rows(ours, query)), rows(ours, query)) == (2, rows(history.db, query))


@pytest.mark.parametrize(
    ("what", "left"), [({"session": "s1"}, []), ({"text": "zebra"}, [("s1", "Use REDACTED_forgotten.")])], ids=str
)
def test_what_either_has_forgotten_is_read_from_nowhere(history, theirs, ours, tmp_path, what, left):
    backup = shutil.copy(theirs, tmp_path / "backup.duckdb")
    transcript_tools.load(db=theirs).forget(**what)
    assert sync(ours, history.root, backup, theirs) == []
    fork(history, history.threads[0], "s3")
    sync(ours, history.write())
    sync(theirs, backup)
    for db in (ours, theirs):
        assert rows(db) == [*left, ("s2", "Hello.")]
        assert not anywhere(db, "zebra")


@pytest.mark.parametrize("what", [{"session": "s1"}, {"before": "2027-01-01"}, {"text": "zebra"}], ids=str)
def test_what_the_receiver_holds_is_named_and_stays(history, theirs, ours, what):
    sync(ours, history.root)
    transcript_tools.load(db=theirs).forget(**what)
    (said,) = sync(ours, theirs)
    assert "that this database already held: s1" in said
    for thread in history.threads:
        thread.prompt("More.")
        history.write()
        thread.path.write_bytes(b"\n" + thread.path.read_bytes())
    assert sync(ours, history.root) == []
    assert rows(ours)[:2] == [("s1", "Use zebra."), ("s2", "Hello.")]
    transcript_tools.load(db=ours).forget(**what)
    assert not anywhere(ours, "zebra")


def test_keep_text_of_the_receiver_holds(history, theirs, ours, tmp_path):
    history.threads[0].say("More.")
    decline_text()
    sync(ours, theirs, history.write())
    assert rows(ours) == []
    shutil.rmtree(history.root)
    sync(theirs, ours)  # It has the longer reading, and no messages.
    assert rows(theirs) == [("s1", "Use zebra."), ("s2", "Hello.")]
    assert rows(theirs, "SELECT count(*) FROM turns") == [(1,)]


def test_a_disposable_database_holds_what_the_other_holds_now(history, theirs):
    assert transcript_tools.load(theirs).sessions().height == 2
    transcript_tools.load(db=theirs).forget("s1")
    history.session("s3").prompt()
    history.query("SELECT 1")
    assert sorted(transcript_tools.load(theirs).sessions()["session_id"]) == ["s2", "s3"]


def test_forgetting_names_the_merged_database_that_still_holds_it(theirs, ours, tt):
    sync(ours, theirs)
    said = tt("forget", "--text", "zebra", "--yes", "--db", ours).stderr
    assert f"A database that was merged in is not changed: {theirs}." in said


def test_an_export_and_the_database_itself_are_refused(theirs, ours, tmp_path):
    transcript_tools.load(db=theirs).export("duckdb", tmp_path / "export.duckdb")
    with pytest.raises(InvalidInput, match=r"is an export\. It lacks the records"):
        sync(ours, tmp_path / "export.duckdb")
    assert sync(ours) == []
    (tmp_path / "empty.duckdb").touch()
    with pytest.raises(transcript_tools.TranscriptToolsError, match=r"empty\.duckdb cannot be merged"):
        sync(ours, tmp_path / "empty.duckdb")
    with pytest.raises(InvalidOption, match="into itself"):
        sync(theirs, theirs)


def flip(db, table, column):
    """Damage the block that holds the start of this column."""
    with duckdb.connect(db, read_only=True) as connection:
        query = (
            f"SELECT min(block_id) FROM pragma_storage_info('_facts.{table}') WHERE column_name = ? AND block_id >= 0"
        )
        block = connection.execute(query, [column]).fetchone()[0]
    data = bytearray(db.read_bytes())
    data[3 * 4096 + block * 262144 + 100] ^= 1
    db.write_bytes(data)


def test_the_remedy_for_damage_saves_the_rest_and_keeps_out_what_was_forgotten(history, theirs, tt):
    rng, expired = random.Random(0), history.session("expired")
    for _ in range(3000):
        expired.say(rng.randbytes(200).hex())
    t = transcript_tools.load(history.write(), theirs)
    t.forget("s1")
    expired.path.unlink()
    flip(theirs, "messages", "text")
    history.threads[1].path.write_bytes(b"".join(map(line, history.threads[1].records)))

    error = tt("sync", "--db", theirs, status=1).stderr
    command = shlex.split(error.split("`")[1])[1:]
    theirs.rename(command[2])
    assert "is damaged. All of it was taken, except: " in tt(*command).stderr
    assert history.query("SELECT session_id, count(*) FROM events GROUP BY 1 ORDER BY 1") == [
        ("expired", 3000),
        ("s2", 1),
    ]
    assert history.query("SELECT sum(output_tokens) FROM turns") == [(15000,)]
    assert ("s2", "Hello.") in rows(theirs)


def test_a_file_without_its_list_of_tables_gives_nothing(theirs, ours):
    theirs.write_bytes(theirs.read_bytes()[:20_000])
    with pytest.raises(DatabaseUnusable, match="Nothing can be read from"):
        sync(ours, theirs)
