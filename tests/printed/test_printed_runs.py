"""What a headless run printed gives the same tables as a transcript, as far as it goes."""

import gzip
import json

import pytest
from builder import MODEL, public_rows
from runs import bill, init, lines, nested_run, printed, result, system

from transcript_tools.claude_code.printed import log
from transcript_tools.store.database import Database
from transcript_tools.store.sync.run import ReadOptions

SPENT = """
SELECT agent_id, count(*), sum(input_tokens), sum(output_tokens), round(sum(cost_usd) * 1e6)
FROM turns GROUP BY 1 ORDER BY 1
"""
TOTAL = "SELECT sum(output_tokens), round(sum(cost_usd) * 1e6) FROM turns"
ENDING = "SELECT outcome, failure FROM agents WHERE kind = 'main'"


@pytest.fixture
def logs(tmp_path):
    """Saves a log in a root without transcripts, and answers queries on all that were saved."""
    root = tmp_path / "logs"
    root.mkdir()

    def save(text, *queries, name="run.jsonl"):
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        with Database([root], tmp_path / "logs.duckdb").open(sync=True) as connection:
            return [connection.execute(sql).fetchall() for sql in queries]

    return save


def one_turn(history, **options):
    main = history.session()
    main.say()
    return [init(), *printed(main, **options)]


@pytest.mark.parametrize("timed", [True, False])
def test_the_tree_is_whole_and_the_rest_of_the_bill_is_no_agents(history, logs, timed):
    tree = "SELECT agent_id, parent_agent_id, kind, agent_type, outcome, call_count FROM agents ORDER BY tree_order"
    answers = "SELECT agent_id, text FROM messages WHERE kind = 'answer' ORDER BY 1"
    assert logs(lines(nested_run(history, timed=timed)), tree, SPENT, answers, "SELECT count(ts) FROM tool_calls") == [
        [
            ("main", None, "main", "main", "completed", 1),
            ("a1", "main", "subagent", "Explore", "completed", 2),
            ("a2", "a1", "subagent", "Plan", "completed", None),
            ("unprinted", None, "internal", "unprinted", "completed", 0),
        ],
        [("a1", 2, 20, 2, 90), ("main", 2, 20, 2, 90), ("unprinted", 1, 20, 26, 450)],
        [("a1", "Pushed."), ("a2", "Twelve.")],
        [(3 if timed else 0,)],
    ]


def test_every_way_of_saving_a_run_gives_the_same_tables(history, tmp_path):
    run = nested_run(history)
    foreign = 'npm warn {deprecated}\n{"level": "info"}\n{\n[1/4] Resolving\n' * 300
    forms = {
        "run.jsonl": lines(run).encode(),
        "array.json": json.dumps(run).encode(),
        "windows.json": json.dumps(run, indent=2).replace("\n", "\r\n").encode("utf-8-sig"),
        "packed.json.gz": gzip.compress(json.dumps(run, indent="\t").encode()),
        "job.log": (foreign + "".join(f"2026-06-01T10:00:00Z {lines([each])}ok\n" for each in run)).encode(),
    }
    tables = []
    for name, data in forms.items():
        (root := tmp_path / name.replace(".", "-")).mkdir()
        (root / name).write_bytes(data)
        (root / "package.json").write_text('{\n  "type": "module"\n}\n')
        tables.append(public_rows(f"ci={root}", read_options=ReadOptions(1, batch_bytes=4000)))
    assert (len(tables[0]["turns"]), tables[0]["problems"]) == (5, [])
    assert tables[1:] == tables[:1] * 4


def test_a_lone_result_has_a_cost_and_no_count_of_calls(logs):
    counts = "SELECT turn_count, call_count, outcome FROM agents WHERE kind = 'main'"
    assert logs(json.dumps(result(3), indent=2), SPENT, counts, "SELECT text FROM messages", name="out.json") == [
        [("unprinted", 1, 30, 15, 315)],
        [(None, None, "completed")],
        [("Done.",)],
    ]


def test_a_run_is_whole_only_while_it_ends_in_a_result(history, logs):
    first, second = one_turn(history), one_turn(history)
    states = [first, [*first, result(1)], [*first, result(1), *second], [*first, result(1), *second, result(2)]]
    assert [logs(lines(state) + '{"type":"assi', TOTAL, ENDING, "FROM problems") for state in states] == [
        [[(1, 45)], [("unfinished", None)], []],
        [[(5, 105)], [("completed", None)], []],
        [[(6, 150)], [("unfinished", None)], []],
        [[(10, 210)], [("completed", None)], []],
    ]


