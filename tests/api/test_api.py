import inspect
import json
import pydoc
import shutil
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from multiprocessing import get_all_start_methods

import polars as pl
import pytest
from builder import COMMAND, History
from polars.testing import assert_frame_equal

import transcript_tools as tt
from transcript_tools.api.frames import KEYS, report_frame, to_frame
from transcript_tools.cli import build
from transcript_tools.render.formats import plain
from transcript_tools.reports.catalogue import REPORTS
from transcript_tools.reports.filters import Filters
from transcript_tools.reports.resolving import resolve
from transcript_tools.reports.runner import run
from transcript_tools.store.database import Database

MARKUP = "<img src=x onerror=alert(1)>"


def loaded(history):
    main = history.session("s1")
    main.prompt("Fix the cart.")
    main.tool("Bash", "Exit code 1", error=True, command="make")
    child = main.delegate("a1", "Explore")
    child.tool("Read", "the cart's total", file_path="/srv/shop/cart.py")
    child.say()
    main.result(child.spawn)
    main.compact()
    main.say()
    history.wait(days=1)
    later = history.session("s2", cwd="/srv/api", folder="api")
    later.prompt()
    later.tool("Edit", file_path="/srv/api/app.py")
    return tt.load(history.write(), history.db)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The history behind `t`. A test that changes one loads its own."""
    return History(tmp_path_factory.mktemp("shop"))


@pytest.fixture(scope="module")
def t(shop):
    return loaded(shop)


@pytest.mark.parametrize(
    "name",
    ["sessions", "turns", "tools", "compactions", "chains", "agents", "usage", "show", "doctor", "files", "failures"],
)
def test_a_method_gives_what_its_command_prints(t, shop, capsys, name):
    build([name])([name, *shop.options, "--format", "json"], standalone_mode=False)
    frame = getattr(t, name)(**{"contributors": True} if name == "compactions" else {})
    assert frame.height
    assert plain(frame.drop(KEYS.values(), strict=False).to_dicts()) == json.loads(capsys.readouterr().out)
    assert not {pl.Decimal, pl.Null, pl.Object} & {dtype.base_type() for dtype in frame.dtypes}


def test_rows_that_go_over_arrow_are_those_of_the_runner(t, shop):
    with Database(db=shop.db).open() as connection:
        values = resolve(connection, Filters(session="s1", tz="Asia/Tokyo"))
        for name in ("sessions", "chains", "timeline", "context_turns", "agent_turns", "schema"):
            frame = report_frame(connection, name, values)
            assert frame.height
            assert_frame_equal(frame, to_frame(connection, run(connection, name, values).table))


def test_filters_and_groupings_are_keywords(t):
    assert t.tools(by="agent_type", project="shop")["agent_type", "calls"].rows() == [("main", 2), ("Explore", 1)]
    assert t.tools(since=date(2026, 6, 2), tz="UTC")["tool"].to_list() == ["Edit"]
    assert t.turns(by=["day"], tz="Pacific/Kiritimati", limit=1)["day"].to_list() == [date(2026, 6, 3)]
    assert t.files()["file", "edits", "agent_types"].rows() == [("/srv/api/app.py", 1, "main")]
    assert t.agent_turns(session="s1")["agent_type", "turns"].rows() == [("Explore", 2), ("main", 3)]
    assert t.context("s1", agent="a1")["turn", "context_tokens"].rows() == [(1, 10), (2, 10)]


def test_a_context_is_explained_in_the_commands_parts(t, shop, capsys):
    build(["context"])(["context", "s1", *shop.options, "--format", "json"], standalone_mode=False)
    printed, parts = json.loads(capsys.readouterr().out), t.explain_context("s1")
    assert list(parts) == ["summary", "turns", "kinds", "contributors", "compactions", "agents"]
    assert plain(parts["contributors"].drop("tool_name").to_dicts()) == printed["contributors"] != []
    assert t.explain_context("s1", by="kind")["contributors"].equals(parts["kinds"])


def test_the_audit_takes_the_commands_options(history):
    main = history.session()
    for _ in range(4):
        main.tool("Bash", "Exit code 1", error=True, command="make")
    t = tt.load(history.write(), ":memory:")
    assert t.audit(rule="retry-loop")["rule", "agent_id"].rows() == [("retry-loop", "main")]
    assert t.audit(rule="retry-loop", ignore="retry-loop:main").schema == t.audit().schema
    relaxed = t.audit(rule=["retry-loop"], thresholds={"retry-loop.failures": 5}, checks=True)
    assert relaxed["rule", "status", "findings"].rows() == [("retry-loop", "passed", 0)]


def test_the_filters_show_in_signatures_and_help(t):
    assert list(inspect.signature(t.tools).parameters) == ["by", "sort", "limit", *Filters.__annotations__]
    assert all(f"    {name}: " in pydoc.plain(pydoc.render_doc(t.tools)) for name in Filters.__annotations__)
    with pytest.raises(TypeError, match="unexpected keyword argument 'projekt'"):
        t.tools(projekt="shop")


def test_an_empty_result_keeps_its_types(t):
    assert t.turns(since="2030-01-01").schema == t.turns().schema
    assert t.search("absent").schema == t.search("cart").schema


def test_every_public_table_can_be_had_whole(t):
    tables = t.schema()["table"].filter(~t.schema()["table"].str.starts_with("selected_"))
    assert {name: t.table(name).width for name in tables.unique()} == dict(tables.value_counts().rows())
    assert t.table("tool_calls")["tool"].sort().to_list() == ["Agent", "Bash", "Edit", "Read"]


def test_sql_takes_parameters_and_gives_real_types(t):
    query = "SELECT sum(input_tokens) AS n, 1.5 AS n, max(ts) - min(ts) AS took, min(ts) AS first FROM turns WHERE "
    frame = t.sql(query + "agent_id = ?", ["a1"])
    assert frame.columns == ["n", "n_", "took", "first"]
    assert frame.dtypes == [pl.Int64, pl.Float64, pl.Duration, pl.Datetime]
    assert frame.rows() == [(20, 1.5, timedelta(seconds=2), datetime(2026, 6, 1, 10, 0, 6, tzinfo=UTC))]
    assert t.sql(query + "agent_id = $id", {"id": "' OR true --"})["n"].to_list() == [None]


def test_failures_are_named(t, shop, tmp_path):
    (tmp_path / "foreign").write_text("No database.")
    for error, call in [
        (tt.NotFound, lambda: tt.load(tmp_path / "absent")),
        (tt.NotFound, lambda: tt.read_frames(tmp_path / "absent")),
        (tt.NotFound, lambda: tt.load(db=tmp_path / "absent", sync=False)),
        (tt.DatabaseUnusable, lambda: tt.load(db=tmp_path / "foreign")),
        (tt.InvalidOption, lambda: tt.load(shop.root, workers=0)),
        (tt.NotFound, lambda: t.session("s")),
        (tt.NotFound, lambda: t.table("turns; DROP TABLE turns")),
        (tt.InvalidOption, lambda: t.tools(by="colour")),
        (tt.InvalidOption, lambda: t.tools(since="soon")),
        (tt.InvalidInput, lambda: t.sql("DELETE FROM turns")),
        (tt.InvalidInput, lambda: t.sql("SELECT model::INTEGER FROM turns")),
    ]:
        with pytest.raises(error):
            call()


def test_queries_see_new_lines_only_after_a_sync(history):
    t = loaded(history)
    before = t.synced_at
    history.session("s3").say()
    history.write()
    assert t.sessions().height == 2
    assert t.sync().files == 1
    assert t.synced_at > before
    assert repr(t) == f"<Transcripts: 3 sessions, 2026-06-01 to 2026-06-02; synced {t.synced_at:%Y-%m-%d %H:%M:%S}>"
    assert "not synced since loading" in tt.load(db=history.db, sync=False)._repr_html_()


def test_an_empty_root_says_so(history):
    t = tt.load(history.root, ":memory:")
    assert repr(t).startswith(f"<Transcripts: no sessions in {history.root}; ")
    assert t.tools().is_empty()


def test_a_live_object_blocks_no_command(history):
    t = loaded(history)
    session = t.session("s1")
    with pytest.raises(tt.InvalidInput) as kept:  # A notebook keeps the last traceback alive.
        t.sql("SELECT model::INTEGER FROM turns")
    history.session("s3").say()
    history.write()
    subprocess.run([*COMMAND, "sync", *history.options], check=True, timeout=60)
    assert (t.sessions().height, session.id, kept.type) == (3, "s1", tt.InvalidInput)


def test_a_session_is_frames(t):
    session = t.session(project="shop")
    assert t.session().id == "s2"
    assert session.summary["turns", "subagents", "errors"].rows() == [(5, 1, 1)]
    assert session.agents["agent_id", "parent_agent_id"].rows() == [("main", None), ("a1", "main")]
    assert session.failures["tool", "message"].rows() == [("Bash", "Exit code 1")]
    assert session.timeline.filter(agent_id="a1")["kind", "tool"].rows() == [
        ("turn", None),
        ("call", "Read"),
        ("turn", None),
    ]
    assert repr(session).startswith("Fix the cart.\ns1 · /srv/shop")


def test_markup_in_a_session_stays_text(history):
    main = history.session(cwd=MARKUP)
    main.prompt(f"Why {MARKUP}")
    main.tool(MARKUP, MARKUP, error=True)
    main.tool("Edit", file_path=MARKUP)
    main.delegate("a1", MARKUP, task=MARKUP).say()
    main.compact(trigger=MARKUP)
    page = tt.load(history.write(), ":memory:").session()._repr_html_()
    assert "<img" not in page
    assert page.count("&lt;img src=x onerror=alert(1)&gt;") == 9


def test_show_and_search_read_the_text_and_warn_once_it_is_gone(history):
    t = loaded(history)
    assert t.show(agent="a1")["kind"].to_list() == ["instruction", "call", "result", "reply"]
    assert t.search("cart's")["agent_id", "tool", "snippet"].rows() == [("a1", "Read", "the cart's total")]
    shutil.rmtree(history.root / "projects" / "shop")
    with pytest.warns(UserWarning, match="gone"):
        assert t.show("s1")["text"][0] == "Fix the cart."
    with pytest.warns(UserWarning, match="1 session"):
        assert t.search("cart's").is_empty()


def test_an_export_can_be_loaded(t, tmp_path):
    assert t.export("duckdb", tmp_path / "shop.duckdb", project="shop").sessions == 1
    shared = tt.load(db=tmp_path / "shop.duckdb")
    assert "1 session," in repr(shared)
    assert shared.session().agents["agent_id"].to_list() == ["main", "a1"]
    assert "Fix the cart" not in shared.session()._repr_html_()


def test_the_reader_gives_batches_and_writes_nothing(history, home):
    main = history.session()
    for _ in range(20):
        main.tool("Bash", command="ls")
    main.records.append(b"damaged\n")
    main.say()
    batches = list(tt.read_frames(history.write(), batch_bytes=4000, workers=1))
    assert len(batches) > 3
    assert sum(batch.records.height for batch in batches) == 41
    assert pl.concat(batch.calls for batch in batches)["target"].to_list() == ["ls"] * 20
    problems = pl.concat(batch.problems.join(batch.files, on="file_id") for batch in batches)
    assert problems["path", "line", "kind"].rows() == [(str(main.path), 41, "lost")]
    assert list(home.iterdir()) == []


@pytest.mark.parametrize("method", get_all_start_methods())
def test_a_script_needs_no_main_guard_and_no_pyarrow(t, shop, tmp_path, method):
    (tmp_path / "script.py").write_text(f"""
