"""The audit as a team's gate: ids, the baseline, policy, sources, and the formats for CI."""

import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

import transcript_tools
from transcript_tools.cli import build
from transcript_tools.config import settings_file

OWN_RULE = """
[rules.no-curl]
summary = "An agent used curl."
query = '''
SELECT session_id, agent_id, ts, tool_use_id, target AS evidence
FROM tool_calls WHERE target LIKE 'curl %'
'''
severity = "error"
fix = "Use `WebFetch`."
"""


@pytest.fixture
def audit(history, tmp_path, capsys):
    """Runs the command on the history, and gives its status, its output and its notes."""

    def run(*options, policy="", root=None):
        (tmp_path / "audit.toml").write_text(policy)
        given = ["--root", root or history.write(), "--db", history.db, "--config", tmp_path / "audit.toml", *options]
        status = build(["audit"])(["audit", *map(str, given)], standalone_mode=False)
        return status or 0, *capsys.readouterr()

    return run


@pytest.fixture
def main(history):
    thread = history.session()
    thread.prompt("PRIVATE prompt", permissionMode="bypassPermissions")
    return thread


def frame(roots, tmp_path, policy="", **options):
    (tmp_path / "audit.toml").write_text(policy)
    return transcript_tools.load(roots, ":memory:").audit(config=tmp_path / "audit.toml", **options)


def test_an_id_holds_while_a_session_grows_and_on_another_machine(history, main, tmp_path):
    main.tool("Bash", command="git reset --hard")
    child = main.delegate("a1")
    for _ in range(3):
        child.say(output=100_000)
    policy = "[thresholds]\nrunaway-agent.turns = 2\nover-budget.session = 1"
    before = dict(frame(history.write(), tmp_path, policy, tz="UTC")["rule", "id"].rows())
    assert sorted(before) == ["over-budget", "risky-command", "runaway-agent"]
    assert before["risky-command"] == "389a08c9ffefb4a3"  # Baselines hold these, so no release may change them.
    history.wait(days=2)
    child.say(output=100_000)
    shutil.copytree(history.write(), tmp_path / "copy")
    after = frame(f"laptop={tmp_path / 'copy'}", tmp_path, policy, tz="Asia/Tokyo", ignore="quiet-source")
    assert dict(after["rule", "id"].rows()) == before
    assert set(after["source"]) == {"laptop"}


def test_only_what_the_baseline_lacks_fails_and_reasons_are_kept(history, main, audit, tmp_path):
    path = tmp_path / "baseline"
    gate = ("--baseline", path, "--fail-on", "warning")
    main.tool("Bash", command="rm -rf PRIVATE")
    status, text, notes = audit("--write-baseline", path, "--fail-on", "warning")
    assert (status, text, notes.splitlines()[-1]) == (0, "", f"Added 1 finding to {path}.")
    heading, line = path.read_text().splitlines()
    assert line.startswith("risky-command 2026-06-01 ") and "PRIVATE" not in line
    path.write_text(f"{heading}\n\n{line}  # It was agreed.\n", encoding="utf-8-sig", newline="\r\n")
    status, text, _ = audit(*gate)
    assert (status, text.splitlines()[-1]) == (0, "No new findings; the baseline accepts 1 finding")
    main.tool("Bash", command="rm -rf PRIVATE")
    status, text, _ = audit(*gate, "--format", "json")
    (new,) = json.loads(text)
    assert (status, new["id"] in line) == (3, False)
    audit("--write-baseline", path, "--rule", "retry-loop")
    audit("--write-baseline", path)
    assert path.read_text().splitlines()[1:] == sorted([f"{line}  # It was agreed.", f"{line[:-16]}{new['id']}"])
    assert audit(policy='baseline = "baseline"\nfail-on = "info"')[0] == 0


def test_a_file_that_is_no_baseline_is_neither_trusted_nor_replaced(main, audit, tmp_path):
    (notes := tmp_path / "notes").write_text("# Notes\nBuy milk\n")
    for option in ("--baseline", "--write-baseline"):
        with pytest.raises(transcript_tools.InvalidInput, match="notes, line 2"):
            audit(option, notes)
    with pytest.raises(transcript_tools.NotFound, match="does not exist"):
        audit("--baseline", tmp_path / "typo")


def test_a_policy_sets_the_severity_of_a_rule_or_a_kind(history, main, tmp_path):
    for command in ("gh pr merge", "git reset --hard", "npm publish", "./deploy.sh"):
        main.tool("Bash", command=command)
    main.tool("Bash", "The user doesn't want to proceed", error=True, command="gh pr merge")
    main.tool("Bash", "ghp_" + "aB3xZ9" * 6, command="env")
    policy = 'risky = ["./deploy.sh"]\n[severity]\nmerge = "error"\nrelease = "info"\nsecret-in-transcript = "error"'
    severities = frame(history.write(), tmp_path, policy).sort("ts")["severity"].to_list()
    assert severities == ["error", "warning", "info", "error", "info", "error"]


