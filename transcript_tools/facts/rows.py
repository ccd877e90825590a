"""Gathers the facts of one batch as rows."""

from collections import defaultdict
from collections.abc import Iterator
from types import MethodType
from typing import Any, NamedTuple, TypeVar, cast

from transcript_tools.facts.types import Key, Words

Row = tuple[Any, ...]
At = tuple[int, int]  # A record's place: its file's id and its position there.
F = TypeVar("F", bound=type)


class Scanned(NamedTuple):
    """Text that is scanned for secrets, and not stored."""

    place: Key
    tool_use_id: Key
    text: Words


class Output(NamedTuple):
    """What a command may have printed. It is read, and not stored."""

    tool_use_id: Key
    task_id: Key
    text: Words


class Facts:
    """`cells` has a list for each class of fact, with its rows end to end, so that a slice of it is a column.

    A row is the record's place, and then the fact's fields.
    """

    def __init__(self) -> None:
        self.cells: dict[type, list[Any]] = defaultdict(list)
        self.problems: list[Row] = []

    def add(self, at: At, fact: Row) -> None:
        self.cells[type(fact)].extend(at + fact)

    def rows(self, fact: Any, *names: str) -> Iterator[tuple[Any, ...]]:
        """The place and these fields of each fact of a class."""
        places, width = (0, 1, *(2 + fact._fields.index(name) for name in names)), 2 + len(fact._fields)
        return zip(*(self.cells[fact][place::width] for place in places), strict=True)

    def scan(self, at: At, place: str, text: str, tool_use_id: object = None) -> None:
        self.cells[Scanned].extend((*at, place, tool_use_id, text))

    def problem(self, at: At, kind: str, detail: str) -> None:
        self.problems.append((*at, kind, detail))

    def wrong_type(self, at: At, field: str) -> None:
        self.problem(at, "wrong-type", f"Unexpected value for {field}")


def constructor(fact: F) -> F:
    """Makes a fact from keywords in half the time that calling its class takes. For those on every line."""
    return cast(F, MethodType(fact.__new__, fact))
