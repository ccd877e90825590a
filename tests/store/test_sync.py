"""What was once recorded stays, exactly once, however its files change."""

import json
import random
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest
from builder import History, line, public_rows
from invented import invent

from transcript_tools.sample import write_sample
from transcript_tools.store.database import Database
from transcript_tools.store.sync import plan
from transcript_tools.store.sync.run import ReadOptions

OUTPUTS = "SELECT list(output_tokens ORDER BY seq) FROM turns"


def sync(history):
    return Database([history.write()], history.db).sync()


@pytest.fixture
def main(history):
    main = history.session()
    for n in (1, 2, 3):
        main.say("x" * 30_000, output=n)
        main.meta("mode", mode="normal")
    sync(history)
    return main


def test_only_new_bytes_are_read(history, main):
    assert sync(history) == (0, 0, 0)
    added = main.say(output=4)
    assert sync(history) == (1, len(line(added)), 0)
    assert history.query(OUTPUTS) == [([1, 2, 3, 4],)]


def rewrite(thread, records):
    thread.path.write_bytes(b"".join(map(line, records)))


@pytest.mark.parametrize("kept", [slice(2, None), slice(0, 2), slice(0, None, 4), slice(0, 0)], ids=str)
def test_a_trimmed_file_that_grew_keeps_its_history_in_order(history, main, kept):
    before = list(main.records)
    for _ in range(2):
        rewrite(main, before[kept])
        main.say("y" * 100_000, output=4, id="msg_" + "4" * 24, uuid="fourth")
        assert history.query(OUTPUTS) == [([1, 2, 3, 4],)]
        assert history.query("SELECT type, count(*) FROM events GROUP BY 1 ORDER BY 1") == [
            ("assistant", 4),
            ("mode", 3),
        ]


def test_an_edit_in_place_replaces_what_was_read(history, main):
    main.records[2]["message"]["usage"]["output_tokens"] = 0
    rewrite(main, main.records)
    assert history.query(OUTPUTS) == [([1, 0, 3],)]
    assert history.query("SELECT count(*) FROM _facts.records") == [(6,)]


def test_a_file_replaced_by_another_session(history, main):
    other = history.session("s2")
    other.path = main.path
    main.path.unlink()
    other.say("y" * 200_000, output=9)
    assert history.query("SELECT session_id, sum(output_tokens) FROM turns GROUP BY 1 ORDER BY 1") == [
        ("s1", 6),
        ("s2", 9),
    ]


@pytest.mark.parametrize(("change", "stored"), [(shutil.move, 7), (shutil.copy, 13)])
def test_a_file_moved_or_copied_and_then_continued(history, main, change, stored):
    (history.root / "elsewhere").mkdir()
    main.path = Path(change(main.path, history.root / "elsewhere"))
    main.say(output=4)
    assert history.query(OUTPUTS) == [([1, 2, 3, 4],)]
    assert history.query("SELECT (SELECT count(*) FROM events), count(*) FROM _facts.records") == [(7, stored)]


def test_deleted_files_stay_and_still_own_their_history(history, main):
    main.path.unlink()
    fork = history.session("a-fork")
    fork.records += [record | {"sessionId": "a-fork"} for record in main.records]
    fork.say(output=4)
    query = "SELECT session_id, sum(output_tokens) FROM turns GROUP BY 1 ORDER BY 1"
    assert history.query(query) == [("a-fork", 4), ("s1", 6)]


def test_a_sidecar_that_comes_late_and_changes(history, main):
    call = main.call("Agent")
    child = main.agent("a1")
    child.prompt()
    query = "SELECT parent_agent_id, agent_type FROM agents WHERE agent_id = 'a1'"
    assert history.query(query) == [(None, None)]
    for agent_type in ("Explore", "Plan"):
        child.path.with_suffix(".meta.json").write_text(
            json.dumps({"toolUseId": call, "agentType": agent_type}, indent=2)
        )
        assert history.query(query) == [("main", agent_type)]


def test_after_a_parser_fix_files_are_read_again_and_the_rest_is_kept(history, main, monkeypatch):
    gone = history.session("s2")
    gone.say(output=9)
    sync(history)
    gone.path.unlink()
    database = Database(db=history.db)
    with database.lock(), database.connect(write=True) as connection:
        connection.execute("UPDATE _facts.responses SET output_tokens = output_tokens + 100")
    monkeypatch.setattr(plan, "PARSER_VERSION", plan.PARSER_VERSION + 1)
    assert history.query("SELECT list(output_tokens ORDER BY ts) FROM turns") == [([1, 2, 3, 9],)]
    assert sync(history).files == 0


def test_a_database_remembers_its_roots(history, main):
    main.say(output=4)
    history.write()
    with Database(db=history.db).open(sync=True) as connection:
        assert connection.execute(OUTPUTS).fetchall() == [([1, 2, 3, 4],)]


def test_the_sample_has_the_totals_that_its_generator_counted(tmp_path):
    truth = asdict(write_sample(tmp_path, seed=7))
    counts = {name: f"SELECT count(*) FROM {name}" for name in truth}
    counts["agents"] += " WHERE kind NOT IN ('main', 'internal')"
    counts |= {name: f"SELECT sum({name}) FROM turns" for name in truth if name.endswith("_tokens")}
    with Database([tmp_path], ":memory:").open(sync=True) as connection:
        assert {name: connection.execute(query).fetchone()[0] for name, query in counts.items()} == truth


@pytest.mark.parametrize("seed", range(8))
def test_any_cutting_into_syncs_equals_one_sync(tmp_path, seed):
    rng = random.Random(seed)
    history = History(tmp_path)
    files = invent(history, rng)
    expected = public_rows(history.root)
    assert expected["turns"]

    syncs = rng.randint(2, 5)
    cuts = {}
    for path, data in files.items():
        path.unlink()
        ends = [i for i, byte in enumerate(data) if byte == 10] or [0]
        chosen = (rng.choice([0, rng.choice(ends), rng.randrange(len(data))]) for _ in range(syncs - 1))
        cuts[path] = [0, *sorted(chosen), len(data)]
    for i in range(syncs):
        for path, data in files.items():
            if part := data[cuts[path][i] : cuts[path][i + 1]]:
                with path.open("ab") as file:
                    file.write(part)
        reading = ReadOptions(workers=3 if (seed + i) % 8 == 0 else 1, batch_bytes=rng.choice([3000, 50_000, 10**7]))
        found = public_rows(history.root, history.db, read_options=reading)
    assert found == expected
