"""The command that serves the history to Claude."""

import os
import sys
from importlib.util import find_spec
from typing import Annotated, Any

from typer import Option

from transcript_tools.cli import console
from transcript_tools.cli.options import Source
from transcript_tools.errors import TranscriptToolsError


def mcp(
    source: Source,
    all_projects: Annotated[
        bool, Option("--all-projects", help="Show Claude every project, and offer SQL. Default: only this one.")
    ] = False,
) -> None:
    """Run an MCP server, so that Claude can query this project's history.

    Add it to Claude Code with `claude mcp add --scope user transcripts -- tt mcp`.

    Example: tt mcp --all-projects
    """
    if not find_spec("mcp"):
        raise TranscriptToolsError(
            "The server needs the extra `mcp`. In a clone: `uv tool install '.[mcp]'` or `pip install '.[mcp]'`."
        )
    from transcript_tools.mcp.confinement import ProjectDatabase
    from transcript_tools.mcp.server import build, serve
    from transcript_tools.store.database import Database
    from transcript_tools.store.sync.run import ReadOptions

    if sys.stdin.isatty():
        console.say("Waiting for an MCP client. `tt mcp --help` shows how to add the server to Claude Code.")
    read_options = ReadOptions(source.workers, scheduler=source.scheduler)
    options: dict[str, Any] = {
        "roots": source.root or (),
        "db": source.db,
        "create": False,
        "read_options": read_options,
    }
    folder = os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()
    serve(build(Database(**options) if all_projects else ProjectDatabase(folder, **options), sync=not source.no_sync))
