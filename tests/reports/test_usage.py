"""Spend by period, group and five-hour block."""

import json
import random
from datetime import UTC, datetime, timedelta

import pytest

from transcript_tools.render.terminal.grid import Screen
from transcript_tools.render.terminal.painter import result_screen
from transcript_tools.reports.resolving import resolve
from transcript_tools.reports.result import Request
from transcript_tools.reports.runner import run
from transcript_tools.store.database import Database


def usage(history, by=None, **filters):
    with Database([history.write()], history.db).open(sync=True) as connection:
        return run(connection, "usage", resolve(connection, filters), Request(by))


def pick(result, names):
    def shown(value):
        return f"{value.astimezone(UTC):%d %H:%M}" if isinstance(value, datetime) else value

    return [tuple(shown(row[name]) for name in names.split()) for row in result.table.dicts()]


def say_at(thread, *times, **fields):
    for time in times:
        moment = datetime.fromisoformat(time).replace(tzinfo=UTC) if isinstance(time, str) else time
        thread.history.now = moment - timedelta(seconds=1)
        thread.say(**fields)


def days(result):
    return [(str(day), turns) for day, turns in pick(result, "day turns")]


@pytest.fixture
def shop(history):
    main = history.session()
    main.prompt()
    child = main.delegate("a1", "Explore")  # 10 in, 5 out.
    child.say(input=1_000_000, output=0)
    main.result(child.spawn)
    say_at(main, "2026-06-01 12:00", input=2_999_940, output=5)
    say_at(main, "2026-07-02 12:00", input=0, output=100_000, read=1_000_000, write=200_000, gitBranch="fix")
    return history


def test_tokens_cost_and_the_subagents_share(shop):
    assert pick(usage(shop, "month"), "month turns total_tokens cost_usd subagent_tokens subagent_share") == [
        ("2026-07", 1, 1_300_000, 2.55, 0, 0),
        ("2026-06", 3, 3_999_960, 12.0, 1_000_000, 0.25),
    ]
    assert [str(week) for (week,) in pick(usage(shop, "week"), "week")] == ["2026-06-29", "2026-06-01"]
    assert pick(usage(shop, "project,branch,agent-type,model"), "project branch agent_type model cost_usd") == [
        ("/srv/shop", "main", "main", "claude-sonnet-4-6", 9.0),
        ("/srv/shop", "main", "Explore", "claude-sonnet-4-6", 3.0),
        ("/srv/shop", "fix", "main", "claude-sonnet-4-6", 2.55),
    ]


def test_an_unpriced_subagent_has_an_unknown_share(history):
    history.session().delegate("a1").say(model="mystery-1")
    assert pick(usage(history), "subagent_tokens subagent_cost_usd subagent_share unpriced_turns") == [
        (15, None, None, 1)
    ]


def test_the_table_at_80_columns(shop):
    assert result_screen(Screen(80), usage(shop)) == [
        "day         input  output  cache read  cache write  tokens    cost  subagents",
        "2026-07-02      0    100k        1.0M         200k    1.3M   $2.55         0%",
        "2026-06-01   4.0M      10           0            0    4.0M  $12.00        25%",
        "total        4.0M    100k        1.0M         200k    5.3M  $14.55        21%",
    ]


@pytest.mark.parametrize(
    ("tz", "first", "after", "day"),
    [
        ("Europe/Berlin", "2026-03-28 23:00", "2026-03-29 22:00", "2026-03-29"),
        ("America/New_York", "2026-11-01 04:00", "2026-11-02 05:00", "2026-11-01"),
        ("America/Havana", "2025-11-02 04:00", "2025-11-03 05:00", "2025-11-02"),
    ],
)
def test_filters_and_groups_cut_a_day_alike_when_clocks_change(history, tz, first, after, day):
    main = history.session()
    for edge in (first, after):
        say_at(main, datetime.fromisoformat(edge).replace(tzinfo=UTC) - timedelta(milliseconds=1), edge)
    assert [turns for _, turns in days(usage(history, tz=tz))] == [1, 2, 1]
    assert days(usage(history, tz=tz, since=day, until=day)) == [(day, 2)]


