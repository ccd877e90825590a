"""The object that a notebook holds: a method for each question."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any, Literal, Unpack, cast, overload

import polars as pl

from transcript_tools.api.agent import Agent
from transcript_tools.api.forgetting import Forgotten, forget_now
from transcript_tools.api.frames import fetch_frame, report_frame, to_frame
from transcript_tools.api.keywords import filtered
from transcript_tools.api.reader import Roots, check_positive, listed
from transcript_tools.api.session import Session
from transcript_tools.api.tables import add_frames, table_frame
from transcript_tools.audit.settings import Settings, with_file
from transcript_tools.config import StrPath
from transcript_tools.errors import InvalidOption
from transcript_tools.reports.catalogue import REPORTS
from transcript_tools.reports.filters import Filters, Moment
from transcript_tools.reports.groupings import Names
from transcript_tools.reports.lookup import choose
from transcript_tools.reports.resolving import resolve, selection_notes
from transcript_tools.reports.result import Request, Result, sorted_rows
from transcript_tools.reports.runner import run
from transcript_tools.reports.upkeep.doctor import examine
from transcript_tools.sharing.export import Exported, export
from transcript_tools.sharing.otlp import size_warning
from transcript_tools.sharing.report import report
from transcript_tools.store.connection import Connection
from transcript_tools.store.database import Database
from transcript_tools.store.query import Row
from transcript_tools.store.sync.run import Printer, ReadOptions, Synced
from transcript_tools.store.user_sql import user_query
from transcript_tools.views.blocks import Cell, Figures, Title
from transcript_tools.views.table import figure_of
from transcript_tools.views.text import one_line
from transcript_tools.words import plural

By = Names | None
_OVERVIEW = {name: name for name in ("projects", "sessions")} | {
    "subagents": "agents",
    "turns": "turns",
    "tool_calls": "tool calls",
    "cost_usd": "cost",
}


def load(
    root: Roots = None,
    db: StrPath | None = None,
    *,
    sync: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
) -> "Transcripts":
    """Read what is new in the transcripts, and give the object that answers questions about them.

    Args:
        root: A folder, file or URL of transcripts, or several; "LABEL=PATH" names one. Default: Claude Code's.
        db: The database file, or ":memory:". Default: the one that the command line uses for these roots.
        sync: False uses the database as it is.
        workers: Processes for reading. Default: one per core, up to 8, if there is enough to read.
        scheduler: Read on this Dask cluster, as in "tcp://HOST:8786".
    """
    check_positive(workers=workers)
    database = Database(listed(root), db, observer=Printer(), read_options=ReadOptions(workers, scheduler=scheduler))
    return Transcripts(database, sync=sync)


class Transcripts:
    """Synced transcripts; `load` makes one. Queries give Polars frames, and see new lines only after `sync`.

    The database is open only during a call, so commands and other notebooks can use it in between.

    Attributes:
        synced_at: When this object last synced, or None if it has not.
    """

    def __init__(self, database: Database, *, sync: bool) -> None:
        self._database = database
        self.synced_at: datetime | None = None
        if sync:
            self.sync()
        else:
            with database.open(despite_settings=True):  # A missing or foreign file should fail here.
                pass

    @property
    def db(self) -> str:
        """The database's path, or ":memory:"."""
        return self._database.path

    def sync(self) -> Synced:
        """Read what is new, and say how many files, bytes and problems that was."""
        synced = self._database.sync()
        self.synced_at = datetime.now().astimezone()
        return synced

    @overload
    def session(
        self, id: str | None = None, *, commit: str | None = None, sort: str | None = None, **filters: Unpack[Filters]
    ) -> Session: ...

    @overload
    def session(
        self,
        id: str | None = None,
        *,
        agent: str,
        commit: str | None = None,
        sort: str | None = None,
        **filters: Unpack[Filters],
    ) -> Agent: ...

    @filtered
    def session(
        self,
        id: str | None = None,
        *,
        agent: str | None = None,
        commit: str | None = None,
        sort: str | None = None,
        **filters: Unpack[Filters],
    ) -> Session | Agent:
        """One whole session, by any unique prefix. Default: the latest that the filters leave, as with `tt session`.

        With `agent`, a name or any unique prefix of an id, it gives that agent instead. With `commit`, it gives
        the session that made it.
        """
        with self._selecting(filters) as (connection, values):
            chosen = choose(connection, values, {"id": id, "agent": agent, "commit": commit})
            if agent:
                result = run(connection, "agent", chosen, Request(sort=sort))
                return Agent(**_frames(connection, result), _result=result)
            result = run(connection, "session", {"session": chosen["session"]}, Request(sort=sort))
            timeline = report_frame(connection, "timeline", result.values)
            return Session(**_frames(connection, result), timeline=timeline, _result=result)

    @filtered
    def sessions(
        self, *, sort: str | None = None, limit: int | None = None, **filters: Unpack[Filters]
    ) -> pl.DataFrame:
        """Sessions with their titles and totals, the latest first."""
        return self._frame("sessions", filters, Request(None, sort, limit))

    @filtered
    def usage(
        self,
        by: By = None,
        *,
        as_model: str | None = None,
        sort: str | None = None,
        limit: int | None = None,
        **filters: Unpack[Filters],
    ) -> pl.DataFrame:
        """Tokens and cost over time, with the subagents' share."""
        return self._frame("usage", filters, Request(by, sort, limit, {"as_model": as_model}))

    @filtered
    def limits(
        self,
        by: By = None,
        *,
        window: str | None = None,
        sort: str | None = None,
        limit: int | None = None,
        **filters: Unpack[Filters],
    ) -> pl.DataFrame:
        """The windows of a plan's limits: how full each got, any lockout, and what was spent in it."""
        return self._frame("limits", filters, Request(by, sort, limit, {"window": window}))

    @filtered
    def turns(
        self,
        by: By = None,
        *,
        as_model: str | None = None,
        sort: str | None = None,
        limit: int | None = None,
        **filters: Unpack[Filters],
    ) -> pl.DataFrame:
        """Prompts, turns, tokens, cost and active time."""
        return self._frame("turns", filters, Request(by, sort, limit, {"as_model": as_model}))

    @filtered
    def tools(
        self, by: By = None, *, sort: str | None = None, limit: int | None = None, **filters: Unpack[Filters]
    ) -> pl.DataFrame:
        """Tool calls by how they ended, with their durations and the size of their results."""
        return self._frame("tools", filters, Request(by, sort, limit))

    @filtered
    def files(
        self, path: StrPath = "", *, sort: str | None = None, limit: int | None = None, **filters: Unpack[Filters]
    ) -> pl.DataFrame:
        """The files that were changed, the most edited first. With a file or folder, each change, the latest first."""
        return self._frame("files", filters, Request(None, sort, limit, {"path": path}))

    @filtered
    def failures(
        self,
        by: By = None,
        *,
        unresolved: bool = False,
        sort: str | None = None,
        limit: int | None = None,
        **filters: Unpack[Filters],
    ) -> pl.DataFrame:
        """Failed calls, hooks, requests and agents, the latest first. `unresolved` keeps what was left failing."""
        return self._frame("failures", filters, Request(by, sort, limit, {"unresolved": unresolved}))

    @filtered
    def corrections(
        self, *, sort: str | None = None, limit: int | None = None, **filters: Unpack[Filters]
    ) -> pl.DataFrame:
        """Refusals that came with words, and interruptions with the prompt that followed, the latest first."""
        return self._frame("corrections", filters, Request(None, sort, limit))

    @filtered
    def hooks(
        self, by: By = None, *, sort: str | None = None, limit: int | None = None, **filters: Unpack[Filters]
    ) -> pl.DataFrame:
        """The runs of hooks, with their failures and their time."""
        return self._frame("hooks", filters, Request(by, sort, limit))

    @filtered
    def agents(
        self,
        by: By = None,
        *,
        as_model: str | None = None,
        sort: str | None = None,
        limit: int | None = None,
        **filters: Unpack[Filters],
    ) -> pl.DataFrame:
        """Delegated agents across sessions: how they ended, and what one costs and takes."""
        return self._frame("agents", filters, Request(by, sort, limit, {"as_model": as_model}))

    @filtered
    def chains(self, *, sort: str | None = None, limit: int | None = None, **filters: Unpack[Filters]) -> pl.DataFrame:
        """Who delegated to whom, and at what cost: a row for each agent, depth first."""
        return self._frame("chains", filters, Request(None, sort, limit))

    @filtered
    def agent_turns(
        self, *, sort: str | None = None, limit: int | None = None, **filters: Unpack[Filters]
    ) -> pl.DataFrame:
        """How many turns each agent took, main threads too."""
        return self._frame("agent_turns", filters, Request(None, sort, limit))

    @filtered
    def compare(
        self,
        by: By = None,
        *,
        at: Moment | None = None,
        sort: str | None = None,
        limit: int | None = None,
        **filters: Unpack[Filters],
    ) -> pl.DataFrame:
        """Before against after, with a verdict on each metric.

        With `agent_type`, per run: the last two versions of its definition, or before and from `at`. Without it, this
        period against the one before. With `by`, the cost in those periods of each project, model and so on.
        """
        return self._frame("compare", filters, Request(by, sort, limit, {"at": at}))

    @filtered
    def compactions(
        self,
        by: By = None,
        *,
        contributors: bool = False,
        sort: str | None = None,
        limit: int | None = None,
        **filters: Unpack[Filters],
    ) -> pl.DataFrame:
        """Each compaction, the latest first. `contributors` adds what had filled each context, which takes longer."""
        return self._frame("compactions", filters, Request(by, sort, limit, {"contributors": contributors}))

    @filtered
    def context(self, id: str | None = None, agent: str | None = None, **filters: Unpack[Filters]) -> pl.DataFrame:
        """The size of the context at each turn: of all agents of a session, or of one by name or any unique prefix."""
        with self._selecting(filters) as (connection, values):
            chosen = choose(connection, values, {"id": id, "agent": agent})
            return report_frame(connection, "context_turns", values | chosen)

    @filtered
    def explain_context(
        self,
        id: str | None = None,
        agent: str | None = None,
        *,
        by: By = None,
        sort: str | None = None,
        **filters: Unpack[Filters],
    ) -> dict[str, pl.DataFrame]:
        """What filled one agent's context, and what that cost. Default: the main thread of the latest session.

        The frames are those of `tt context`: summary, turns, kinds, contributors, compactions and agents. `by` groups
        the contributors by one or more of target (the default), kind and turn.
        """
        request = Request(sort=sort, arguments={"id": id, "agent": agent})
        with self._selecting(filters) as (connection, values):
            result = run(connection, "context", values, request)
            if by:
                result.parts["contributors"] = run(connection, "context", values, request._replace(by=by))
            return _frames(connection, result)

    @filtered
    def advise(
        self, id: str | None = None, *, sort: str | None = None, limit: int | None = None, **filters: Unpack[Filters]
    ) -> pl.DataFrame:
        """The changes worth making in one session or in all that are selected, the largest saving first.

        The savings are estimates, and overlap: do not add them up.
        """
        return self._frame("advise", filters, Request(None, sort, limit, {"id": id}))

    @filtered
    def explain_cost(self, id: str | None = None, **filters: Unpack[Filters]) -> dict[str, pl.DataFrame]:
        """Where the money went, as the frames of `tt advise`: summary, split, prompts, agents, rebuilds and advice."""
        with self._selecting(filters) as (connection, values):
            result = run(connection, "advise", values, Request(arguments={"id": id}))
            return {
                name: to_frame(connection, part.table) for name, part in (result.parts | {"advice": result}).items()
            }

    @filtered
    def audit(
        self,
        *,
        rule: Names = (),
        ignore: Names = (),
        agents: Roots = None,
        thresholds: Mapping[str, float] | None = None,
        config: StrPath | None = None,
        baseline: StrPath | None = None,
        by: Names | None = None,
        checks: bool = False,
        sort: str | None = None,
        **filters: Unpack[Filters],
    ) -> pl.DataFrame:
        """Check what agents did against their definitions, and find risks and waste: a row for each finding.

        The worst come first. A warning says if no session is selected, or if a rule failed.

        Args:
            rule: Only this rule, or these.
            ignore: Not this rule, or as "RULE:TYPE" not for that agent type; or several.
            agents: Definitions to judge by: a folder or JSON file, or several.
            thresholds: As in {"retry-loop.failures": 5}.
            config: A TOML file of these options. Default: your audit.toml.
            baseline: Leave out the findings that this file accepts.
            by: Count the findings by "source", "project", "rule" or "agent_type" instead.
            checks: Give a row for each rule instead, which says what it could and could not check.
        """
        rules, ignored = ([names] if isinstance(names, str) else list(names) for names in (rule, ignore))
        given = Settings(rules, ignored, [os.fspath(p) for p in listed(agents)], thresholds or {})
        settings = with_file(given._replace(baseline=os.path.expanduser(baseline) if baseline else None), config)
        with self._selecting(filters) as (connection, values):
            result = run(connection, "audit", values, Request(by, arguments={"settings": settings}))
            rows = (result.parts["checks"] if checks else result).table
            frame = to_frame(connection, sorted_rows(rows, sort) if sort else rows)
        for note in result.caveats:
            warnings.warn(note, stacklevel=3)
        return frame

    @filtered
    def permissions(
        self,
        *,
        config: StrPath | None = None,
        sort: str | None = None,
        limit: int | None = None,
        **filters: Unpack[Filters],
    ) -> pl.DataFrame:
        """What was denied or waited for, by project and rule. Those that are `suggested` to allow come first.

        No suggestion covers the `risky` patterns in `config`, which by default is your audit.toml.
        """
        return self._frame("permissions", filters, Request(None, sort, limit, {"config": config}))

    @filtered
    def show(self, id: str | None = None, agent: str | None = None, **filters: Unpack[Filters]) -> pl.DataFrame:
        """One agent's conversation, with its whole text: a row for each prompt, reply, call and result.

        `id` chooses the session as in `session`. `agent` is a name or any unique prefix of an id; the default is the
        main thread. A warning says what is missing, such as a transcript that was deleted.
        """
        return self._frame_with_warnings("show", filters, Request(arguments={"id": id, "agent": agent}))

    @filtered
    def search(
        self,
        text: str,
        *,
        regex: bool = False,
        ignore_case: bool | None = None,
        tool: str | None = None,
        sort: str | None = None,
        limit: int | None = None,
        **filters: Unpack[Filters],
    ) -> pl.DataFrame:
        """Find text in prompts, replies, tool inputs and results; with `tool`, only in that tool's.

        By default case counts if `text` has a capital letter. A warning says if transcripts are gone.
        """
        arguments = {"text": text, "regex": regex, "ignore_case": ignore_case, "tool": tool}
        return self._frame_with_warnings("search", filters, Request(None, sort, limit, arguments))

    def run(
        self, name: str, by: By = None, *, sort: str | None = None, limit: int | None = None, **keywords: Any
    ) -> pl.DataFrame:
        """The rows of any report, by its name. `keywords` are its own options and the filters.

        A warning says what the rows lack.
        """
        if name not in REPORTS:
            raise InvalidOption(f"No report is named {name!r}. There are: {', '.join(sorted(REPORTS))}.")
        arguments = {own.name: keywords.pop(own.name) for own in REPORTS[name].parameters if own.name in keywords}
        if unknown := sorted(keywords.keys() - Filters.__annotations__):
            raise TypeError(f"The report {name} takes no {unknown[0]!r}.")
        return self._frame_with_warnings(name, cast(Filters, keywords), Request(by, sort, limit, arguments), 3)

    @filtered
    def export(
        self,
        format: Literal["parquet", "duckdb", "perfetto", "otlp"],
        path: StrPath,
        *,
        include_text: bool = False,
        **filters: Unpack[Filters],
    ) -> Exported:
        """Write tables (parquet, which is a folder, or duckdb) or traces (perfetto or otlp) for other tools.

        Whole prompts and replies, commands, URLs and error text go in only with `include_text`.
        """
        done = export(self._database, format, path, filters, include_text=include_text)
        if format == "otlp" and (warning := size_warning(done.path)):
            warnings.warn(warning, stacklevel=3)
        return done

    @filtered
    def report(self, path: StrPath, *, include_text: bool = False, **filters: Unpack[Filters]) -> Exported:
        """Write a report to pass on, as one HTML file that fetches nothing.

        Commands, URLs, error text and the start of each prompt go in only with `include_text`.
        """
        return report(self._database, path, filters, include_text=include_text)

    def forget(
        self,
        session: str | None = None,
        *,
        project: str | None = None,
        before: Moment | None = None,
        tz: str | None = None,
        text: str | None = None,
    ) -> Forgotten:
        """Remove history for good, as `tt forget` does but without asking. It syncs first if this object has before.

        Args:
            session: This session, by any unique prefix.
            project: This project's sessions so far.
            before: What was recorded before this day or instant. It combines with the two above.
            tz: The zone of that day.
            text: Instead, mask this string in all stored text.
        """
        filters = Filters(session=session, project=project, tz=tz)
        return forget_now(self._database, filters, before, text, sync=self.synced_at is not None)

    def doctor(self) -> pl.DataFrame:
        """What the database was read from, and what in it needs a second look."""
        with self._database.open(despite_settings=True) as connection:
            return to_frame(connection, examine(connection, self.db))

    @filtered
    def table(self, name: str, **filters: Unpack[Filters]) -> pl.DataFrame:
        """A public table, or a ready-joined view such as `selected_turns`. `schema` says what their columns mean."""
        with self._selecting(filters) as (connection, values):
            return table_frame(connection, name, values)

    def schema(self) -> pl.DataFrame:
        """The public tables and their columns, each with its type and meaning."""
        return self._frame("schema", {}, Request())

    def sql(
        self,
        query: str,
        parameters: Sequence[object] | Mapping[str, object] | None = None,
        *,
        tables: Mapping[str, Any] | None = None,
    ) -> pl.DataFrame:
        """Run one statement that only reads. `parameters` is a list for `?`, or a dict for `$name`.

        `tables` names your own Polars or pandas frames, for this statement alone.
        """
        with self._database.open() as connection:
            add_frames(connection, tables or {})
            with user_query(connection, query):
                return fetch_frame(connection, query, parameters)

    def __repr__(self) -> str:
        return "<Transcripts: {}; {}>".format(*self._overview()[1])

    def _repr_html_(self) -> str:
        from transcript_tools.render.html.page import for_notebook

        totals, about = self._overview()
        figures = Figures([figure_of(label, name, totals) for name, label in _OVERVIEW.items()])
        return for_notebook([Title(Cell("Transcripts"), [*map(Cell, about)]), figures])

    def _overview(self) -> tuple[Row, list[str]]:
        with self._database.open() as connection:
            totals = run(connection, "totals", {}).table.first()
        places = one_line(" or ".join(root.path for root in self._database.roots) or self.db)
        holds = plural(totals["sessions"], "session")
        holds += f", {totals['first_day']} to {totals['last_day']}" if totals["first_day"] else ""
        synced = f"synced {self.synced_at:%Y-%m-%d %H:%M:%S}" if self.synced_at else "not synced since loading"
        return totals, [holds if totals["sessions"] else f"no sessions in {places}", synced]

    @contextmanager
    def _selecting(self, filters: Filters) -> Iterator[tuple[Connection, dict[str, Any]]]:
        with self._database.open() as connection:
            values = resolve(connection, filters)
            for note in selection_notes(values):
                warnings.warn(note, stacklevel=5)
            yield connection, values

    def _frame(self, name: str, filters: Filters, request: Request) -> pl.DataFrame:
        with self._selecting(filters) as (connection, values):
            return report_frame(connection, name, values, request)

    def _frame_with_warnings(self, name: str, filters: Filters, request: Request, depth: int = 4) -> pl.DataFrame:
        with self._selecting(filters) as (connection, values):
            result = run(connection, name, values, request)
            frame = to_frame(connection, result.table)
        for note in result.caveats:
            warnings.warn(note, stacklevel=depth)
        return frame


def _frames(connection: Connection, result: Result) -> dict[str, pl.DataFrame]:
    return {name: to_frame(connection, part.table) for name, part in {"summary": result, **result.parts}.items()}
