"""The command that keeps the session report up to date."""

from transcript_tools.cli.options import Selection, Source
from transcript_tools.cli.reports import SessionId
from transcript_tools.errors import InvalidOption


def watch(source: Source, selection: Selection, id: SessionId = None) -> None:
    """Follow a session live, as its agents start and finish.

    Example: tt watch --project shop
    """
    from transcript_tools.cli.live import follow

    if source.no_sync:
        raise InvalidOption("Watching is syncing. Leave out --no-sync, or use `tt session`.")
    follow(source, selection._replace(session=id or selection.session))
