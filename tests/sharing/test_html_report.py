"""The report file: what it holds, and where it may go. tests/web/test_in_a_browser.py opens it."""

import re
from pathlib import Path

import pytest
from pages import figures, links, rows, text_of

from transcript_tools import ExportFailed, NotFound, load
from transcript_tools.render.html import tables
from transcript_tools.sharing import report_parts

SAMPLE = Path(__file__).parents[2] / "sample_data"


def written(history, t=None, **options):
    done = (t or load(history.write(), ":memory:")).report(history.root.parent / "report.html", **options)
    return Path(done.path).read_text(encoding="utf-8")


def two_days(history):
    main = history.session("s1")
    main.prompt()
    main.tool("Bash", "no", error=True, command="ls", turn={"input": 1_000_000, "output": 0})  # $3
    child = main.delegate("a1", "Explore")
    child.say(input=0, output=200_000)  # $3
    main.result(child.spawn)
    main.compact()
    history.wait(days=1)
    later = history.session("s2", cwd="/srv/blog", folder="blog")
    later.prompt()
    later.say(input=2_000_000, output=0)  # $6


def test_the_figures_follow_the_filters(history):
    two_days(history)
    t = load(history.write(), ":memory:")
    names = ("Cost", "of cost by agents", "prompts", "turns", "agents", "tool calls", "tool errors", "compactions")
    for filters, expected in [
        ({}, "$12.00 25% 2 4 1 2 1 1"),
        ({"project": "shop"}, "$6.00 50% 1 3 1 2 1 1"),
        ({"agent_type": "Explore"}, "$3.00 100% 0 1 1 0 0 0"),
        ({"since": "2026-06-02", "tz": "UTC"}, "$6.00 0% 1 1 0 0 0 0"),
    ]:
        assert " ".join(map(figures(written(history, t, **filters)).get, names)) == expected


def test_an_unknown_cost_is_not_zero_and_the_recipient_is_told_of_no_command(history):
    main = history.session()
    main.delegate("a1", "undefined").say(model="home-made")
    main.records[0]["message"]["model"] = "home-made"
    page = written(history)
    assert figures(page)["Cost"] == "unknown"
    assert "Cost leaves out 2 turns with no known price." in text_of(page)
    assert "1 run with no definition" in text_of(page, "checks")
    assert re.findall(r"\$0\.00|\btt \w+| --\w+", text_of(page)) == []


def test_a_session_without_a_turn_has_a_report(history):
    history.session().prompt()
    assert figures(written(history))["prompts"] == "1"


def test_private_text_goes_in_only_on_request(history):
    for session in ("s1", "s2"):
        main = history.session(session)
        main.prompt("PRIVATE_prompt")
        for _ in range(6):
            main.tool("Bash", "PRIVATE_error", error=True, command="echo PRIVATE_command")
        for _ in range(6):
            main.tool("WebFetch", "gone", error=True, url="https://example.invalid/PRIVATE_url")
        main.result(main.call("Bash", command="PRIVATE_refused"), "Permission to use Bash has been denied.", error=True)
        main.tool("Bash", command="git push --force PRIVATE_command")
        child = main.delegate("a1" + session, arguments={"prompt": "PRIVATE_task"})
        child.say("PRIVATE_reply")
        main.result(child.spawn, "PRIVATE_result")
    t = load(history.write(), ":memory:")
    for filters in ({"session": "s1"}, {}):
        plain = written(history, t, **filters)
        assert ("PRIVATE_" in plain, "retry-loop</b>" in plain, "risky-command</b>" in plain) == (False, True, True)
        found = set(re.findall(r"PRIVATE_(\w+)", written(history, t, include_text=True, **filters)))
        assert found == {"prompt", "error", "command", "url", "refused"}


def test_without_text_a_failure_and_a_finding_say_when_who_and_where_and_are_judged_as_with_it(history):
    main = history.session()
    main.tool("Bash", "1 failed", error=True, command="pytest")
    main.tool("Bash", command="pytest -q")
    main.tool("Edit", "String not found", error=True, file_path="/srv/shop/cart.py")
    main.delegate("a1", "Explore").tool("Bash", command="sed -i s/PRIVATE/b/ src/tax.py")
    page = written(history, tz="UTC")
    assert "2 failures: 1 recovered, 1 unknown" in text_of(page, "failures")
    assert "Edit cart.py unknown 1 Jun 2026, 10:00 main" in text_of(page, "failures")
    assert "Bash /srv/shop/src/tax.py 1 Jun 2026, 10:00 Explore a1" in text_of(page, "audit")
    assert "PRIVATE" not in page


