"""The commits and pull requests of a session or an agent."""

from transcript_tools.reports.columns import Column
from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row
from transcript_tools.views.blocks import Cell, Facts, Field, Section, Table
from transcript_tools.views.table import moment
from transcript_tools.views.text import one_line, who


def listed(commits: Result | None, pull_requests: Result | None = None, most: int | None = None) -> Section | None:
    def by(row: Row) -> Cell:
        return Cell("" if row["agent_id"] == "main" else who(row["agent_id"], row["agent_type"]), "dim")

    fields = [
        Field("sha", Column("commit"), lambda row: Cell(row["sha"], link=moment(row))),
        _text(Column("subject", least=24, most=72, is_prose=True)),
        _text(Column("branch", drop_priority=1, most=30), "dim"),
    ]
    if commits and any(row["agent_id"] != "main" for row in commits.table.dicts()):
        fields.append(Field("agent", Column("agent", drop_priority=2), by))
    names = one_line(", ".join(row["pr"] for row in pull_requests.table.dicts())) if pull_requests else ""
    blocks = [
        Table(commits, fields, most or len(commits.table.rows), bare=True, narrow="subject sha")
        if commits and commits.count
        else None,
        Facts({"Pull requests" if "," in names else "Pull request": Cell(names)}) if names else None,
    ]
    return Section("shipped", "Shipped", [block for block in blocks if block]) if any(blocks) else None


def _text(column: Column, style: str = "") -> Field:
    return Field(column.header, column, lambda row: Cell(one_line(row[column.header] or ""), style))