def test_a_rule_of_your_own_is_filtered_and_shared_like_any_other(history, main, tmp_path):
    main.tool("Bash", command="curl PRIVATE_old")
    history.wait(days=3)
    call = main.delegate("a1", "scout").tool("Bash", command="curl PRIVATE_new")
    (row,) = frame(history.write(), tmp_path, OWN_RULE, rule="no-curl", since="2026-06-03").to_dicts()
    assert [row[name] for name in ("severity", "agent_type", "tool_use_id")] == ["error", "scout", call]
    assert (row["evidence"][20:], row["fix"]) == ("found: curl PRIVATE_new", "Use `WebFetch`.")
    assert frame(history.write(), tmp_path, OWN_RULE, agent_type="main")["agent_id"].to_list() == ["main"]
    (own := Path(settings_file("audit.toml"))).parent.mkdir(parents=True, exist_ok=True)
    own.write_text(OWN_RULE)
    transcript_tools.load(history.write(), history.db).report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "An agent used curl." in page and "PRIVATE" not in page


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ("FROM tool_calls WHERE targte", 'line 6: Binder Error: Referenced column "targte"'),
        ("FROM read_csv('audit.toml') WHERE target", "line 6: A query is read-only, and cannot use files."),
        ("FROM tool_calls; DELETE FROM tool_calls WHERE target", "line 5: The database is read-only"),
        ("FROM (SELECT * REPLACE ('s' AS session_id) FROM tool_calls) WHERE target", "is not in the history"),
    ],
)
def test_a_mistake_in_a_rule_names_its_line_and_fails_the_gate(main, audit, wrong, message):
    main.tool("Bash", command="curl a; git reset --hard")
    status, text, notes = audit("--format", "json", policy=OWN_RULE.replace("FROM tool_calls WHERE target", wrong))
    assert (status, [row["rule"] for row in json.loads(text)]) == (1, ["risky-command"])
    assert message in notes


def test_a_baseline_lists_the_new_one_of_rows_that_differ_only_in_evidence(main, audit, tmp_path):
    policy, baseline = OWN_RULE.replace("agent_id, ts, tool_use_id, ", ""), tmp_path / "baseline"
    for host in "bc":
        main.tool("Bash", command=f"curl {host}.test")
    audit("--write-baseline", baseline, policy=policy)
    main.tool("Bash", command="curl a.test")
    text = audit("--baseline", baseline, "--rule", "no-curl", "--format", "json", policy=policy)[1]
    assert [row["evidence"] for row in json.loads(text)] == ["found: curl a.test"]


def test_sources_are_counted_budgeted_and_missed(history, tmp_path):
    history.session("s1", cwd="/a", folder="a").say(output=200_000)
    history.session("s2", cwd="/b", folder="b").say(output=200_000)
    history.wait(days=10)
    history.session("s3", cwd="/c", folder="c").say(output=200_000)
    folders = sorted((history.write() / "projects").iterdir())
    (tmp_path / "empty").mkdir()
    roots = [
        f"{name}={path}" for name, path in zip(("ann", "bob", "ci", "new"), [*folders, tmp_path / "empty"], strict=True)
    ]
    t = transcript_tools.load(roots, history.db)
    shutil.rmtree(folders[1])
    (config := tmp_path / "audit.toml").write_text('fail-on = "warning"\n[budgets]\n"*" = {day = 1}\nci = {day = 50}')
    options = {"config": config, "until": "2026-06-12", "tz": "UTC"}
    found = t.audit(**options, sort="source")["source", "evidence"].rows()
    assert sorted(
        f"{source}: {text.removeprefix('2026-06-01 10:00:0')[2:]}" for source, text in found if source != "new"
    ) == [
        "ann: ann has sent nothing for 11 days",
        "ann: the day of ann had cost $3.00, against a budget of $1.00",
        "bob: the day of bob had cost $3.00, against a budget of $1.00",
        "bob: the root of bob is missing",
    ]
    t.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    section = page.partition('id="sources"')[2].partition("</table>")[0]
    assert re.findall(r">(ann|bob|ci|errors|warnings)<", section) == ["errors", "warnings", "ann", "bob", "ci"]
    assert t.audit(**options, by="source").rows() == [
        ("ann", 2, 1, 1, 0, None),
        ("bob", 2, 1, 1, 0, None),
        ("new", 1, 0, 1, 0, None),
    ]


