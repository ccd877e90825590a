"""One agent, as frames."""

from dataclasses import dataclass

import polars as pl

from transcript_tools.render.terminal.grid import Screen
from transcript_tools.render.terminal.painter import result_screen
from transcript_tools.reports.result import Result


@dataclass(frozen=True, repr=False, eq=False)
class Agent:
    """What one agent was asked, did and answered, as it was when asked for. In a notebook it shows as HTML.

    Attributes:
        summary: One row: its first task, its last answer, its figures, and whether delegating paid.
        runs: The task, answer and figures of each run.
        children: The agents below it, depth first.
        tools: Calls by tool.
        failures: Each failure, the latest first.
        checks: Its last run of tests, a linter and a build, and the files that it changed after each.
        commits: The commits that it made.
        files: The files that it changed.
    """

    summary: pl.DataFrame
    runs: pl.DataFrame
    children: pl.DataFrame
    tools: pl.DataFrame
    failures: pl.DataFrame
    checks: pl.DataFrame
    commits: pl.DataFrame
    files: pl.DataFrame
    _result: Result

    @property
    def id(self) -> str:
        """The whole agent id."""
        return str(self.summary["agent_id"].item())

    def __repr__(self) -> str:
        return "\n".join(result_screen(Screen(100), self._result))

    def _repr_html_(self) -> str:
        from transcript_tools.render.html.page import for_notebook
        from transcript_tools.views.agent import agent_screen

        return for_notebook(agent_screen(self._result, children=40))
