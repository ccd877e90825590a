"""What Claude Code tells a status line: https://code.claude.com/docs/en/statusline."""

import json
from typing import Any, NamedTuple


class Client(NamedTuple):
    """Whatever is missing or of another type is empty or None."""

    session: str = ""
    transcript: str = ""
    model: str = ""
    cost_usd: float | None = None
    cache_is_warm: bool | None = None
    limits: dict[str, Any] | None = None


def parse(data: bytes) -> Client:
    try:
        given = json.loads(data)
    except (ValueError, RecursionError):
        return Client()

    def value(kinds: tuple[type, ...], *keys: str) -> Any:
        found = given
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found if type(found) in kinds else None

    return Client(
        value((str,), "session_id") or "",
        value((str,), "transcript_path") or "",
        value((str,), "model", "id") or "",
        value((int, float), "cost", "total_cost_usd"),
        value((bool,), "prompt_cache", "warm"),
        value((dict,), "rate_limits"),
    )
