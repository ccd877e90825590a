"""What `[endpoints]` in settings.toml says of clouds whose records do not show whether they were regional."""

from transcript_tools.config import settings_file
from transcript_tools.errors import InvalidInput

# How each cloud's responses are told, by their message id or their model.
_CLOUDS = {
    "bedrock": "starts_with(message_id, 'msg_bdrk_') OR regexp_matches(model, '^(arn:aws|anthropic\\.)')",
    "vertex": "starts_with(message_id, 'msg_vrtx_') OR contains(model, '@')",
}


def endpoint_macro(given: dict[str, object]) -> str:
    """The SQL that defines `declared_regional(message_id, model)`."""
    if not all(cloud in _CLOUDS and kind in ("regional", "global") for cloud, kind in given.items()):
        raise InvalidInput(f'{settings_file()}: under [endpoints], set bedrock or vertex to "regional" or "global".')
    tests = [_CLOUDS[cloud] for cloud, kind in given.items() if kind == "regional"]
    return f"CREATE OR REPLACE MACRO declared_regional(message_id, model) AS {' OR '.join(tests) or 'false'}"
