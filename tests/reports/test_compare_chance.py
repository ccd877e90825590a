"""How often `compare` calls a difference, on invented runs. `pytest -s` prints the figures in docs/methods.md."""

import random
from math import exp

import pytest

from transcript_tools.reports.comparison.interval import change_interval
from transcript_tools.reports.comparison.periods import days_off
from transcript_tools.reports.comparison.runs import judge_runs

TRIALS = 400


def invented_runs(rng, sessions, runs_each, factor=1.0):
    """The size of a run is log-normal: one in twenty costs over five times the median.

    Half of that variance comes from the session, so its runs are alike.
    """
    runs = []
    for session in range(sessions):
        task = rng.gauss(0, 0.5**0.5)
        for _ in range(runs_each):
            size = exp(task + rng.gauss(0, 0.5**0.5))
            turns = 1 + round(6 * size**0.6 * rng.lognormvariate(0, 0.3))
            outcome = rng.choices(["completed", "failed", "max_turns"], [8, 1, 1])[0]
            runs.append(
                {"session_id": session, "delegated": True, "subtree_agents": 1, "unfinalised_turns": 0}
                | {"cost_usd": 0.2 * size * factor, "turns": turns, "errors": rng.randrange(1 + turns // 3)}
                | {"duration_ms": 9000 * turns * rng.lognormvariate(0, 0.7)}
                | {f"{each}_rate": int(outcome == each) for each in ("completed", "failed", "max_turns")}
            )
    return runs


def verdicts(before, after, runs_each, factor=1.0, trials=TRIALS):
    """For each trial, the verdict on each metric."""
    rng = random.Random(1)
    sides = (
        (invented_runs(rng, before, runs_each), invented_runs(rng, after, runs_each, factor)) for _ in range(trials)
    )
    return [{row["metric"]: row["verdict"] for row in judge_runs(*both)} for both in sides]


@pytest.mark.parametrize(
    ("before", "after", "runs_each", "most"),
    [
        (5, 5, 1, 0.05),
        (40, 5, 1, 0.05),
        (20, 20, 1, 0.06),
        (8, 8, 4, 0.06),
        (2, 2, 5, 0.06),
        (3, 3, 5, 0.06),
        (10, 1, 5, 0.1),
        (1, 1, 10, 0.1),
        (2, 1, 5, 0.15),
    ],
)
def test_equal_populations_are_rarely_called_different(before, after, runs_each, most):
    trials = verdicts(before, after, runs_each)
    on_cost = sum(trial["cost_usd"] != "unclear" for trial in trials) / TRIALS
    on_any = sum(set(trial.values()) != {"unclear"} for trial in trials) / TRIALS
    print(f"\n{before} and {after} sessions of {runs_each} runs: cost {on_cost:.1%}, any of seven {on_any:.1%}")
    assert on_any <= most


@pytest.mark.parametrize(("runs", "factor", "least"), [(10, 0.2, 0.6), (20, 0.5, 0.15), (60, 0.5, 0.6)])
def test_a_real_saving_is_found_and_never_called_a_rise(runs, factor, least):
    found = [trial["cost_usd"] for trial in verdicts(runs, runs, 1, factor, trials=100)]
    print(f"\n{runs} runs a side, cost times {factor}: lower in {found.count('lower')}%")
    assert found.count("lower") >= least * 100 and "higher" not in found


@pytest.mark.parametrize(
    ("days", "weekdays", "busy"), [(7, 5, 1), (7, 7, 0.5), (10, 5, 0.8), (30, 5, 0.9), (14, 7, 0.2)]
)
def test_equal_periods_are_rarely_called_different_without_their_days_off(days, weekdays, busy):
    rng, different = random.Random(1), 0
    for _ in range(TRIALS):
        first = rng.randrange(7)
        active = [day for day in range(2 * days) if (first + day) % 7 < weekdays and rng.random() < busy]
        kept = days - days_off(active, days)
        sides = [[[rng.lognormvariate(0, 0.5)] for day in active if day // days == side] for side in (0, 1)]
        low, high = change_interval(*(side + [[0]] * (kept - len(side)) for side in sides))
        different += not low <= 0 <= high
    print(f"\n{days} days, work on {busy:.0%} of {weekdays} a week: {different / TRIALS:.1%}")
    assert different <= 0.03 * TRIALS


def test_with_five_runs_a_side_the_interval_reaches_from_the_nearest_pair_to_the_farthest():
    before, after = [[1], [2], [3], [4], [5]], [[11], [12], [13], [14], [20]]
    assert change_interval(before, after) == (6, 19)
    assert change_interval(before[1:], after) is None


def test_the_same_runs_give_the_same_interval_whatever_came_before():
    from transcript_tools.reports.comparison.interval import _other_deals

    before, after = [[n] for n in range(30)], [[n * n / 9] for n in range(30)]
    first = change_interval(before, after)
    _other_deals.cache_clear()
    assert change_interval(before, after) == first


def test_one_odd_session_is_no_change_however_many_runs_it_has():
    usual = [[1.0, 1.1, 0.9]] * 6
    low, high = change_interval(usual, [*usual, [9.0] * 40])
    assert low <= 0 < high
