"""Lays `--help` out in sections."""

from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from transcript_tools.cli import console
from transcript_tools.cli.commands import COMMANDS, SECTIONS
from transcript_tools.cli.options import SHARED


class SectionedGroup(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for section in SECTIONS:
            names = [name for name in self.commands if COMMANDS[name].section == section]
            with formatter.section(section):
                formatter.write_dl([(name.ljust(width), self.commands[name].short_help) for name in names])


class SectionedCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        for section, rows in option_sections(self, ctx).items():
            with formatter.section(section):
                formatter.write_dl(rows)


def option_sections(command: Any, context: Any) -> dict[str, list[tuple[str, str]]]:
    """Each option's usage and help, by section. A command's own options come first."""
    parameters = command.get_params(context)
    names = {parameter.name for parameter in parameters}
    shared = {p.name: title for title, group in SHARED.values() if all(p.name in names for p in group) for p in group}
    sections: dict[str, list[tuple[str, str]]] = {"Options": []}
    for parameter in parameters:
        if row := parameter.get_help_record(context):
            sections.setdefault(shared.get(parameter.name, "Options"), []).append(row)
    return sections


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        console.write(f"transcript-tools {version('transcript-tools')}\n")
        raise typer.Exit


def about(
    version: bool = typer.Option(False, "--version", callback=_show_version, is_eager=True, help="Show the version."),
) -> None:
    """See what your Claude Code agents did. `tt` shows the latest session, and `tt ID` any session or agent.

    `tt FILE`, `tt audit FILE` and the other reports read one transcript or headless run, and `-` standard input.
    """
