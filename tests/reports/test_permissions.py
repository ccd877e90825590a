"""What was denied or waited for, and which rules are suggested."""

import json
import random

import pytest

import transcript_tools as tt
from transcript_tools.cli import build
from transcript_tools.mcp.confinement import ProjectDatabase
from transcript_tools.render.terminal.grid import Screen
from transcript_tools.render.terminal.painter import result_screen
from transcript_tools.reports.result import Request
from transcript_tools.reports.runner import run
from transcript_tools.sharing.policy import without_private_text
from transcript_tools.shell.patterns import matches
from transcript_tools.shell.syntax import parse_shell
from transcript_tools.store.database import Database
from transcript_tools.views.text import width_of

INPUTS = {"Bash": "command", "Monitor": "command", "PowerShell": "command", "WebFetch": "url", "Skill": "skill"}


def ask(thread, target, tool="Bash", *, times=1, source="user_temporary", seconds=10):
    """Calls at which a person decided, `seconds` after each was made."""
    rejected = source == "user_reject"
    for _ in range(times):
        call = thread.call(tool, **{INPUTS.get(tool, "file_path"): target} if target else {})
        thread.history.wait(seconds=seconds - 1)
        decision = {"decision": "reject" if rejected else "accept", "source": source}
        thread.result(call, error=rejected, permissionDecision=decision)


def deny(thread, target, tool="Bash"):
    ask(thread, target, tool, source="user_reject")


def load(history):
    return tt.load(history.write(), ":memory:")


def reasons(history, **options):
    """Each rule with why it is not suggested, or None if it is."""
    return dict(load(history).permissions(**options)["rule", "reason"].rows())


def screen(history, width, **request):
    with Database([history.write()], ":memory:").open(sync=True) as connection:
        return result_screen(Screen(width), run(connection, "permissions", {}, Request(format="table", **request)))


@pytest.fixture
def day(history):
    main = history.session()
    ask(main, "npm test 2>&1 | tail -5", times=3)
    for name in ("cart/a.py", "cart/b.py"):
        ask(main, f"/srv/shop/src/{name}", "Edit", seconds=30)
    call = main.call("Write", file_path="/srv/shop/src/cart/c.py")
    history.wait(seconds=59)
    main.result(call)
    deny(main, "git add . && git push --force")
    main.tool("Bash", "PreToolUse:Bash hook error: No", error=True, command="npm publish")
    main.tool("AskUserQuestion", "The user doesn't want to proceed", error=True)
    ask(main, "ls", source="config")
    return history


def test_the_screen(day):
    assert screen(day, 100) == [
        "rule                    calls  approved  denied  blocked   waited  suggested",
        "Bash(npm test)              3         3       0        0       -   yes",
        "Edit(/src/cart/**)          3         3       0        0  ~2m00s   no: see acceptEdits",
        "Bash(git add .)             1         0       1        0    5.0s   no: was denied",
        "Bash(git push --force)      1         0       1        0    5.0s   no: was denied",
        "Bash(npm publish)           1         0       0        1       -   no: was blocked",
        "total                       8         6       1        1  ~2m10s+",
        "",
        "1 wait inferred from a delay that the tool itself does not explain.",
        "The total lacks 3 waits that cannot be told apart from the time that the tool ran.",
        "No decision is recorded for 1 call that may have needed one. Quick approvals among them go unseen,",
        "and so do waits before a command that can be slow.",
        "~ marks a time with inferred waits in it.",
        "",
        "Accept edits in /srv/shop",
        "The mode `acceptEdits` would have spared you at least 3 questions and about 2m00s of waiting.",
        "",
        '{"permissions": {',
        '  "defaultMode": "acceptEdits"',
        "}}",
        "",
        "Allow in /srv/shop",
        "This rule would have spared you 3 questions.",
        "",
        '{"permissions": {"allow": [',
        '  "Bash(npm test)"',
        "]}}",
        "",
        "Read these settings, then add them to `.claude/settings.local.json` in their project. Nothing was",
        "changed.",
    ]
    narrow = screen(day, 40, limit=1)
    assert max(map(width_of, narrow)) <= 40
    assert '  "Bash(npm test)"' in narrow  # The limit cuts the table, not the list.


