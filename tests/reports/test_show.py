import gzip
import json
import os
import subprocess
import sys

import pytest
from builder import COMMAND, decline_text, line
from platforms import needs_terminal

from transcript_tools.errors import NotFound
from transcript_tools.render.terminal.conversation import conversation_markdown, conversation_screen
from transcript_tools.render.terminal.grid import Screen
from transcript_tools.reports.conversation.entries import conversation
from transcript_tools.reports.lookup import choose
from transcript_tools.store.database import Database
from transcript_tools.store.erase.forget import ForgetScope, forget
from transcript_tools.views.text import width_of

KEY = "AKIA" + "ABCDEFGH23456789"


def shown(history, session="s1", agent=None, *, sync=True):
    with Database([history.write()], history.db).open(sync=sync) as connection:
        return conversation(connection, *choose(connection, {}, {"id": session, "agent": agent}).values())


def said(found):
    return [(entry.kind, entry.text) for entry in found.entries]


@pytest.fixture
def main(history):
    main = history.session()
    main.prompt("Fix it.")
    tests = main.call("Bash", command="pytest", timeout=60)
    child = main.delegate("a1b2", "Explore")
    child.say("Found it.")
    main.result(tests, "Exit code 1\n2\n3\n4\n5", error=True)
    main.result(child.spawn, "Found it.", toolUseResult={"status": "completed", "agentId": "a1b2"})
    main.compact()
    main.say("Fixed.")
    return main


def test_the_screen_puts_results_and_subagents_under_their_calls(history, main):
    found = shown(history)
    assert (
        "\n".join(conversation_screen(Screen(), found, full=False))
        == """Fix it.
session s1 · shop

── 2026-06-01 ──

10:00:01  You
          Fix it.

10:00:02  Bash
          command: pytest
          timeout: 60
          Result: error
          │ Exit code 1
          │ 2
          │ 3
          │ … 2 more lines

10:00:03  Agent
          description: Look.
          prompt: Look.
          subagent_type: Explore
          Subagent a1b2: completed
          Explore: Look.
          tt show s1 --agent a1b2
          │ Found it.

10:00:08  Compaction
          full, auto, 150,000 to 9,000 tokens

10:00:09  Summary
          This session is being continued.

10:00:10  Claude
          Fixed."""
    )
    assert "          │ 5" in conversation_screen(Screen(), found, full=True)


def test_an_agent_is_chosen_by_the_start_of_its_id(history, main):
    main.delegate("a1c3")
    history.session("s2").say()

    assert said(shown(history, agent="a1b")) == [("instruction", "Look."), ("reply", "Found it.")]
    with pytest.raises(NotFound, match=r"'a1' fits 2 agents \(a1b2, a1c3\)"):
        shown(history, agent="a1")
    with pytest.raises(NotFound, match="s1 has main, a1b2, a1c3"):
        shown(history, agent="b")
    with Database(db=history.db).open() as connection:
        assert [choose(connection, {}, {"agent": agent})["session"] for agent in ("a1b", "main")] == ["s1", "s2"]


def test_inline_sidechains_are_conversations_of_their_own(history):
    main = history.session(version="1.0.98")
    spawn = main.call("Task", prompt="Look.")
    main.prompt("Look.", isSidechain=True, parentUuid=None)
    main.say("Seen.", isSidechain=True)
    main.result(spawn, "Seen.")

    assert [kind for kind, _ in said(shown(history))] == ["call", "branch", "result"]
    assert said(shown(history, agent="inline")) == [("instruction", "Look."), ("reply", "Seen.")]


def test_without_its_transcript_a_session_shows_what_the_database_holds(history, main):
    main.say([{"type": "thinking", "thinking": "Hm."}])
    main.prompt("y" * 600)
    main.say("Prompt is too long", model="<synthetic>", isApiErrorMessage=True)
    shown(history)
    main.path.unlink()
    found = shown(history)

    assert [(entry.kind, entry.text, entry.whole) for entry in found.entries] == [
        ("prompt", "Fix it.", True),
        ("call", "pytest", False),
        ("call", "Look.", False),
        ("branch", "Explore: Look.", True),
        ("result", "Exit code 1\n2\n3\n4\n5", False),
        ("result", "Found it.", False),
        ("compaction", "full, auto, 150,000 to 9,000 tokens", True),
        ("summary", "This session is being continued.", True),
        ("reply", "Fixed.", True),
        ("prompt", "y" * 600, True),
        ("api-error", "Prompt is too long", False),
    ]
    assert found.notes[0].startswith("The transcript is gone or was replaced. The database has prompts, replies,")


