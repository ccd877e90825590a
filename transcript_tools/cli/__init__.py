"""The command line: parse options, run a query, present it.

Start-up time is most of a report's time. So a command's module is loaded only when it is needed, and
imports the other stages inside its functions.
"""

import gc
import os
import sys
from importlib import import_module

import typer

from transcript_tools.cli.options import with_shared_options
from transcript_tools.cli.quick import QuickCommand, QuickGroup
from transcript_tools.errors import InvalidOption, TranscriptToolsError

# Each command is the function of its name in that module, in the order of the help.
COMMANDS = {
    "session": "reports",
    "sessions": "reports",
    "show": "reading",
    "watch": "watch",
    "turns": "reports",
    "tools": "reports",
    "compactions": "reports",
    "chains": "reports",
    "agents": "reports",
    "context": "context",
    "usage": "usage",
    "search": "reading",
    "sql": "reports",
    "schema": "upkeep",
    "audit": "audit",
    "report": "report",
    "export": "export",
    "sync": "upkeep",
    "doctor": "upkeep",
    "forget": "upkeep",
    "hook": "hook",
    "demo": "upkeep",
}
_OWN_OPTIONS = ("--help", "-h", "--version", "--install-completion", "--show-completion")


def build(names: list[str]) -> typer.Typer:
    """The application, with the named commands."""
    app = typer.Typer(
        cls=QuickGroup,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    app.callback()(_about)
    for name in names:
        function = getattr(import_module(f"{__name__}.{COMMANDS[name]}"), name)
        summary = function.__doc__.strip().splitlines()[0]
        app.command(name, short_help=summary, cls=QuickCommand)(with_shared_options(function))
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"transcript-tools {version('transcript-tools')}")
        raise typer.Exit


def _about(
    version: bool = typer.Option(False, "--version", callback=_show_version, is_eager=True, help="Show the version."),
) -> None:
    """See what your Claude Code agents did. Without a command, shows the latest session."""


def main() -> None:
    gc.freeze()
    gc.set_threshold(200_000)  # The collector would otherwise run all through the imports.
    arguments = sys.argv[1:]
    completing = "_TT_COMPLETE" in os.environ or "_TRANSCRIPT_TOOLS_COMPLETE" in os.environ
    if not completing and (not arguments or (arguments[0].startswith("-") and arguments[0] not in _OWN_OPTIONS)):
        arguments.insert(0, "session")
    try:
        build(arguments[:1] if arguments and arguments[0] in COMMANDS else [*COMMANDS])(arguments)
    except SystemExit as stop:
        if not isinstance(stop.__context__, BrokenPipeError):  # Typer takes a reader that has gone for a failure.
            raise
    except RuntimeError as error:
        if str(error) != "Query interrupted":  # DuckDB raises this in place of KeyboardInterrupt.
            raise
        sys.exit(130)
    except TranscriptToolsError as error:
        _fail(str(error), 2 if isinstance(error, InvalidOption) else 1)
    except OSError as error:
        _fail(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.", 1)
    finally:
        gc.freeze()  # Nor need it look through everything once more on the way out.


def _fail(message: str, status: int) -> None:
    from transcript_tools.cli.console import say

    say(f"error: {message}")
    sys.exit(status)