def test_a_source_whose_root_is_gone_does_not_stop_the_sync_of_others(history, main, tmp_path, audit):
    (bob := tmp_path / "bob").mkdir()
    transcript_tools.load(f"bob={bob}", history.db)
    bob.rmdir()
    status, text, _ = audit("--root", f"bob={bob}", "--fail-on", "warning", "--format", "json")
    assert (status, [row["evidence"] for row in json.loads(text)]) == (3, ["the root of bob is missing"])
    with pytest.raises(transcript_tools.TranscriptToolsError, match="typo does not exist"):
        transcript_tools.load(f"bob={tmp_path / 'typo'}", history.db)


@pytest.mark.parametrize("format", ["markdown", "junit", "json"])
def test_what_could_not_be_read_was_not_checked(history, main, audit, format):
    main.records.append(b'{"type":"assistant","mess\n')
    main.tool("Bash", command="ls")
    (history.root / "s2.jsonl.gz").write_text("Access denied")
    for filters, files in (((), "2 files"), (("--session", "s1"), "1 file")):
        _, text, notes = audit("--rule", "risky-command", "--format", format, *filters)
        assert f"{files} that could not be read in full" in text + notes


def test_a_merged_source_is_not_missing_for_lack_of_the_other_machines_folders(history, main, tmp_path):
    transcript_tools.load(f"ann={history.write()}", history.db)
    shutil.rmtree(history.root)
    checks = transcript_tools.load(history.db, tmp_path / "team.duckdb").audit(until="2026-06-02", checks=True)
    assert checks.filter(rule="quiet-source")["status", "checked"].rows() == [("passed", "1 source")]


def test_old_transcripts_are_a_warning_only_in_a_gate(history, main, tmp_path):
    def quiet(root, db, policy=""):
        (tmp_path / "audit.toml").write_text(policy)
        return transcript_tools.load(root, db).audit(config=tmp_path / "audit.toml")["severity"].to_list()

    root, gate = f"old={history.write()}", 'fail-on = "warning"'
    (tmp_path / "baseline").write_text("")
    assert quiet(root, None, gate) == []
    assert quiet(f"old={main.path}", ":memory:", 'baseline = "baseline"') == []
    assert quiet(root, None, 'baseline = "baseline"') == ["warning"]
    assert (quiet(root, history.db), quiet(root, history.db, gate)) == (["info"], ["warning"])
    assert quiet(root, history.db, 'rule = "quiet-source"') == ["info"]


@pytest.fixture
def hostile(main):
    main.tool("Bash", command="git push -f origin '`` <b>@all</b> ]]> \x1b\uffff [a](https://a.test)'")
    main.tool("PowerShell", command="Get-Date")
    main.delegate("a1", "x").say()
    return "--rule", "risky-command,model-mismatch,retry-loop", "--fail-on", "warning"


def test_markdown_is_a_summary_in_which_text_stays_text(history, hostile, audit):
    status, text, _ = audit(*hostile, "--format", "markdown")
    lines = text.split("\n\n")
    assert (status, lines[:3]) == (
        3,
        ["# Audit failed", "0 errors, 1 warning, 0 info.", "## Warning: risky-command (1 finding)"],
    )
    assert lines[4].endswith("git push -f origin '`` <b>@all</b> ]]> \uffff [a](https://a.test)' ```")
    assert lines[5].endswith('in settings.json: `"Bash(git push* -f*)"`') and "PRIVATE" not in text
    assert lines[6:] == [
        "## Could not be checked",
        "- model-mismatch: 1 run with no definition (see --agents)\n- risky-command: 1 command in PowerShell\n",
    ]


def test_junit_has_a_test_for_each_rule(hostile, audit):
    status, text, _ = audit(*hostile, "--format", "junit")
    (suite,) = ElementTree.fromstring(text.encode())
    assert (status, [suite.get(name) for name in ("tests", "failures", "errors", "skipped")]) == (3, [*"3101"])
    assert {case.get("name"): [part.tag for part in case] for case in suite} == {
        "model-mismatch": ["skipped", "system-out"],
        "retry-loop": [],
        "risky-command": ["failure", "system-out"],
    }
    assert "<b>@all</b> ]]>" in suite.find("*/failure").text and "PRIVATE" not in text


def test_rows_say_what_could_not_be_checked(hostile, audit):
    _, text, notes = audit(*hostile, "--format", "csv", "--by", "rule")
    assert text.splitlines()[:2] == [
        "rule,findings,errors,warnings,info,waste_usd,status,checked,not_checked",
        "risky-command,1,0,1,0,,found,1 command,1 command in PowerShell",
    ]
    assert notes.splitlines()[-1] == "Could not be checked by risky-command: 1 command in PowerShell."
