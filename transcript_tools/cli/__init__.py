"""The command line: parse options, run a report, print it.

Start-up time is most of a report's time. So a command's module is loaded only when it is needed, and
imports the other stages inside its functions.
"""

import gc
import os
import re
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from transcript_tools.cli import console
from transcript_tools.cli.commands import COMMANDS, function_of
from transcript_tools.cli.files import is_path
from transcript_tools.errors import InvalidOption, TranscriptToolsError

if TYPE_CHECKING:
    import typer

_OWN_OPTIONS = ("--help", "-h", "--version", "--install-completion", "--show-completion")
# Of a session or an agent. No command has a digit or an underscore, so a mistyped one is still refused as such.
_ID = re.compile(r"[0-9a-f][0-9a-f-]{2,}|(?=.*[\d_])\w[\w-]*|a[\w-]+-[0-9a-f]{4,}")


__all__ = ["COMMANDS", "build", "main"]


def build(names: list[str]) -> "typer.Typer":
    """The application, with the named commands."""
    import typer

    from transcript_tools.cli.help import SectionedGroup, about
    from transcript_tools.cli.options import with_shared_options
    from transcript_tools.cli.parsing import QuickCommand

    whole = len(names) > 1  # Once a command is named, our own options cannot occur, and checking them takes time.
    app = typer.Typer(
        cls=SectionedGroup,
        add_completion=whole,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    app.callback(add_help_option=whole)(about if whole else lambda: None)
    for name in names:
        function = function_of(name)
        summary = (function.__doc__ or "").strip().splitlines()[0]
        app.command(name, short_help=summary, cls=QuickCommand)(with_shared_options(function))
    return app


def command_first(arguments: list[str]) -> list[str]:
    """The arguments, starting with their command. Options may come before it, and the default is `session`."""
    first = arguments[0] if arguments else "-"
    if first == "help":
        return [*arguments[1:2], "--help"]
    if _ID.fullmatch(first) or (arguments and first not in COMMANDS and first[:2] != "--" and is_path(first)):
        return ["session", *arguments]
    if not first.startswith("-") or first in _OWN_OPTIONS:
        return arguments
    words = iter(enumerate(arguments))
    for i, word in words:
        if word in COMMANDS:
            return [word, *arguments[:i], *arguments[i + 1 :]]
        if word.startswith("-") and "=" not in word and word != "--no-sync":
            next(words, None)  # The option's value, which may be named like a command.
    return ["session", *arguments]


def main() -> None:
    gc.freeze()
    gc.set_threshold(200_000)  # The collector would otherwise run all through the imports.
    console.prepare_streams()
    if sys.argv[1:] == ["statusline"] and not sys.stdin.isatty():  # It runs every few seconds, so without Typer.
        from transcript_tools.statusline.run import print_line

        print_line()
        return
    completing = "_TT_COMPLETE" in os.environ or "_TRANSCRIPT_TOOLS_COMPLETE" in os.environ
    arguments = sys.argv[1:] if completing else command_first(sys.argv[1:])
    try:
        build(arguments[:1] if arguments and arguments[0] in COMMANDS else [*COMMANDS])(arguments)
    except SystemExit as stop:
        if not isinstance(stop.__context__, BrokenPipeError):  # Typer takes a reader that has gone for a failure.
            raise
    except TranscriptToolsError as error:
        _fail(str(error), 2 if isinstance(error, InvalidOption) else 1)
    except MemoryError:
        _fail("Out of memory. Close other programs, or for a report select less, as with --since.", 1)
    except OSError as error:
        with suppress(TranscriptToolsError):
            console.write("")  # If Typer failed to print its help, this fails in the same way, and is handled.
        _fail(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.", 1)
    except Exception:  # DuckDB takes no such bytes, and says so in several ways.
        if re.search(r"[\udc80-\udcff]", "".join(arguments)):
            _fail("An argument holds bytes that are not UTF-8.", 2)
        raise
    finally:
        gc.freeze()  # Nor need it look through everything once more on the way out.


def _fail(message: str, status: int) -> None:
    console.say(f"error: {message}")
    sys.exit(status)
