"""Readings of a subscription's limits: in a refusal, in a headless run's event, and as the status line was told."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import TypeGuard
from zoneinfo import ZoneInfo

from transcript_tools.claude_code.records.values import mapping, string
from transcript_tools.facts.notes import LimitReading
from transcript_tools.facts.rows import At, Facts
from transcript_tools.files.repair import Record

_SESSION_LIMIT = re.compile(r"hit your session limit · resets (\d\d?)(?::(\d\d))?([ap])m \(([\w/+-]+)\)")


def add_refusal(facts: Facts, at: At, record: Record, text: str) -> None:
    """Clients without `quotaLimits` name the end of the five hours in words."""
    if "quotaLimits" in record:
        add_quota(facts, at, mapping(record["quotaLimits"]))
    elif said := _SESSION_LIMIT.search(text):
        with suppress(ValueError, KeyError, OSError, OverflowError):  # No such time or zone.
            now = datetime.fromisoformat(string(record.get("timestamp"))).astimezone(ZoneInfo(said[4]))
            end = now.replace(hour=int(said[1]) % 12 + 12 * (said[3] == "p"), minute=int(said[2] or 0), second=0)
            if end < now - timedelta(hours=1):
                end += timedelta(days=1)
            _add(facts, at, "five_hour", end.timestamp(), None, hit=True)


def add_quota(facts: Facts, at: At, quota: Record) -> None:
    """`utilization` is a fraction. On extra usage, a limit that is used up refuses nothing."""
    named, is_used_up = string(quota.get("rateLimitType")), quota.get("status") == "rejected"
    for window, reading in (mapping(quota.get("unifiedWindows")) | {named: quota}).items():
        fraction = mapping(reading).get("utilization")
        if fraction is None:
            fraction = mapping(mapping(quota.get("unifiedWindows")).get(window)).get("utilization")
        percent = 100 if is_used_up and window == named else 100 * fraction if _is_number(fraction) else None
        hit = is_used_up and window == named and quota.get("isUsingOverage") is not True
        _add(facts, at, window, mapping(reading).get("resetsAt"), percent, hit=hit)


def read_status_limits(facts: Facts, at: At, record: Record) -> tuple[None, None]:
    """A line that our status line wrote. It has no `timestamp`, which would count as the session's activity."""
    for window, reading in mapping(record.get("rate_limits")).items():
        get = mapping(reading).get
        _add(facts, at, window, get("resets_at"), get("used_percentage"), hit=False, read_at=record.get("read_at"))
    return None, None


def _add(
    facts: Facts, at: At, window: str, resets_at: object, percent: object, *, hit: bool, read_at: object = None
) -> None:
    if window and _is_number(resets_at) and resets_at > 1e9:
        permille = round(percent * 10) if _is_number(percent) and percent < 1e6 else None
        facts.add(at, LimitReading(window[:50], round(resets_at), permille, hit, read_at))


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and type(value) is not bool and 0 <= value < 1e10
