"""Who changed which file."""

import duckdb
import pytest

import transcript_tools as tt
from transcript_tools.render.terminal.grid import Screen
from transcript_tools.render.terminal.painter import result_screen
from transcript_tools.reports.result import Request
from transcript_tools.reports.runner import run
from transcript_tools.sharing.policy import without_private_text
from transcript_tools.shell.verdict import Verdict, judge
from transcript_tools.shell.writes import ONLY_READS
from transcript_tools.store.database import Database


@pytest.fixture
def shop(history):
    main = history.session()
    main.prompt("Fix the cart.")
    main.tool("Edit", file_path="/srv/shop/src/cart.py")
    main.tool("Edit", "String to replace not found in file.", error=True, file_path="/srv/shop/src/tax.py")
    child = main.delegate("a1", "writer", task="Take notes")
    child.tool("Bash", command="cat >> notes.md <<'EOF'\nrm not-a-command\nEOF")
    child.tool("Bash", command="cd src && sed -i s/a/b/ cart.py && pytest > /tmp/log")
    main.result(child.spawn)
    main.tool("Bash", "Exit code 1", error=True, command="echo x > maybe.txt && false")
    main.tool("Bash", "Permission to use Bash has been denied.", error=True, command="rm refused.txt")
    for command in ("git pull", "rm *.pyc", "mkdir docs && git add . && git commit -m x", "ls | head", "ruff format"):
        main.tool("Bash", command=command)
    other = history.session("s2", cwd="/srv/shop/.claude/worktrees/fix")
    other.prompt("Try again.")
    other.tool("Write", file_path="/srv/shop/.claude/worktrees/fix/src/cart.py")
    return history


def screen(history, path=None, private=False):
    with Database([history.write()], ":memory:").open(sync=True) as connection:
        if private:
            with without_private_text(connection):
                return result_screen(Screen(100), run(connection, "files", {}, Request(arguments={"path": path})))
        return result_screen(Screen(100), run(connection, "files", {}, Request(arguments={"path": path})))


def test_shell_writes_count_and_failed_edits_do_not(shop):
    t = tt.load(shop.write(), ":memory:")
    files = t.files(session="s1")
    assert files["file", "edits", "agent_types", "agent_id", "tool"].rows() == [
        ("/srv/shop/src/cart.py", 2, "main, writer", "a1", "Bash"),
        ("/srv/shop/notes.md", 1, "writer", "a1", "Bash"),
    ]
    # pytest, the command that failed, git pull, the pattern and the formatter.
    assert files["unjudged_commands"].to_list() == [5, 5]
    session = t.session("s1")
    assert (session.files.rows(), session.summary["unjudged_commands"].item()) == (files.rows(), 5)
    assert t.files(agent_type="main", session="s1")["file", "edits"].rows() == [("/srv/shop/src/cart.py", 1)]


def test_a_path_gives_each_change_with_its_prompt_and_task(shop):
    t = tt.load(shop.write(), ":memory:")
    assert t.files("cart.py")["session_id", "agent_id", "tool", "how", "task", "prompt"].rows() == [
        ("s2", "main", "Write", "Write", None, "Try again."),
        ("s1", "a1", "Bash", "sed -i", "Take notes", "Fix the cart."),
        ("s1", "main", "Edit", "Edit", None, "Fix the cart."),
    ]
    heights = {"/srv/shop/src/cart.py": 3, "src/": 3, "src\\cart.py": 3, "/srv/shop": 4, "/tmp/log": 1}
    heights |= {"art.py": 0, "/src/cart.py": 0, "tax.py": 0, "%": 0}
    assert {path: t.files(path).height for path in heights} == heights


def test_a_path_is_first_taken_from_the_current_folder(history, tmp_path, monkeypatch):
    for session_id, folder in (("here", tmp_path), ("there", "/srv/blog")):
        history.session(session_id, cwd=str(folder)).tool("Edit", file_path=f"{folder}/README.md")
    t = tt.load(history.write(), ":memory:")
    assert t.files("README.md")["session_id"].to_list() == ["there", "here"]
    monkeypatch.chdir(tmp_path)
    assert t.files("README.md")["session_id"].to_list() == t.files(".")["session_id"].to_list() == ["here"]


def test_on_windows_an_edit_and_a_command_name_the_same_file(history):
    main = history.session(cwd="C:\\shop")
    main.tool("Edit", file_path="c:\\shop\\cart.py")
    main.tool("Bash", command="echo x >> cart.py")
    main.tool("PowerShell", command="ls")
    rows = tt.load(history.write(), ":memory:").files()["file", "path", "edits", "unjudged_commands"].rows()
    assert rows == [("c:\\shop\\cart.py", "C:/shop/cart.py", 2, 1)]


def test_the_screen_of_one_file(shop):
    assert screen(shop, "notes.md") == [
        "when              session  agent      how     for",
        "",
        "/srv/shop/notes.md",
        "2026-06-01 10:00  s1       writer a1  Bash >  Take notes",
        "",
        "5 commands of unknown effect may have changed files too.",
    ]
    assert screen(shop, "maybe.txt") == [
        "No change of maybe.txt is recorded.",
        "5 commands of unknown effect may have changed files too.",
        "maybe.txt is named in 1 of them, which `tt search --tool Bash` finds.",
    ]


def test_without_private_text_no_command_is_judged(shop):
    lines = screen(shop, private=True)
    assert [line.split()[1] for line in lines[1:3]] == ["1", "1"]
    assert lines[3:] == ["", "8 commands of unknown effect may have changed files too."]


def test_the_commands_that_are_not_parsed_only_read():
    reads = ["ls -la src/*.py | head -5", "cd a && git log --oneline -3", "grep -rn 'a > b' . 2>/dev/null; pwd"]
    others = ["ls > f", 'echo "$(rm f)"', 'echo "`rm f`"', "git diff --output=f", "ls\nrm f", "lsx", "ls & rm f"]
    others += ['echo "\\\\" > f "', "cat <(rm f)", "echo 'a' >'b'", "ls 2>/dev/null/../../f", "ls 2>&1x"]
    matched = [
        c for c in reads + others if duckdb.execute("SELECT regexp_full_match(?, ?)", [c, ONLY_READS]).fetchone()[0]
    ]
    assert matched == reads
    assert {judge(command, "/p") for command in reads} == {Verdict()}


def test_a_file_under_the_home_folder_is_one_with_and_without_the_tilde(history):
    main = history.session(cwd="/home/ann/shop")
    main.tool("Edit", file_path="/home/ann/shop/cart.py")
    main.tool("Bash", command="cd ~/shop && sed -i s/a/b/ cart.py")
    assert tt.load(history.write(), ":memory:").files()["path", "edits"].rows() == [("/home/ann/shop/cart.py", 2)]


def test_screens_start_at_the_project_leave_out_the_scratchpad_and_name_a_silent_failure(history):
    main = history.session()
    main.tool("Write", file_path="/tmp/claude-501/-srv-shop/00000000-0000-0000-0000-000000000000/scratchpad/draft.md")
    main.tool("Edit", file_path="/srv/shop/src/cart.py")
    main.tool("Bash", "Exit code 1", error=True, command="cd src && grep -q tax cart.py")
    with Database([history.write()], ":memory:").open(sync=True) as connection:
        files, session = (
            result_screen(Screen(100), run(connection, name, {}, Request())) for name in ("files", "session")
        )
        assert run(connection, "files", {}, Request(arguments={"path": "draft.md"})).count == 1
    assert [line.split()[0] for line in files] == ["file", "src/cart.py"]
    assert "1×  Bash  error  Exit code 1 from grep -q tax cart.py" in session
