import csv
import gzip
import io
import json

import orjson
import pytest
from builder import line
from hypothesis import given, settings
from hypothesis import strategies as st

from transcript_tools.errors import InvalidOption
from transcript_tools.render.formats import render
from transcript_tools.render.terminal.grid import Screen
from transcript_tools.render.terminal.search import hits_document, hits_screen
from transcript_tools.reports.conversation.matching import Block, Matcher
from transcript_tools.reports.conversation.search import COLUMNS, Search, search
from transcript_tools.reports.filters import Filters
from transcript_tools.reports.upkeep.doctor import examine
from transcript_tools.store.database import Database
from transcript_tools.store.erase.forget import ForgetScope, forget
from transcript_tools.store.query import Rows
from transcript_tools.views.text import width_of

KEY = "AKIA" + "ABCDEFGH23456789"


def synced(history):
    database = Database([history.write()], history.db)
    database.sync()
    return database


def hits(database, text, columns="snippet", **options):
    rows = search(database, text, **options).hits.dicts()
    return [" ".join(str(row[name]) for name in columns.split()) for row in rows]


def matches(text, data, **options):
    matcher = Matcher(text, **options)
    return [match.match for match in matcher.matches(matcher.sift([Block(1, 0, data)]))]


def prompt(text):
    return {"type": "user", "message": {"content": text}}


def fork(history, original, session_id):
    copy = history.session(session_id)
    copy.records += [record | {"sessionId": session_id} for record in original.records]
    return copy


def test_each_kind_of_text_is_searched_and_bookkeeping_is_not(history):
    main = history.session()
    main.prompt("Find the needle.")
    main.meta("last-prompt", lastPrompt="Find the needle.")
    main.result(main.call("Bash", command="grep needle"), "a needle", toolUseResult={"stdout": "a needle"})
    child = main.delegate("a1", "Explore")
    child.say("No needle here.")
    main.add("attachment", attachment={"type": "queued_command", "commandMode": "prompt", "prompt": "That needle!"})
    main.say("Done.", slug="needle")
    database = synced(history)

    assert hits(database, "needle", "session_id agent_id seq kind tool snippet") == [
        "s1 main 1 prompt None Find the needle.",
        "s1 main 3 call Bash grep needle",
        "s1 main 4 result Bash a needle",
        "s1 main 6 prompt None That needle!",
        "s1 a1 2 reply None No needle here.",
    ]
    assert hits(database, "needle", tool="bash") == ["grep needle", "a needle"]
    assert hits(database, "needle", filters=Filters(agent_type="Explore")) == ["No needle here."]
    assert hits(database, "needle", filters=Filters(until="2026-06-01T10:00:02Z")) == [
        "Find the needle.",
        "grep needle",
    ]
    assert hits(database, "needle", "ts", filters=Filters(tz="Asia/Tokyo"), limit=1) == ["2026-06-01 19:00:01+09:00"]
    assert hits(database, "command") == []


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("café", {}, ["Café", "CAFÉ", "café"]),
        ("Café", {}, ["Café"]),
        ("Café", {"ignore_case": True}, ["Café", "CAFÉ", "café"]),
        ("café", {"ignore_case": False}, ["café"]),
        ("caf.", {}, []),
        (r"^\Saf.$", {"regex": True}, ["Café", "CAFÉ", "café"]),
        (r"C\w+É", {"regex": True}, ["CAFÉ"]),
    ],
)
def test_case_counts_only_with_a_capital(text, options, expected):
    data = line(prompt("Café")) + line(prompt("CAFÉ")) + orjson.dumps(prompt("café"))
    assert matches(text, data, **options) == expected


