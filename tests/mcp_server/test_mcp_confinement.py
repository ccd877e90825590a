"""A server that was started in one project tells nothing of another."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from asking import ask, tools_of

from transcript_tools.config import settings_file
from transcript_tools.mcp.confinement import ProjectDatabase, checkouts
from transcript_tools.store.database import Database
from transcript_tools.store.schema import public_tables, selected_views

# Each argument with what belongs to the other project, or fits both.
PROBES = {
    "id": ["5e55-vault", "5e55", "a9vault", "a"],
    "agent": ["a9vault", "a"],
    "session": ["5e55-vault"],
    "agent_type": ["vault-keeper", "reviewer"],
    "model": ["opus"],
    "path": ["vault.py", "/"],
    "project": ["vault"],
    "source": ["local"],
    "by": [["session"], ["model"], ["definition"], ["error"], ["block"]],
    "since": ["2026-06-02"],
    "at": ["2026-06-02"],
    "config": ["/etc/hostname"],
    "agents": [["/etc"]],
}


def define(folder, name, text="Reviews."):
    (folder / "agents").mkdir(parents=True, exist_ok=True)
    path = folder / "agents" / f"{name}.md"
    path.write_text(f"---\nname: {name}\ndescription: {text}\ntools: Read, Bash\n---\n")
    os.utime(path, (1e9, 1e9))


def work(history, folder, agent_id, agent_type, model):
    """A session whose every text has its project's name."""
    name = folder.name
    define(folder / ".claude", agent_type, f"Knows {name}.")
    main = history.session(f"5e55-{name}", cwd=str(folder), folder=name)
    main.prompt(f"Fix {name}.")
    main.tool("Edit", file_path=f"{folder}/{name}.py", old_string="a", new_string=name, turn={"model": model})
    main.tool("Bash", f"Exit code 1\n{name} is broken", error=True, command=f"git push --force {name}")
    main.tool("Bash", "Permission to use Bash has been denied.", error=True, command=f"make {name}")
    main.meta("pr-link", prRepository=f"acme/{name}", prNumber=1)
    for i, kind in enumerate([agent_type, "reviewer"]):
        child = main.delegate(agent_id + "x" * i, kind, task=f"Review {name}.")
        child.tool("Bash", command=f"echo 1 > {name}.txt")
        child.say(f"{name} has a bug.", model=model)
        main.result(child.spawn, f"{name} has a bug.")
    return main


@pytest.fixture
def shop(history, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(history.root))
    define(history.root, "reviewer")
    work(history, tmp_path / "shop", "a1shop", "shop-keeper", "claude-sonnet-4-6")
    history.write()
    return ProjectDatabase(str(tmp_path / "shop"))


def add_vault(history, tmp_path):
    history.wait(days=2)
    main = work(history, tmp_path / "shop" / "vault", "a9vault", "vault-keeper", "claude-opus-5")
    define(tmp_path / "shop/vault/.claude", "reviewer", "The vault's own.")
    main.records.append(b"{damaged vault\n")
    history.write()
    Database().sync()
    return main


def test_no_answer_changes_when_another_project_appears(shop, history, tmp_path):
    shop, calls = ProjectDatabase(shop.folder, db=":memory:"), []  # Opening a file would be a third of each call.
    for name, tool in tools_of(shop).items():
        takes, base = tool.input_schema["properties"], {"text": "a"} if name == "search" else {}
        assert not takes.keys() & {"project", "source", "config", "agents"}
        probes = {key: PROBES[key] for key in PROBES if key in takes or key in ("project", "config", "agents")}
        calls += [(name, base), *((name, base | {key: value}) for key in probes for value in probes[key])]
    calls = [(name, given | {"until": "2026-06-04"} if name == "compare" else given) for name, given in calls]
    calls += [
        ("search", {"text": "vault"}),
        ("search", {"text": "v.ult", "regex": True}),
        ("sql", {"query": "FROM turns"}),
    ]
    shop.sync()
    alone = ask(shop, *calls, sync=False)
    add_vault(history, tmp_path)
    assert shop.sync().files
    beside = ask(shop, *calls, sync=False)
    assert [(call, b) for call, a, b in zip(calls, alone, beside, strict=True) if a != b] == []
    assert [
        call for call, text in zip(calls, beside, strict=True) if "vault" in text and "vault" not in str(call)
    ] == []
    assert not [text for (_, given), text in zip(calls, beside, strict=True) if not given and "ERROR" in text]
    [seen] = ask(Database(), ("session", {"id": "a9vault"}))
    assert "vault has a bug." in seen