def test_the_formats_and_python_agree(day, capsys):
    printed = {}
    for format in ("json", "csv", "markdown"):
        arguments = [
            "permissions",
            "--root",
            str(day.write()),
            "--format",
            format,
            "--sort",
            "rule:desc",
            "--limit",
            "1",
        ]
        build(["permissions"])(arguments, standalone_mode=False)
        printed[format] = capsys.readouterr().out
    assert json.loads(printed["json"]) == load(day).permissions(sort="rule:desc", limit=1).to_dicts()
    assert printed["csv"].splitlines() == [
        "rule,project,calls,approved,denied,blocked,waited_ms,inferred_waits,untimed_waits,suggested,reason",
        "Edit(/src/cart/**),/srv/shop,3,3,0,0,120000,1,0,false,see acceptEdits",
    ]
    assert printed["markdown"].splitlines()[2].startswith(r"| Edit(/src/cart/\*\*) | /srv/shop | 3 |")


def test_only_an_exact_check_is_suggested(history):
    main = history.session()
    others = ("make test deploy", "npm run build:deploy", "npx tsc", "CI=1 go test", "pytest --basetemp=/srv")
    others += ("eslint --fix", "git commit --no-verify -m x", "mkdir a", "ls /etc", "docker run img pytest")
    for command in ("timeout 60 cargo test", "cd web && npm run lint", "./gradlew test", '"$TOOL" run', *others):
        ask(main, command, times=3)
    for n in range(3):
        ask(main, f"pytest -q tests/test_{n}.py")
        ask(main, "mypy 2>/dev/null | head", "Monitor")
    ask(main, "ruff check", times=2)
    ask(main, "tsc", times=3)
    ask(main, "tsc", source="user_permanent")
    assert reasons(history) == {
        **dict.fromkeys(("Bash(cargo test)", "Bash(npm run lint)", "Bash(./gradlew test)", "Bash(mypy)")),
        **{f"Bash({command})": "not a known check" for command in others},
        "Bash": "would allow too much",
        "Bash(pytest -q *)": "its arguments vary",
        "Bash(ruff check)": "too few approvals",
        "Bash(tsc)": "already saved",
    }


def test_no_rule_is_suggested_that_would_leave_the_question_in_place(history):
    commands = ["npm test > /tmp/log", "cd ../other && npm test", "npm test && make deploy", "npm test; cat ~/a"]
    commands += ["cd web && npm test && git status", "echo $(npm test)"]
    for number, command in enumerate(commands):
        ask(history.session(f"s{number}", cwd=f"/srv/p{number}"), command, times=3)
    main = history.session("asked-by-a-rule")
    main.prompt(permissionMode="bypassPermissions")
    ask(main, "npm test", times=3)
    for number, (arguments, reason) in enumerate((({"dangerouslyDisableSandbox": True}, None), ({}, "rule"))):
        main = history.session(f"t{number}", cwd=f"/srv/t{number}")
        decision = {"decision": "accept", "source": "user_temporary", "reasonType": reason}
        for _ in range(3):
            main.result(main.call("Bash", command="npm test", **arguments), permissionDecision=decision)
    rows = load(history).permissions().filter(rule="Bash(npm test)")
    assert rows["reason"].to_list() == ["would still ask"] * 9