def test_it_replaces_only_a_report_and_never_writes_into_a_root(history, tmp_path):
    history.session().say()
    t = load(history.write(), history.db)
    (tmp_path / "mine.html").write_text("<!doctype html>\n<p>Mine.")
    for path, cause in [
        (tmp_path / "mine.html", "exists, and is not"),
        (history.root / "report.html", "is in the root"),
        (history.db, "belongs to the database"),
        (tmp_path / "absent" / "report.html", "No such file or directory"),
    ]:
        with pytest.raises(ExportFailed, match=cause):
            t.report(path)
    with pytest.raises(NotFound, match="No session matches"):
        t.report(tmp_path / "empty.html", since="2030-01-01")
    assert (tmp_path / "mine.html").read_text() == "<!doctype html>\n<p>Mine."
    assert [path.name for path in tmp_path.rglob("*.html")] == ["mine.html"]


def test_the_command_takes_a_session_and_keeps_to_the_audit_settings(tt, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "transcript-tools").mkdir()
    (tmp_path / "transcript-tools" / "audit.toml").write_text('ignore = ["max-turns-hit"]')
    done = tt("report", "56d7", "-o", tmp_path / "r.html", "--root", SAMPLE, "--db", ":memory:")
    assert (done.stdout, done.stderr.partition(" to ")[0]) == ("", "Wrote a report on 1 session")
    text = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "<h1>Add gift cards to checkout</h1>" in text
    assert ("read-only-agent-wrote</b>" in text, "max-turns-hit" in text) == (True, False)


def test_an_export_gives_a_report_without_an_audit(history, tmp_path):
    two_days(history)
    load(history.write(), ":memory:").export("duckdb", tmp_path / "export.duckdb")
    load(db=tmp_path / "export.duckdb").report(tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert (figures(page)["Cost"], figures(page)["Audit"]) == ("$12.00", "Unknown")


def test_the_costliest_sessions_are_reached_from_their_rows_and_no_link_leads_nowhere(history, monkeypatch):
    monkeypatch.setattr(report_parts, "_COSTLIEST", 1)
    monkeypatch.setattr(report_parts, "_DETAILED", 2)
    history.session("dearest").say(input=9_000_000)
    history.session("second").say(input=5_000_000)
    main = history.session("delegating")
    main.delegate("a1").say(input=1_000_000)
    for i in range(12):
        for _ in range(6):
            main.tool("Bash", "no", error=True, command=f"make {i}")
    page = written(history)
    assert links(page, "sessions") == {"Session dearest": "#session:dearest", "Session delegati": "#session:delegating"}
    assert "The costliest sessions in detail 2 of 3" in text_of(page)
    assert "Failures 72 failures" in text_of(page, "session:delegating")
    assert "The first 10 of 12." in text_of(page, "audit")
    assert set(re.findall(r'href="#([^"]*)"', page)) <= set(re.findall(r' id="([^"]*)"', page))


def test_a_tree_goes_by_cost_and_never_folds_the_costliest_agent(history):
    history.session("other").say()
    main = history.session("s1")
    for n in range(45):  # Those that went wrong would fill the tree.
        child = main.delegate(f"a{n}", "cheap")
        child.say(input=n * 1000, output=0)
        main.notify(f"a{n}", "failed")
    parent = main.delegate("b1", "parent")
    child = parent.delegate("b2", "costliest")
    child.say(input=1_000_000, output=0)
    parent.result(child.spawn)
    parent.say()
    main.result(parent.spawn)
    page = written(history)
    assert re.findall(r'id="agent:s1:(\w+)"', page)[:5] == ["main", "b1", "b2", "a44", "a43"]
    assert "20 more are summed up" in text_of(page, "session:s1")


def test_without_text_hooks_stay_apart_and_a_forced_push_has_no_files(history):
    main = history.session()
    for command, ms in [("./PRIVATE_format", 3000), ("./PRIVATE_lint", 1000), ("./PRIVATE_format", 3000)]:
        run = {"type": "hook_success", "hookEvent": "PostToolUse", "command": command, "durationMs": ms}
        main.add("attachment", attachment=run | {"toolUseID": main.tool("Read")})
    main.tool("Bash", command="echo done > notes.txt && git push --force origin main")
    page = written(history)
    assert [row.split(" 0 ")[0] for row in rows(page, "hooks")[:2]] == [
        "PostToolUse hook 1 2 6.0s",
        "PostToolUse hook 2 1 1.0s",
    ]
    assert ("risky-command" in text_of(page, "audit"), "notes.txt" in text_of(page, "audit")) == (True, False)
    assert "PRIVATE" not in page


def test_more_sessions_take_no_more_reports_and_a_cut_table_says_which_rows_it_has(history, monkeypatch):
    asked, run = [], report_parts.run
    monkeypatch.setattr(report_parts, "run", lambda *given: asked.append(given[1]) or run(*given))
    monkeypatch.setattr(tables, "_FILE_ROWS", 2)
    for n in (1, 2, 3):
        history.session(f"s{n}").say(input=n * 1_000_000, output=0)
    page = written(history)
    assert [asked.count(name) for name in ("chains", "timeline", "advise", "summary")] == [1, 1, 1, 0]
    assert [text_of(page, f"session:s{n}").split()[2] for n in (1, 2, 3)] == ["$3.00,", "$6.00,", "$9.00,"]
    assert "Of 3, these are the 2 highest in cost. Sorting reorders only these." in text_of(page, "sessions")
