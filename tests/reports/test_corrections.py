"""Refusals with words, and interruptions with the prompt that followed."""

import pytest
from builder import decline_text

import transcript_tools as tt
from transcript_tools.reports.runner import run
from transcript_tools.sharing.policy import without_private_text
from transcript_tools.store.database import Database

REFUSED = "The user doesn't want to proceed with this tool use. "
SAID = REFUSED + "To tell you how to proceed, the user said:\n"


@pytest.fixture
def corrected(history):
    main = history.session()
    main.prompt("Tidy up.")
    main.tool("Bash", SAID + "Use uv.\nAlways.", error=True, command="pip install attrs")
    main.tool("AskUserQuestion", SAID + "The user wants to clarify these questions.", error=True)
    main.delegate("a1").tool("Edit", SAID + "Not there.", error=True, file_path="/srv/shop/a.py")
    main.tool("Bash", REFUSED + "STOP.", error=True, command="git push")
    main.prompt("[Request interrupted by user for tool use]")
    main.prompt("Open a branch first.")
    main.say("I will rewrite")
    main.prompt("[Request interrupted by user]")
    main.prompt("No rewrite.")
    main.prompt("[Request interrupted by user]")
    main.say("Going on.")
    main.prompt("Thanks.")
    return history


def test_each_has_its_words_and_the_call_that_it_stopped(corrected):
    found = tt.load(corrected.write(), ":memory:").corrections().reverse()
    assert found["kind", "agent_id", "tool", "target", "words"].rows() == [
        ("refusal", "main", "Bash", "pip install attrs", "Use uv.\nAlways."),
        ("refusal", "a1", "Edit", "/srv/shop/a.py", "Not there."),
        ("interruption", "main", "Bash", "git push", "Open a branch first."),
        ("interruption", "main", None, None, "No rewrite."),
    ]


def test_the_words_are_not_passed_on(corrected):
    with Database([corrected.write()], ":memory:").open(sync=True) as connection, without_private_text(connection):
        assert {row["words"] for row in run(connection, "corrections", {}).table.dicts()} == {None}


def test_the_words_are_not_shown_if_text_is_not_kept(corrected):
    decline_text()
    assert tt.load(corrected.write(), ":memory:").corrections()["words"].to_list() == [None] * 4
