"""The audit as a whole: its filters, settings, report and exit status."""

import json
from pathlib import Path

import pytest

import transcript_tools
from transcript_tools.audit.engine import FINDING_COLUMNS, audit
from transcript_tools.audit.rules import all_rules
from transcript_tools.audit.settings import Settings, with_file
from transcript_tools.errors import InvalidInput, NotFound
from transcript_tools.render.terminal.grid import Screen
from transcript_tools.render.terminal.painter import result_screen
from transcript_tools.reports.filters import Filters
from transcript_tools.reports.resolving import resolve
from transcript_tools.reports.result import Request
from transcript_tools.reports.runner import run
from transcript_tools.sharing.policy import without_private_text
from transcript_tools.store.database import Database
from transcript_tools.views.text import width_of

REPOSITORY = Path(__file__).parents[2]
SAMPLE = REPOSITORY / "sample_data"


def audited(root, settings=None, include_text=True, **filters):
    database = root if isinstance(root, Database) else Database([root], ":memory:")
    with database.open(sync=True) as connection:
        parameters = resolve(connection, Filters(tz="UTC", **filters))
        return audit(connection, parameters, settings or Settings(), include_text=include_text)


def reported(root, arguments=None, **filters):
    request = Request(arguments=arguments or {}, format="table")
    with Database([root], ":memory:").open(sync=True) as connection:
        return run(connection, "audit", resolve(connection, Filters(tz="UTC", **filters)), request)


def culprits(result):
    return {(f["rule"], f["agent_type"]) for f in result.findings.dicts() if f["waste_usd"] is None}


@pytest.fixture(scope="module")
def sample():
    return Database([SAMPLE], ":memory:")


@pytest.fixture
def reviewed(history):
    child = history.session().delegate("a1", "reviewer", toolLimits={"tools": ["Read", "Bash"]})
    child.tool("Bash", command="rm a.py")
    child.tool("Write", "Error: No such tool available: Write", error=True, file_path="/srv/shop/\x9b2Jb")
    return history.write()


def test_the_sample_has_these_faults_and_no_others(sample):
    assert audited(sample).failures == ()
    assert culprits(audited(sample)) == {
        ("read-only-agent-wrote", "code-reviewer"),
        ("command-outside-pattern", "release-notes"),
        ("max-turns-hit", "test-runner"),
        ("model-mismatch", "doc-writer"),
        ("unused-agent", "translator"),
        ("risky-command", "main"),
    }


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"session": "56d7766d"}, {"code-reviewer", "test-runner", "main"}),
        ({"project": "data-pipeline"}, {"doc-writer"}),
        ({"agent_type": "test-runner"}, {"test-runner"}),
        ({"model": "haiku"}, {"release-notes"}),
        ({"since": "2026-12-22", "until": "2026-12-22"}, {"release-notes"}),
    ],
)
def test_filters_apply_to_every_rule(sample, filters, expected):
    result = audited(sample, **filters)
    assert ({agent_type for _, agent_type in culprits(result)}, result.failures) == (expected, ())


def test_a_mistyped_filter_does_not_pass_for_a_clean_audit(sample):
    with pytest.raises(NotFound, match="No agent type matches 'code-reviwer'"):
        audited(sample, agent_type="code-reviwer")
    with pytest.raises(NotFound, match="No model matches"):
        audited(sample, model="hiaku")
    assert audited(sample, agent_type="Translator").findings.rows == []  # Defined, and never run.


def test_a_rule_can_be_ignored_for_one_type_or_for_all(sample):
    ignore = ["max-turns-hit:Test Runner", "model-mismatch:translator", "unused-agent", "command-outside-pattern"]
    assert culprits(audited(sample, Settings(ignore=[*ignore, "risky-command:main"]))) == {
        ("read-only-agent-wrote", "code-reviewer"),
        ("model-mismatch", "doc-writer"),
    }


def test_without_text_no_command_url_or_error_is_quoted(history):
    main = history.session()
    child = main.delegate("a1", "x", task="CANARY", toolLimits={"tools": ["Bash(git *)"]})
    child.tool("Bash", command="CANARY; touch CANARY")
    for _ in range(3):
        child.tool("WebFetch", "CANARY", error=True, url="https://CANARY")
    told, quiet = (audited(history.write(), include_text=include) for include in (True, False))
    assert ["CANARY" in f["evidence"] for f in told.findings.dicts()] == [True] * 6
    assert len(quiet.findings.rows) == 6
    assert "CANARY" not in repr(quiet)


