"""What filled a context. The guess for a text is a token for every 3 characters, and 20 more."""

import json
from pathlib import Path

import pytest

from transcript_tools.errors import NotFound
from transcript_tools.render.formats import result_text
from transcript_tools.render.terminal.grid import Screen
from transcript_tools.render.terminal.painter import result_screen
from transcript_tools.reports.lookup import choose_thread
from transcript_tools.reports.result import Request
from transcript_tools.reports.runner import run
from transcript_tools.store.database import Database
from transcript_tools.views.text import width_of

SHARES = "kind tool target measured_tokens estimated_tokens"


def opened(history):
    return Database([history.write()], history.db).open(sync=True)


def rows(history, part, columns, by=None):
    """Of a part of the context report, or with a grouping, of the contributors."""
    result = report(history, by=by)
    return pick(result if by else result.parts[part], columns)


def compactions(history, columns, limit=None):
    with opened(history) as connection:
        return pick(run(connection, "compactions", {}, Request(limit=limit)), columns)


def pick(result, columns):
    return [tuple(row[column] for column in columns.split()) for row in result.table.dicts()]


def report(history, format="json", by=None):
    with opened(history) as connection:
        return run(connection, "context", {}, Request(by, arguments={"id": "s1"}, format=format))


def usage(read, write, output=100):
    return {"input": 0, "read": read, "write": write, "output": output}


def read(thread, name, chars, turn):
    thread.tool("Read", "x" * chars, turn=turn, file_path=f"/srv/shop/{name}")


@pytest.fixture
def shop(history):
    main = history.session()
    main.prompt("Fix it.")
    read(main, "a.py", 30_000, usage(0, 20_000))
    read(main, "b.py", 15_000, usage(20_000, 10_100))
    read(main, "c.py", 60_000, usage(30_100, 5_100))
    main.compact(before=55_300, after=2_000)
    read(main, "a.py", 30_000, usage(19_000, 3_000))
    read(main, "d.py", 3_000, usage(22_000, 10_100))
    main.say(**usage(32_100, 1_100))
    return history


def test_size_turn_by_turn(shop):
    assert rows(shop, "turns", "turn context_tokens growth_tokens compacted") == [
        (1, 20_000, None, False),
        (2, 30_100, 10_100, False),
        (3, 35_200, 5_100, False),
        (4, 22_000, -13_200, True),
        (5, 32_100, 10_100, False),
        (6, 33_200, 1_100, False),
    ]


def test_contributors_and_their_cost_over_the_turns_that_carried_them(shop):
    # A token costs $3.75 a million to write, and $0.30 in each later turn. No turn carried c.py.
    assert rows(shop, "contributors", f"{SHARES} carried_turns cost_usd") == [
        ("summary", None, None, 22_000, 0, 3, 0.03015),
        ("result", "Read", "/srv/shop/a.py", 20_000, 0, 2, 0.081),
        ("result", "Read", "/srv/shop/c.py", 0, 20_000, 0, 0),
        ("start", None, None, 20_000, 0, 3, 0.087),
        ("result", "Read", "/srv/shop/b.py", 5_000, 0, 1, 0.01875),
        ("result", "Read", "/srv/shop/d.py", 1_000, 0, 1, 0.00375),
        ("output", None, None, 500, 0, 2, 0.00156),
    ]


def test_what_arrives_together_shares_the_growth_by_estimate(history):
    main = history.session()
    main.tool("Bash", "x" * 2_940, turn=usage(0, 10_000), command="ls")
    main.prompt("y" * 8_940)
    main.say(**usage(10_000, 2_100))
    assert rows(history, "contributors", "turn growth_tokens kind measured_tokens estimated_tokens", "turn,kind") == [
        (1, 10_000, "start", 10_000, 0),
        (2, 2_100, "prompt", 0, 1_500),
        (2, 2_100, "result", 0, 500),
        (2, 2_100, "output", 100, 0),
    ]


@pytest.mark.parametrize(("size", "remainder"), [(19_100, ("other", 8_900)), (6_100, ("removed", -4_100))])
def test_a_result_is_not_blamed_for_what_its_text_cannot_explain(history, size, remainder):
    main = history.session()
    main.tool("Bash", "x" * 240, turn=usage(0, 10_000), command="ls")
    main.say(**usage(0, size))
    found = rows(history, "contributors", "kind estimated_tokens")
    assert set(found) == {("start", 0), ("output", 0), ("result", 100), remainder}


