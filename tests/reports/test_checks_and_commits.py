"""The last checks and the commits of a session or an agent."""

import pytest
from pages import links, reader

import transcript_tools as tt


@pytest.fixture
def t(history):
    main = history.session()
    main.tool("Edit", file_path="/srv/shop/tax.py")
    main.tool("Bash", "1 failed in 0.1s", command="pytest | tail")
    for agent_id, summary in (("a1", "9 passed in 0.1s"), ("a2", "3 failed in 0.1s"), ("a3", "")):
        child = main.delegate(agent_id, "coder")
        child.tool("Bash", summary, command="cd /srv/shop && pytest -q | tail")
        child.say()
        main.result(child.spawn)
    main.tool("Bash", "9 passed in 0.1s", command="pytest")
    main.tool("Edit", file_path="/srv/shop/cart.py")
    main.tool("Bash", "All checks passed!", command="ruff check")
    main.tool("Bash", "[tax 3f2a1bc] Add tax", command="git commit -am 'Add tax'")
    main.meta("pr-link", prNumber=12, prRepository="acme/shop")
    history.session("s2").tool("Edit", file_path="/srv/shop/tax.py")
    return tt.load(history.write(), ":memory:")


def test_a_session_says_how_its_last_checks_ended_and_what_it_shipped(t):
    screen = repr(t.session("s1"))
    assert (
        "Last checks\n"
        "Tests          passed · pytest · 2 earlier runs failed · then cart.py changed · a later commit's\n"
        "               hooks may have run it again\n"
        "Lint or types  passed · ruff check · no change followed\n"
    ) in screen
    assert "Shipped\n3f2a1bc  Add tax  tax\n\nPull request  acme/shop#12\n" in screen


def test_an_agent_is_judged_by_its_own_checks(t):
    assert "Last checks\nTests  3 failed · pytest -q · no change followed\n" in repr(t.session("s1", agent="a2"))
    assert t.agents()["agents", "checked_agents", "failing_agents", "failing_rate"].rows() == [(3, 2, 1, 0.5)]


def test_a_task_that_also_runs_tests_fails_for_them_and_documents_are_no_code(history):
    main = history.session()
    main.tool("Bash", "All checks passed!\n2 failed, 7 passed in 0.1s", command="make lint 2>&1 | tail")
    main.tool("Edit", file_path="/srv/shop/README.md")
    t = tt.load(history.write(), ":memory:")
    assert t.sql("SELECT kind, passed, failed_tests FROM checks ORDER BY 1").rows() == [
        ("lint", True, None),
        ("test", False, 2),
    ]
    assert "Tests          2 failed · make lint · later edits were only to documents\n" in repr(t.session("s1"))
    main.tool("Bash", command="git pull")
    history.write()
    t.sync()
    assert "2 failed · make lint · later commands may have changed files\n" in repr(t.session("s1"))


def test_a_result_that_is_unknown_or_may_be_outdated_is_left_out(history):
    main = history.session()
    main.tool("Bash", "collecting", command="pytest | head -1")
    main.tool("Bash", "Found 1 error.", command="ruff check | tail")
    main.tool("Bash", "", command="make format")
    t = tt.load(history.write(), ":memory:")
    assert t.sql("SELECT kind, passed FROM checks ORDER BY 1").rows() == [("lint", False), ("test", None)]
    assert "Last checks" not in repr(t.session("s1"))


def test_a_failed_pipe_names_the_program_at_its_end(history):
    history.session().tool("Bash", "Exit code 1\nKeyError: 'id'", error=True, command="gh api x | python3 -c 'f()'")
    assert tt.load(history.write(), ":memory:").failures()["command"].to_list() == ["gh api x | python …"]


def test_a_change_names_the_next_commit_of_its_session(t):
    assert t.files("tax.py")["session_id", "commit"].rows() == [("s2", None), ("s1", "3f2a1bc")]


def test_a_commit_leads_to_its_session_by_a_shorter_or_a_longer_hash(t):
    assert [t.session(commit=sha).id for sha in ("3f2a", "3F2A1BC0123456789")] == ["s1", "s1"]
    with pytest.raises(tt.NotFound, match="No session is known to have made the commit"):
        t.session(commit="3f2a1bd")


def test_the_browser_finds_a_session_by_its_commit(history, t):
    assert next(iter(links(reader(history)("search?q=3f2a1bc0123"), "titles").values())) == "session?id=s1"


def test_a_hook_that_ran_again_unseen_has_no_last_result(history):
    main = history.session()
    main.tool("Bash", "Exit code 1\n2 failed in 0.1s", error=True, command="git commit -m Tax")
    main.tool("Bash", command="git commit -qm Tax")
    assert tt.load(history.write(), ":memory:").session().checks.is_empty()