def test_no_table_or_view_holds_another_project(shop, history, tmp_path):
    vault = add_vault(history, tmp_path)
    fork = history.session("f0", cwd=str(tmp_path / "shop"))
    fork.records += [record | fork.envelope for record in vault.records[:3]]
    fork.say()
    history.write()
    names = [table.name for table in [*public_tables(), *selected_views()]]
    with shop.open(sync=True) as connection:
        assert [name for name in names if "vault" in str(connection.execute(f"FROM {name}").fetchall())] == []
    with Database().open() as connection:
        assert connection.execute("SELECT forked_from FROM sessions WHERE session_id = 'f0'").fetchall() == [
            ("5e55-vault",)
        ]
    assert "vault" not in str(ask(shop, ("show", {"id": "f0"}), ("session", {"id": "f0"}), ("search", {"text": "Fix"})))


def test_a_folder_without_history_sees_nothing(shop, tmp_path):
    empty = ProjectDatabase(str(tmp_path), db=":memory:")
    calls = [(name, {"text": "shop"} if name == "search" else {}) for name in tools_of(empty)]
    for folder in ("", "shop/src", "elsewhere"):
        empty.folder = str(tmp_path / folder)
        [answer] = set(ask(empty, *calls, sync=not folder))
        assert answer.startswith(f"ERROR The history has no session of the project {tmp_path / folder}.")


def test_worktrees_and_folders_of_one_name_in_the_settings_are_one_project(shop, history, tmp_path):
    history.session("w1", cwd=str(tmp_path / "shop/.claude/worktrees/fix")).say()
    history.session("n1", cwd=str(tmp_path / "api")).say()
    history.write()

    def seen(folder):
        with ProjectDatabase(str(tmp_path / folder)).open(sync=True) as connection:
            return [id for (id,) in connection.execute("SELECT session_id FROM sessions ORDER BY 1").fetchall()]

    assert seen("shop") == seen("shop/.claude/worktrees/other") == ["5e55-shop", "w1"]
    Path(settings_file()).parent.mkdir(parents=True, exist_ok=True)
    Path(settings_file()).write_text(f"[projects]\nboth = ['{tmp_path / 'shop'}', '{tmp_path / 'api'}']")
    assert seen("shop") == ["5e55-shop", "n1", "w1"]


@pytest.mark.skipif(not shutil.which("git"), reason="Needs git.")
def test_a_git_worktree_counts_only_if_its_repository_agrees(tmp_path):
    main, linked, claimant = tmp_path / "main", tmp_path / "linked", tmp_path / "claimant"
    main.mkdir()
    for command in (
        "init",
        "-c user.name=a -c user.email=a@example.com commit --allow-empty -m a",
        "worktree add ../linked",
    ):
        subprocess.run(["git", *command.split()], cwd=main, check=True, capture_output=True)
    assert checkouts(str(main)) == checkouts(str(linked)) == [str(main), str(linked)]
    claimant.mkdir()
    shutil.copy(linked / ".git", claimant / ".git")
    assert checkouts(str(claimant)) == [str(claimant)]
    (claimant / ".git").unlink()
    shutil.copytree(main / ".git", claimant / ".git")
    assert checkouts(str(claimant)) == [str(claimant)]


def test_what_another_project_may_use_is_not_called_unused(shop, history, tmp_path):
    define(history.root, "translator")
    define(tmp_path / "shop/.claude", "idler")
    for i in range(10):
        history.session(f"s{i}", cwd=str(tmp_path / "shop")).say()
    history.write()
    [text] = ask(shop, ("audit", {"rule": ["unused-agent"]}))
    assert "idler.md was not spawned in 11 sessions" in text
    assert "translator" not in text
    assert "1 definition that other projects may use" in text


def test_a_server_that_another_project_uses_is_not_advised_against(history, tmp_path):
    main = history.session(cwd=str(tmp_path))
    offer = {"type": "mcp_instructions_delta", "addedNames": ["jira"], "addedBlocks": ["x" * 12_000]}
    main.add("attachment", attachment=offer)
    for _ in range(600):
        main.say(model="claude-opus-5", input=0, output=0, read=30_000)
    assert "disable jira" in ask(Database([history.write()], history.db), ("advise", {}))[0]
    history.session("s2", cwd="/srv/vault").tool("mcp__jira__search")
    assert "jira" not in ask(ProjectDatabase(str(tmp_path), [history.write()], history.db), ("advise", {}))[0]
