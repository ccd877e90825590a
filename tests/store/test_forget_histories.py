"""After any forks, branches, resumes and forgets, no forgotten text is stored and nothing else is missing."""

import random
import re

import pytest
from builder import History
from stored_bytes import in_bytes, in_tables

from transcript_tools.store.database import Database
from transcript_tools.store.erase.forget import ForgetScope, forget
from transcript_tools.store.sync import load
from transcript_tools.store.sync.run import ReadOptions

STORED = """
SELECT string_agg(text, ' ') FROM (
    SELECT text FROM messages UNION ALL SELECT target || ' ' || error_text FROM tool_calls
    UNION ALL SELECT title FROM _facts.notes
)
"""


def chain(thread):
    return [record for record in thread.records if "uuid" in record]


def fork(history, source, name):
    """As `--fork-session` does."""
    copy = history.session(name)
    for record in chain(source):
        pointer = {"requestSessionId": record["sessionId"]} if record["type"] == "assistant" else {}
        copy.records.append(pointer | record | copy.envelope)
    return copy


def branch(history, source, name):
    """As `/branch` does: each copy has a new uuid, and points at the one that it had in `source`."""
    copy, uuids = history.session(name), {record["uuid"]: history.new_id("u") for record in chain(source)}
    for record in chain(source):
        pointer = {"sessionId": record["sessionId"], "messageUuid": record["uuid"]}
        renamed = {"uuid": uuids[record["uuid"]], "parentUuid": uuids.get(record["parentUuid"]), "forkedFrom": pointer}
        copy.records.append(record | copy.envelope | renamed)
    return copy


def forget_session(history, name):
    history.query("SELECT 1")
    forget(Database(db=history.db), ForgetScope([name]))


@pytest.fixture
def original(history):
    original = history.session("original")
    original.prompt("zebra")
    original.say("zebra")
    history.query("SELECT 1")
    assert in_bytes(history.db, "zebra")
    return original


def assert_only(history, *prompts):
    assert history.query("SELECT text FROM messages ORDER BY 1") == [(text,) for text in prompts]
    assert not in_bytes(history.db, "zebra")
    assert in_tables(history.db, "zebra") == []


@pytest.mark.parametrize("forget_first_branch", [False, True])
def test_a_later_branch_of_a_branch(history, original, forget_first_branch):
    first = branch(history, original, "first")
    first.say("first")
    if forget_first_branch:
        forget_session(history, "first")
    forget_session(history, "original")
    branch(history, first, "second").prompt("second")
    assert_only(history, *["first", "second"][forget_first_branch:])


def test_a_fork_of_a_resumed_session_whose_file_comes_first(history, original):
    forget_session(history, "original")
    original.prompt("zebra again")
    fork(history, original, "fork").prompt("own")
    history.threads.remove(original)
    history.query("SELECT 1")
    history.threads.append(original)
    assert_only(history, "own")


def test_a_later_summary(history, original):
    forget_session(history, "original")
    later = history.session("later")
    later.records += [{"type": "summary", "summary": "zebra", "leafUuid": record["uuid"]} for record in chain(original)]
    later.prompt("own")
    assert_only(history, "own")


def test_a_fork_of_a_branch_that_lost_its_pointers(history, original):
    first = branch(history, original, "first")
    forget_session(history, "original")
    second = fork(history, first, "second")
    for record in second.records:
        del record["forkedFrom"]
    second.prompt("own")
    assert_only(history, "own")


def test_a_forgotten_fork_that_was_only_half_there_takes_nothing_from_its_original(history, original):
    original.prompt("zebra")
    copy = fork(history, original, "unfinished")
    rest = copy.records.pop()
    forget_session(history, "unfinished")
    copy.records.append(rest)
    assert history.query("SELECT session_id, text FROM messages") == [("original", "zebra")] * 3


class Story:
    """Each text is a word of its own, and belongs to the session that produced it."""

    def __init__(self, history, rng):
        self.history, self.rng = history, rng
        self.threads, self.owners, self.titles, self.forgotten = {}, {}, {}, set()

    def word(self, owner):
        self.owners[word := f"w{self.rng.getrandbits(48):012x}"] = owner
        return word

    def talk(self, name):
        thread = self.threads[name]
        thread.prompt(self.word(name))
        thread.tool("Bash", self.word(name), error=True, command=self.word(name))
        thread.say(self.word(name))

    def step(self):
        name, new = self.rng.choice(sorted(self.threads)), f"{self.rng.randrange(10**6):06}"
        match self.rng.choice(["fork", "branch", "branch", "resume", "summary", "read again"]):
            case "fork" | "branch" as kind:
                self.threads[new] = (fork if kind == "fork" else branch)(self.history, self.threads[name], new)
                self.talk(new)
            case "resume":
                self.talk(name)
            case "summary":
                leaf, holder = self.threads[name], self.rng.choice(sorted(self.threads))
                self.titles[word := self.word(name)] = holder
                self.threads[holder].records.append(
                    {"type": "summary", "summary": word, "leafUuid": chain(leaf)[-1]["uuid"], "sessionId": holder}
                )
            case "read again":
                self.history.write()
                self.threads[name].path.touch()

    def is_forgotten(self, word):
        return bool({self.owners[word], self.titles.get(word)} & self.forgotten)


@pytest.mark.parametrize("seed", range(3))
def test_any_history(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    history = History(tmp_path)
    story = Story(history, rng)
    story.threads["500000"] = history.session("500000")
    story.talk("500000")
    monkeypatch.setattr(load, "COMMIT_RECORDS", rng.choice([15, 10**6]))
    database = Database([history.root], history.db, read_options=ReadOptions(1, rng.choice([20_000, 10**7])))
    for last in (False, False, True):
        for _ in range(5):
            story.step()
        history.write()
        with database.open(sync=True) as connection:
            stored = connection.execute(STORED).fetchall()[0][0] or ""
            owned = connection.execute("SELECT session_id, text FROM messages").fetchall()
        assert set(re.findall(r"w\w{12}", stored)) == {word for word in story.owners if not story.is_forgotten(word)}
        assert [word for word in story.owners if story.is_forgotten(word) and in_bytes(history.db, word)] == []
        assert len(owned) == len({word for _, word in owned})
        if not last and (live := sorted(story.threads.keys() - story.forgotten)):
            name = rng.choice(live)
            assert in_bytes(history.db, next(word for word, owner in story.owners.items() if owner == name))
            forget(database, ForgetScope([name]))
            story.forgotten.add(name)
