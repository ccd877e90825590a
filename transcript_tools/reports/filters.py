"""The filters that every report shares. The command line's options and Python's keywords are made from these."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Annotated, NamedTuple, TypedDict

Moment = str | date | datetime
Names = str | Iterable[str]  # Several mean any of them.


class Help(NamedTuple):
    metavar: str
    text: str


class Filters(TypedDict, total=False):
    """What to report on, as a user gave it."""

    project: Annotated[Names | None, Help("PATH", "A project, by its path or its folder's name; repeatable.")]
    session: Annotated[Names | None, Help("ID", "A session, by the start of its id; repeatable.")]
    source: Annotated[Names | None, Help("LABEL", "A --root, by the label that it was given; repeatable.")]
    agent_type: Annotated[Names | None, Help("TYPE", "A type of agent, or `main` for main threads; repeatable.")]
    model: Annotated[Names | None, Help("NAME", "A model, or all whose names contain this; repeatable.")]
    since: Annotated[Moment | None, Help("DATE", "From this day: 2026-06-01, 20260601, today, yesterday, 7d.")]
    until: Annotated[Moment | None, Help("DATE", "Up to and including this day.")]
    tz: Annotated[str | None, Help("ZONE", "The zone for days and times. Default: the local one.")]


FILTER_HELP: dict[str, Help] = {name: kind.__metadata__[0] for name, kind in Filters.__annotations__.items()}
BY_NAME = ("project", "session", "source", "agent_type", "model")
CUTTING = ("agent_type", "model", "since", "until")  # The filters that can leave a part of a session.
