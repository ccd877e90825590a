"""Tells from the bytes of transcripts, without parsing them, when a session ran and which others belong with it.

It errs towards too many. What the files really say is for a sync to find out.
"""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property

from transcript_tools.claude_code.layout import is_sidecar, session_of_path
from transcript_tools.files.walk import storable

_END_BYTES = 4096
_CHUNK_BYTES = 4 * 1024 * 1024
_SLACK_SECONDS = 3600  # A teammate starts a moment after the last that its lead may have written.


def _value(key: str) -> re.Pattern[bytes]:
    """Finds the strings under keys that end in `key`. Inside a string the quotes are escaped, and do not match."""
    return re.compile(key.encode() + rb'": ?"([^"\\]*(?:\\.[^"\\]*)*)"')


_TIME, _CWD, _SESSION, _SLUG, _LEAF = map(_value, ("timestamp", "cwd", "sessionId", "slug", "leafUuid"))
_RESPONSE = re.compile(rb'id": ?"(msg_[^"]+)')
# What a copy, a teammate or a continued session starts with, and everything by which a session can be meant.
_ORIGINS = (_value('"uuid'), _value("messageUuid"), _RESPONSE, _SESSION, _value("teamName"))
_NAMES = (_value("id"), _SESSION, _SLUG, _value("teamName"), _value("team_name"))


class Glimpse:
    """One transcript. Its times are in seconds, and None if it has no dated record."""

    def __init__(self, path: str) -> None:
        self.path = path
        with open(path, "rb", buffering=0) as file:
            size, head, tail = os.fstat(file.fileno()).st_size, b"", b""
            while len(head) < size and not (_CWD.search(head) and _TIME.search(head)):
                if not (more := file.read(len(head) + _END_BYTES)):
                    break
                head += more
            length = 0
            while length < size and not (_CWD.search(tail) and _TIME.search(tail)):
                length = 4 * length or _END_BYTES
                file.seek(max(size - length, 0))
                tail = file.read(length)
        self.session = session_of_path(path) or _text(_first(_SESSION, head))
        self.cwds = {_text(_first(_CWD, head)), _text(_first(_CWD, tail))} - {None}
        self.first = _seconds(_first(_TIME, head))
        self.last = _seconds(max(_TIME.findall(tail), default=None))
        self.slug = _first(_SLUG, tail)

    @cached_property
    def opening(self) -> tuple[set[bytes], bool]:
        """The ids that it starts with, and whether a model answered in it."""
        found: dict[re.Pattern[bytes], bytes] = {}
        has_plan = answered = False
        for chunk in self.chunks(16 * 1024):
            found = {each: id for each in (*_ORIGINS, _SLUG) if (id := _first(each, chunk))} | found
            has_plan = has_plan or b'"planContent"' in chunk
            if answered := b'"assistant"' in chunk:
                break
        # A session that carries out a plan has the slug of the one that made it.
        return {id for each, id in found.items() if each is not _SLUG or has_plan}, answered

    def chunks(self, size: int = _CHUNK_BYTES) -> Iterator[bytes]:
        with suppress(OSError), open(self.path, "rb") as file:
            while chunk := file.read(size) + file.readline():
                yield chunk

    def values(self, *patterns: re.Pattern[bytes]) -> set[bytes]:
        return {value for chunk in self.chunks() for pattern in patterns for value in pattern.findall(chunk)}


class Glimpses:
    """The sessions of some files.

    Attributes:
        sessions: The transcripts of each.
        opaque: The files of which a glimpse tells nothing, such as compressed ones.
    """

    def __init__(self, paths: Iterable[str]) -> None:
        self.sessions: dict[str, list[Glimpse]] = defaultdict(list)
        self.opaque: set[str] = set()
        self._files: dict[str, set[str]] = defaultdict(set)
        for path in paths:
            session = session_of_path(path) if is_sidecar(path) else None
            with suppress(OSError):
                if path.endswith(".jsonl") and (session := (glimpse := Glimpse(path)).session):
                    self.sessions[session].append(glimpse)
            (self._files[session] if session else self.opaque).add(path)

    def family(self, sessions: set[str]) -> set[str]:
        """These sessions, and all that share records, a team or a plan with them, also by way of others."""
        family: set[str] = set()
        while sessions:
            family |= sessions
            sessions = self._related(sessions, family)
        return family

    def files(self, family: set[str]) -> set[str]:
        """What to read for these sessions: their own files, and those beside them that may hold their titles."""
        own = self._of(family)
        start = min((glimpse.first for glimpse in own if glimpse.first), default=0)
        folders = {os.path.dirname(glimpse.path) for glimpse in own}
        later = [g for g in self._of(self.sessions.keys() - family) if (g.last or start) >= start]
        leaves = {g.path: g.values(_LEAF) for g in later if os.path.dirname(g.path) in folders}
        ids = {id for glimpse in own for id in glimpse.values(_NAMES[0])} if any(leaves.values()) else set()
        titling = {path for path, named in leaves.items() if named & ids}
        return titling.union(self.opaque, *(self._files[session] for session in family))

    def _of(self, sessions: Iterable[str]) -> list[Glimpse]:
        return [glimpse for session in sessions for glimpse in self.sessions.get(session, ())]

    def _related(self, sessions: set[str], family: set[str]) -> set[str]:
        """A copy starts with a record of its original, though after a compaction not with the first."""
        own = self._of(sessions)
        names = {name for glimpse in own for name in glimpse.values(*_NAMES)}
        origins = {id for glimpse in own for id in glimpse.opening[0]}
        start = min((glimpse.first for glimpse in own if glimpse.first), default=0)

        def is_related(other: Glimpse) -> bool:
            if other.slug in origins:
                return True
            if other.last is None or other.last < start - _SLACK_SECONDS:
                return False
            if other.opening[0] & names:
                return True
            return (other.first or 0) < start and any(id in chunk for chunk in other.chunks() for id in origins)

        others = self.sessions.keys() - family
        return {each for each in others if each.encode() in names or any(map(is_related, self.sessions[each]))}


def _first(pattern: re.Pattern[bytes], data: bytes) -> bytes | None:
    return found[1] if (found := pattern.search(data)) else None


def _text(value: bytes | None) -> str | None:
    with suppress(ValueError):
        return storable(json.loads(b'"%s"' % value)) if value else None
    return None


def _seconds(value: bytes | None) -> float | None:
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromisoformat(value.decode()).timestamp() if value else None
    return None