def test_without_kept_text_it_shows_the_excerpts_and_says_why(history, main):
    decline_text()
    main.prompt("y" * 600)
    assert said(shown(history))[-2:] == [("reply", "Fixed."), ("prompt", "y" * 600)]
    main.path.unlink()
    found = shown(history)

    assert said(found)[-3:] == [("summary", None), ("reply", None), ("prompt", "y" * 500 + "…")]
    assert (
        "only the start of each prompt, and each call's target and error, since `keep_text` is false" in found.notes[0]
    )
    assert "10:00:10  Claude (text gone)" in conversation_screen(Screen(), found, full=False)


def test_an_agent_without_a_transcript_has_the_task_and_answer_of_its_parents(history):
    main = history.session()
    spawn = main.call("Agent", prompt="Count the boxes.")
    main.result(spawn, "12 boxes.", toolUseResult={"status": "completed", "agentId": "a1"})
    found = shown(history, agent="a1")

    assert said(found) == [("instruction", "Count the boxes."), ("answer", "12 boxes.")]
    assert found.notes == ["This agent's own transcript was never seen. This is what its parent recorded."]


def test_a_prompt_that_only_the_queue_recorded_is_shown_once(history):
    main = history.session(version="2.1.49")
    main.prompt("Fix it.")
    main.say("Looking.")
    main.meta("queue-operation", operation="enqueue", content="Leave the prices alone.")
    main.meta("queue-operation", operation="remove")
    main.say("Fixed.")
    main.meta("queue-operation", operation="enqueue", content="Now commit.")
    main.meta("queue-operation", operation="dequeue")
    main.prompt("Now commit.")
    expected = ["Fix it.", "Looking.", "Leave the prices alone.", "Fixed.", "Now commit."]

    assert said(shown(history)) == list(zip(["prompt", "reply"] * 3, expected, strict=False))
    main.path.unlink()
    assert [text for _, text in said(shown(history))] == expected


def test_a_branch_that_was_rewound_is_marked(history):
    main = history.session()
    kept = main.say("Slow, yes.")
    main.prompt("Add a cache.")
    main.say("Added.")
    main.prompt("Add an index.", parentUuid=kept["uuid"])
    found = shown(history)

    assert [entry.text for entry in found.entries if entry.rewound] == ["Add a cache.", "Added."]
    assert [line for line in conversation_screen(Screen(), found, full=False) if line][5:] == [
        "10:00:02  You (rewound)",
        "          Add a cache.",
        "10:00:03  Claude (rewound)",
        "          Added.",
        "10:00:04  Rewound",
        "          Back to before the prompt of 10:00:02",
        "10:00:04  You",
        "          Add an index.",
    ]


def test_other_branches_are_no_rewinds(history):
    main = history.session()
    start = main.prompt("Fix it.")
    first, first_line = main.call("Read"), main.records[-1]
    second, second_line = main.call("Grep"), main.records[-1]
    main.add("attachment", attachment={"type": "queued_command", "commandMode": "prompt", "prompt": "And this."})
    main.result(second, parentUuid=second_line["uuid"])
    main.result(first, parentUuid=first_line["uuid"])
    done = main.say()
    main.prompt("<command-name>/status</command-name>")
    main.prompt("Go on.", parentUuid=done["uuid"])
    last = main.say()
    assert [entry for entry in shown(history).entries if entry.rewound or entry.kind == "rewind"] == []

    # A second terminal resumes the session from its start, and then the first goes on.
    main.prompt("From elsewhere.", parentUuid=start["uuid"])
    main.prompt("Still here.", parentUuid=last["uuid"])
    assert [entry.text for entry in shown(history).entries if entry.rewound] == ["From elsewhere."]


def test_calls_that_the_api_ran_are_shown(history):
    main = history.session()
    advice = {"type": "advisor_redacted_result", "encrypted_content": "AAAA"}
    pages = [{"type": "web_search_result", "title": "Boxes", "url": "https://example.com", "encrypted_content": "AAAA"}]
    main.say(
        [
            {"type": "server_tool_use", "id": "srv1", "name": "advisor", "input": {}},
            {"type": "advisor_tool_result", "tool_use_id": "srv1", "content": advice},
            {"type": "server_tool_use", "id": "srv2", "name": "web_search", "input": {"query": "boxes"}},
            {"type": "web_search_tool_result", "tool_use_id": "srv2", "content": pages},
        ]
    )
    assert [line for line in conversation_screen(Screen(), shown(history), full=False) if line][3:] == [
        "10:00:01  advisor (run by the API)",
        "          Result: ok",
        "10:00:01  web_search (run by the API)",
        "          query: boxes",
        "          │ Boxes",
        "          │ https://example.com",
    ]


