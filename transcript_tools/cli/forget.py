"""The command that removes history."""

import sys
from datetime import timedelta
from typing import Annotated

import typer

from transcript_tools.cli.options import Source
from transcript_tools.errors import InvalidOption, TranscriptToolsError

_CHANGES_SHOWN = 12


def forget(
    source: Source,
    session: Annotated[
        str | None, typer.Option(metavar="ID", help="This session, even if it is resumed later.")
    ] = None,
    project: Annotated[str | None, typer.Option(metavar="PATH", help="This project's sessions so far.")] = None,
    before: Annotated[str | None, typer.Option(metavar="DATE", help="What was recorded before this day.")] = None,
    tz: Annotated[str | None, typer.Option(metavar="ZONE", help="The time zone of that day.")] = None,
    text: Annotated[
        str | None, typer.Option(metavar="STRING", help="This string, wherever it is stored. With -, ask for it.")
    ] = None,
    missing: Annotated[
        bool,
        typer.Option("--missing", help="The text of lines that transcripts have lost. It combines with --session."),
    ] = False,
    messages: Annotated[bool, typer.Option("--messages", help="All messages. The database then keeps none.")] = False,
    cache: Annotated[bool, typer.Option("--cache", help="The disposable databases that --root makes.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Remove history from the database for good.

    The transcripts are left alone, and what was removed is not read from them again.

    Example: tt forget --project shop --before 2026-06-01
    """
    from transcript_tools.cli import console

    chosen = any(value is not None for value in (None if missing else session, project, before))
    if [chosen, text is not None, missing, messages, cache].count(True) != 1 or "" in (session, project):
        raise InvalidOption(
            "Say what to forget: --session, --project or --before, or else --text, --missing, --messages or --cache."
        )
    if cache:
        said = _forget_caches(yes)
    elif missing:
        said = _forget_missing(source, session, yes)
    elif messages:
        said = _forget_messages(source, yes)
    elif text is not None:
        said = _forget_text(source, _read_text() if text == "-" else text, yes)
    else:
        said = _forget_sessions(source, session, project, before, tz, yes)
    for sentence in said:
        console.say(sentence)


def _forget_sessions(
    source: Source, session: str | None, project: str | None, before: str | None, tz: str | None, yes: bool
) -> list[str]:
    from transcript_tools.api.forgetting import choose_scope
    from transcript_tools.cli import console
    from transcript_tools.cli.opening import database_of, opened
    from transcript_tools.render.terminal.painter import paint
    from transcript_tools.reports.filters import Filters
    from transcript_tools.reports.resolving import resolve
    from transcript_tools.reports.result import Request
    from transcript_tools.reports.runner import run
    from transcript_tools.store.erase.forget import forget
    from transcript_tools.store.snapshot import refuse_snapshot
    from transcript_tools.views.table import whole
    from transcript_tools.words import plural

    database, filters = database_of(source), Filters(project=project, session=session, tz=tz)
    with opened(source, database, despite_settings=True) as connection:
        refuse_snapshot(connection, "forget")
        scope = choose_scope(connection, filters, before)
        values = resolve(connection, filters) | {"until": scope.before and scope.before - timedelta(microseconds=1)}
        listing = run(connection, "sessions", values, Request(limit=10))
    if not scope.sessions:
        return ["Nothing to forget."]
    print(*paint(console.screen()._replace(colour=False), [whole(listing)]), sep="\n", file=sys.stderr)
    what = plural(len(scope.sessions), "session")
    what = f"what {what} recorded before {scope.before:%Y-%m-%d %H:%M %Z}" if scope.before else what
    _confirm(f"Remove {what} from {database.path}?", yes)
    return [f"Removed {what}.", *forget(database, scope)]


def _forget_text(source: Source, text: str, yes: bool) -> list[str]:
    """Nothing that is printed repeats the text."""
    from transcript_tools.cli import console
    from transcript_tools.cli.opening import database_of, opened
    from transcript_tools.store.erase.forget_text import find_text, forget_text
    from transcript_tools.store.snapshot import refuse_snapshot
    from transcript_tools.words import plural

    database = database_of(source)
    with opened(source, database, empty=True, despite_settings=True) as connection:
        refuse_snapshot(connection, "forget")
    scope = find_text(database, text)
    if not scope.records and not scope.caches:
        return ["No record has that text. Case and spaces count.", *forget_text(database, scope)]
    where = f"{plural(scope.records, 'record')} of {database.path}"
    where += f", and in {plural(len(scope.caches), 'cache')}" if scope.caches else ""
    for (place, text), count in scope.changes.most_common(_CHANGES_SHOWN):
        console.say(f"{count:,} × {place.replace('_', ' ')}: {text}")
    if len(scope.changes) > _CHANGES_SHOWN:
        console.say(f"… and {len(scope.changes) - _CHANGES_SHOWN:,} more.")
    if scope.in_transcripts[database.path]:
        console.say("`tt show` and `tt search` will also leave out the tool output and thinking that has it.")
    _confirm(f"Mask that text in {where}?", yes)
    return [f"Masked it in {where}.", *forget_text(database, scope)]


def _forget_missing(source: Source, session: str | None, yes: bool) -> list[str]:
    from transcript_tools.cli import console
    from transcript_tools.cli.opening import database_of, opened
    from transcript_tools.reports.resolving import resolve
    from transcript_tools.store.erase.missing import find_missing, forget_missing
    from transcript_tools.store.snapshot import refuse_snapshot
    from transcript_tools.words import plural

    database = database_of(source)
    with opened(source, database, despite_settings=True) as connection:
        refuse_snapshot(connection, "forget")
        found = find_missing(connection, resolve(connection, {"session": session}).get("session"))
    if not found:
        return ["Nothing to forget."]
    for id, lost in found.items():
        console.say(f"Session {id[:8]}: {plural(len(lost), 'record')}")
    digests = [digest for lost in found.values() for digest in lost]
    what = f"the text of {plural(len(digests), 'record')}"
    _confirm(f"Erase {what} from {database.path}, which may hold the only copy?", yes)
    return [f"Erased {what}. The figures stay.", *forget_missing(database, digests)]


def _forget_messages(source: Source, yes: bool) -> list[str]:
    from transcript_tools.cli.opening import choose_keep_text, database_of, opened
    from transcript_tools.store.snapshot import refuse_snapshot
    from transcript_tools.words import plural

    database, declining = database_of(source), database_of(source)
    choose_keep_text(declining, False)
    with opened(source._replace(no_sync=True), database, empty=True, despite_settings=True) as connection:
        refuse_snapshot(connection, "forget")
        messages = plural(connection.execute("SELECT count(*) FROM messages").fetchall()[0][0], "message")
    _confirm(f"Erase {messages} from {database.path}, and store no more there?", yes)
    with declining.open(despite_settings=True):
        return [f"Erased {messages}. `tt sync --keep-text` with the same --db stores them again."]


def _read_text() -> str:
    if sys.stdin.isatty():
        typed: str = typer.prompt("The text to forget (not shown)", hide_input=True, err=True)
        return typed
    return sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape")


def _forget_caches(yes: bool) -> list[str]:
    from transcript_tools.config import cache_folder
    from transcript_tools.store.erase.other_databases import clear_caches, discard
    from transcript_tools.store.locations import disposable_databases
    from transcript_tools.words import plural

    if count := len(disposable_databases()):
        _confirm(f"Delete {plural(count, 'disposable database')} in {cache_folder()}?", yes)
    left = clear_caches(discard)
    return [f"Deleted {plural(count - len(left), 'disposable database')}.", *left]


def _confirm(question: str, yes: bool) -> None:
    try:
        if yes or typer.confirm(f"{question} This cannot be undone.", err=True):
            return
    except typer.Abort:
        print(file=sys.stderr)
    raise TranscriptToolsError("Nothing was removed. In a script or a pipe, pass --yes.")
