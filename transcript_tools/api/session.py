"""One session, as frames."""

from dataclasses import dataclass

import polars as pl

from transcript_tools.render.terminal.grid import Screen
from transcript_tools.render.terminal.painter import result_screen
from transcript_tools.reports.result import Result


@dataclass(frozen=True, repr=False, eq=False)
class Session:
    """What happened in one session, as it was when asked for. In a notebook it shows as HTML.

    Attributes:
        summary: One row of headline figures.
        unresolved: What was left failing: agents, requests, checks, commits and hooks.
        checks: The last run of tests, a linter and a build, and the files that were changed after each.
        commits: The commits that it made.
        pull_requests: The pull requests that it was linked to.
        agents: The delegation tree, depth first.
        tools: Calls by tool.
        failures: Failed calls by message.
        compactions: Each compaction.
        files: The files that were changed.
        hooks: The runs of each hook, and their time.
        split: The cost by kind of token.
        advice: The change that would have saved the most, if one is worth making.
        timeline: Each prompt, turn, tool call and compaction, in order of time.
    """

    summary: pl.DataFrame
    unresolved: pl.DataFrame
    checks: pl.DataFrame
    commits: pl.DataFrame
    pull_requests: pl.DataFrame
    agents: pl.DataFrame
    tools: pl.DataFrame
    failures: pl.DataFrame
    compactions: pl.DataFrame
    files: pl.DataFrame
    hooks: pl.DataFrame
    split: pl.DataFrame
    advice: pl.DataFrame
    timeline: pl.DataFrame
    _result: Result

    @property
    def id(self) -> str:
        """The whole session id."""
        return str(self.summary["session_id"].item())

    def __repr__(self) -> str:
        return "\n".join(result_screen(Screen(100), self._result))

    def _repr_html_(self) -> str:
        from transcript_tools.render.html.page import for_notebook
        from transcript_tools.views.session import session_screen

        return for_notebook(session_screen(self._result, listed=10, agents=40))