def test_the_command_cuts_days_in_the_local_zone(history, tt):
    say_at(history.session(), "2026-06-01 14:59", "2026-06-01 15:00", "2026-06-02 14:59")
    history.write()
    done = tt("usage", *history.options, "--since", "20260602", "--format", "json", env={"TZ": "Asia/Tokyo"})
    assert [(row["day"], row["turns"]) for row in json.loads(done.stdout)] == [("2026-06-02", 2)]


def test_a_block_opens_on_the_utc_hour_and_includes_its_last_instant(history):
    times = ["01 10:59", "01 15:00:00", "01 15:00:00.001", "01 19:59", "01 21:30", "03 07:00"]
    say_at(history.session(), *(f"2026-06-{time}" for time in times))
    assert pick(usage(history, "block", tz="Asia/Kolkata"), "block block_end turns is_open tokens_per_minute") == [
        ("03 07:00", "03 12:00", 1, False, None),
        ("01 21:00", "02 02:00", 1, False, None),
        ("01 15:00", "01 20:00", 2, False, None),
        ("01 10:00", "01 15:00", 2, False, None),
    ]


def test_filters_do_not_move_blocks(history):
    say_at(history.session("s1"), "2026-06-01 22:10")
    say_at(history.session("s2", cwd="/srv/blog"), "2026-06-02 01:00", "2026-06-02 04:00")
    for filters in ({"project": "blog"}, {"since": "2026-06-02"}):
        assert pick(usage(history, "block", **filters), "block turns") == [("02 04:00", 1), ("01 22:00", 1)]


def test_a_message_made_by_the_client_opens_a_block(history):
    main = history.session()
    say_at(main, "2026-06-01 10:10", model="<synthetic>", input=0, output=0, isApiErrorMessage=True)
    say_at(main, "2026-06-02 10:10", model="<synthetic>", input=0, output=0)
    say_at(main, "2026-06-01 12:00", "2026-06-02 12:00")
    assert pick(usage(history, "block"), "block turns") == [("02 10:00", 1), ("01 10:00", 1)]


def test_blocks_equal_a_walk_through_the_turns(history):
    dice, main, moment, expected = random.Random(1), history.session(), history.now, {}
    start = moment - timedelta(days=1)
    for _ in range(400):
        moment += timedelta(minutes=dice.choice([10, 30, 60, 90, 290, 300, 310]))
        say_at(main, moment)
        if moment - start > timedelta(hours=5):
            start = moment.replace(minute=0)
        expected[start] = expected.get(start, 0) + 1
    assert {row["block"]: row["turns"] for row in usage(history, "block").table.dicts()} == expected


def test_the_open_block_has_a_burn_rate(history):
    now, main = datetime.now(UTC).replace(microsecond=0), history.session()
    say_at(main, now - timedelta(minutes=50), input=200_000, output=0)
    assert pick(usage(history, "block"), "is_open tokens_per_minute") == [(True, None)]
    say_at(main, now - timedelta(minutes=20), input=100_000, output=0, gitBranch="fix")
    (row,) = usage(history, "block").table.dicts()
    assert (row["tokens_per_minute"], row["hourly_cost_usd"]) == (pytest.approx(10_000), 1.8)
    left = (row["block_end"] - datetime.now(UTC)) / timedelta(hours=1)
    assert row["projected_cost_usd"] == pytest.approx(0.9 + 1.8 * left, abs=0.05)
    split = usage(history, "block,branch")
    assert pick(split, "branch hourly_cost_usd") == [("main", 1.2), ("fix", 0.6)]
    assert result_screen(Screen(80), split)[-2].split()[:3] == ["$0.90", "10.0k", "$1.80"]
