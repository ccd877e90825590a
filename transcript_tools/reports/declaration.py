"""What a report is declared with. Commands, their help, the manual and the HTML tables are made from these.

Code is named by a string such as "agents.card:build" and imported when it runs, so that `tt --help` loads
neither DuckDB nor matplotlib.
"""

from collections.abc import Callable, Collection, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from transcript_tools.reports.columns import Column

NOTHING: Mapping[str, Any] = MappingProxyType({})


class Parameter(NamedTuple):
    """One of a report's own arguments. Its SQL knows it as `$name`. One whose default is `...` is required."""

    name: str
    help: str
    metavar: str | None = None
    type: Any = str | None
    default: Any = None
    positional: bool = False
    flags: tuple[str, ...] = ()  # On the command line, if not just `--name`.


class Chart(NamedTuple):
    """A function in `render.charts`, and for each of its arguments a report with its groupings."""

    draw: str
    data: tuple[tuple[str, ...], ...]


class Report(NamedTuple):
    """A question and how its answer is shown.

    Attributes:
        sql: A file below this package, without `.sql`: one SELECT over the views of `store/sql/selection.sql`. In
            it, `{by}` stands for the chosen groupings' columns, and `{keys}` for their names.
        sql_by: For a report that lists rows, the file that sums them up when a grouping is chosen.
        function: Below this package, for what one query cannot do. It takes the arguments of `runner.tabulate`.
        section: Its place in `tt --help`. A report without one is no command.
        groupings: What it can be grouped by. The first is the default, unless there is a `sql_by`.
        previews: Groupings whose top rows a screen shows below the default one, with their headings.
        omit: Takes the names of the groupings and arguments in use, and gives the columns that then mean nothing.
        columns: How this report shows a column where that differs from `columns.COLUMNS`. None hides it.
        totals: Whether a table ends with the total of all rows.
        bar: The column that a table draws as a bar.
        lacks_unmeasured: Whether its rows lack the work of agents that left no usage, and have no column for that.
        screen: A function in `views` that turns the Result into blocks.
        page: Whether `tt serve` shows those as a page. Pages of several reports are in `web/pages.py`.
        screen_rows: How many rows a screen gets without --limit. None is all.
        chart: Takes the groupings, and gives the chart for --plot.
    """

    name: str
    summary: str
    sql: str | None = None
    sql_by: str | None = None
    function: str | None = None
    section: str | None = None
    example: str = ""
    parameters: tuple[Parameter, ...] = ()
    groupings: tuple[str, ...] = ()
    previews: Mapping[str, str] = NOTHING
    omit: Callable[[set[str]], Collection[str]] | None = None
    columns: Mapping[str, Column | None] = NOTHING
    totals: bool = False
    bar: str | None = None
    lacks_unmeasured: bool = False
    screen: str = "table:report_screen"
    page: bool = False
    screen_rows: int | None = 25
    sortable: bool = True
    chart: Callable[[list[str]], Chart] | None = None


ONE_SESSION, HISTORY, DECIDE = "One session", "Across sessions", "What to change"
SESSION_ID = Parameter("id", "The start of a session's id. Default: the latest session.", "[ID]", positional=True)
AGENT = Parameter("agent", "One agent, by its name or the start of its id.", "ID")
