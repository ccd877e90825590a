"""What the served pages say, where their links lead, and who may have them."""

import re
from collections import Counter
from html import unescape

import duckdb
import pytest
from pages import Reader, element, figures, links, reader, rows, text_of

from transcript_tools import Transcripts, load
from transcript_tools.reports import runner
from transcript_tools.reports.catalogue import REPORTS
from transcript_tools.reports.declaration import Report
from transcript_tools.store import connection
from transcript_tools.store.database import Database
from transcript_tools.store.lock import is_locked
from transcript_tools.web import session_pages
from transcript_tools.web.pages import pages
from transcript_tools.words import hinted, join, words_of


def test_the_audits_card_says_how_many_findings_its_sentence_is_about(history):
    main = history.session()
    main.tool("Bash", command="git push -f")
    for _ in range(3):
        main.tool("Bash", "No.", error=True, command="make")
    assert "2 for information 1 of them: " in text_of(reader(history)(), "card-audit")


@pytest.fixture(scope="module")
def read_sample(sample):
    """It remembers its results from one test to the next."""
    return Reader(sample, sync=False)


def test_the_overview_opens_with_the_conclusions_that_the_commands_give(sample, read_sample):
    t, page = Transcripts(sample, sync=False), read_sample()
    shown, findings = figures(page), t.audit()
    assert shown["Cost"] == f"${t.usage()['cost_usd'].sum():.2f}+"
    assert shown["Best advice"] == f"saves about ${t.advise()['saving_usd'][0]:.2f}"
    assert shown["Audit"] == f"{findings.filter(severity='error').height} errors, {findings.height} findings in all"
    assert "1 of 56 agents left no usage" in text_of(page)
    costs = dict(t.usage(by="agent_type")["agent_type", "cost_usd"].rows())
    for name in ("main", "triager", "compaction"):  # A thread, a delegation, and Claude Code's own requests.
        assert figures(read_sample(links(page, "types")[name]))["cost"] == f"${costs[name]:.2f}"


def test_links_of_every_kind_lead_to_a_page(read_sample):
    read, waiting, followed = read_sample, ["./", "search?q=gift"], Counter()
    for address in waiting:
        page, _, query = address.partition("#")[0].partition("?")
        kind = page, tuple(re.findall(r"(\w+)=", query)[:1])
        if not followed[kind]:
            followed[kind] += 1
            answer = read.ask(f"{page}?{query}&stage=9")
            answer = read.ask(answer.location) if answer.location else answer
            assert answer.status_code == 200, address
            assert read.site.token not in answer.text
            assert not re.search(r" style=| on\w+=|\btt \w+", re.sub(r"(?s)<script>.*|<pre.*?</pre>", "", answer.text))
            waiting += map(unescape, re.findall(r'(?:href|data-link)="(?!#|data:)([^"]+)"', answer.text))
    assert {page for page, _ in followed} == {"./", *pages()} - {"overview"}


def test_a_declared_report_has_its_page_in_the_navigation(history, monkeypatch):
    """As CONTRIBUTING.md adds one."""
    sql = "SELECT tool, duration_ms, ts, agent_type FROM selected_calls ORDER BY duration_ms DESC, tool_use_id"
    files = runner.sql_file
    monkeypatch.setattr(runner, "sql_file", lambda name: sql if name == "tools/slow" else files(name))
    monkeypatch.setitem(REPORTS, "slow", Report("slow", "List the slowest tool calls.", sql="tools/slow", page=True))
    history.session().tool("Read")
    history.session("s2", cwd="/srv/blog").tool("Bash")
    read = reader(history)
    assert '<a href="slow?project=blog">Slow</a>' in read("?project=blog")
    page = read("slow?project=blog")
    assert rows(page, "slow") == ["Bash 1.0s 1 Jun 2026, 10:00 main"]
    assert [row.split()[0] for row in rows(read("slow?sort=tool:desc"), "slow")] == ["Read", "Bash"]