def test_skills_written_files_and_long_first_prompts_go_by_their_names(history):
    main = history.session()
    main.prompt("p" * 5_940)
    main.tool("Skill", "Launching", turn=usage(0, 12_000), skill="deploy")
    main.tool("Write", "x" * 90, turn=usage(12_000, 7_100, 3_000), file_path="/a", content="x" * 9_000)
    main.say(**usage(19_100, 3_050))
    assert rows(history, "contributors", SHARES) == [
        ("start", None, None, 0, 10_000),
        ("result", "Skill", "deploy", 7_000, 0),
        ("output", "Write", "/a", 3_000, 0),
        ("prompt", None, "p" * 500, 0, 2_000),
        ("output", None, None, 100, 0),
        ("result", "Write", "/a", 50, 0),
    ]


def test_nothing_is_measured_against_an_output_that_never_became_final(history):
    main = history.session()
    read(main, "a.py", 3_000, usage(0, 10_000, 50) | {"stop": None})
    main.say(**usage(10_000, 1_050))
    assert rows(history, "contributors", "kind measured_tokens estimated_tokens") == [
        ("start", 10_000, 0),
        ("result", 0, 1_000),
        ("output", 0, 50),
    ]


def test_what_a_compaction_dropped_and_what_was_read_again(shop):
    assert rows(shop, "compactions", "after_turn pre_tokens next_tokens dropped_tokens rereads") == [
        (3, 55_300, 22_000, 33_300, [{"file": "/srv/shop/a.py", "reads": 1, "tokens": 10_000, "cost_usd": 0.0405}])
    ]


def test_each_compaction_names_its_own_largest_contributors(shop):
    main = shop.threads[0]
    main.add("system", subtype="microcompact_boundary", microcompactMetadata={"trigger": "auto", "preTokens": 33_300})
    read(main, "e.py", 90_000, usage(0, 25_000))
    main.compact(before=55_100)
    found = compactions(shop, "kind contributors")
    assert [(kind, [(c["target"], c["tokens"]) for c in largest][:2]) for kind, largest in found] == [
        ("full", [("/srv/shop/e.py", 30_000), ("/srv/shop/a.py", 10_000)]),
        ("micro", [("/srv/shop/a.py", 10_000), ("/srv/shop/d.py", 1_000)]),
        ("full", [("/srv/shop/c.py", 20_000), ("/srv/shop/a.py", 10_000)]),
    ]


def test_only_the_threads_of_the_rows_shown_are_explained(shop):
    other = shop.session("s2")
    read(other, "z.py", 3_000, usage(0, 10_000))
    other.compact(before=11_100)
    with opened(shop) as connection:
        result = run(connection, "compactions", {}, Request(limit=1))
    assert result_screen(Screen(80), result)[2:] == [
        "  filled by Read z.py ~1.0k, replies ~100",
        "",
        "Showing 1 of 2 rows; --limit 0 shows all.",
    ]


def test_costs_add_up_to_the_input_cost_of_the_turns(history):
    main = history.session()
    read(main, "a.py", 30_000, usage(5_000, 15_000) | {"input": 1_000})
    read(main, "b.py", 15_000, usage(0, 31_100))  # The cache had expired.
    main.say(**usage(10_000, 2_000))  # The context shrank.
    main.say(**usage(0, 0))  # A gateway reported nothing.
    main.say(**usage(0, 0) | {"input": 14_000})
    found = rows(history, "contributors", "measured_tokens estimated_tokens cost_usd")
    assert sum(measured + estimated for measured, estimated, _ in found) == 14_000
    assert sum(cost for *_, cost in found) == pytest.approx((15_000 * 3 + 15_000 * 0.3 + 48_100 * 3.75) / 1e6)


def test_an_unpriced_context_has_no_cost(history):
    history.session().say(model="mystery-1")
    assert rows(history, "contributors", "kind cost_usd") == [("start", None)]


def test_choosing_an_agent(history):
    old, new = history.session("s1"), history.session("s2")
    for parent, name, kind in ((old, "b7", "Plan"), (new, "a1", "Explore"), (new, "a12", "Plan")):
        parent.delegate(name, kind).say()
    with opened(history) as connection:

        def choose(agent=None, **parameters):
            return tuple(choose_thread(connection, parameters, {"agent": agent}).values())

        assert choose() == ("s2", "main")
        assert choose("main", session="s1") == ("s1", "main")
        assert choose("a1") == ("s2", "a1")
        assert choose("b") == ("s1", "b7")
        assert choose(agent_type="plan") == ("s2", "a12")
        with pytest.raises(NotFound, match="fits 2 agents"):
            choose("a")
        with pytest.raises(NotFound, match="No agent matches"):
            choose("b7", session="s2")


