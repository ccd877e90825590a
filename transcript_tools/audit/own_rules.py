"""The rules that a team writes in audit.toml: a query, whose every row is a finding."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from transcript_tools.audit.finding import Checked, Finding, Result, Severity, Subject
from transcript_tools.audit.history import History
from transcript_tools.audit.rules import Rule
from transcript_tools.errors import InvalidInput
from transcript_tools.store.query import Row

_MOST_ROWS = 100_000
_QUOTED_CHARS = 300
_PLACES = ("source", "project", "session_id", "agent_id", "agent_type", "ts", "tool_use_id")
_THREADS = """
SELECT session_id, agent_id, agent_type, project, source,
    (session_id, agent_id) IN (SELECT (session_id, agent_id) FROM selected_agents) AS selected
FROM agents JOIN (SELECT session_id, project, source FROM sessions) USING (session_id)
"""


class OwnRule(NamedTuple):
    """`query` starts in that `line` of `file`."""

    name: str
    summary: str
    query: str
    severity: Severity
    fix: str
    file: str
    line: int

    def as_rule(self) -> Rule:
        return Rule(self.name, self.summary, {}, self._check, is_own=True)

    def _check(self, history: History) -> Iterator[Result]:
        try:
            rows = history.user_rows(self.query, _MOST_ROWS + 1)
            if len(rows) > _MOST_ROWS:
                raise InvalidInput(f"It finds more than {_MOST_ROWS:,} rows.")
            threads = _Threads(history.rows(_THREADS) if rows else [])
            found = [self._finding(row, threads, history) for row in rows]
        except InvalidInput as error:
            within = re.search(r"\nLINE (\d+):", str(error.__cause__))
            raise InvalidInput(
                f"{self.file}, line {self.line + (int(within[1]) - 1 if within else 0)}: {error}"
            ) from None
        # Rows that only their evidence tells apart are not numbered, or a new one could take an accepted one's id.
        keys = Counter(finding.key for finding in found if finding)
        for finding in filter(None, found):
            yield finding if keys[finding.key] == 1 else finding._replace(key=(*(finding.key or ()), finding.quote))
        yield Checked("session", len(history.sessions))

    def _finding(self, row: Row, threads: "_Threads", history: History) -> Finding | None:
        """None if the filters leave it out. All that the query says goes in the quote, since it may be private."""
        ts, since, until = row.get("ts"), history.filters.get("since"), history.filters.get("until")
        if ts is not None and not (isinstance(ts, datetime) and ts.tzinfo):
            raise InvalidInput("The column `ts` must be a TIMESTAMPTZ.")
        if ts and ((isinstance(since, datetime) and ts < since) or (isinstance(until, datetime) and ts > until)):
            return None
        if row.get("session_id") is None:
            source, project = (row.get(n) if row.get(n) in threads.known[n] else None for n in ("source", "project"))
            wanted = ((source, history.filters.get("source")), (project, history.filters.get("project")))
            if any(value and chosen is not None and value not in chosen for value, chosen in wanted):
                return None
            subject = Subject(project, None, None, None)
        else:
            thread, source = threads.of(row), None
            if row["session_id"] not in history.sessions or (row.get("agent_id") and not thread["selected"]):
                return None
            subject = Subject(*(thread[name] for name in Subject._fields))
            subject = subject if row.get("agent_id") else subject._replace(agent_id=None, agent_type=None)
        details = {name: value for name, value in row.items() if name not in _PLACES and value is not None}
        quote = str(details.pop("evidence", "")) or ", ".join(f"{name} = {value}" for name, value in details.items())
        # Numbers and `evidence` may change from night to night, and the finding is still the same.
        texts = sorted(value for value in details.values() if isinstance(value, str))
        call = None if row.get("tool_use_id") is None else str(row["tool_use_id"])
        place = (call,) if call else (subject.session_id or subject.project, subject.agent_id, source, *texts)
        quote, key = quote[:_QUOTED_CHARS], (*place, ts)
        return Finding(self.severity, subject, "found", self.fix, ts, call, quote, source=source, key=key)


class _Threads:
    """What is really in the history, so that a query's own text never passes for a name."""

    def __init__(self, rows: list[Row]) -> None:
        self._rows = {(row["session_id"], agent): row for row in rows for agent in (row["agent_id"], None)}
        self.known = {name: {row[name] for row in rows} for name in ("source", "project")}

    def of(self, row: Row) -> Row:
        if not (thread := self._rows.get((str(row["session_id"]), row.get("agent_id")))):
            raise InvalidInput("A row's `session_id` or `agent_id` is not in the history. Select the full ids.")
        return thread
