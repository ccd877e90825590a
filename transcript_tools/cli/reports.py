"""Makes a command of each report in the catalogue."""

import inspect
import os
from collections.abc import Callable, Sequence
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any

from typer import BadParameter, Option

from transcript_tools.cli import console
from transcript_tools.cli.options import Output, Sort, Source, annotation_of, keyword
from transcript_tools.reports.declaration import ONE_SESSION, Chart, Report
from transcript_tools.reports.filters import Filters

if TYPE_CHECKING:
    from transcript_tools.reports.result import Result
    from transcript_tools.store.query import Rows


def report_command(report: Report) -> Callable[..., None]:
    return command_for(report, partial(print_report, report))


def command_for(
    report: Report, action: Callable[..., None], *extra: inspect.Parameter, output: Sequence[inspect.Parameter] = ()
) -> Callable[..., None]:
    """A command with the report's help and options, and any `extra` ones, which hands them all to `action`.

    `output` takes the place of the usual options for it.
    """
    parameters = [*(keyword(own.name, annotation_of(own), own.default) for own in report.parameters), *extra]
    if report.groupings:
        first, *others = (name.replace("_", "-") for name in report.groupings)
        listed = ", ".join([first if report.sql_by or report.name == "audit" else f"{first} (default)", *others])
        by = Option(metavar="GROUP", help=f"Group by one or more of: {listed}.")
        parameters.append(keyword("by", Annotated[list[str] | None, by]))
    if report.sortable:
        parameters.append(keyword("sort", Sort))
    if report.chart:
        plot = Option(metavar="FILE", callback=_checked_plot, help="Also draw a chart, as .png, .svg or .pdf.")
        parameters.append(keyword("plot", Annotated[str | None, plot]))
    parameters += [keyword("source", Source), keyword("filters", Filters), *(output or [keyword("output", Output)])]

    def command(**given: Any) -> None:
        action(**given)

    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__doc__ = f"{report.summary}\n\nExample: {report.example}"
    return command


def print_report(
    report: Report,
    source: Source,
    filters: Filters,
    output: Output,
    by: list[str] | None = None,
    sort: str | None = None,
    plot: str | None = None,
    **arguments: Any,
) -> None:
    from transcript_tools.cli.answer_first import opened_for_one_session
    from transcript_tools.cli.opening import database_of, opened, selected
    from transcript_tools.reports.resolving import period_notes
    from transcript_tools.reports.result import Request
    from transcript_tools.reports.runner import chart_data, check, run

    request = Request(by, sort, output.limit, arguments, output.format)
    check(report, request)
    database = database_of(source)
    is_of_one = report.section == ONE_SESSION
    with (
        opened_for_one_session(source, database, filters, arguments)
        if is_of_one
        else opened(source, database) as connection
    ):
        values = selected(connection, filters)
        result = run(connection, report.name, values, request)
        for note in period_notes(connection, values):
            console.say(note)
        if plot:
            from transcript_tools.sharing.destination import allowed_path

            target, chart = allowed_path(plot, database, connection), chart_data(connection, result)
    if plot:
        _draw(*chart, target, plot.rpartition(".")[2].lower())
        console.say(f"Wrote {plot}.")
    print_result(result)


def print_result(result: "Result") -> None:
    if result.request.format == "table":
        from transcript_tools.render.terminal.painter import result_screen

        console.write_lines(result_screen(console.screen(), result))
    else:
        from transcript_tools.render.formats import result_text

        console.write(result_text(result, result.request.format))


def _draw(chart: Chart, data: list["Rows"], path: str, format: str) -> None:
    from transcript_tools.render.charts.canvas import to_bytes
    from transcript_tools.sharing.destination import write_file

    figure = resolve_name(f"transcript_tools.render.charts.{chart.draw}")(*data)
    write_file(path, to_bytes(figure, format), replaceable=lambda existing: True)


def _checked_plot(path: str | None) -> str | None:
    if path is not None and os.path.splitext(path)[1].lower() not in (".png", ".svg", ".pdf"):
        raise BadParameter("The file's name must end in .png, .svg or .pdf.")
    if path is not None and not os.path.isdir(os.path.dirname(path) or "."):
        raise BadParameter("Its folder does not exist.")
    return path
