"""The commands that read and search conversations. They print as they go, since the rows may not fit in memory."""

import os
import sys
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any

from typer import Option

from transcript_tools.cli.options import Output, Source, keyword
from transcript_tools.cli.reports import command_for
from transcript_tools.reports.conversation import SEARCH, SHOW
from transcript_tools.reports.filters import Filters

_FULL = Option("--full", help="Print tool inputs and results whole.")


def _show(source: Source, filters: Filters, output: Output, full: bool, **arguments: Any) -> None:
    from transcript_tools.cli import console
    from transcript_tools.cli.answer_first import opened_for_one_session
    from transcript_tools.cli.opening import database_of, selected
    from transcript_tools.render.terminal.conversation import conversation_markdown, conversation_screen
    from transcript_tools.render.terminal.search import hits_document
    from transcript_tools.reports.conversation.entries import Entry, conversation
    from transcript_tools.reports.lookup import choose

    with opened_for_one_session(source, database_of(source), filters, arguments) as connection:
        chosen = choose(connection, selected(connection, filters), arguments)
        found = conversation(connection, chosen["session"], chosen["agent"], output.limit)
    found.entries.keep(output.limit or len(found.entries))
    if output.format == "table":
        _page(_joined(f"{line}\n" for line in conversation_screen(console.screen(), found, full=full)))
    elif output.format == "markdown":
        for piece in _joined(conversation_markdown(found)):
            console.write(piece)
    else:
        for piece in hits_document(list(Entry._fields), iter(found.entries), output.format):
            console.write(piece)
        for note in found.notes:
            console.say(note)


def _joined(pieces: Iterator[str]) -> Iterator[str]:
    """Fewer and longer pieces, since each is flushed."""
    return iter(lambda: "".join(islice(pieces, 200)), "")


def _page(pieces: Iterator[str]) -> None:
    import shlex
    import shutil
    import signal
    import subprocess

    from transcript_tools.cli import console

    pager = os.environ.get("PAGER", "less")
    program = shlex.split(pager, posix=os.name != "nt")[:1]
    if not (sys.stdout.isatty() and program and shutil.which(program[0].strip('"'))):
        for piece in pieces:
            console.write(piece)
        return
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the pager's to handle.
    options = f"-R {os.environ.get('LESS', '-FX')}"
    paging = subprocess.Popen(pager, shell=True, stdin=subprocess.PIPE, env=os.environ | {"LESS": options})
    try:
        with paging:
            assert paging.stdin
            paging.stdin.writelines(piece.encode() for piece in pieces)
    except OSError as error:
        if not console.reader_has_gone(error):  # The reader may quit early.
            raise


def _search(source: Source, filters: Filters, output: Output, sort: str | None, tool: str | None, **what: Any) -> None:
    from transcript_tools.cli import console
    from transcript_tools.cli.opening import database_of, opened, selected
    from transcript_tools.render.terminal.search import hits_document, hits_screen
    from transcript_tools.reports.conversation.matching import Matcher
    from transcript_tools.reports.conversation.search import COLUMNS, Search
    from transcript_tools.reports.resolving import period_notes

    matcher = Matcher(**what)
    database = database_of(source)
    first = SEARCH.screen_rows if output == Output() else None
    with opened(source, database) as connection:
        most = first + 1 if first else output.limit
        values = selected(connection, filters)
        running = Search(connection, values, matcher, tool, sort=sort, most=most)
        notes = period_notes(connection, values)
    hits = running.hits(database.open)
    shown = islice(hits, first or output.limit or None)
    if output.format == "table":
        pieces = hits_screen(console.screen(), [*COLUMNS], shown)
    else:
        pieces = hits_document([*COLUMNS], shown, output.format)
    for piece in pieces:
        console.write(piece)
    if first and next(hits, None):
        console.say(f"Showing the first {first} hits; --limit 0 shows all.")
    for note in [*notes, *running.notes]:
        console.say(note)


show = command_for(SHOW, _show, keyword("full", Annotated[bool, _FULL], False))
search = command_for(SEARCH, _search)
