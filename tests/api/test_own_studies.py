"""What a study of one's own needs: tables, joins with reports, and the user's frames."""

import polars as pl
import pytest

import transcript_tools as tt


@pytest.fixture
def t(history):
    old, new = history.session("s1"), history.session("s2", cwd="/srv/api")
    old.tool("Task", "No such agent.", error=True, turn={"model": "claude-sonnet-4-6-20260101"})
    new.tool("Agent", "No such agent.", error=True)
    return tt.load(history.write(), history.db)


def test_own_frames_are_tables_for_one_query(t):
    pd = pytest.importorskip("pandas")
    scores = {"session_id": ["s1", "s2"], "score": [3, 5]}
    query = "SELECT project, a.score + b.score FROM sessions NATURAL JOIN a NATURAL JOIN b WHERE a.score > ?"
    frames = {"a": pl.LazyFrame(scores), "b": pd.DataFrame(scores).set_index("session_id")}
    assert t.sql(query, [3], tables=frames).to_pandas().values.tolist() == [["/srv/api", 10]]
    twice = "SELECT count(*) FROM a, a AS again"
    assert t.sql(twice, tables={"a": pl.DataFrame(scores)}).item() == 4
    with pytest.raises(tt.InvalidInput, match="does not exist"):
        t.sql(twice)
    with pytest.raises(tt.InvalidInput, match="names no other table"):
        t.sql(twice, tables={"Turns": pl.DataFrame(scores)})
    with pytest.raises(tt.InvalidInput, match="must be a Polars or pandas frame"):
        t.sql(twice, tables={"a": scores})


def test_a_table_takes_the_filters(t):
    assert t.table("events", project="api")["session_id", "type"].rows() == [("s2", "assistant"), ("s2", "user")]
    assert t.table("selected_calls", session="s1")["project", "tool"].rows() == [("/srv/shop", "Task")]


def test_a_report_joins_its_table_on_the_key(t):
    tools, models = t.tools(), t.turns(by="model")
    assert tools["tool", "calls"].rows() == [("Agent", 2)]
    assert t.table("tool_calls").join(tools, on="tool_name").height == 2
    assert t.table("turns").join(models, on="model_name").height == 2
