"""The commands that look after the database."""

from typing import Annotated

from typer import Option

from transcript_tools.cli.options import Output, Source


def sync(
    source: Source,
    keep_text: Annotated[
        bool, Option("--keep-text", help="Have the database that --db names store messages again.")
    ] = False,
) -> None:
    """Read what is new in the transcripts into the database.

    Example: tt sync --root ci=/data/ci --db team.duckdb
    """
    import shlex

    from transcript_tools.cli import console
    from transcript_tools.cli.opening import choose_keep_text, database_of, opened
    from transcript_tools.config import history_file
    from transcript_tools.store.erase.privacy import keeps_text
    from transcript_tools.store.locations import db_option, is_database
    from transcript_tools.store.settings.values import read_settings
    from transcript_tools.store.snapshot import refuse_snapshot
    from transcript_tools.words import plural

    database = database_of(source, create=True)
    if keep_text:
        choose_keep_text(database, True)
    with opened(source, database, all_projects=True, despite_settings=True) as connection:
        refuse_snapshot(connection, "sync")
        total = connection.execute("SELECT count(*) FROM sessions").fetchall()[0][0]
        against_setting = keeps_text(connection) and read_settings({}).keep_text is False
    files, size, _ = database.synced
    read = f"Read {size / 1e6:,.1f} MB from {plural(files, 'file')}" if files else "Nothing new"
    console.say(f"{read}; {plural(total, 'session')} in {database.path}.")
    for root in database.roots:
        if root.is_missing:
            console.say(f"The root of {root.label} is missing: {root.path}. Its history stays.")
    if not source.db and any(is_database(root.path) for root in database.roots):
        console.say(f"That database is disposable. To merge into your history, add: --db {shlex.quote(history_file())}")
    if against_setting and files and not keep_text:
        console.say(
            f"That database keeps messages. To keep none, run `tt forget --messages{db_option(database.path)}`."
        )
    for fault in database.settings_faults:
        console.say(f"Reports will not run until this is put right: {fault}")


def doctor(source: Source, output: Output) -> None:
    """Show what was read, and what is damaged or unknown.

    Example: tt doctor
    """
    from transcript_tools.cli import console
    from transcript_tools.cli.opening import database_of, opened
    from transcript_tools.render.formats import render
    from transcript_tools.render.terminal.upkeep import doctor_screen
    from transcript_tools.reports.upkeep.doctor import examine

    database = database_of(source)
    with opened(source, database, empty=True, despite_settings=True) as connection:
        result = examine(connection, database.path)
    if output.format == "table":
        console.write_lines(doctor_screen(console.screen(), result, output.limit))
    else:
        console.write(render(result._replace(rows=result.rows[: output.limit or None]), output.format))


def demo(output: Output) -> None:
    """Show the session report on invented transcripts.

    Example: tt demo
    """
    import os
    import shlex
    import shutil
    from pathlib import Path

    from transcript_tools.cli import console
    from transcript_tools.cli.reports import print_report
    from transcript_tools.config import cache_folder
    from transcript_tools.reports.catalogue import REPORTS
    from transcript_tools.sample import write_sample

    folder = os.path.join(cache_folder(), "demo")
    os.makedirs(cache_folder(), 0o700, exist_ok=True)
    shutil.rmtree(folder, ignore_errors=True)  # Another version's sample has other files.
    write_sample(Path(folder))
    print_report(REPORTS["session"], Source(root=[folder], db=":memory:"), {}, output)
    console.say(f"Try any command on this history, as in: tt chains --root {shlex.quote(folder)}")