@pytest.mark.parametrize(
    "resumed",
    [
        result(1, uuid="r2", usage={"output_tokens": 5}),
        result(2, result_index=0, model_usage_since_last_result=bill(1)),
    ],
    ids=["starts at 0", "carries its totals"],
)
def test_a_resumed_run_is_billed_once(history, logs, resumed):
    assert logs(lines([*one_turn(history), result(1), *one_turn(history), resumed]), TOTAL) == [[(10, 210)]]


def test_a_last_result_that_was_also_saved_alone_adds_nothing(history, logs):
    last = result(2, result_index=1)
    logs(json.dumps(last), name="last.json")
    assert logs(lines([*one_turn(history), result(1), *one_turn(history), last]), TOTAL) == [[(10, 210)]]


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("log_first", [True, False])
def test_transcripts_win_in_either_order(history, log_first, timed):
    run = lines(nested_run(history, timed=timed))
    if not log_first:
        history.query("FROM sessions")
    (history.root / "a.jsonl").write_text(run)
    Database([history.root], history.db).sync()
    assert history.query(SPENT) == [("a1", 3, 30, 15, 315), ("a2", 1, 10, 5, 105), ("main", 2, 20, 10, 210)]
    assert history.query("SELECT count(*), count(ts) FROM tool_calls") == [(3, 3)]
    assert history.query("SELECT agent_id, parent_agent_id, runs, outcome FROM agents ORDER BY tree_order") == [
        ("main", None, 1, "completed"),
        ("a1", "main", 1, "completed"),
        ("a2", "a1", 1, "completed"),
    ]


def test_partial_messages_give_the_final_output(history, logs):
    opening, response = one_turn(history)
    events = [
        {"type": "message_start", "message": response["message"] | {"content": []}},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 5}},
    ]
    start, delta = ({"type": "stream_event", "event": event, "session_id": "s1"} for event in events)
    assert logs(lines([opening, start, response, delta, result(1)]), SPENT) == [[("main", 1, 10, 5, 105)]]


def test_a_workflows_agents_are_known_from_its_progress(history, logs):
    steps = [{"agentId": "w1", "label": "cart", "state": "done", "toolCalls": 2, "model": MODEL}, {"label": "queued"}]
    progress = system("task_progress", tool_use_id="t1", workflow_progress=steps)
    agents = "SELECT agent_id, parent_agent_id, kind, description, outcome, reported_calls FROM agents WHERE delegated"
    assert logs(lines([init(), progress, progress | {"uuid": "again"}]), agents) == [
        [("w1", "main", "workflow", "cart", "completed", 2)]
    ]


@pytest.mark.parametrize(
    ("ending", "outcome"),
    [
        ({"subtype": "error_max_turns"}, ("max_turns", None)),
        ({"subtype": "error_max_budget_usd", "errors": ["Over $1"]}, ("failed", "Over $1")),
        ({"is_error": True, "result": "Invalid API key"}, ("failed", "Invalid API key")),
    ],
)
def test_the_result_says_how_a_run_ended(history, logs, ending, outcome):
    assert logs(lines([*one_turn(history), result(1, **ending)]), ENDING) == [[outcome]]


def test_what_cannot_be_read_is_named(history, logs, monkeypatch):
    opening, response = one_turn(history)
    logs("SystemMessage(subtype='init', data={'session_id': 's1'})\n", name="python.log")
    logs(lines([opening]).encode("utf-16"), name="powershell.json")
    logs("Build started\n".encode("utf-16"), name="other.log")
    logs(lines([opening]) + lines([response])[:-40] + "\n" + lines([result(1)]), name="torn.jsonl")
    monkeypatch.setattr(log, "MAX_LINE_BYTES", 300)
    problems = r"SELECT regexp_extract(path, '\w+\.\w+$'), line, kind, detail[:25] FROM problems ORDER BY 1"
    assert logs(json.dumps([opening, response]), problems, TOTAL, name="long.json") == [
        [
            ("long.json", 1, "too-long", "The line is longer than 1"),
            ("powershell.json", None, "unreadable", "The file is UTF-16; save "),
            ("python.log", None, "unreadable", "It looks like a log of Cl"),
            ("torn.jsonl", 2, "lost", "A message is cut off"),
        ],
        [(5, 105)],
    ]
