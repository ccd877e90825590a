"""The failures that a caller can tell apart. Each message is one line: the cause, then what to do."""


class TranscriptToolsError(Exception):
    """The base of every error that this package raises on purpose."""


class InvalidInput(TranscriptToolsError, ValueError):
    """A query or a settings file cannot be understood."""


class InvalidOption(InvalidInput):
    """An option's value, such as a date or a grouping, cannot be understood."""


class NotFound(TranscriptToolsError, LookupError):
    """A root, session, project or agent does not exist, or a prefix fits several."""


class DatabaseBusy(TranscriptToolsError):
    """Another program holds the database file."""


class DatabaseUnusable(TranscriptToolsError):
    """The database is foreign, corrupt, from a newer release, or cannot be written."""


class SyncFailed(TranscriptToolsError):
    """Reading stopped early. What was committed is kept, and the next sync goes on from there."""


class ExportFailed(TranscriptToolsError):
    """An export may not or cannot be written where it was asked for. What was there is unchanged."""
