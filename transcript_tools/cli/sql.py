"""The commands for your own SQL."""

import signal
from typing import Annotated

from typer import Argument

from transcript_tools.cli.options import Output, Source


def sql(query: Annotated[str, Argument(help="One statement that only reads.")], source: Source, output: Output) -> None:
    """Run your own SQL on the tables that `tt schema` describes.

    Example: tt sql "SELECT model, sum(cost_usd) FROM turns GROUP BY 1"
    """
    from transcript_tools.cli import console
    from transcript_tools.cli.opening import opened
    from transcript_tools.render.formats import render
    from transcript_tools.render.terminal.upkeep import exact_table
    from transcript_tools.store.query import fetch
    from transcript_tools.store.user_sql import user_query

    with opened(source, empty=True) as connection, user_query(connection, query):
        # DuckDB can take a minute to notice Ctrl-C, and a query that only reads leaves nothing to tidy up.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        result = fetch(connection.execute(query), output.limit)
    if output.format == "table":
        console.write_lines(exact_table(console.screen(), result, 100 if output.limit is None else None))
    else:
        console.write(render(result, output.format))


def schema(output: Output) -> None:
    """Describe the tables and their columns.

    Example: tt schema --format markdown
    """
    from transcript_tools.cli import console
    from transcript_tools.render.formats import render
    from transcript_tools.render.terminal.upkeep import schema_screen
    from transcript_tools.reports.result import Request
    from transcript_tools.reports.runner import run
    from transcript_tools.store.database import Database

    with Database(db=":memory:").open(despite_settings=True) as connection:
        result = run(connection, "schema", {}, Request(limit=output.limit)).table
    if output.format == "table":
        console.write_lines(schema_screen(console.screen(), result))
    else:
        console.write(render(result, output.format))
