"""What screens say around their rows."""

import json

import pytest
from pages import figures, text_of
from runs import result

from transcript_tools import load
from transcript_tools.cli import build
from transcript_tools.render.terminal.grid import Screen
from transcript_tools.render.terminal.painter import result_screen
from transcript_tools.reports.resolving import resolve
from transcript_tools.reports.result import Request
from transcript_tools.reports.runner import run
from transcript_tools.store.database import Database


def screen(database, name, filters=None, limit=None, **arguments):
    with database.open(sync=True) as connection:
        request = Request(limit=limit, arguments=arguments, format="table")
        return "\n".join(result_screen(Screen(), run(connection, name, resolve(connection, filters or {}), request)))


@pytest.mark.parametrize("name", ["agents", "chains"])
def test_whole_totals_under_a_filter_that_cuts_agents_are_said_to_be_whole(sample, name):
    filters = [{}, {"agent_type": "Explore"}, {"model": "haiku"}, {"since": "2020-01-01"}]
    assert ["whole totals" in screen(sample, name, each) for each in filters] == [False, False, True, True]


def test_only_a_limit_of_zero_shows_long_texts_whole(history):
    main, text = history.session(), "line\n" * 30 + "The end."
    main.say()
    main.prompt("[Request interrupted by user]")
    main.prompt(text)
    main.delegate("a1").say(text)
    database = Database([history.write()], ":memory:")
    for name, arguments in (("corrections", {}), ("session", {"id": "a1"})):
        shown = [screen(database, name, limit=limit, **arguments) for limit in (None, 5, 0)]
        assert ["The end." in each for each in shown] == [False, False, True]


def test_the_report_of_a_lone_result_leaves_nothing_to_come(tmp_path):
    log = tmp_path / "run.json"
    log.write_text(json.dumps(result(1, written_at="2026-06-01T10:00:00Z")))
    load(log, ":memory:").report(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "it is unknown what was delegated." in text_of(page, "card-cost")
    assert "Working it out" not in page
    assert (figures(page)["agents"], figures(page)["prompts"]) == ("unknown", "unknown")


def test_an_apps_callback_is_listed_only_if_it_took_time(history):
    hooks = [{"command": "callback"}, {"command": "callback", "durationMs": 900}, {"command": "./notify"}]
    for hook in hooks:
        history.session(f"s{hooks.index(hook)}").add("system", subtype="stop_hook_summary", hookInfos=[hook])
    assert load(history.write(), ":memory:").hooks()["command", "runs"].rows() == [("callback", 1), ("./notify", 1)]


def test_an_empty_period_names_the_day_of_the_latest_session(history, capsys):
    history.session().say()
    history.query("SELECT 1")
    said = []
    for since in ("2026-06-01", "2026-06-02"):
        build(["failures"])(["failures", "--since", since, *history.options], standalone_mode=False)
        said.append(capsys.readouterr().err)
    assert said == ["", "No session falls in this period. The latest one ended on 2026-06-01.\n"]