def test_of_other_tools_only_a_public_host_is_suggested(history):
    main = history.session(cwd="/srv/shop/.claude/worktrees/w1")
    for path in ("backend/.env", "backend/a.py", "/etc/hosts"):
        ask(main, path, "Edit", times=3)
    ask(main, "/srv/infra/terraform.tfstate", "Read", times=3)
    for url in ("https://Docs.Example.org/a?b", "http://localhost:3000", "https://docs.example.org@evil.test/"):
        ask(main, url, "WebFetch", times=3)
    for tool in ("WebSearch", "mcp__ops__resolve_incident", "PowerShell"):
        ask(main, None, tool, times=3)
    assert reasons(history) == {
        "WebFetch(domain:docs.example.org)": None,
        "WebFetch(domain:localhost)": "not a public host",
        "Edit(/backend/**)": "see acceptEdits",
        **dict.fromkeys(("Edit(//etc/hosts)", "Read(//srv/infra/terraform.tfstate)"), "outside the project"),
        **dict.fromkeys(("WebFetch", "WebSearch", "mcp__ops__resolve_incident", "PowerShell"), "would allow too much"),
    }


def test_the_mode_is_credited_only_with_what_it_would_have_spared(history):
    main = history.session()
    for path, seconds in (("a.py", 20), ("src/b.py", 40), ("c.py", 7200), (".env", 50), ("/etc/hosts", 50)):
        ask(main, path, "Edit", seconds=seconds)
    deny(main, "d.py", "Write")
    main.tool("Edit", "The user doesn't want to proceed with this tool use.", error=True, file_path="e.py")
    ask(history.session("s2", cwd="/home/me/.claude"), "agents/a.md", "Edit", times=3)
    with Database([history.write()], ":memory:").open(sync=True) as connection:
        assert run(connection, "permissions", {}).parts["changes"].table.rows == [
            (
                "/srv/shop",
                [],
                "The mode `acceptEdits` would have spared you 3 questions and 1m00s of waiting. The time leaves out 1 "
                "wait of over 5 minutes (time away). It would also have let through 2 edits that you refused.",
            )
        ]


@pytest.mark.parametrize(("refused", "saved"), [(0, [600_000]), (1, [])])
def test_advice_claims_no_absence_and_leaves_alone_who_reviews_edits(history, refused, saved):
    main = history.session()
    for seconds in (100, 110, 120, 130, 140, 36_000):
        ask(main, "a.py", "Edit", seconds=seconds)
    ask(main, "mkdir a", times=5, seconds=200)  # No setting that we suggest spares these.
    ask(main, "b.py", "Edit", times=refused, source="user_reject")
    rows = load(history).advise()["saving_ms", "line"].rows()
    assert rows == [(ms, '"permissions": {"defaultMode": "acceptEdits"}') for ms in saved]


def test_a_refusal_counts_wherever_and_whenever_it_was_also_through_mcp(history):
    elsewhere = history.session("elsewhere", cwd="/srv/api")
    deny(elsewhere, "echo $(timeout 5 cargo  'test')")
    deny(elsewhere, "npm test && (")
    deny(elsewhere, "https://a.test/x", "WebFetch")
    history.wait(days=30)
    main = history.session(cwd=str(history.root))
    for command in ("cargo test", "npm test", "go test"):
        ask(main, command, times=3)
    ask(main, "https://a.test/y", "WebFetch", times=3)
    covering = ("Bash(cargo test)", "Bash(npm test)", "WebFetch(domain:a.test)")
    expected = {**dict.fromkeys(covering, "covers a refused call"), "Bash(go test)": None}
    assert reasons(history, since="2026-06-20") == expected
    with ProjectDatabase(str(history.root), [history.write()], ":memory:").open(sync=True) as connection:
        assert {row["rule"]: row["reason"] for row in run(connection, "permissions", {}).table.dicts()} == expected


def test_no_rule_covers_a_pattern_of_your_own(history, tmp_path):
    main = history.session()
    for command in ("npm run build", "npm test"):
        ask(main, command, times=3)
    (tmp_path / "audit.toml").write_text('risky = ["npm run:*"]')
    expected = {"Bash(npm run build)": "on your risky list", "Bash(npm test)": None}
    assert reasons(history, config=tmp_path / "audit.toml") == expected


