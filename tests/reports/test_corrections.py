"""Refusals with words, and interruptions with the prompt that followed."""

import shutil

import pytest
from builder import decline_text

import transcript_tools as tt
from transcript_tools.reports.runner import run
from transcript_tools.sharing.policy import without_private_text
from transcript_tools.store.database import Database

REFUSED = "The user doesn't want to proceed with this tool use. "
SAID = REFUSED + "To tell you how to proceed, the user said:\n"
SAID_TO_AN_AGENT = "Permission for this tool use was denied. The tool use was rejected. The user said:\n"
SAID_OF_A_PLAN = REFUSED + "The user provided the following reason for the rejection:  "


@pytest.fixture
def corrected(history):
    main = history.session()
    main.prompt("Tidy up.")
    main.tool("Bash", SAID + "Use uv.\nAlways.", error=True, command="pip install attrs")
    main.tool("AskUserQuestion", SAID + "The user wants to clarify these questions.", error=True)
    main.delegate("a1").tool("Edit", SAID_TO_AN_AGENT + "Not there.", error=True, file_path="/srv/shop/a.py")
    main.tool("ExitPlanMode", SAID_OF_A_PLAN + "Fewer steps.", error=True)
    main.tool("Bash", REFUSED + "STOP.", error=True, command="git push")
    main.prompt("[Request interrupted by user for tool use]")
    main.prompt("Open a branch first.")
    main.say("I will rewrite")
    main.prompt("[Request interrupted by user]")
    main.prompt("No rewrite.")
    main.prompt("[Request interrupted by user]")
    main.say("Going on.")
    main.prompt("Thnaks.")
    main.prompt("[Request interrupted by user]")
    main.prompt("Thanks.")
    for nudge in ("Sorry, continue.", "are you still there?"):
        main.say("Then")
        main.prompt("[Request interrupted by user]")
        main.prompt(nudge)
    main.say("Next I will")
    main.prompt("[Request interrupted by user]")
    main.prompt("<bash-input>make run</bash-input>")
    main.prompt("It shows a blank page.")
    return history


def test_each_has_its_words_and_the_call_that_it_stopped(corrected):
    found = tt.load(corrected.write(), ":memory:").corrections().reverse()
    assert found["kind", "agent_id", "tool", "target", "words"].rows() == [
        ("refusal", "main", "Bash", "pip install attrs", "Use uv.\nAlways."),
        ("refusal", "a1", "Edit", "/srv/shop/a.py", "Not there."),
        ("refusal", "main", "ExitPlanMode", None, "Fewer steps."),
        ("interruption", "main", "Bash", "git push", "Open a branch first."),
        ("interruption", "main", None, None, "No rewrite."),
    ]


def test_the_words_are_not_passed_on(corrected):
    with Database([corrected.write()], ":memory:").open(sync=True) as connection, without_private_text(connection):
        assert {row["words"] for row in run(connection, "corrections", {}).table.dicts()} == {None}


def test_the_words_are_not_stored_if_text_is_not_kept(corrected):
    decline_text()
    assert tt.load(corrected.write(), ":memory:").corrections()["words"].to_list() == [None] * 5
    assert corrected.query("SELECT error_text, error_cause FROM _facts.results WHERE is_error ORDER BY ALL") == [
        (SAID_TO_AN_AGENT.strip(), "Rejected, with a reason"),
        (REFUSED + "STOP.", "Rejected, with no reason given"),
        (SAID_OF_A_PLAN.strip(), "Rejected, with a reason"),
        (SAID.strip(), "Rejected, with a reason"),
        (SAID + "The user wants to clarify", "Rejected, to talk it over"),
    ]


def test_the_words_outlive_the_transcript(corrected):
    corrected.query("SELECT 1")
    shutil.rmtree(corrected.root / "projects")
    with pytest.warns(UserWarning, match="transcripts gone"):
        found = tt.load(corrected.root, corrected.db).search("Fewer steps")
    assert found["kind", "tool"].rows() == [("result", "ExitPlanMode")]


def test_a_refusal_that_only_a_progress_record_has(history):
    main = history.session()
    spawn = main.call("Task", prompt="Tidy up.")
    unwritten = main.agent("a1")
    unwritten.tool("Bash", SAID_TO_AN_AGENT + "Keep the logs.", error=True, command="rm -r logs")
    for record in unwritten.records:
        main.add("progress", parentToolUseID=spawn, data={"type": "agent_progress", "agentId": "a1", "message": record})
    unwritten.records.clear()
    found = tt.load(history.write(), ":memory:").corrections()
    assert found["agent_id", "target", "words"].rows() == [("a1", "rm -r logs", "Keep the logs.")]
