"""`forget --text` masks one string in all stored text, and the records that held it stay masked."""

import json
import shutil
from pathlib import Path

import pytest
from stored_bytes import anywhere, in_bytes
from test_forget_histories import branch, fork

import transcript_tools
from transcript_tools.files.walk import text_digest
from transcript_tools.store.database import Database
from transcript_tools.store.erase.forget_text import find_text, forget_text

SECRET = "Zebra-7391"
MASK = "REDACTED_forgotten"
DEFINITION = f"---\nname: a\ndescription: Knows {SECRET}.\n---\n"
TEXTS = """
SELECT text FROM messages UNION SELECT text FROM prompts UNION SELECT title FROM sessions
UNION SELECT unnest([target, error_text, error_cause]) FROM tool_calls UNION SELECT description FROM definitions
UNION SELECT unnest([description, agent_name]) FROM agents UNION SELECT branch FROM _facts.records
"""


def texts(t):
    return {text for (text,) in t.sql(TEXTS).rows() if text and (MASK in text or SECRET in text)}


def load(history):
    return transcript_tools.load(history.write(), history.db)


@pytest.fixture
def main(history):
    main = history.session("s1")
    main.prompt(f"Use {SECRET}.", gitBranch=f"fix/{SECRET}")
    main.tool("Bash", f"Wrong: {SECRET}", error=True, command=f"login {SECRET}")
    main.tool("Read", f"A file with {SECRET[:3]}\x1b[1m{SECRET[3:]} in it", file_path="a.txt")
    main.tool("Read", "A harmless file", file_path="b.txt")
    child = main.delegate("a1", task=f"Try {SECRET}.", arguments={"name": f"{SECRET}-bot"})
    child.sidecar = None
    child.say()
    main.result(child.spawn)
    main.say(f"It was {SECRET}.")
    main.meta("ai-title", aiTitle=f"About {SECRET}")
    (history.root / "agents").mkdir()
    (history.root / "agents/a.md").write_text(DEFINITION)
    return main


def test_it_stays_out_of_facts_that_a_later_release_reads_from_the_same_output(history):
    history.session().tool("Bash", f"[fix-{SECRET} 1a2b3c4] Use {SECRET}\n 1 file changed", command="git commit")
    history.query("SELECT 1")
    database = Database(db=history.db)
    with database.lock(), database.connect(write=True) as connection:
        connection.execute("DELETE FROM _facts.notes WHERE kind = 'commit'; UPDATE _facts.files SET parser = 2")
    forget_text(database, find_text(database, SECRET))
    assert history.query("SELECT sha, branch, subject FROM commits") == [("1a2b3c4", MASK, MASK)]


def test_it_is_masked_everywhere_and_stays_so(history, main):
    t = load(history)
    before = texts(t)
    assert len(before) == 9
    assert in_bytes(history.db, SECRET)
    digests = t.sql("SELECT text_digest FROM _facts.messages")["text_digest"]
    assert text_digest(f"Use {SECRET}.") in digests

    assert t.forget(text=SECRET).left == ["The transcripts still have it. If it is a password or a key, change it."]
    expected = {text.replace(SECRET, MASK) for text in before}
    assert texts(t) == expected
    assert not anywhere(history.db, SECRET)

    for path in history.root.rglob("*.jsonl"):
        path.write_bytes(b"\n" + path.read_bytes())
    shutil.copytree(history.root / "projects", history.root / "backup")
    (history.root / "agents/b.md").write_text("---\nname: b\ndescription: New.\n---\n")
    fork(history, main, "s2").prompt()
    branch(history, branch(history, main, "s4"), "s3").prompt()
    t = load(history)
    assert texts(t) == expected
    assert not anywhere(history.db, SECRET)
    assert not anywhere(history.db, str(text_digest(f"Use {SECRET}.")))
    assert t.sql("SELECT parent_agent_id, link_method FROM agents WHERE agent_id = 'a1'").rows() == [("main", "prompt")]


def test_show_and_search_leave_it_out(history, main):
    t = load(history)
    assert len(t.search(SECRET)) == 7
    t.forget(text=SECRET)
    fork(history, main, "s2").prompt()
    t = load(history)
    for _ in range(2):
        with pytest.warns(UserWarning) as heard:
            shown, found = t.show("s1")["text"].drop_nulls().to_list(), t.search("7391")
        assert str(heard[0].message).startswith("6 of 11 entries had text that was forgotten")
        assert {f"Use {MASK}.", f"login {MASK}", "A harmless file"} <= set(shown)
        assert "7391" not in str(shown)
        assert found.is_empty()
        main.path.unlink(missing_ok=True)  # Then the fork's copy is read.


