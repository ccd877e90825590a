"""The windows of a plan's limits, from each kind of reading."""

import json
from datetime import timedelta

import pytest
import runs
from builder import START

import transcript_tools as tt

DOLLAR = {"model": "claude-opus-5", "input": 0, "output": 40_000}
NOON = int(START.timestamp()) + 2 * 3600  # So the five hours begin at 07:00.
MINUTE = 60_000


def refuse(thread, text="You've hit your limit", **fields):
    thread.say(text, model="<synthetic>", isApiErrorMessage=True, error="rate_limit", **fields)


def rejected(window="five_hour", resets_at=NOON):
    return {"quotaLimits": {"status": "rejected", "rateLimitType": window, "resetsAt": resets_at}}


def limits(history, *by, **filters):
    return tt.load(history.write(), ":memory:").limits(*by, **filters)


def test_a_window_has_what_was_spent_in_it_and_is_locked_from_its_first_refusal(history):
    history.now = START - timedelta(hours=4)
    shop, blog = history.session("s1"), history.session("s2", cwd="/srv/blog")
    shop.say(**DOLLAR)  # Before the window.
    history.wait(hours=2)
    for thread in (shop, blog, blog, blog):
        thread.say(**DOLLAR)
    blog.say(**DOLLAR | {"model": "us.anthropic.claude-opus-5"})  # On no plan.
    for thread, minutes in ((shop, 30), (blog, 40)):
        history.now = START + timedelta(minutes=minutes, seconds=-1)
        refuse(thread, **rejected(resets_at=NOON - (thread is blog)))
    history.wait(hours=2)
    shop.say(**DOLLAR)  # After it.
    columns = "window", "used_percent", "hit", "locked_ms", "cost_usd"
    assert limits(history)[columns].rows() == [("five_hour", 100, True, 90 * MINUTE, 4)]
    assert limits(history, "project")["project", "cost_usd", "cost_share"].rows() == [
        ("/srv/blog", 3, 0.75),
        ("/srv/shop", 1, 0.25),
    ]
    assert limits(history, since="2026-06-01T11:00Z", project="shop")["cost_usd"].to_list() == [1]
    assert limits(history, since="2026-06-02").is_empty()


def test_a_lockout_ends_when_work_goes_on_and_a_models_window_holds_only_that_model(history):
    main = history.session()
    main.say(**DOLLAR)
    refuse(main, **rejected("seven_day_opus"))
    history.wait(minutes=10, seconds=-1)
    main.say(model="claude-sonnet-4-6", input=1_000_000)
    assert limits(history)["locked_ms", "cost_usd"].rows() == [(10 * MINUTE, 1)]


@pytest.mark.parametrize(
    ("words", "hours"), [("2pm (Europe/Berlin)", [12]), ("12:30am (Pacific/Auckland)", [12.5]), ("2pm (Mars/Gale)", [])]
)
def test_an_older_client_names_the_reset_in_words(history, words, hours):
    refuse(history.session(), f"You've hit your session limit · resets {words}")
    assert history.query("SELECT (epoch(resets_at) - epoch(DATE '2026-06-01')) / 3600 FROM limit_readings") == [
        (hour,) for hour in hours
    ]


def test_sources_are_kept_apart(history):
    for name in ("ann", "bob"):
        thread = history.session(name, folder=name)
        thread.say(**DOLLAR)
        if name == "ann":
            refuse(thread, **rejected())
    t = tt.load([f"{name}={history.write() / 'projects' / name}" for name in ("ann", "bob")], ":memory:")
    assert t.limits()["source", "cost_usd"].rows() == [("ann", 1)]
    assert t.limits(source="bob").is_empty()


def test_a_printed_runs_readings_count_beside_its_transcript_and_extra_usage_is_no_lockout(history):
    main = history.session()
    main.say(**DOLLAR)
    week = {"seven_day": {"utilization": 0.425, "resetsAt": NOON + 86400}, "broken": {"resetsAt": "soon"}}
    info = rejected()["quotaLimits"] | {"isUsingOverage": True, "unifiedWindows": week}
    event = {"type": "rate_limit_event", "rate_limit_info": info, "session_id": "s1", "uuid": "e1"}
    log = [runs.init(), *runs.printed(main), event]
    (history.root / "run.jsonl").write_text("".join(json.dumps(message) + "\n" for message in log))
    assert limits(history)["window", "used_percent", "hit", "locked_ms", "cost_usd"].rows() == [
        ("seven_day", 42.5, False, 0, 1),
        ("five_hour", 100, False, 0, 1),
    ]


def test_without_readings_the_screen_says_how_to_get_them(history, tt):
    history.session().say()
    history.write()
    assert "`tt statusline install` records" in " ".join(tt("limits", *history.options).stdout.split())


def test_the_screen_splits_the_fullest_window(history, tt):
    main = history.session()
    main.prompt("Ship it.")
    main.say(**DOLLAR)
    refuse(main, **rejected())
    history.write()
    lines = [" ".join(line.split()) for line in tt("limits", "--tz", "UTC", *history.options).stdout.splitlines()]
    assert lines[1].startswith("five_hour 2026-06-01 12:00 100% 1h59m 1 40.0k $1.00")
    assert lines[5:8:2] == ["The fullest window, by session up to 2026-06-01 12:00", "s1 Ship it. 1 $1.00 100%"]