@settings(max_examples=150)
@given(st.text("aZ1 :/\\\"'<.*[(\n\t\x1fé語😀", min_size=1, max_size=12), st.data())
def test_any_part_of_a_text_is_found_however_json_spelled_it(text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    part = text[start : data.draw(st.integers(start + 1, len(text)))]
    record = prompt(f"x{text}x")
    spellings = [line(record), orjson.dumps(record), line(record).replace(b"/", b"\\/").replace(b"<", b"\\u003C")]
    assert matches(part, b"\n".join(spellings), ignore_case=False) == [part] * 3


@pytest.mark.parametrize(
    ("record", "text"),
    [
        (prompt("\x1b[31mFAILED\x1b[0m tests/a.py"), "FAILED tests/a.py"),
        (prompt("see \x1b]8;;file:a\x07a.py\x1b]8;;\x07\x1b[K now"), "see a.py now"),
        (prompt("<command-name>/review</command-name><command-args>the cart</command-args>"), "/review the cart"),
        (prompt(f"use {KEY}"), "use RED"),
        (prompt([{"type": "text", "text": "one"}, {"type": "text", "text": "two"}]), "one\ntwo"),
        (
            {"type": "assistant", "message": {"content": [{"type": "tool_use", "input": {"e": [{"old": 'a"\\b'}]}}]}},
            'old: a"\\b',
        ),
    ],
)
def test_text_is_found_as_show_prints_it(record, text):
    assert matches(text, line(record)) == [text]


def test_damaged_lines_are_searched(history):
    main = history.session()
    one, two, three = (line(main.prompt(f"needle {n}")) for n in (1, 2, 3))
    main.records = [b"\xef\xbb\xbf" + one.rstrip() + two, three.replace(b"needle 3", b"needle \xff")]
    assert hits(synced(history), "needle") == ["needle 1", "needle 2", "needle \ufffd"]


def test_a_search_neither_shows_nor_confirms_a_secret(history):
    main = history.session()
    main.prompt(f"{KEY} {'é' * 50} needle")
    main.tool("Deploy", f"\x1b[1m{KEY}", aws_secret_access_key="s3cr3t" + "x" * 34)
    database = synced(history)

    assert hits(database, "needle") == [f"…_aws_key {'é' * 50} needle"]
    assert hits(database, KEY) == hits(database, KEY[:6]) == hits(database, "s3cr3t") == []
    assert hits(database, "AKIA[A-Z]", regex=True) == []
    assert hits(database, "REDACTED_aws", "kind") == ["prompt", "call", "result"]


def test_a_copied_record_is_one_hit_of_the_original_even_when_only_the_copy_is_left(history):
    main = history.session("s1")
    main.prompt("shared needle")
    main.records.append(main.records[0])
    main.say()
    fork(history, main, "s2").prompt("own needle")
    database = synced(history)
    expected = ["s2 own needle", "s1 shared needle"]

    assert hits(database, "needle", "session_id snippet") == expected
    assert search(database, "needle").notes == []
    main.path.unlink()
    assert sorted(hits(database, "needle", "session_id snippet")) == sorted(expected)
    assert hits(database, "needle", filters=Filters(session="s1")) == ["shared needle"]


def test_sessions_without_a_transcript_are_searched_and_counted(history):
    sessions = [history.session(name, cwd=f"/srv/{name}") for name in ("s1", "s2", "s3")]
    for session in sessions:
        session.prompt("needle")
    database = synced(history)
    sessions[0].path.unlink()
    sessions[1].path.unlink()

    assert hits(database, "needle", "session_id") == ["s3", "s2", "s1"]
    notes = [search(database, "needle", Filters(project=name)).notes for name in (None, "s1", "s3")]
    assert [[note.partition(" with ")[0] for note in own] for own in notes] == [
        ["Not searched in full: 2 sessions"],
        ["Not searched in full: 1 session"],
        [],
    ]
    with database.open() as connection:
        [row] = [row for row in examine(connection, database.path).rows if row[0] == "transcripts gone"]
    assert row[2] == 2
    assert "cleanupPeriodDays" in row[3]


def test_the_note_says_what_was_searched_in_place_of_the_transcripts(history):
    main, silent = history.session("s1"), history.session("s2")
    main.prompt("x" * 500 + " needle")
    silent.tool("Read")
    database = synced(history)
    main.path.unlink()
    silent.path.unlink()
    lead = "Not searched in full: 2 sessions with transcripts gone. The database has "

    found = search(database, "needle")
    assert (len(found.hits.rows), [note[: len(lead) + 16] for note in found.notes]) == (1, [lead + "prompts, replies"])
    database.keep_text = False
    database.sync()
    found = search(database, "needle")
    excerpts = "only the start of each prompt, and each call's target and error, since `keep_text` is false."
    assert (found.hits.rows, found.notes) == ([], [lead + excerpts])


def test_pages_of_hits_and_their_order(history):
    old, new = history.session("s1"), history.session("s2")
    for session, texts in ((old, "ca"), (new, "db")):
        for text in texts:
            session.prompt(f"{text} needle")
    database = synced(history)
    old.path.unlink()

    def page(**options):
        found = search(database, "needle", **options)
        return "".join(row["snippet"][0] for row in found.hits.dicts()), found.has_more

    assert [page(limit=3), page(limit=2, offset=2), page(offset=1)] == [("dbc", True), ("ca", False), ("bca", False)]
    assert [page(sort="snippet", limit=1), page(sort="ts:asc")] == [("a", True), ("cadb", False)]
    with pytest.raises(InvalidOption, match="Cannot sort by 'cost'"):
        page(sort="cost")


def test_a_file_that_changed_since_the_sync_is_matched_by_uuid(history):
    main = history.session()
    one, two, three = (line(main.prompt(f"needle {n}")) for n in (1, 2, 3))
    database = synced(history)
    main.path.write_bytes(three + two + three)
    assert hits(database, "needle", "seq snippet") == ["3 needle 3", "2 needle 2"]
    main.path.write_bytes(one)
    database.sync()
    assert search(database, "needle").notes[0].startswith("Not searched in full: 1 session with transcripts gone.")


def test_compressed_transcripts_are_searched(history):
    main = history.session()
    main.prompt("needle 1")
    del main.prompt("needle 2")["uuid"]
    history.write()
    main.path.with_suffix(".jsonl.gz").write_bytes(gzip.compress(main.path.read_bytes()))
    main.path.unlink()
    assert hits(synced(history), "needle") == ["needle 1", "needle 2"]


def test_forgotten_history_is_not_found(history):
    main = history.session("s1")
    main.prompt("old needle")
    history.wait(days=1)
    cut = history.now
    main.prompt("new needle")
    other = history.session("s2")
    other.prompt("other needle")
    fork(history, other, "s3").prompt("forked needle")
    database = synced(history)
    forget(database, ForgetScope(["s1"], cut))
    forget(database, ForgetScope(["s2"]))

    assert hits(database, "needle") == ["forked needle", "new needle"]
    assert search(database, "needle").notes == []
    main.path.write_bytes(b"\n" + main.path.read_bytes())
    assert hits(database, "needle") == ["forked needle", "new needle"]


def test_many_hits_in_a_large_file_come_once_in_order_and_hold_no_lock(history):
    main = history.session()
    for n in range(1200):
        main.prompt(f"needle {n} " + "x" * 4000)
    database = synced(history)
    with database.open() as connection:
        running = Search(connection, {}, Matcher("needle"))
    rows = running.hits(database.open)
    assert next(rows)[[*COLUMNS].index("seq")] == 1
    with database.connect(write=True) as connection:
        connection.execute("CHECKPOINT")
    assert [row[[*COLUMNS].index("seq")] for row in rows] == list(range(2, 1201))


@pytest.mark.parametrize("format", ["json", "csv", "markdown"])
@pytest.mark.parametrize("count", [0, 200, 401])
def test_streamed_output_equals_whole_output(format, count):
    rows = [(n, f"a\n[{n}]") for n in range(count)]
    assert "".join(hits_document(["n", "text"], iter(rows), format)) == render(Rows(["n", "text"], rows), format)


def test_a_narrow_screen_keeps_the_match_and_no_control_character(history):
    history.session().prompt("語" * 90 + "\x9d0;xy\x07 needle " + "y" * 200)
    rows = search(synced(history), "needle").hits.rows
    _, shown = "".join(hits_screen(Screen(80), COLUMNS, iter(rows))).splitlines()
    assert shown == "  2026-06-01 10:00  prompt         …語語�0;xy� needle " + "y" * 25 + "…"
    assert width_of(shown) <= 80
    _, *shown = "".join(hits_screen(Screen(40), COLUMNS, iter(rows))).splitlines()
    assert shown == ["2026-06-01 10:00 main     prompt", "  …語�0;xy� needle " + "y" * 20 + "…"]


@pytest.mark.parametrize("text", ["", "\udcff", "(", "(?<=a)b", r"(\w{999}){999}"])
def test_a_bad_pattern_gets_one_line(text):
    with pytest.raises(InvalidOption) as error:
        Matcher(text, regex=True)
    assert "\n" not in str(error.value)


def test_the_command(history, tt):
    main, lost = history.session("s1"), history.session("s2")
    lost.prompt("needle")
    for n in range(30):
        main.prompt(f"=Needle {n}")
    synced(history)
    lost.path.unlink()

    done = tt("search", "needle", *history.options)
    assert done.stdout.splitlines()[:2] == [
        "s1  shop  =Needle 0",
        "  2026-06-01 10:00  main               prompt         =Needle 0",
    ]
    assert len(done.stdout.splitlines()) == 26
    assert done.stderr.splitlines() == [
        "Showing the first 25 hits; --limit 0 shows all.",
        "Not searched in full: 1 session with transcripts gone. The database has prompts, replies, tasks and answers, "
        "and each call's target and error, but no thinking or tool output.",
    ]
    assert len(json.loads(tt("search", "NEEDLE", "-i", "--format", "json", *history.options).stdout)) == 31
    table = tt(
        "search", r"e \d\d", "--regex", "--limit", 1, "--sort", "seq", "--format", "csv", *history.options
    ).stdout
    assert [(row["match"], row["snippet"]) for row in csv.DictReader(io.StringIO(table))] == [("e 29", "'=Needle 29")]
    late = tt("search", "needle", "--since", "2026-07-01", *history.options)
    assert late.stderr == "No session falls in this period. The latest one ended on 2026-06-01.\n"
    assert tt("search", "(", "--regex", status=2).stderr == "error: Cannot search for this pattern: unclosed group.\n"
