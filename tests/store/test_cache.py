"""--root without --db reports on what is in the roots now, as --db :memory: does."""

import random
import shutil

import pytest
from builder import History, public_rows
from invented import invent

import transcript_tools
from transcript_tools.store.database import Database
from transcript_tools.store.erase.forget import ForgetScope, forget


def test_one_colleagues_files_replace_anothers(history):
    alice = history.session("alice")
    alice.say()
    t = transcript_tools.load(f"team={history.write()}")
    assert t.sql("SELECT session_id, source FROM sessions").rows() == [("alice", "team")]
    shutil.rmtree(history.root / "projects")
    history.session("bob").say()
    t = transcript_tools.load(history.write())
    assert t.sql("SELECT session_id, source FROM sessions").rows() == [("bob", str(history.root))]


def test_only_what_changed_is_read_and_what_was_forgotten_stays_away(history):
    first, second, third = (history.session(name) for name in ("s1", "s2", "s3"))
    for thread in (first, second, third):
        thread.say()
    t = transcript_tools.load(history.write())
    forget(Database([history.root]), ForgetScope(["s3"]))
    first.path.unlink()
    third.path.write_bytes(b"\n" + third.path.read_bytes())
    size = second.path.stat().st_size
    second.say()
    history.write()
    assert t.sync().bytes == second.path.stat().st_size - size + third.path.stat().st_size
    assert t.sql("SELECT session_id, count(*) FROM turns GROUP BY 1").rows() == [("s2", 2)]


def test_a_title_goes_with_the_file_that_gave_it(history):
    titled, other = history.session("s1"), history.session("s2")
    leaf = titled.prompt("Fix it.")["uuid"]
    other.say()
    other.records.append({"type": "summary", "summary": "A fix", "leafUuid": leaf})
    t = transcript_tools.load(history.write())
    assert t.sql("SELECT title FROM sessions WHERE session_id = 's1'").item() == "A fix"
    other.path.unlink()
    t.sync()
    assert t.sql("SELECT title FROM sessions").item() == "Fix it."


def test_only_the_present_definitions_are_kept(history):
    history.session().say()
    (history.root / "agents").mkdir()
    for tools in ("Read", "Read, Bash"):
        (history.root / "agents/a.md").write_text(f"---\nname: a\ndescription: Reads.\ntools: {tools}\n---\n")
        t = transcript_tools.load(history.write())
    query = "SELECT * EXCLUDE (last_seen_at) FROM definitions"
    assert t.sql(query)["tools"].to_list() == [["Read", "Bash"]]
    assert t.sql(query).equals(transcript_tools.load(history.root, ":memory:").sql(query))


@pytest.mark.parametrize("seed", [0, 8, 12])
def test_after_any_changes_a_cache_equals_a_first_reading(tmp_path, seed):
    rng = random.Random(seed)
    history = History(tmp_path)
    files = invent(history, rng)
    public_rows(history.root, None)
    for _ in range(3):
        for path in rng.sample(sorted(files), 3):
            lines = files[path].splitlines(keepends=True)
            cut = rng.randrange(len(lines))
            path.unlink(missing_ok=True)
            if kept := rng.choice(
                [[], lines, lines[:cut], lines[cut:], files[rng.choice(sorted(files))].splitlines(True)]
            ):
                path.write_bytes(b"".join(kept))
        assert public_rows(history.root, None) == public_rows(history.root)
