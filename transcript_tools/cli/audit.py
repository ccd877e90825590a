"""The audit command: the report of that name, with an exit status, a baseline to write, and formats for CI."""

import inspect
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from transcript_tools.cli import console
from transcript_tools.cli.options import Output, Source, keyword
from transcript_tools.cli.reports import command_for, print_result
from transcript_tools.reports.audit import AUDIT
from transcript_tools.reports.filters import Filters

if TYPE_CHECKING:
    from transcript_tools.reports.result import Result

_BROKEN, _FINDINGS = 1, 3  # Exit statuses.
_FAIL_ON = Option(metavar="SEVERITY", help="Exit with status 3 on a finding this severe: error, warning or info.")
_WRITE = Option(metavar="FILE", help="Accept the findings, by adding them to this baseline.")
_FORMAT = Option(help="`markdown` is a summary, and `junit` has a test for each rule.")


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    markdown = "markdown"
    junit = "junit"


def _audit(source: Source, filters: Filters, format: str, limit: int | None, **arguments: Any) -> None:
    from transcript_tools.cli.opening import database_of, opened, selected
    from transcript_tools.reports.audit.findings import broken_rules, failing, settings_of
    from transcript_tools.reports.result import Request
    from transcript_tools.reports.runner import check, run

    settings, to_write = settings_of(arguments), arguments["write_baseline"]
    settings = settings._replace(baseline=None, writes_baseline=True) if to_write else settings
    request = Request(arguments["by"], arguments["sort"], limit, {"settings": settings}, format)
    check(AUDIT, request)
    database = database_of(source)
    with opened(source, database, all_projects=True) as connection:
        result = run(connection, AUDIT.name, selected(connection, filters), request)
        if to_write:
            from transcript_tools.sharing.destination import allowed_path

            to_write = allowed_path(to_write, database, connection)
    broken = set(broken_rules(result))
    try:
        if to_write:
            _write_baseline(to_write, result)
        else:
            _print(result, settings.fail_on)
    finally:  # A reader that goes away, such as `head`, must not turn a failure into a pass.
        if not to_write and failing(result, settings.fail_on):
            raise Exit(_FINDINGS)
        if broken and (settings.fail_on or to_write or broken & {own.name for own in settings.own_rules}):
            raise Exit(_BROKEN)


def _print(result: "Result", fail_on: str | None) -> None:
    from transcript_tools.reports.audit.findings import unchecked

    format = result.request.format
    if format != "table":  # A gate that checked nothing must not pass in silence.
        for note in result.caveats:
            console.say(note)
    if format in ("markdown", "junit"):
        from transcript_tools.render.gate import junit, summary

        console.write((junit if format == "junit" else summary)(result, fail_on))
        return
    for rule, what in unchecked(result) if format != "table" else ():
        console.say(f"Could not be checked by {rule}: {what}.")
    print_result(result)


def _write_baseline(path: str, result: "Result") -> None:
    from transcript_tools.audit.baseline import with_findings
    from transcript_tools.sharing.destination import write_file
    from transcript_tools.words import plural

    text, added = with_findings(path, result.parts["findings"].table.dicts())
    write_file(path, text.encode(), replaceable=lambda existing: True)  # It has been read as a baseline.
    for note in [*result.caveats, f"Added {plural(added, 'finding')} to {path}."]:
        console.say(note)


audit = command_for(
    AUDIT,
    _audit,
    keyword("write_baseline", Annotated[str | None, _WRITE]),
    keyword("fail_on", Annotated[str | None, _FAIL_ON]),
    output=(
        keyword("format", Annotated[Format, _FORMAT], Format.table),
        inspect.signature(Output).parameters["limit"].replace(kind=inspect.Parameter.KEYWORD_ONLY),
    ),
)