def test_the_screen_fits_forty_columns(history, main):
    main.delegate("a19135f933cc6f66c", task="語" * 50).say()
    main.prompt("語" * 50)
    main.call("mcp__a_server_with_a_long_name__and_a_long_tool")
    for full in (False, True):
        lines = list(conversation_screen(Screen(40), shown(history), full=full))
        assert max(map(width_of, lines)) <= 40
        assert "  " + "語" * 18 in lines


def test_records_on_one_damaged_line_are_each_shown(history):
    main = history.session()
    one, two = line(main.prompt("one")), line(main.say("two", stop="tool_use"))
    main.records = [one.rstrip() + two]
    found = shown(history)
    assert (said(found), found.notes) == ([("prompt", "one"), ("reply", "two")], [])


@pytest.mark.parametrize("sync", [False, True])
def test_a_trimmed_file_is_matched_by_uuid_and_the_database_fills_in(history, sync):
    main = history.session()
    records = [main.prompt("one"), main.say("two"), main.prompt("three"), main.say("four")]
    shown(history)
    main.path.write_bytes(b"".join(map(line, records[2:])))
    found = shown(history, sync=sync)

    assert said(found) == [("prompt", "one"), ("reply", "two"), ("prompt", "three"), ("reply", "four")]
    assert [note.partition(". ")[0] for note in found.notes] == ["The transcript no longer has 2 of 4 entries"]


def test_a_compressed_transcript_reads_like_a_plain_one(history, main):
    plain = shown(history)
    main.path.with_suffix(".jsonl.gz").write_bytes(gzip.compress(main.path.read_bytes()))
    main.path.unlink()
    packed = shown(history)
    assert (packed.about, packed.rows, packed.notes) == (plain.about, plain.rows, plain.notes)


def test_a_fork_shows_its_own_part_and_names_the_original(history):
    main, fork = history.session("s1"), history.session("s2")
    fork.records += [record | {"sessionId": "s2"} for record in (main.prompt("one"), main.say("two"))]
    fork.prompt("three")
    found = shown(history, "s2")

    assert said(found) == [("prompt", "three")]
    assert found.notes == ["This session is a fork. `tt show s1` shows the history that it copied."]
    main.path.unlink()
    assert said(shown(history)) == [("prompt", "one"), ("reply", "two")]


def test_forgotten_history_is_not_shown(history):
    main = history.session()
    main.prompt("old")
    history.wait(days=1)
    cut = history.now
    main.prompt("new")
    shown(history)
    forget(Database(db=history.db), ForgetScope(["s1"], cut))

    assert said(shown(history)) == [("prompt", "new")]
    main.path.write_bytes(b"\n" + main.path.read_bytes())
    assert said(shown(history, sync=False)) == [("prompt", "new")]


def test_text_stays_text_and_secrets_are_masked(history):
    main = history.session()
    main.prompt(f"# <b>{KEY}</b>\n1. ![x](y)\x1b[2J\x07")
    main.tool("<i>", "```\n</details>", env={"PATH": "C:\\bin"})
    found = shown(history)

    screen = "\n".join(conversation_screen(Screen(), found, full=True))
    assert "\x1b" not in screen
    assert KEY not in screen
    assert "".join(conversation_markdown(found)).split("\n\n")[2:] == [
        "## You · 2026-06-01 10:00:01",
        "> \\# \\<b\\>REDACTED_aws_key\\</b\\>  \n> 1\\. \\!\\[x\\](y)�",
        "**\\<i\\> · 2026-06-01 10:00:02**",
        "```text\nenv: PATH: C:\\bin\n```",
        "<details><summary>Result: ok</summary>",
        "````text\n```\n</details>\n````",
        "</details>\n",
    ]


def test_lines_break_between_words_and_inside_a_word_that_is_too_long(history):
    history.session().prompt("Twenty letters fit a line.\n\n  indented  twice\n" + "x" * 45 + " end")
    lines = [line[2:] for line in conversation_screen(Screen(24, False), shown(history), full=True)]
    assert lines[-7:] == ["Twenty letters fit a", "line.", "", "  indented  twice", "x" * 20, "x" * 20, "xxxxx end"]


def test_the_command_does_not_page_into_a_pipe(history, main, tt):
    history.write()
    assert tt("show", *history.options, env={"PAGER": "false"}).stdout.endswith("Fixed.\n")
    rows = json.loads(tt("show", "s", "--agent", "a1", "--format", "json", *history.options).stdout)
    assert [(row["kind"], row["ts"], row["text"]) for row in rows] == [
        ("instruction", "2026-06-01T10:00:04Z", "Look."),
        ("reply", "2026-06-01T10:00:05Z", "Found it."),
    ]


