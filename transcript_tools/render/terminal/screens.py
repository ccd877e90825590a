"""Finds the screen that a report declares. Only that one is imported."""

from collections.abc import Iterable
from pkgutil import resolve_name

from transcript_tools.render.terminal.grid import Screen
from transcript_tools.reports.result import Result


def result_screen(screen: Screen, result: Result) -> Iterable[str]:
    lines: Iterable[str] = resolve_name(f"{__package__}.{result.report.screen}")(screen, result)
    return lines
