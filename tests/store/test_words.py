"""Titles, prompts and answers hold what was meant, and not what the client wrapped around it."""

import pytest

PLAN = "# Plan: Add tax to the cart\n\n1. Change the total."
REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."


def command(name, arguments=""):
    return f"<command-name>{name}</command-name><command-args>{arguments}</command-args>"


def propose(history, plan=PLAN):
    planning = history.session("s1")
    planning.prompt("Plan the tax.")
    planning.tool("ExitPlanMode", "The user doesn't want to proceed. The user said: Shorter.", error=True, plan=plan)
    planning.tool("ExitPlanMode", REFUSAL, error=True, plan=plan)
    planning.prompt("[Request interrupted by user for tool use]")


def carry_out(history, plan=PLAN):
    working = history.session("s2")
    working.prompt(f"Implement the following plan:\n\n{plan}", planContent=plan)
    working.say()


def test_a_plan_is_approved_once_a_session_carries_it_out(history):
    calls = "SELECT outcome, error_text IS NULL FROM tool_calls ORDER BY seq"
    propose(history)
    assert history.query(calls) == [("denied", False), ("denied", False)]
    carry_out(history)
    assert history.query(calls) == [("denied", False), ("ok", True)]
    assert history.query(
        "SELECT title, title_source, continues_session_id, outcome FROM sessions NATURAL JOIN "
        "(SELECT session_id, outcome FROM agents) ORDER BY session_id"
    ) == [("Plan the tax.", "prompt", None, "completed"), ("Add tax to the cart", "plan", "s1", "completed")]


def test_another_plan_approves_nothing(history):
    propose(history)
    carry_out(history, "Rename the shop.")
    assert history.query("SELECT DISTINCT outcome FROM tool_calls") == [("denied",)]
    assert history.query("SELECT title_source, continues_session_id FROM sessions") == [("prompt", None)] * 2


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("<system_instruction>A</system_instruction>\n<system-instruction>B</system-instruction>\nCount.", "Count."),
        ('Read\n\n<pasted_content id="0a">\nthis\n</pasted_content id="0a">\nnow.', "Read\n\nthis\nnow."),
        ("What is <system_instruction> for?", "What is <system_instruction> for?"),
        ('<cross-session-message from="x">The van has left.</cross-session-message>', None),
        (command("/clear"), None),
    ],
)
def test_a_prompt_is_what_was_typed(history, written, typed):
    history.session().prompt(written)
    assert history.query("SELECT title, text FROM sessions LEFT JOIN prompts USING (session_id)") == [(typed, typed)]


def test_a_skill_gives_the_title_and_a_local_command_does_not(history):
    main = history.session()
    main.prompt(command("/model"), entrypoint="cli")
    main.prompt(command("/todos", "--open"))
    main.say("Which one?")
    main.prompt("8", entrypoint="claude-vscode")
    assert history.query("SELECT title, entrypoint FROM sessions") == [("/todos --open", "cli")]
    main.prompt("Take the one about the tax.")
    assert history.query("SELECT title FROM sessions") == [("/todos --open → Take the one about the tax.",)]


def test_a_structured_answer_is_the_last_that_was_given(history):
    main = history.session()
    main.result(main.call("Workflow"), "Workflow launched.", toolUseResult={"runId": "wf_1"})
    agent = main.agent("a1", folder="subagents/workflows/wf_1")
    agent.prompt("Count.")
    agent.tool("StructuredOutput", "The output does not match the schema.", error=True, verdict="Empty")
    agent.result(agent.call("StructuredOutput", verdict="Empty", boxes=[0]), toolEndsTurn=True)
    assert history.query("SELECT kind, text FROM messages ORDER BY seq") == [
        ("task", "Count."),
        ("reply", "verdict: Empty"),
        ("answer", "verdict: Empty\nboxes: 0"),
    ]
    assert history.query("SELECT outcome FROM agents WHERE delegated") == [("completed",)]
