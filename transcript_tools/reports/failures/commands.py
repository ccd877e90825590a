"""Which part of a command line failed, and what to call it."""

from transcript_tools.shell.commands import Command, commands_of
from transcript_tools.shell.programs import PAGERS, PREPARERS, READERS


def failed_command(line: str, cwd: str | None, check: str | None = None) -> Command | None:
    """In `git add . && git commit`, the last part has either failed or not been reached."""
    found = [command for command in _working(line, cwd, check) if check or command.step.decides]
    return found[-1] if found else None


def in_short(line: str, cwd: str | None, check: str | None = None) -> str:
    """A line without what only prepares it, as `git add … && git push` for one that starts with a `cd`."""
    if found := _working(line, cwd, check):
        if not (check and found[-1].check == check):  # A look at a file that is missing fails the line too.
            looks = (c for c in commands_of(line, cwd) if c.step.decides and not c.step.piped and _can_fail(c))
            shown = [*found, *looks]
            found = [command for command in commands_of(line, cwd) if command in shown]
        *before, last = {command.step.text: command for command in found}.values()
        text = f"{last.name} …" if last.name == "git commit" or "\n" in last.step.text else last.step.text
        end = commands_of(line, cwd)[-1]
        if end.step.piped and end.step.decides and _can_fail(end) and end.program not in PAGERS and not last.check:
            text += f" | {end.program} …"
        elif not (last.check or last.step.decides):  # It was something after it that failed.
            text += " …"
        earlier = {c.name: " && " if c.step.decides else "; " for c in before}
        return "".join(f"{name} …{link}" for name, link in earlier.items()) + text
    first = next(iter(commands_of(line, cwd)), None)
    return line.removeprefix(first.step.text).lstrip("&; \n") or line if first and first.program == "cd" else line


def _can_fail(command: Command) -> bool:
    return command.program not in PREPARERS and command.program not in ("true", "printf", "pwd")


def _working(line: str, cwd: str | None, check: str | None) -> list[Command]:
    """The checks of this kind, or else the commands that do more than prepare, filter or look things up."""
    commands = commands_of(line, cwd)
    return [command for command in commands if check and command.check == check] or [
        command
        for command in commands
        if not (command.step.piped or command.program in PREPARERS or command.program in READERS)
    ]