def test_the_screen_at_80_columns(shop):
    lines = result_screen(Screen(80), report(shop, "table"))
    assert lines[6:14] == [
        "35.2k ┤    ▂▂▂▂████    ▄▄▄▄▆▆▆▆",
        "      │    ████████    ████████",
        "      │▄▄▄▄████████▆▆▆▆████████",
        "17.6k ┤████████████████████████",
        "      │████████████████████████",
        "      │████████████████████████",
        "      └────────────▲───────────",
        "       turns 1 to 6; ▲ follows a compaction",
    ]
    start = lines.index("Compactions")
    assert lines[start + 1 : start + 5] == [
        "after turn  trigger  before  next turn  dropped  read again  costing",
        "3           auto      55.3k      22.0k    33.3k      1 file    $0.04",
        "  filled by Read c.py ~20.0k, Read a.py ~10.0k, Read b.py ~5.0k",
        "  read again a.py ~10.0k",
    ]


def test_a_session_without_turns(history):
    history.session().prompt()
    assert (
        result_screen(Screen(80), report(history, "table"))[-1]
        == "No turn of this agent records the size of its context."
    )


def test_many_turns_and_hostile_text_fit_the_screen(history):
    main = history.session()
    for i in range(200):
        main.tool("Bash", "x" * 300, turn=usage(0, 1_000 + 200 * i), command="\x1b[2J漢字\n" * 40)
    main.compact()
    parts = report(history, "table")
    for width in (80, 160):
        lines = result_screen(Screen(width), parts)
        assert max(map(width_of, lines)) == width
        assert "\x1b" not in "".join(lines)


def test_a_context_that_was_compacted_before_the_first_turn_is_no_start(history):
    main = history.session()
    main.compact(before=900_000)
    main.say(turn=usage(0, 20_000))
    assert report(history, "table").parts["kinds"].table.rows[0][:3] == ("summary", None, 1)


def test_documents(shop):
    parts = report(shop)
    document = json.loads(result_text(parts, "json"))
    assert (document["peak_context_tokens"], len(document["turns"])) == (35_200, 6)
    assert document["compactions"][0]["rereads"][0]["file"] == "/srv/shop/a.py"
    assert result_text(parts, "csv").splitlines()[4].startswith("s1,main,main,4,")
    assert result_text(parts, "markdown").startswith("# Context of main: Fix it.\n")


def test_the_commands(tt):
    root = ("--root", Path(__file__).parents[2] / "sample_data")
    assert tt("context", "--agent", "a6e4", *root).stdout.startswith("Context of Explore: Find uses of totals\n")
    assert tt("context", "--by", "turn", *root).stdout.splitlines()[1].split()[:2] == ["1", "30.6k"]
    assert [len(row["contributors"]) for row in json.loads(tt("compactions", "--format", "json", *root).stdout)] == [
        3
    ] * 3


def test_the_latest_rows_are_explained_from_their_stretches_alone_as_from_the_whole_thread(history):
    main = history.session()
    for name, chars in (("a.py", 3_000), ("b.py", 6_000), ("c.py", 9_000)):
        read(main, name, chars, usage(0, 10_000))
        main.say(**usage(10_000, 100 + chars // 3))
        main.add("system", subtype="microcompact_boundary", microcompactMetadata={"trigger": "auto"})
        read(main, "z.py", 1_500, usage(10_000, 200 + chars // 3))
        main.compact(before=10_800 + chars // 3)
    whole = compactions(history, "contributors")
    assert [(found[0]["target"][-4:], found[0]["tokens"]) for (found,) in whole] == [
        *[("c.py", 3_000)] * 2,
        *[("b.py", 2_000)] * 2,
        *[("a.py", 1_000)] * 2,
    ]
    for count in range(1, 7):
        found = compactions(history, "contributors", count)
        assert found == whole[:count]


def test_statistics_keep_micro_compactions_apart_and_say_how_many_are_untimed(history):
    main = history.session()
    for subtype, data in (("microcompact", {"preTokens": 10}), ("compact", {"preTokens": 90, "durationMs": 5000})):
        main.say()
        main.add("system", subtype=f"{subtype}_boundary", **{f"{subtype}Metadata": data | {"trigger": "auto"}})
    main.say()
    main.compact(before=110)
    with opened(history) as connection:
        row = run(connection, "compactions", {}, Request("agent_type")).table.first()
    names = "compactions", "micro", "median_pre_tokens", "median_turns_between", "duration_ms", "untimed_compactions"
    assert [row[name] for name in names] == [2, 1, 100, 1.5, 5000, 1]
