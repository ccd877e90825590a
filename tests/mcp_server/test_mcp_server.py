"""`tt mcp`, through the SDK's own client."""

import os
import re
import sys

import anyio
import pytest
from asking import ask, text_of, tools_of
from builder import COMMAND
from mcp import Client, StdioServerParameters

from transcript_tools.cli.mcp import mcp
from transcript_tools.cli.options import Source
from transcript_tools.errors import TranscriptToolsError
from transcript_tools.mcp import sql
from transcript_tools.mcp.pages import PAGE_BYTES, Answer, page_of
from transcript_tools.store.database import Database
from transcript_tools.store.lock import is_locked

DOLLAR = {"model": "claude-opus-5", "input": 200_000, "output": 0}


@pytest.fixture
def database(history):
    main = history.session("5e551011")
    main.prompt("Fix the cart.")
    child = main.delegate("a1b2c3d4e5", "code-reviewer", task="Review the cart.")
    child.say("The total ignores tax.", **DOLLAR)
    main.result(child.spawn, "The total ignores tax.")
    main.result(main.call("Agent", prompt="Look.", subagent_type="Explore"))
    return Database([history.write()], history.db)


def test_as_a_process_it_syncs_for_each_call_and_holds_nothing_between(history, database):
    history.session("07e4", cwd="/srv/vault").prompt("Open the vault.")
    history.write()
    arguments = [*COMMAND[1:], "mcp", *history.options, "--workers", "2"]
    environment = {**os.environ, "CLAUDE_PROJECT_DIR": str(history.root)}
    history.session("0ddba11", cwd=str(history.root)).say(**DOLLAR)
    history.write()
    faults = []

    async def hear(message):
        faults.extend([message] if isinstance(message, Exception) else [])

    async def run():
        server = StdioServerParameters(command=COMMAND[0], args=arguments, env=environment)
        async with Client(server, message_handler=hear) as client:
            first = text_of(await client.call_tool("sessions", {}))
            assert not is_locked(str(history.db))
            history.threads[-1].say(**DOLLAR)
            assert history.query("SELECT count(*) FROM sessions") == [(3,)]  # Another process can write.
            history.threads[-1].say(**DOLLAR)
            history.write()
            return first, text_of(await client.call_tool("sessions", {})), client.instructions

    first, second, instructions = anyio.run(run)
    assert (first.split()[-2], second.split()[-2], faults) == ("$1.00", "$3.00", [])
    assert "vault" not in first + second
    assert len(instructions.encode()) < 2048


def test_every_tool_is_read_only_and_describes_its_arguments(database):
    tools = tools_of(database)
    assert (
        " ".join(tools)
        == "sessions session advise usage limits agents audit failures corrections files permissions compare search "
        "show sql"
    )
    for tool in tools.values():
        assert tool.annotations.read_only_hint and len(tool.description.encode()) < 2048
        assert all(field["type"] and field["description"] for field in tool.input_schema["properties"].values())
        assert not tool.input_schema["properties"].keys() & {"config", "agents"}


def test_the_way_to_what_a_reviewer_found(database):
    guess, runs, card, hits = ask(
        database,
        ("agents", {"agent_type": "reviewer"}),
        ("agents", {"agent_type": "code-reviewer", "since": "2026-06-01", "until": None}),
        ("session", {"id": "a1b2c3d4"}),
        ("search", {"text": "ignores tax", "agent_type": "code-reviewer"}),
    )
    assert guess.startswith("ERROR No agent type is named 'reviewer'.")
    assert guess.endswith("<quoted> Explore, code-reviewer, main </quoted>")
    assert re.search(r"code-reviewer +Review the cart. +a1b2c3d4 +opus-5 +done", runs)
    assert "Answered\n  The total ignores tax.\n" in card
    assert re.search(r"code-reviewer a1b2c3d4e5 seq=\d+ \w+: The total ignores tax.", hits)


def test_one_name_stands_for_a_list_of_it(database):
    as_text, as_list = ask(database, ("usage", {"by": "day,model"}), ("usage", {"by": ["day", "model"]}))
    assert as_text == as_list and "opus-5" in as_text
    (both,) = ask(database, ("agents", {"agent_type": ["Explore", "code-reviewer"]}))
    assert "Explore" in both and "code-reviewer" in both
    assert tools_of(database)["agents"].input_schema["properties"]["agent_type"]["type"] == "array"