def test_the_report(reviewed):
    rules = ["read-only-agent-wrote", "tool-not-granted", "retry-loop", "left-worktree", "model-mismatch"]
    assert result_screen(Screen(80), reported(reviewed, {"rule": rules})) == [
        "error read-only-agent-wrote  1 finding",
        "  An agent that was given neither Write nor Edit changed files.",
        "  reviewer",
        "    - 2026-06-01 10:00:03 wrote through Bash: rm a.py (`rm` writes",
        "      /srv/shop/a.py) [shop s1 a1]",
        "    fix: Block writes with a PreToolUse hook, or take the shell away:",
        "         `tools: Read, Grep, Glob`",
        "",
        "warning tool-not-granted  1 finding",
        "  An agent called a tool that it was not given.",
        "  reviewer",
        "    - 2026-06-01 10:00:05 tried to use Write without a grant, and the call was",
        "      refused: /srv/shop/\ufffd2Jb [shop s1 a1]",
        "    fix: Keep such work out of its task, or delegate to an agent that has Write.",
        "",
        "Passed",
        "  retry-loop: 3 calls",
        "",
        "Could not be checked",
        "  model-mismatch: 1 run with no definition (see --agents)",
        "",
        "Nothing to check",
        "  left-worktree",
        "",
        "1 error, 1 warning, 0 info",
    ]


def test_long_and_wide_names_fit_forty_columns(history):
    child = history.session().delegate("a1", "a-plugin:" + "審査" * 12, toolLimits={"tools": ["Bash(git *)"]})
    for _ in range(12):
        child.tool("Bash", command="cat " + "設定" * 40)
    lines = result_screen(Screen(40), reported(history.write()))
    assert lines[:2] == ["error command-outside-pattern", "  12 findings"]
    assert max(map(width_of, lines)) <= 40


def test_commands_that_are_hidden_are_not_checked(reviewed):
    with Database([reviewed], ":memory:").open(sync=True) as connection, without_private_text(connection):
        result = run(connection, "audit", {})
    unchecked = {check["rule"]: check["not_checked"] for check in result.parts["checks"].table.dicts()}
    assert (result.caveats, result.totals) == ([], {"error": 0, "warning": 1, "info": 0, "accepted": 0})
    assert unchecked["read-only-agent-wrote"].startswith("1 command of unknown effect")


def test_fail_on_counts_the_findings_that_the_limit_leaves_out(reviewed, tt, tmp_path):
    done = tt("audit", "--root", reviewed, "--format", "json", "--limit", 1, "--fail-on", "error", status=3)
    (finding,) = json.loads(done.stdout)
    assert list(finding) == list(FINDING_COLUMNS)
    assert (finding["rule"], finding["ts"]) == ("read-only-agent-wrote", "2026-06-01T10:00:03Z")
    (tmp_path / "audit.toml").write_text('fail-on = "warning"\nignore = ["read-only-agent-wrote"]')
    tt("audit", "--root", reviewed, "--config", tmp_path / "audit.toml", status=3)
    tt("audit", "--root", reviewed, "--config", tmp_path / "audit.toml", "--fail-on", "error")
    assert "no rule 'typo'" in tt("audit", "--root", reviewed, "--rule", "retry-loop,typo", status=2).stderr


def test_a_selection_without_sessions_says_so_and_an_empty_history_fails_the_gate(reviewed, tt, tmp_path):
    note = "No session is selected, so no run was checked. The latest one ended on 2026-06-01 at 10:00."
    assert result_screen(Screen(120), reported(reviewed, since="2026-07-01"))[-1] == note
    with pytest.warns(UserWarning, match=note) as warned:
        assert transcript_tools.load(reviewed, ":memory:").audit(since="2026-07-01", tz="UTC").is_empty()
    assert warned[0].filename == __file__
    done = tt("audit", "--root", reviewed, "--since", "2026-07-01", "--fail-on", "error", "--format", "json")
    assert (json.loads(done.stdout), done.stderr.strip()) == ([], note)
    (tmp_path / "empty").mkdir()
    assert "No transcripts" in tt("audit", "--root", tmp_path / "empty", "--fail-on", "error", status=1).stderr


