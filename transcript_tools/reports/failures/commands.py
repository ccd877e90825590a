"""Which part of a command line failed, and what to call it."""

from transcript_tools.shell.commands import Command, commands_of
from transcript_tools.shell.programs import READERS

_ASIDES = ("cd", "pushd", "popd", "export", "set", "source", ".", "echo", "sleep")


def suspects(line: str, cwd: str | None, check: str | None = None) -> list[Command]:
    """The checks of this kind, or else the commands that do some work and would have made the line fail."""
    commands = commands_of(line, cwd)
    return [command for command in commands if check and command.check == check] or [
        command
        for command in commands
        if command.step.decides and not (command.step.piped or command.program in _ASIDES or command.program in READERS)
    ]


def failed_command(line: str, cwd: str | None, check: str | None = None) -> Command | None:
    """In `git add . && git commit`, the last part has either failed or not been reached."""
    return found[-1] if (found := suspects(line, cwd, check)) else None


def in_short(line: str, cwd: str | None, check: str | None = None) -> str:
    """A line without what only prepares it, as `git add … && git commit -m Tax` for one that starts with a `cd`."""
    if found := suspects(line, cwd, check):
        *before, last = {command.step.text: command for command in found}.values()
        return "".join(f"{name} … && " for name in dict.fromkeys(c.name for c in before)) + last.step.text
    first = next((command for command in commands_of(line, cwd) if command.program not in _ASIDES), None)
    return line[max(line.find(first.step.text), 0) :] if first else line