import multiprocessing, sys
sys.modules["pyarrow"] = None
multiprocessing.set_start_method({method!r})
print("started")
import transcript_tools as tt
print(tt.load(sys.argv[1], ":memory:", workers=2).tools()["calls"].sum())
batches = tt.read_frames(sys.argv[1], workers=2)
print(next(batches).calls.height, len(multiprocessing.active_children()))
""")
    done = subprocess.run([sys.executable, tmp_path / "script.py", shop.root], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("started\n4\n4 2\n", "")


def test_importing_the_package_loads_nothing_heavy():
    script = (
        "import sys, transcript_tools as tt; assert 'load' in dir(tt);"
        "print({'duckdb', 'polars', 'matplotlib', 'jinja2'} & set(sys.modules));"
        "print(tt.read_frames.__name__, tt.load.__name__, {'matplotlib', 'jinja2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\nread_frames load set()\n"
    assert all(hasattr(tt, name) for name in dir(tt))


@pytest.mark.parametrize("report", [report for report in REPORTS.values() if report.section], ids=lambda r: r.name)
def test_each_report_has_a_method_with_its_parameters(report):
    method = getattr(tt.Transcripts, "explain_context" if report.name == "context" else report.name)
    wanted = {"self", "sort", *Filters.__annotations__, *(parameter.name for parameter in report.parameters)}
    given = set(inspect.signature(method).parameters) - {"limit"}
    if report.name == "audit":  # It takes its thresholds as a dict, and can give its part instead of its rows.
        wanted ^= {"threshold", "thresholds", "checks"}
    wanted -= set() if report.sortable else {"sort"}
    assert given == (wanted | {"by"} if report.groupings else wanted)


def test_any_report_runs_by_its_name(history):
    main = history.session("s1")
    main.prompt("Fix the cart.")
    main.tool("Task", "A cart it is.", prompt="Look.")
    t = tt.load(history.write(), history.db)
    with pytest.warns(UserWarning, match="1 of 1 agent left no usage"):
        assert t.run("tools", by="tool", session="s1", limit=1).equals(t.tools("tool"))
    assert t.run("show", id="s1", limit=1)["text"].to_list() == ["Fix the cart."]
    assert t.run("search", text="c.rt", regex=True, tool="agent")["snippet"].to_list() == ["A cart it is."]
    with pytest.raises(tt.InvalidOption, match=r"No report is named 'tool'\. There are: .*tools"):
        t.run("tool")
    with pytest.raises(TypeError, match="tools takes no 'text'"):
        t.run("tools", text="cart")
