"""The command that installs and removes the SessionEnd hook."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

Settings = Annotated[
    str | None, Option(metavar="PATH", help="The file to change. Default: Claude Code's settings.json.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Show the change, and do not make it.")]


class Action(StrEnum):
    install = "install"
    uninstall = "uninstall"


def hook(
    action: Annotated[Action, Argument(help="Whether to add or remove the hook.")],
    settings: Settings = None,
    db: Annotated[str | None, Option(metavar="PATH", help="The database to sync. Default: your own.")] = None,
    dry_run: DryRun = False,
) -> None:
    """Have Claude Code sync whenever a session ends.

    Example: tt hook install
    """
    from transcript_tools.claude_code.client import last_used_version
    from transcript_tools.claude_code.settings import SettingsFile
    from transcript_tools.cli import console
    from transcript_tools.hook.install import ARGS_SINCE, installed_hooks, new_hook, replace_hooks
    from transcript_tools.hook.log import log_path, record
    from transcript_tools.views.text import clean

    file = SettingsFile(settings)
    present, wanted = installed_hooks(file), []
    if action == Action.install:
        version, needed = last_used_version(), ".".join(map(str, ARGS_SINCE))
        too_old = version is not None and version < ARGS_SINCE
        wanted = [new_hook(db, shell=too_old)]
        if too_old:
            console.say(f"Your latest session ran in a Claude Code before {needed}, so the hook is a shell command.")
        elif version is None:
            console.say(f"The hook needs Claude Code {needed} or later. With an older one, install it after a session.")
        if file.get([], dict).get("disableAllHooks"):
            console.say("`disableAllHooks` is set in that file, so Claude Code will run no hook.")
    if not (wanted or dry_run):
        log_path().unlink(missing_ok=True)  # Also when the hook was taken out by hand.
    if present == wanted:
        console.say(f"The hook is {'already' if wanted else 'not'} installed in {file.path}.")
        return
    replace_hooks(file, wanted)
    if not dry_run:
        file.save()
        if wanted:
            record("installed, and has not run yet")
    # Not a diff: the lines around it may hold keys.
    change = [f"{file.path}: hooks.SessionEnd", *(f"- {h}" for h in present), *(f"+ {h}" for h in wanted)]
    console.write_lines(map(clean, change))
    done = "Installed. `tt doctor` shows how its last sync went." if wanted else "Removed."
    console.say("Nothing was changed." if dry_run else done)
