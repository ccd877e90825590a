"""The options that commands share, declared once.

A command takes a parameter of one of the types below, and gets all of that type's fields as options.
"""

import inspect
import os
from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from typing import Annotated, Any, NamedTuple

from typer import BadParameter, Option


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
            metavar="[LABEL=]PATH", help="A folder, file or URL of transcripts; repeatable. Default: Claude Code's."
        ),
    ] = None
    db: Annotated[
        str | None, Option(metavar="PATH", help="The database. Without --root, syncs the roots it knows.")
    ] = None
    no_sync: Annotated[bool, Option("--no-sync", help="Use the database as it is.")] = False
    workers: Annotated[
        int | None, Option(min=1, metavar="N", help="Processes for reading. Default: one per core, up to 8.")
    ] = None
    scheduler: Annotated[
        str | None, Option(metavar="URL", help="Read on this Dask cluster, as in tcp://HOST:8786.")
    ] = None


class Selection(NamedTuple):
    """The fields of `queries.filters.Filters`."""

    project: Annotated[str | None, Option(metavar="PATH", help="One project, by name, path or last component.")] = None
    session: Annotated[str | None, Option(metavar="ID", help="One session, by any unique prefix.")] = None
    source: Annotated[str | None, Option(metavar="LABEL", help="One root, by its label.")] = None
    agent_type: Annotated[str | None, Option(metavar="TYPE", help="One type of agent; `main` for main threads.")] = None
    model: Annotated[str | None, Option(metavar="NAME", help="One model, or all whose names contain this.")] = None
    since: Annotated[
        str | None, Option(metavar="DATE", help="From this day: 2026-06-01, 20260601, today, yesterday, 7d.")
    ] = None
    until: Annotated[str | None, Option(metavar="DATE", help="Up to and including this day.")] = None
    tz: Annotated[str | None, Option(metavar="ZONE", help="The zone for days and times. Default: the local one.")] = (
        None
    )


class Output(NamedTuple):
    """How to print rows."""

    format: Annotated[Format, Option(help="Only `table` shortens long lists.")] = Format.table
    limit: Annotated[int | None, Option(min=0, metavar="N", help="At most this many rows; 0 for all.")] = None


def _checked_plot(path: str | None) -> str | None:
    if path is not None and os.path.splitext(path)[1].lower() not in (".png", ".svg", ".pdf"):
        raise BadParameter("The file's name must end in .png, .svg or .pdf.")
    if path is not None and not os.path.isdir(os.path.dirname(path) or "."):
        raise BadParameter("Its folder does not exist.")
    return path


Plot = Annotated[
    str | None, Option(metavar="FILE", callback=_checked_plot, help="Also draw a chart, as .png, .svg or .pdf.")
]


def by_option(groupings: str) -> Any:
    return Option(metavar="GROUP", help=f"Group by one or more of: {groupings}.")


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """`command`, with each parameter of a shared type spread out into options."""
    own = inspect.signature(command).parameters.values()
    shared = {p.name: p.annotation for p in own if p.annotation in (Source, Selection, Output)}
    parameters = [p for p in own if p.name not in shared]
    parameters += [p for kind in shared.values() for p in inspect.signature(kind).parameters.values()]

    @wraps(command)
    def run(**values: Any) -> None:
        groups = {name: kind(*map(values.pop, kind._fields)) for name, kind in shared.items()}
        command(**values, **groups)

    signature = inspect.Signature([p.replace(kind=inspect.Parameter.KEYWORD_ONLY) for p in parameters])
    run.__signature__ = signature  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run