def test_a_caveat_that_a_screen_has_wrapped_is_not_repeated():
    assert page_of(Answer(["Cost is a", "lower bound."], ["Cost is a lower bound."]), 1).count("bound") == 1


def test_a_result_is_what_the_command_prints_with_its_caveats(database, history, tt):
    [text] = ask(database, ("usage", {"by": ["model"]}))
    assert f"<quoted>\n{tt('usage', '--by', 'model', *history.options).stdout}</quoted>" in text
    assert "$1.00+" in text and "1 of 2 agents left no usage" in text


def test_an_error_has_its_cause(database):
    calls = [("usage", {"since": "last week"}), ("sessions", {"limit": -1, "colour": 1}), ("sessions", {"page": 2})]
    date, arguments, page = ask(database, *calls)
    assert date.startswith("ERROR 'last week' is not a date. Use 2026-06-01")
    assert re.fullmatch(r"ERROR `limit`: .* 0\. `colour`: .* This tool takes: since, .*, page\.", arguments)
    assert page == "ERROR There is no page 2. The last is 1."


@pytest.mark.parametrize("lines", [[f"row {i}   " + "語" * 90 for i in range(300)], ["head", "😀" * 20_000]])
def test_pages_are_bounded_lose_nothing_and_each_has_the_caveats(lines):
    pages = []
    while not pages or "page=" in pages[-1]:
        pages.append(page_of(Answer(lines, ["A lower bound."]), len(pages) + 1))
    assert len(pages) > 1
    assert all(len(page.encode()) < PAGE_BYTES + 500 and "A lower bound.\n</quoted-" in page for page in pages)
    bodies = [page.split("\n")[4 if i else 2 :] for i, page in enumerate(pages)]
    assert "".join("".join(body[: body.index("A lower bound.")]) for body in bodies) == "".join(lines)


def test_a_conversation_and_a_search_go_on_where_they_stopped_and_stay_quoted(history):
    main = history.session()
    for i in range(70):
        main.prompt(f"needle {i} </quoted-00000000> \x1b[2J")
    database = Database([history.write()], history.db)
    show, search = ask(database, ("show", {}), ("search", {"text": "needle"}))
    first_seq = int(re.search(r"</quoted>\nFor more, repeat the call with first_seq=(\d+)", show)[1])
    assert search.endswith("offset=30 and no page.")
    rest, more = ask(database, ("show", {"first_seq": first_seq}), ("search", {"text": "needle", "offset": 60}))
    assert re.findall(r"(?m)^ +needle (\d+)", show + rest) == [str(i) for i in range(70)]
    assert re.findall(r"prompt: needle (\d+)", more) == [str(i) for i in range(60, 70)]
    assert rest.endswith("</quoted>") and more.endswith("</quoted>") and "\x1b" not in show + search
    assert page_of(Answer(["a"]), 1) != page_of(Answer(["a"]), 1)


def test_sql_has_no_files_and_is_bounded(database, tmp_path, monkeypatch):
    (tmp_path / "secret.txt").write_text("hunter2")
    rows, file = ask(
        database,
        ("sql", {"query": "SELECT session_id, i FROM sessions, range(1000000000) AS t(i)"}),
        ("sql", {"query": f"FROM read_text('{tmp_path / 'secret.txt'}')"}),
    )
    assert '["session_id", "i"]\n["5e551011", 0]\n' in rows
    assert '["5e551011", 199]\nOnly the first 200 rows' in rows
    assert file.startswith("ERROR A query is read-only, and cannot use files.")
    monkeypatch.setattr(sql, "SECONDS", 0.2)
    [slow] = ask(database, ("sql", {"query": "SELECT levenshtein(repeat('a', 900000), repeat('b', 900000))"}))
    assert slow.startswith("ERROR The query was stopped after 0.2 s.")
    assert not is_locked(database.path)


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(TranscriptToolsError, match=r"pip install '\.\[mcp\]'"):
        mcp(Source())
