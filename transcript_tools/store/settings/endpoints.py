"""What `[endpoints]` in settings.toml says of clouds whose records do not show whether they were regional."""

from transcript_tools.config import settings_file
from transcript_tools.errors import InvalidInput

_CLOUDS = ("bedrock", "vertex")


def endpoint_macro(given: dict[str, object]) -> str:
    """The SQL that defines `declared_regional(message_id, model)`."""
    if not all(cloud in _CLOUDS and kind in ("regional", "global") for cloud, kind in given.items()):
        raise InvalidInput(f'{settings_file()}: under [endpoints], set bedrock or vertex to "regional" or "global".')
    tests = [f"cloud_of(message_id, model) = '{cloud}'" for cloud, kind in given.items() if kind == "regional"]
    return f"CREATE OR REPLACE MACRO declared_regional(message_id, model) AS {' OR '.join(tests) or 'false'}"
