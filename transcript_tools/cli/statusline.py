"""The command that prints, installs and removes Claude Code's status line."""

from typing import Annotated

from typer import Argument

from transcript_tools.cli.hook import Action, DryRun, Settings
from transcript_tools.errors import InvalidOption, TranscriptToolsError


def statusline(
    action: Annotated[Action | None, Argument(help="Add or remove the line. Claude Code runs it without this.")] = None,
    settings: Settings = None,
    dry_run: DryRun = False,
) -> None:
    """Show cost and running agents below Claude Code's prompt.

    Example: tt statusline install
    """
    from transcript_tools.claude_code.settings import SettingsFile
    from transcript_tools.cli import console
    from transcript_tools.statusline import install
    from transcript_tools.store.scratch import clear_status_notes
    from transcript_tools.views.text import clean

    if action is None:  # `main` prints the line itself.
        raise InvalidOption("Claude Code runs this with JSON on standard input. To set it up: `tt statusline install`.")
    file = SettingsFile(settings)
    present, wanted = install.installed_command(file), install.new_command() if action == Action.install else None
    if present is not None and not install.is_ours(present):  # It is not printed, since it may hold a key.
        if not wanted:
            console.say(f"The status line in {file.path} is your own, and stays. Remove any call of ours from it.")
            return
        console.write(clean(install.combined(wanted)))
        raise TranscriptToolsError(
            f"{file.path} has a status line of your own, and was not changed. To show both, save the script above with "
            f"your command in it, make it executable, and name it as `{install.KEY}.command`, with "
            f'`"refreshInterval": {install.REFRESH_INTERVAL}` beside it.'
        )
    if wanted and file.get([], dict).get("disableAllHooks"):
        console.say("`disableAllHooks` is set in that file, so Claude Code will show no status line.")
    if not (wanted or dry_run):
        clear_status_notes()
    if present == wanted:
        console.say(f"The status line is {'already' if wanted else 'not'} installed in {file.path}.")
        return
    if wanted:
        install.set_command(file, wanted)
    else:
        file.remove([install.KEY])
    if not dry_run:
        file.save()
    change = [f"{sign} {command}" for sign, command in (("-", present), ("+", wanted)) if command]
    console.write_lines(map(clean, [f"{file.path}: {install.KEY}", *change]))
    console.say("Nothing was changed." if dry_run else "Installed." if wanted else "Removed.")
