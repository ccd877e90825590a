"""What each kind of advice looks at, and what it hands back."""

import shlex
from functools import cached_property
from typing import NamedTuple

from transcript_tools.claude_code.definitions.definition import BUILT_IN, type_key
from transcript_tools.reports.runner import sql_file
from transcript_tools.store.connection import Connection
from transcript_tools.store.query import Row, Rows, Values, execute, query

IN_SETTINGS = "In ~/.claude/settings.json"
IN_MEMORY = "In ~/.claude/CLAUDE.md, or for one project only in its own CLAUDE.md"
# What a turn paid for new input above the price of reading it, which no change to the cache can beat.
OVER_READING = "(input_tokens + cache_write_tokens) * entry_usd"
_QUOTED_CHARS = 60


class Advice(NamedTuple):
    """A change. `summary` names it, and `where` leads up to the `line` to paste or run.

    `basis_usd` is the recorded cost that the saving comes out of. A saving that was not `replayed` is the most
    that the change can save. `example` is the session and agent in which it saves the most.
    """

    advice: str
    summary: str
    evidence: str
    assumption: str
    where: str
    line: str
    example: tuple[str, str]
    saving_usd: float | None = None
    basis_usd: float | None = None
    saving_ms: int | None = None
    replayed: bool = False
    sessions: int | None = None  # Of a failure that recurs, which is advised on whatever it costs.


class Definition(NamedTuple):
    """What today's definitions of an agent type say. `where` is None if it is built in or a plugin's."""

    where: str | None
    has_model: bool
    window: int | None


class AdviceContext:
    """The selected turns, as the temporary table `advice_turns`.

    Attributes:
        least_usd: A smaller saving will not be shown, so a query that cannot find this much need not run.
    """

    def __init__(self, connection: Connection, values: Values, least_usd: float) -> None:
        self.connection, self.values, self.least_usd = connection, values, least_usd
        execute(connection, sql_file("advice/turns"), values)

    def table(self, name: str, **parameters: object) -> Rows:
        """The result of an SQL file in this folder."""
        return query(self.connection, sql_file(f"advice/{name}"), {**self.values, **parameters})

    def rows(self, name: str, **parameters: object) -> list[Row]:
        return self.table(name, **parameters).dicts()

    def highest(self, aggregate: str) -> float:
        """A bound, from an aggregate over `advice_turns`."""
        return float(self.connection.execute(f"SELECT {aggregate} FROM advice_turns").fetchall()[0][0] or 0)

    def command(self, name: str) -> str:
        """One of our commands, for the selected session if there is one."""
        session = self.values.get("session")
        return f"tt {name} --session {shlex.quote(session[:8])}" if session else f"tt {name}"

    def definition(self, agent_type: str) -> Definition:
        found = [row for row in self._definitions if type_key(row["name"]) == type_key(agent_type)]
        paths = {row["path"] for row in found if row["scope"] in ("cli", "project", "user")}
        where: str | None = f"In the frontmatter of {next(iter(paths)) if len(paths) == 1 else 'its definition'}"
        if not paths and (found or ":" in agent_type or agent_type in (built.name for built in BUILT_IN)):
            where = None
        windows = [row["auto_compact_window"] for row in found if row["auto_compact_window"]]
        return Definition(
            where, any(row["model"] not in (None, "inherit") for row in found), min(windows, default=None)
        )

    @cached_property
    def _definitions(self) -> list[Row]:
        return self.rows("definitions")


def tokens(number: float) -> str:
    """In thousands, as Claude Code writes the size of a context."""
    return f"{number / 1000:,.0f}k" if number >= 9500 else f"{round(number / 1000, 1):g}k"


def quoted(text: str, *, keep_end: bool = False) -> str:
    """A command or path in a sentence: short, on one line, and in backticks."""
    text = " ".join(text.replace("`", "'").split())
    if len(text) > _QUOTED_CHARS:
        text = f"…{text[-_QUOTED_CHARS:]}" if keep_end else f"{text[:_QUOTED_CHARS]}…"
    return f"`{text}`"


def some(names: list[str], most: int = 3) -> str:
    """The first few in a sentence."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