def test_the_address_holds_filters_order_and_page(history):
    for n in range(1, 53):
        history.session(f"s{n:02}", cwd="/srv/blog" if n == 7 else "/srv/shop").say(input=n * 1_000_000, output=0)
    read = reader(history)
    first = read("sessions?project=shop")
    assert [row.split()[1] for row in rows(first, "sessions")[:2]] == ["s52", "s51"]
    dearest = read(links(first, "sessions")["cost"])
    cheapest = read(links(dearest, "sessions")["cost"])
    assert rows(cheapest, "sessions")[0].startswith("Session s01 $3.00 shop")
    assert links(cheapest, "sessions")["Next"] == "sessions?project=shop&sort=cost_usd:asc&page=2#sessions"
    last = rows(read(links(cheapest, "sessions")["Next"]), "sessions")
    assert (last[0][:19], last[1]) == ("Session s52 $156.00", "Total of all 51 $4,113.00 0 51")
    assert links(cheapest, "heading")["Project shop ×"] == "sessions?sort=cost_usd:asc"


def test_agents_that_left_no_usage_are_not_free(history):
    main = history.session()
    main.prompt()
    call = main.call("Agent", {"input": 1_000_000, "output": 0}, description="Look.", subagent_type="Explore")
    main.result(
        call, toolUseResult={"agentId": "a1", "status": "completed", "totalTokens": 42_000, "totalToolUseCount": 7}
    )
    read = reader(history)
    page = read("session?id=s1")
    assert (figures(page)["Cost"], figures(page)["of cost by agents"]) == ("$3.00+", "unknown")
    assert "42.0k†" in text_of(page, "agent:s1:a1")
    assert "1 of 1 agent left no usage" in text_of(page)
    assert rows(read("agents"), "agents")[0].startswith("Explore unknown 1 0")
    for address in ("agent?session=s1&id=a1", "type?agent_type=Explore"):
        assert figures(read(address))["cost"] == "unknown"
        assert "$0.00" not in text_of(read(address))


def test_a_hit_and_a_failure_lead_to_their_place_in_a_long_conversation(history, monkeypatch):
    monkeypatch.setattr(session_pages, "_TURNS_A_PAGE", 3)
    main = history.session()
    main.prompt()
    for n in range(8):
        main.tool("Bash", "x" * 5000 + (" needle" if n == 4 else ""), error=n == 6, command=f"step {n}")
    read = reader(history)

    def steps(page):
        return re.findall(r'class="preview">step (\d)', page), re.findall(
            r"<details open>\s*<summary>.*?step (\d)", page
        )

    first = read("agent?session=s1&id=main")
    assert (steps(first), "1,000 more characters" in links(first)) == ((["0", "1"], []), True)
    assert steps(read(links(first)["Last"])) == (["5", "6", "7"], [])
    hit = next(iter(links(read("search?q=needle"), "hits").values()))
    assert steps(read(hit)) == (["2", "3", "4"], ["4"])
    assert "<mark>needle</mark>" in element(read(hit), hit.partition("#")[2])
    failure = links(read("failures"), "failures")["step 6"]
    assert steps(read(read.ask(failure).location)) == (["5", "6", "7"], ["6"])


def test_an_agent_type_has_its_definition_versions_runs_and_findings(history):
    definition = history.root / "agents" / "reviewer.md"
    definition.parent.mkdir()
    definition.write_text("---\nname: reviewer\ndescription: Reviews.\ntools: Read\n---\n")
    history.session().delegate("a1", "reviewer", task="Review the cart").tool("Write", file_path="/srv/shop/a.py")
    read = reader(history)
    read()
    definition.write_text("---\nname: reviewer\ndescription: Reviews.\ntools: Read, Grep\nmaxTurns: 9\n---\n")
    history.session("s2").say()
    history.write()
    page = read("type?agent_type=reviewer")
    assert "description Reviews. tools Read, Grep maxTurns 9" in text_of(page, "definition-1")
    assert len(rows(page, "versions")) == 2
    assert links(page, "runs")["Review the cart"] == "agent?session=s1&id=a1"
    assert "read-only-agent-wrote" in text_of(page, "audit")
    assert "nothing to compare" in text_of(page, "compare")


def test_a_page_follows_the_history_and_leaves_the_database_free(history):
    main = history.session()
    main.say(input=1_000_000, output=0)
    read = reader(history)
    assert "data-next-stage" in read.ask().text
    stamp = re.search(r'data-stamp="(\w+)"', read())[1]
    assert "data-next-stage" not in read.ask().text
    assert read.ask(f"?seen={stamp}").status_code == 204
    assert not is_locked(str(history.db))
    duckdb.connect(history.db).close()
    main.say(input=1_000_000, output=0)
    history.write()
    assert figures(read(f"?seen={stamp}"))["Cost"] == "$6.00"
    main.say(input=1_000_000, output=0)
    history.write()
    unsynced = reader(history, sync=False)
    assert figures(unsynced())["Cost"] == "$6.00"
    history.query("SELECT 1")  # As the hook would.
    assert figures(unsynced())["Cost"] == "$9.00"


