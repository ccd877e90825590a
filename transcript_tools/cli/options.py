"""The options that commands share, declared once.

A command takes a parameter of the type `Source`, `Filters` or `Output`, and gets all of its fields as options.
"""

import inspect
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from typing import Annotated, Any, NamedTuple

from typer import Argument, Option

from transcript_tools.reports.declaration import SESSION_ID, Parameter
from transcript_tools.reports.filters import BY_NAME, FILTER_HELP, Filters


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    markdown = "markdown"


class Source(NamedTuple):
    """What to read, and where to keep it."""

    root: Annotated[
        list[str] | None,
        Option(
            metavar="[LABEL=]PATH",
            help="Transcripts (a folder, file or URL) or a database to merge; repeatable. Default: Claude Code's.",
        ),
    ] = None
    db: Annotated[
        str | None, Option(metavar="PATH", help="Use this database. It remembers the roots that it read.")
    ] = None
    no_sync: Annotated[bool, Option("--no-sync", help="Do not read new transcripts first.")] = False
    workers: Annotated[
        int | None, Option(min=1, metavar="N", help="Processes for reading. Default: one per core, up to 8.")
    ] = None
    scheduler: Annotated[
        str | None, Option(metavar="URL", help="Read on this Dask cluster, as in tcp://HOST:8786.")
    ] = None


class Output(NamedTuple):
    """How to print rows."""

    format: Annotated[Format, Option(help="Only `table` leaves out rows or columns.")] = Format.table
    limit: Annotated[int | None, Option(min=0, metavar="N", help="At most this many rows; 0 for all.")] = None


def keyword(name: str, annotation: Any, default: Any = None) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def annotation_of(parameter: Parameter) -> Any:
    """One of a report's own parameters, as Typer takes it."""
    if parameter.positional:
        return Annotated[parameter.type, Argument(metavar=parameter.metavar, help=parameter.help)]
    only_on = [f"--{parameter.name.replace('_', '-')}"] if parameter.default is False else []
    return Annotated[
        parameter.type, Option(*(parameter.flags or only_on), metavar=parameter.metavar, help=parameter.help)
    ]


SessionId = Annotated[str | None, Argument(metavar=SESSION_ID.metavar, help=SESSION_ID.help)]
Sort = Annotated[
    str | None,
    Option(metavar="COLUMN", help="Sort by this column, largest first or A to Z. Add :asc or :desc to choose."),
]

# Each shared type with its heading in the help, and its options.
SHARED: dict[Any, tuple[str, list[inspect.Parameter]]] = {
    Filters: (
        "Filters",
        [
            keyword(name, Annotated[(list[str] if name in BY_NAME else str) | None, Option(metavar=metavar, help=text)])
            for name, (metavar, text) in FILTER_HELP.items()
        ],
    ),
    Output: ("Output", [*inspect.signature(Output).parameters.values()]),
    Source: ("Input", [*inspect.signature(Source).parameters.values()]),
}


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """`command`, with each parameter of a shared type spread out into options."""
    own = inspect.signature(command).parameters.values()
    shared = {p.name: kind for kind in SHARED for p in own if p.annotation is kind}
    parameters = [p for p in own if p.name not in shared] + [p for kind in shared.values() for p in SHARED[kind][1]]

    @wraps(command)
    def run(**values: Any) -> None:
        groups = {name: kind(**{p.name: values.pop(p.name) for p in SHARED[kind][1]}) for name, kind in shared.items()}
        command(**values, **groups)

    signature = inspect.Signature([p.replace(kind=inspect.Parameter.KEYWORD_ONLY) for p in parameters])
    run.__signature__ = signature  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run
