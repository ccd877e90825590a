"""What holds of the replay and the advice on any history.

REPLAY_ROOTS names more folders of transcripts to check, separated as in PATH.
"""

import os
import random
from pathlib import Path

import pytest
from builder import History
from invented import invent

from transcript_tools.reports.advice.build import in_brief
from transcript_tools.reports.advice.replay import Compaction, replay
from transcript_tools.reports.advice.study import AdviceContext
from transcript_tools.reports.result import Request
from transcript_tools.reports.runner import run
from transcript_tools.store.database import Database
from transcript_tools.store.query import query

ROOTS = [Path(__file__).parents[2] / "sample_data", *filter(None, os.environ.get("REPLAY_ROOTS", "").split(os.pathsep))]
MODELS = ["claude-opus-5", "claude-haiku-5-5", "claude-fable-5-2", "us.anthropic.claude-sonnet-4-5-v1:0", "homemade"]
ADVISOR = {"type": "advisor_message", "model": "claude-opus-5", "input_tokens": 9000, "output_tokens": 700}
ODDITIES = [
    {"speed": "fast"},
    {"inference_geo": "us"},
    {"server_tool_use": {"web_search_requests": 2}},
    {"iterations": [ADVISOR]},
]


def spend(history, rng):
    """Threads whose contexts grow, shrink, go cold and change their model and cache, at random."""
    mains = [history.session(f"spend-{n}") for n in range(2)]
    for thread in [*mains, mains[0].delegate("b1", "Explore"), mains[1].delegate("b2", "reviewer")]:
        size, cached, model, hour = rng.choice([20_000, 70_000, 300_000]), 0, rng.choice(MODELS), rng.random() < 0.5
        thread.prompt()
        for _ in range(60):
            minutes = rng.choice([0] * 12 + [7, 90])
            history.wait(minutes=minutes)
            grown = rng.choice([500, 3000, 15_000])
            size = int(size * rng.choice([1] * 20 + [0.95, 0.3])) + grown
            read = 0 if minutes > (60 if hour else 5) or rng.random() < 0.05 else min(cached, size - grown)
            usage = {"cache_creation": {"ephemeral_1h_input_tokens": (size - read) * rng.choice([hour] * 9 + [1])}}
            turn = {"model": model, "read": read, "write": size - read, "output": rng.randrange(2000)}
            turn["usage"] = usage | (rng.choice(ODDITIES) if rng.random() < 0.1 else {})
            if rng.random() < 0.03:
                thread.say(**turn | {"output": 0}, stop="refusal")
            thread.tool(rng.choice(["Read", "Bash"]), "x" * grown * 2, turn=turn, file_path="/srv/shop/a.py")
            cached, model = size, rng.choice([model] * 30 + MODELS)


def check(connection, values):
    """Gives the advice."""
    recorded = query(connection, "SELECT coalesce(sum(cost_usd), 0) FROM selected_turns", values).rows[0][0]
    unchanged = replay(AdviceContext(connection, values, 0), [{}], Compaction())
    assert sum(row["replayed_usd"] for row in unchanged) == pytest.approx(recorded, abs=1e-6)
    if not recorded:
        return []
    result = run(connection, "advise", values, Request())
    advice = result.table.dicts()
    best = [row for row in advice if row["saving_usd"] and not row["advice"].startswith("unused-")][:1]
    brief = in_brief(connection, values, result.parts["summary"].table.first())["advice"].table.dicts()
    assert brief == [pytest.approx(row, abs=2e-6) for row in best]  # The order of a sum can tip its last digit.
    savings = [row["saving_usd"] for row in advice if row["saving_usd"] is not None]
    assert savings == sorted(savings, reverse=True)
    for row in advice:
        assert row["fix"].endswith(f": `{row['line']}`")
        if row["advice"] == "recurring-failure":  # It says what was spent, and promises no saving.
            assert row["saving_usd"] is None and 0 < row["basis_usd"] <= recorded, row
            continue
        assert row["saving_ms"] or 0 < row["saving_usd"] <= row["basis_usd"] <= recorded + 1e-6, row
    return advice


@pytest.mark.parametrize("seed", range(3))
def test_an_unchanged_replay_costs_what_was_recorded_and_no_saving_exceeds_its_cost(tmp_path, seed):
    history, rng = History(tmp_path), random.Random(seed)
    invent(history, rng)
    began = history.now
    spend(history, rng)
    middle = began + (history.now - began) / 3
    with Database([history.write()], ":memory:").open(sync=True) as connection:
        assert check(connection, {})
        for values in ({"since": middle}, {"model": ["claude-opus-5"]}, {"session": "spend-0", "until": middle}):
            check(connection, values)


@pytest.mark.parametrize("root", ROOTS, ids=lambda root: Path(root).name)
def test_the_same_holds_of_a_folder_of_transcripts_and_its_sessions(root):
    with Database([root], ":memory:").open(sync=True) as connection:
        check(connection, {})
        sessions = run(connection, "sessions", {}, Request(sort="cost", limit=3 if root == ROOTS[0] else 0))
        assert sessions.count
        for row in sessions.table.dicts():
            check(connection, {"session": row["session_id"]})