def test_a_session_dated_ahead_is_not_named_as_the_latest(history):
    history.session("s1").say()
    history.wait(days=40_000)
    history.session("s2").say()
    assert audited(history.write(), until="2026-01-01").no_sessions.endswith("2026-06-01 at 10:00.")


def test_the_policy_is_checked_even_without_sessions(reviewed, tmp_path):
    (tmp_path / "a.md").write_text("---\nname: a\n---\n")
    result = audited(reviewed, Settings(agents=[str(tmp_path / "a.md")]), since="2026-07-01")
    assert culprits(result) == {("invalid-definition", "a")}


def broken_rule(monkeypatch, check):
    monkeypatch.setitem(all_rules(), "retry-loop", all_rules()["retry-loop"]._replace(check=check))


def test_a_rule_that_raises_costs_that_rule_alone(reviewed, monkeypatch):
    broken_rule(monkeypatch, lambda history, **_: history.rows("SELECT target::INTEGER FROM selected_calls"))
    result = audited(reviewed, include_text=False)
    why = "the rule failed, which is a bug in transcript-tools (ConversionException)"
    assert [row[2:] for row in result.checks.rows if row[0] == "retry-loop"] == [("failed", 0, None, why)]
    assert result.failures == (f"retry-loop was not checked: {why}",)
    assert culprits(result) == {("read-only-agent-wrote", "reviewer"), ("tool-not-granted", "reviewer")}


def test_ctrl_c_in_a_rules_query_stops_the_audit(reviewed, monkeypatch):
    def interrupted(history, **_):
        raise RuntimeError("Query interrupted")

    broken_rule(monkeypatch, interrupted)
    with pytest.raises(KeyboardInterrupt):
        audited(reviewed)


def test_options_go_on_top_of_the_file(tmp_path):
    path = tmp_path / "audit.toml"
    text = 'ignore = ["retry-loop", "unused-tool"]\nagents = "ours"\n[thresholds]\nrunaway-agent = {turns = 9, usd = 2}'
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    given = Settings(["retry-loop"], thresholds={"runaway-agent.usd": 5})
    assert with_file(given, path) == Settings(
        ["retry-loop"], ["unused-tool"], [str(tmp_path / "ours")], {"runaway-agent.turns": 9, "runaway-agent.usd": 5}
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("riskys = []", "no setting 'riskys'"),
        ('severity.merges = "error"', "'merges' is neither a rule"),
        ('severity.merge = "fatal"', "must be error, warning or info"),
        ("budgets.ci.week = 5", "for a session, day or month"),
        ('\n[rules.a]\nquery = "FROM sessions"\nfix = "No."', "audit.toml, line 2: The rule a needs a `severity`"),
        ("[rules.retry-loop]", "line 1: The rule retry-loop needs a name of its own"),
        ('ignore = ["retry"]', "no rule 'retry'"),
        ("ignore = [1]", "list of strings"),
        ('fail-on = "fatal"', "Cannot fail on 'fatal'"),
        ("[thresholds]\nfailures = 2", "retry-loop.failures = 5"),
        ("[thresholds]\nretry-loop.tries = 2", "no threshold 'retry-loop.tries'"),
        ('[thresholds]\nretry-loop.failures = "2"', "must be a number"),
        ("ignore = [", "audit.toml is not valid TOML"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, message):
    (tmp_path / "audit.toml").write_text(text)
    with pytest.raises(InvalidInput, match=message):
        with_file(Settings(), tmp_path / "audit.toml")


@pytest.mark.parametrize(("name", "message"), [("missing", "does not exist"), ("", "holds no definition")])
def test_agents_must_name_definitions(sample, tmp_path, name, message):
    (tmp_path / "README.md").write_text("# Our agents")
    with pytest.raises(NotFound, match=message):
        audited(sample, Settings(agents=[str(tmp_path / name)]))


def test_the_manual_has_every_rule_and_threshold():
    manual = (REPOSITORY / "docs" / "audit.md").read_text(encoding="utf-8")
    for rule in all_rules().values():
        assert f"| `{rule.name}` |" in manual
        for name, value in rule.thresholds.items():
            assert f"| `{rule.name}.{name}` | {value} |" in manual
