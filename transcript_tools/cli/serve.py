"""The commands that go on showing the history: in a browser, and in the terminal."""

import errno
import os
import signal
from typing import TYPE_CHECKING, Annotated

from typer import Option

from transcript_tools.cli import console
from transcript_tools.cli.options import SessionId, Source
from transcript_tools.errors import InvalidOption, TranscriptToolsError
from transcript_tools.reports.filters import Filters

if TYPE_CHECKING:
    from socket import socket

_PORT = 7677


def watch(source: Source, filters: Filters, id: SessionId = None) -> None:
    """Follow a session live, as its agents start and finish.

    Example: tt watch --project shop
    """
    from transcript_tools.cli.live import follow

    if source.no_sync:
        raise InvalidOption("`tt watch` has to sync. Leave out --no-sync, or use `tt session`.")
    follow(source, filters | {"session": id or filters["session"]})


def serve(
    source: Source,
    port: Annotated[
        int | None,
        Option(min=0, max=65535, metavar="N", help=f"The port; 0 for any. Default: {_PORT}, if it is free."),
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Explore your history in a browser.

    Example: tt serve --no-browser --port 8080
    """
    import logging
    import webbrowser
    from threading import Thread

    from waitress.server import create_server

    from transcript_tools.cli.opening import database_of, opened
    from transcript_tools.render.html.page import compile_templates
    from transcript_tools.store.sync.run import Printer
    from transcript_tools.web.app import HOST, Site

    listener = _listen(HOST, port)
    database = database_of(source)
    with opened(source, database, empty=True, all_projects=True):
        database.observer = Printer()
    compile_templates()
    site = Site(database, sync=not source.no_sync)
    logging.getLogger("waitress").setLevel(logging.CRITICAL)  # Its messages have the path, and so the token.
    server = create_server(site, sockets=[listener])
    # A query or a sync in another thread cannot be told to stop. A sync that is killed loses nothing.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))
    origin = f"http://{HOST}:{listener.getsockname()[1]}"
    console.write(f"{origin}/{site.token}/\n")
    console.say("Only this machine can open that address, and only with its token. Ctrl-C stops.")
    if not no_browser:
        Thread(target=webbrowser.open, args=(f"{origin}/{site.ticket}/",), daemon=True).start()
    server.run()


def _listen(host: str, port: int | None) -> "socket":
    from socket import create_server

    try:
        return create_server((host, _PORT if port is None else port))
    except OSError as error:
        if port is None:
            console.say(f"Port {_PORT} is busy, so this is on another one.")
            return _listen(host, 0)
        cause = "is busy" if error.errno == errno.EADDRINUSE else "may not be used"
        raise TranscriptToolsError(f"Port {port} {cause}. Name another with --port, or leave it out.") from error