def test_only_the_token_and_a_local_host_name_open_a_page(history):
    history.session().prompt("PRIVATE")
    read = reader(history)
    refused = [read.client.get(path) for path in ("/", "/wrong/", "/wrong/sessions", "/é/", "/a/b/c")]
    assert {(answer.status_code, "This link is out of date" in answer.text) for answer in refused} == {(403, True)}
    refused += [read.ask(headers={"Host": "example.invalid"}), read.client.post(f"/{read.site.token}/")]
    assert [answer.status_code for answer in refused[-2:]] == [400, 405]
    assert not any("PRIVATE" in answer.text or read.site.token in answer.text for answer in refused)
    for answer in [*refused, read.ask(headers={"Host": "127.0.0.1:8080"})]:
        assert (answer.headers["Referrer-Policy"], answer.headers["Cache-Control"]) == ("no-referrer", "no-store")
        assert answer.headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert "unsafe" not in answer.headers["Content-Security-Policy"]
        assert "Set-Cookie" not in answer.headers
    ticket = f"/{read.site.ticket}/"
    assert (read.client.get(ticket).location, read.client.get(ticket).status_code) == (f"/{read.site.token}/", 403)


def test_an_address_cannot_name_a_file_to_read(history, tmp_path):
    history.session().say()
    (tmp_path / "broken.toml").write_text("not toml")
    read = reader(history)
    for page in ("audit", "permissions"):
        assert text_of(read(f"{page}?config={tmp_path}/broken.toml&agents={tmp_path}/none")) == text_of(read(page))


def test_what_is_wrong_gets_a_message(history, monkeypatch, caplog):
    read = reader(history)
    assert f"No transcripts yet There are none in {history.root}" in text_of(read())
    history.session().say()
    history.write()
    for address, status, message in [
        ("session?id=gone", 404, "No session matches 'gone'. Go to"),
        ("agent?session=s1&id=nobody", 404, "No agent matches 'nobody'."),
        ("type?agent_type=nobody", 404, "No agent of the type 'nobody' has run"),
        ("nothing", 404, "There is no page of this name."),
        ("session", 400, "The address lacks its id."),
        ("sessions?since=soon", 400, "'soon' is not a date."),
        ("sessions?sort=height", 400, "cannot be sorted by 'height'"),
        ("agent?session=s1&id=main&at=-1", 400, "must be a whole number"),
        ("search?q=(&regex=1", 400, "Cannot search for this pattern"),
        ("?since=2030-01-01", 200, "No session falls in this period. The latest one ended on 1 Jun 2026, 10:00."),
        ("?since=2000-01-01", 200, "Nothing was delegated."),  # Too long a period to compare.
    ]:
        assert message in text_of(read(address, status))
    monkeypatch.setattr(connection, "_WAIT_SECONDS", 0)
    with duckdb.connect(history.db):
        assert "is held by" in text_of(read("", 503))
    monkeypatch.setattr(Database, "open", lambda *_, **__: 1 / 0)
    assert "That is a bug." in text_of(read("", 500))
    assert ("ZeroDivisionError" in caplog.text, read.site.token in caplog.text) == (True, False)


def test_an_export_is_served_without_audit_or_conversation(history, tmp_path):
    main = history.session()
    main.delegate("a1", "Explore").say(input=1_000_000, output=0)
    load(history.write(), ":memory:").export("duckdb", tmp_path / "export.duckdb")
    read = Reader(Database([], tmp_path / "export.duckdb"))
    assert (figures(read())["Audit"], figures(read("session?id=s1"))["Cost"]) == ("Unknown", "$3.00")
    assert "An export has no conversations." in text_of(read("agent?session=s1&id=a1"))
    assert figures(read("type?agent_type=Explore"))["cost"] == "$3.00"
    assert "only titles were searched" in text_of(read("search?q=Look"))


def test_a_sentence_keeps_its_hint_apart_when_it_is_added_to():
    sentence = "Cost: " + join("; ", [hinted("no price", " (see `tt doctor`)"), "no usage"]) + "."
    assert (sentence, words_of(sentence)) == (
        "Cost: no price (see `tt doctor`); no usage.",
        "Cost: no price; no usage.",
    )
