"""`tt FILE`, `tt -` and the manual's job."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from platforms import needs_bash
from runs import init, lines, nested_run, result
from runs import printed as as_printed

import transcript_tools
from transcript_tools.cli import build, command_first
from transcript_tools.store.database import Database
from transcript_tools.web.app import Site

MANUAL = (Path(__file__).parents[2] / "docs" / "headless.md").read_text(encoding="utf-8")


@pytest.fixture
def printed(capsys):
    def run(*words):
        arguments = command_first([*map(str, words)])
        build(arguments[:1])(arguments, standalone_mode=False)
        return capsys.readouterr().out

    return run


@pytest.fixture
def log(history, tmp_path):
    (path := tmp_path / "output").write_text(json.dumps(nested_run(history), indent=2))
    return path


def test_a_pipe_ends_in_the_report_and_leaves_nothing_behind(history, tt, home):
    (home / "tmp").mkdir()
    report = json.loads(
        tt("-", "--format", "json", input=lines(nested_run(history)), env={"TMPDIR": f"{home}/tmp"}).stdout
    )
    assert (report["cost_usd"], report["source"], report["prompts"]) == (0.00063, "stdin", None)
    assert [path for path in home.rglob("*") if path.is_file()] == []


def test_a_source_without_times_is_not_quiet(log, printed):
    log.write_text(json.dumps(result(1)))
    assert json.loads(printed("audit", "--root", f"ci={log}", "--db", ":memory:", "--format", "json")) == []


@pytest.mark.parametrize("command", ["tools", "failures", "permissions"])
def test_a_lone_result_does_not_pass_for_a_run_without_calls(log, printed, command):
    log.write_text(json.dumps(result(1, written_at="2026-06-01T10:00:00Z")))
    assert "The calls of 1 headless run are unknown" in printed(command, log)


def test_a_lone_result_took_an_unknown_time(log):
    log.write_text(json.dumps(result(1, written_at="2026-06-01T10:00:00Z")))
    times = "SELECT elapsed_ms, (SELECT sum(active_ms) FROM turns) FROM agents WHERE kind = 'main'"
    assert transcript_tools.load(log, ":memory:").sql(times).rows() == [(None, None)]


def test_a_text_is_forgotten_in_the_tool_output_of_an_array(history, log, printed):
    main = history.session()
    main.tool("Read", "It is Zebra-7391.", file_path="a.txt")
    log.write_text(json.dumps([init(), *as_printed(main)], indent=2))
    assert "Zebra-7391" in printed("show", "--root", log, "--db", history.db)
    printed("forget", "--text", "Zebra-7391", "--yes", "--db", history.db)
    assert "Zebra-7391" not in printed("show", "--db", history.db)


def test_a_lone_result_has_a_page_and_a_report(log, printed, tmp_path):
    log.write_text(json.dumps(result(1000)))
    site = Site(database := Database([log], ":memory:"))
    database.sync()
    printed("report", log, "--output", tmp_path / "report.html")
    pages = site.test_client().get(f"/{site.token}/session?id=s1").text, (tmp_path / "report.html").read_text("utf-8")
    assert ["Not printed" in page for page in pages] == [True, True]


def test_a_transcript_brings_its_agents(history, printed):
    nested_run(history)
    history.write()
    rows = json.loads(printed("chains", "--format", "json", history.threads[0].path))
    assert [row["agent_id"] for row in rows] == ["main", "a1", "a2"]


def test_only_a_sum_that_has_the_whole_bill_is_exact(log, printed):
    def gaps(by):
        rows = json.loads(printed("turns", log, "--by", by, "--format", "json"))
        return [
            (row["cost_usd"], row["unfinalised_turns"], row["unmeasured_agents"], row["unprinted_sums"]) for row in rows
        ]

    assert gaps("session") == gaps("version") == [(0.00063, 0, 0, 1)]
    assert gaps("agent") == [(0.00045, 0, 0, 1), (0.00009, 2, 0, 0), (0.00009, 2, 0, 0), (None, 0, 1, 0)]


def test_the_conversation_is_read_from_the_log(log, printed):
    rows = json.loads(printed("show", log, "--agent", "a1", "--format", "json"))
    assert [row["text"] for row in rows if row["kind"] == "result"] == ["ok", "Twelve."]
    hits = json.loads(printed("search", "Twelve", log, "--tool", "Agent", "--format", "json"))
    assert [(hit["agent_id"], hit["kind"]) for hit in hits] == [("a1", "result")]


def test_the_audit_warns_although_no_one_was_asked_and_says_what_it_could_not_see(history, log, printed):
    findings = json.loads(printed("audit", log, "--rule", "risky-command", "--format", "json"))
    assert [(each["rule"], each["severity"]) for each in findings] == [("risky-command", "warning")]
    log.write_text(lines(nested_run(history, timed=False)))
    rules = json.loads(printed("audit", log, "--by", "rule", "--rule", "concurrent-edit", "--format", "json"))
    assert rules[0]["not_checked"] == "1 run whose calls were not recorded; 2 runs whose times were not recorded"


@needs_bash
@pytest.mark.parametrize(("tools", "status"), [("Read, Agent", 3), ("Bash, Agent", 0)])
def test_the_manuals_job_fails_only_on_a_breach(log, tmp_path, tools, status):
    log.write_text(log.read_text().replace("git push --force origin main", "git status"))
    (tmp_path / ".claude" / "agents").mkdir(parents=True)
    (tmp_path / ".claude" / "agents" / "x.md").write_text(f"---\nname: Explore\ndescription: x\ntools: {tools}\n---\n")
    steps = yaml.safe_load(re.search(r"```yaml\n(.*?)```", MANUAL, re.S)[1])["jobs"]["fix"]["steps"]
    script = "pipx() { :; }\n" + "".join(step.get("run", "") for step in steps)
    given = {"RUN": log, "RUNNER_TEMP": tmp_path, "GITHUB_STEP_SUMMARY": tmp_path / "summary"}
    given["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=os.environ | given, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Explore" in (tmp_path / "summary").read_text()
