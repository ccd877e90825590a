"""Every command: those of the report catalogue, and those that are written out in this package."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple

from transcript_tools.reports.catalogue import REPORTS
from transcript_tools.reports.declaration import DECIDE, HISTORY, ONE_SESSION

_SHARE, _UPKEEP = "Passing on", "Setup and upkeep"
SECTIONS = (ONE_SESSION, HISTORY, DECIDE, _SHARE, _UPKEEP)


class Command(NamedTuple):
    """Without a `module`, it is the report of its name."""

    section: str
    module: str | None = None


COMMANDS = {name: Command(report.section) for name, report in REPORTS.items() if report.section} | {
    "show": Command(ONE_SESSION, "reading"),
    "watch": Command(ONE_SESSION, "serve"),
    "search": Command(HISTORY, "reading"),
    "serve": Command(HISTORY, "serve"),
    "sql": Command(HISTORY, "sql"),
    "schema": Command(HISTORY, "sql"),
    "audit": Command(DECIDE, "audit"),
    "report": Command(_SHARE, "report"),
    "export": Command(_SHARE, "export"),
    "demo": Command(_UPKEEP, "upkeep"),
    "sync": Command(_UPKEEP, "upkeep"),
    "hook": Command(_UPKEEP, "hook"),
    "statusline": Command(_UPKEEP, "statusline"),
    "mcp": Command(_UPKEEP, "mcp"),
    "doctor": Command(_UPKEEP, "upkeep"),
    "forget": Command(_UPKEEP, "forget"),
}


def function_of(name: str) -> Callable[..., None]:
    from transcript_tools.cli.reports import report_command

    module = COMMANDS[name].module
    return resolve_name(f"{__package__}.{module}:{name}") if module else report_command(REPORTS[name])