@needs_terminal
def test_a_terminal_gets_the_pager_with_the_database_free(history, main, tmp_path):
    history.write()
    pager = tmp_path / "pager.py"
    pager.write_text(
        "import duckdb, sys\n"
        "duckdb.connect(sys.argv[1]).close()\n"
        "open(sys.argv[2], 'wb').write(sys.stdin.buffer.read())\n"
    )
    environment = os.environ | {"PAGER": f"{sys.executable} {pager} {history.db} {tmp_path}/paged", "NO_COLOR": "1"}
    ours, theirs = os.openpty()
    with open(ours, "rb"), open(theirs, "wb") as terminal:
        subprocess.run([*COMMAND, "show", *history.options], stdout=terminal, env=environment, check=True, timeout=120)
    assert (tmp_path / "paged").read_bytes().endswith(b"Fixed.\n")


def test_small_batches_and_a_spool_on_disk_change_nothing(history, main, monkeypatch):
    whole = shown(history).rows
    monkeypatch.setattr("transcript_tools.reports.conversation.entries._BATCH_RECORDS", 2)
    monkeypatch.setattr("transcript_tools.reports.conversation.spool._MEMORY_BYTES", 1)
    assert shown(history).rows == whole


def test_pages_add_up_to_the_conversation_and_read_only_their_own_records(history, monkeypatch):
    main = history.session()
    main.prompt("First.")
    for _ in range(1100):
        main.add("system", subtype="turn_duration")
    for number in range(3):
        main.say([{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": f"Reply {number}."}])
    for number in range(20):
        main.prompt(f"Prompt {number}.")
    with Database([history.write()], history.db).open(sync=True) as connection:
        pages = [conversation(connection, "s1", limit=10)]
        while pages[-1].next_seq:
            pages.append(conversation(connection, "s1", limit=10, first_seq=pages[-1].next_seq))
        assert [(len(page.entries), page.next_seq) for page in pages] == [(10, 1108), (10, 1118), (7, None)]
        assert [entry for page in pages for entry in page.entries] == list(conversation(connection, "s1").entries)

        read = []
        monkeypatch.setattr("transcript_tools.reports.conversation.entries.passages", lambda r: read.append(r) or [])
        conversation(connection, "s1", limit=10, first_seq=1123)
        assert [record["message"]["content"] for record in read] == ["Prompt 18.", "Prompt 19."]


def test_a_notification_shows_its_summary_and_report_and_in_full_its_tags(history):
    tags = "<task-id>a1</task-id>\n<status>completed</status>\n<summary>It finished</summary>\n<result>A bug.</result>"
    history.session().prompt(f"<task-notification>\n{tags}\n</task-notification>")
    found = shown(history)
    assert [line.strip() for line in conversation_screen(Screen(), found, full=False)][-2:] == ["It finished", "A bug."]
    assert "<task-id>a1</task-id>" in "".join(conversation_screen(Screen(), found, full=True))


def test_a_tasks_output_is_shown_without_its_tags(history):
    main, fetched = history.session(), "<retrieval_status>success</retrieval_status>\n\n<task_id>b1</task_id>\n\n"
    ended = "<status>failed</status>\n\n<exit_code>2</exit_code>\n\n<output>\nNo <status>.\n</output>"
    main.tool("TaskOutput", fetched + ended)
    main.tool("BashOutput", fetched + "<status>running</status>")
    main.tool("TaskOutput", fetched + "<status>killed</status>\n\n<error>Stopped.</error>")
    main.tool("TaskOutput", "No task found.")
    lines = [line.partition("│ ")[2] for line in conversation_screen(Screen(), shown(history), full=False)]
    assert [*filter(None, lines)] == [
        *("Failed, with exit code 2.", "No <status>."),
        "Running.",
        *("Killed.", "Stopped."),
        "No task found.",
    ]


def test_an_agents_result_is_shown_without_what_is_meant_for_the_model(history):
    main, footer = history.session(), "\nagentId: a1 (use SendMessage to continue)\n<usage>tool_uses: 2</usage>"
    main.tool("Agent", "A bug." + footer)
    main.tool("Agent", "Async agent launched successfully.\nagentId: a2 (internal ID)\nDo not tell the user.")
    main.tool("Read", "A log." + footer)
    lines = [line.partition("│ ")[2] for line in conversation_screen(Screen(), shown(history), full=False)]
    assert [*filter(None, lines)] == ["A bug.", "Started in the background.", "A log.", *footer.split("\n")[1:]]