def test_text_cannot_widen_a_rule_or_leave_its_string(history):
    main = history.session(cwd="/srv/\x1b[2Jshop")
    for command in ("npm test -- '\"), \"Bash(*'", "cargo test *", "mypy --password hunter2X9kq", "tsc \u202e"):
        ask(main, command, times=3)
    ask(main, "go vet", times=3)
    text = "\n".join(screen(history, None))
    assert json.loads(text[text.index('{"permissions"') : text.rindex("]}}") + 3]) == {
        "permissions": {"allow": ["Bash(go vet)"]}
    }
    assert not {"\x1b", "\u202e"} & set(text)


def test_with_private_text_hidden_no_command_or_host_is_named_or_suggested(day, tmp_path):
    ask(day.threads[0], "https://example.org", "WebFetch", times=3)
    with Database([day.write()], ":memory:").open(sync=True) as connection, without_private_text(connection):
        result = run(connection, "permissions", {})
    assert [(row["rule"], row["calls"], row["suggested"]) for row in result.table.dicts()] == [
        ("Edit(/src/cart/**)", 3, False),
        ("Bash", 5, False),
        ("WebFetch", 3, False),
    ]
    assert result.caveats[-1] == "The command or address of 8 calls is hidden, so only the tool is named."
    t = load(day)
    t.export("duckdb", tmp_path / "bare.duckdb")
    t.export("duckdb", tmp_path / "whole.duckdb", include_text=True)
    assert tt.load(db=tmp_path / "bare.duckdb").permissions().rows() == result.table.rows
    assert tt.load(db=tmp_path / "whole.duckdb").permissions().rows() == t.permissions().rows()


STARTS = """
    git add|git commit -m|git push|git reset|git|git -C .|git fetch|npm test|npm run|npm run build|npm|npm exec|npx|make
    |make test|pytest|go test|cargo test|cargo|python|python -m pytest|node|bash|sh -c|uv run|sudo|env|xargs|find .|rm
    |mkdir|gh pr|gh pr view|docker|docker compose|docker ps|curl|psql|timeout 5 npm test|nice git add|A=1 mkdir
"""
ENDS = ["", "", "a", "b", "-q", "'a'", "a b", "*", "$X", "--force", "--hard", "-rf src", "merge", "publish", "2>&1"]
ANYTHING = """
    git push --force|git push a --force|git reset --hard|git -C . reset --hard|git -c alias.x=!evil x|rm -rf src
    |git fetch --upload-pack=evil|npm publish|npm run evil|npm exec evil|npm test --script-shell=evil|npx evil|make evil
    |make test -f evil|pytest -p evil|go test -exec evil|cargo publish|cargo test --config evil|python -c evil|python a
    |python -m pytest|node a|bash a|sh -c evil|uv run evil|uv run a|sudo a|env a|find . -delete|gh pr merge|psql -c evil
    |docker run evil|docker compose down -v|curl a
"""


def test_no_suggestion_covers_a_denial_a_risk_an_interpreter_or_a_runner(history):
    """Each project is a random history. The check is the audit's matching, which the report does not use for this."""
    dice = random.Random(15)
    starts = [start.strip() for start in STARTS.split("|")]
    denied = []
    for number in range(80):
        main = history.session(f"s{number}", cwd=f"/srv/p{number}")
        for start in dice.sample(starts, 4):
            same = f"{start} {dice.choice(ENDS)}".strip()
            for _ in range(dice.randint(2, 5)):
                command = dice.choice([same, same, f"{start} {dice.choice(ENDS)}"])
                command = dice.choice(["{}", "{}", "cd a && {}", "{} | tail", "echo $({})"]).format(command)
                is_denied = dice.random() < 0.015
                ask(main, command, source="user_reject" if is_denied else "user_temporary")
                denied += [command] if is_denied else []
    rows = load(history).permissions()
    suggested = rows.filter("suggested")
    patterns = {rule.removeprefix("Bash(").removesuffix(")") for rule in suggested["rule"]}
    assert len(patterns) > 3 and len(denied) > 10
    assert suggested["approved"].min() >= 3
    steps = [step for command in [*denied, *ANYTHING.split("|")] for step in parse_shell(command) if step.words]
    assert [(step.text, pattern) for step in steps for pattern in patterns if matches(step, [pattern])] == []
