"""Which prompt, skill and pull request a turn is charged to."""


def test_a_notification_that_wakes_the_thread_belongs_to_the_prompt_that_launched_its_task(history):
    def notify(task, call):
        fields = f"<task-id>{task}</task-id><tool-use-id>{call}</tool-use-id><status>completed</status>"
        main.prompt(f"<task-notification>{fields}</task-notification>")

    main = history.session()
    main.prompt("Build.")
    build = main.tool("Bash", command="make")
    main.say()
    main.prompt("ETA?")
    main.tool("Read")
    main.notify("busy")  # In mid-turn, it starts nothing.
    main.say()
    notify("b1", build)
    tests = main.tool("Bash", command="make test")
    main.say()
    main.notify("unknown")
    main.say()
    notify("b2", tests)
    main.say()
    charged = history.query("SELECT text FROM turns LEFT JOIN prompts USING (prompt_id) ORDER BY turns.seq")
    assert [text for (text,) in charged] == ["Build.", "Build.", "ETA?", "ETA?", "Build.", "Build.", None, "Build."]


def test_a_skill_that_is_called_amid_edits_is_over_when_they_go_on(history):
    main = history.session()
    for before in ("Edit", "Read"):
        main.prompt()
        for tool in (before, "Skill", "Bash", "Edit", "Grep"):
            main.tool(tool, **{"skill": "commit"} if tool == "Skill" else {})
    skilled = "SELECT tool FROM turns JOIN tool_calls USING (turn_id) WHERE skill = 'commit' ORDER BY turns.seq"
    assert [tool for (tool,) in history.query(skilled)] == ["Bash", "Bash", "Edit", "Grep"]


def test_a_pull_request_gets_its_own_branch_and_the_trunk_that_it_was_cut_from(history):
    main = history.session()
    steps = [("main", 0), ("cart", 0), ("tax", 2), ("cart", 1), ("HEAD", 0), ("main", 0), ("spike", 0), ("tax", 0)]
    for branch, number in steps:
        main.say(gitBranch=branch)
        if number:
            main.meta("pr-link", prRepository="shop", prNumber=number, timestamp=history.now.isoformat())
    charged = [number for (number,) in history.query("SELECT pull_request[-1] FROM turns ORDER BY seq")]
    assert charged == ["1", "1", "2", "1", "1", None, None, "2"]


def test_a_skill_that_a_typed_one_calls_is_a_part_of_it(history):
    main = history.session()
    main.prompt("<command-name>/init</command-name>")
    main.tool("Skill", skill="boot")
    main.say()
    assert history.query("SELECT skill FROM turns") == [("init",)] * 2