def test_a_transcript_that_was_gone_and_a_branch_that_came_early(history, main):
    t = load(history)
    saved = main.path.read_bytes()
    main.path.unlink()
    t.forget(text=SECRET)
    first = branch(history, main, "first")
    branch(history, first, "second").prompt()
    history.threads.remove(first)
    load(history)
    history.threads.append(first)
    main.path.write_bytes(saved)
    assert f"It was {MASK}." in texts(load(history))
    assert not anywhere(history.db, SECRET)


def test_cut_escaped_and_partly_masked_spellings(history):
    text = 'The "zebra" lives\nat postgres://app:Xk29fjq81Lm@db'
    main = history.session()
    main.prompt("x" * 488 + text)
    main.say(text.replace("\n", "\r\n").replace("postgres://app:Xk29fjq81Lm@db", "the zoo"))
    main.tool(
        "SendMessage", json.dumps({"success": False, "message": 'The "zebra" lives\nat the zoo'}, separators=",:")
    )
    main.tool("Bash", f"Exit code 1\nError: {text}", error=True, command="run")
    t = load(history)
    t.forget(text=text)
    assert t.sql("SELECT error_cause FROM tool_calls WHERE tool = 'Bash'").item() == f"Exit code 1: Error: {MASK}"
    t.forget(text='The "zebra" lives\nat the zoo\n')
    assert t.sql("SELECT text[489:] FROM prompts").item() == MASK
    assert t.sql("SELECT ltrim(text, 'x') FROM messages").rows() == [(MASK,), (MASK,)]
    assert not anywhere(history.db, "zebra")


def test_a_name_inside_json_leaves_it_valid(history):
    main = history.session()
    main.add(
        "attachment",
        attachment={"type": "skill_listing", "content": "- zebra: A\n- tiger: B", "names": ["zebra", "tiger"]},
    )
    t = load(history)
    t.forget(text="zebra")
    assert t.table("listings")["name"].sort().to_list() == [MASK, "tiger"]
    t.forget(text="tiger")
    assert t.table("listings")["name"].to_list() == [MASK]


def test_the_command_reads_standard_input_and_clears_caches(history, main, tt):
    cache = Path(transcript_tools.load(history.write()).db)
    assert in_bytes(cache, SECRET)
    asked = tt("forget", "--text", SECRET, *history.options, input="n\n", status=1).stderr
    assert f"Mask that text in 9 records of {history.db}, and in 1 cache?" in asked
    assert f"2 × text: Use {MASK}." in asked
    assert f"1 × branch: fix/{MASK}" in asked
    assert in_bytes(history.db, SECRET)
    done = tt("forget", "--text", "-", "--yes", *history.options, input=f"\ufeff{SECRET}\r\n")
    assert SECRET not in asked + done.stderr + done.stdout
    main.path.touch()
    transcript_tools.load(history.root)
    assert not anywhere(history.db, SECRET)
    assert not anywhere(cache, SECRET)


def test_longer_words_and_the_project_stay_whole(history):
    main = history.session("s1", cwd="/srv/postgres-admin")
    main.prompt(r"Ask the administrator or a sysadmin for admin: tool -padmin a%3Dadmin \nadmin adminUser admin_2")
    main.tool("Read", "An administrator", file_path="/srv/postgres-admin/admin.py")
    load(history).forget(text="admin")
    history.session("s2", cwd="/srv/postgres-admin").prompt("Later.")
    t = load(history)
    assert t.sql("SELECT project FROM sessions").rows() == [("/srv/postgres-admin",)] * 2
    assert t.sql("SELECT target FROM tool_calls").item() == f"/srv/postgres-admin/{MASK}.py"
    assert t.sql("SELECT text FROM messages WHERE session_id = 's1'").item().replace(MASK, "#") == (
        r"Ask the administrator or a sysadmin for #: tool -p# a%3D# \n# #User #_2"
    )


def test_what_cannot_be_masked_is_named(history):
    history.session(cwd="/srv/zebra", folder="zebra").prompt("Hello.")
    t = load(history)
    assert t.forget(text="zebra").left == ["It stays where it is part of a longer word, a project's folder or an id."]
    assert t.show()["text"].to_list() == ["Hello."]
    assert t.forget(text="absent") == ([], 0, [])


@pytest.mark.parametrize(
    "options", [{}, {"text": " ab "}, {"text": "zebra", "session": "s1"}, {"project": ""}], ids=str
)
def test_refusals(history, options):
    with pytest.raises(transcript_tools.InvalidOption):
        transcript_tools.load(history.root, ":memory:").forget(**options)
