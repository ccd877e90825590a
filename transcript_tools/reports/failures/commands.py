"""Which part of a command line failed, and what to call it."""

from transcript_tools.shell.commands import Command, commands_of
from transcript_tools.shell.programs import PREPARERS, READERS


def failed_command(line: str, cwd: str | None, check: str | None = None) -> Command | None:
    """In `git add . && git commit`, the last part has either failed or not been reached."""
    found = [command for command in _working(line, cwd, check) if check or command.step.decides]
    return found[-1] if found else None


def in_short(line: str, cwd: str | None, check: str | None = None) -> str:
    """A line without what only prepares it, as `git add … && git push` for one that starts with a `cd`."""
    if found := _working(line, cwd, check):
        *before, last = {command.step.text: command for command in found}.values()
        text = f"{last.name} …" if last.name == "git commit" or "\n" in last.step.text else last.step.text
        end = commands_of(line, cwd)[-1]
        if end.step.piped and end.program not in READERS and not last.check:
            text += f" | {end.program} …"
        elif not (last.check or last.step.decides):  # It was something after it that failed.
            text += " …"
        earlier = {c.name: " && " if c.step.decides else "; " for c in before}
        return "".join(f"{name} …{link}" for name, link in earlier.items()) + text
    first = next(iter(commands_of(line, cwd)), None)
    return line.removeprefix(first.step.text).lstrip("&; \n") or line if first and first.program == "cd" else line


def _working(line: str, cwd: str | None, check: str | None) -> list[Command]:
    """The checks of this kind, or else the commands that do more than prepare, filter or look things up."""
    commands = commands_of(line, cwd)
    return [command for command in commands if check and command.check == check] or [
        command
        for command in commands
        if not (command.step.piped or command.program in PREPARERS or command.program in READERS)
    ]
