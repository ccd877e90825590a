"""`tt doctor` and `tt schema` on a narrow screen."""

from transcript_tools.render.terminal.grid import Screen
from transcript_tools.render.terminal.upkeep import doctor_screen, schema_screen
from transcript_tools.reports.runner import run
from transcript_tools.store.query import Rows
from transcript_tools.views.text import width_of


def test_a_long_path_is_wrapped_and_never_cut():
    paths = ["/home/me/.claude/projects/-home-me-src-shop/56d7766d.jsonl", "/home/me/" + "数据库迁移" * 7 + "/a.jsonl"]
    rows = Rows(["topic", "subject", "count", "detail"], [("damage", path, 2, "found") for path in paths])
    lines = doctor_screen(Screen(40), rows)
    assert max(map(width_of, lines)) == 40
    assert all(path in "".join(lines) for path in paths)


def test_the_schema_says_the_same_in_forty_columns(sample):
    with sample.open() as connection:
        schema = run(connection, "schema", {}).table
    narrow, piped = (schema_screen(screen, schema) for screen in (Screen(40), Screen()))
    assert max(map(width_of, narrow)) == 40
    assert "".join("".join(narrow).split()) == "".join("".join(piped).split())
