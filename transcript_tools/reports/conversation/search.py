"""Searches all that `show` prints: the transcripts, and the database for what they no longer have.

Hits are streamed. The database is opened only for moments, so a slow reader of them locks no one out.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, nullcontext
from heapq import merge
from itertools import groupby, islice, pairwise
from typing import Any, NamedTuple

import orjson
import polars as pl

from transcript_tools.claude_code.printed import open_transcript
from transcript_tools.errors import InvalidOption
from transcript_tools.files.lines import MAX_LINE_BYTES
from transcript_tools.reports.conversation.matching import Block, Match, Matcher
from transcript_tools.reports.conversation.notes import search_notes
from transcript_tools.reports.conversation.spool import Spool
from transcript_tools.reports.conversation.transcripts import Sources, Transcript, record_key
from transcript_tools.reports.declaration import Report
from transcript_tools.reports.filters import Filters
from transcript_tools.reports.resolving import resolve
from transcript_tools.reports.result import Request, Result, sorted_rows
from transcript_tools.reports.runner import sql_file
from transcript_tools.store.connection import Connection
from transcript_tools.store.database import Database
from transcript_tools.store.erase.privacy import keeps_text
from transcript_tools.store.query import Rows, Values, typed_rows
from transcript_tools.store.snapshot import refuse_snapshot

COLUMNS = {
    **dict.fromkeys(("session_id", "title", "project", "agent_id", "agent_type"), "VARCHAR"),
    "seq": "INTEGER",
    "ts": "TIMESTAMPTZ",
    **dict.fromkeys(("kind", "tool", "match", "snippet"), "VARCHAR"),
}
_PLACES = "SELECT session_id, agent_id, place FROM search_order"
_BATCH_STARTS = "SELECT min(place) FROM candidates WHERE batch > 0 GROUP BY batch ORDER BY 1"
_BATCH_CANDIDATES, _STORED_ROWS = 20_000, 2000
_BLOCK_BYTES = 4 * 1024 * 1024
_THREADS = 2
_FIRST_MATCHES, _MOST_MATCHES = 200, 20_000  # Looked up at once: few at first, so that a limit ends the scan early.

Hit = tuple[Any, ...]
Opener = Callable[[], AbstractContextManager[Connection]]


class Found(NamedTuple):
    hits: Rows
    notes: list[str]  # What was not searched.
    has_more: bool  # Whether the limit left hits out.


def build(connection: Connection, report: Report, values: Values, request: Request) -> Result:
    """All hits up to the limit. The database stays open meanwhile, which `search` avoids."""
    what = dict(request.arguments)
    tool = what.pop("tool")
    running = Search(connection, values, Matcher(**what), tool, sort=request.sort, most=request.limit)
    with closing(running.hits(lambda: nullcontext(connection))) as hits:
        rows = list(islice(hits, request.limit or None))
    return Result(report, request, values, typed_rows(COLUMNS, rows), len(rows), caveats=running.notes)


def search(
    database: Database,
    text: str,
    filters: Filters | None = None,
    *,
    regex: bool = False,
    ignore_case: bool | None = None,
    tool: str | None = None,
    sort: str | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> Found:
    """A row for each prompt, reply, call or result that has `text`. Call it while `database` is not open.

    `offset` and `limit` give a page. Unless the hits are sorted, the search ends once that page is full.
    """
    if min(limit or 0, offset) < 0:
        raise InvalidOption("The limit cannot be negative.")
    matcher = Matcher(text, regex=regex, ignore_case=ignore_case)
    end = offset + limit + 1 if limit else None
    with database.open() as connection:
        running = Search(connection, resolve(connection, filters or Filters()), matcher, tool, sort=sort, most=end)
    with closing(running.hits(database.open)) as hits:
        rows = list(islice(hits, offset, end))
    page = rows[: limit or None]
    return Found(typed_rows(COLUMNS, page), running.notes, len(page) < len(rows))


class Search:
    """Searches the database and chooses the files while it is open. `hits` can read those once it is closed."""

    def __init__(
        self,
        connection: Connection,
        parameters: Mapping[str, object],
        matcher: Matcher,
        tool: str | None = None,
        *,
        sort: str | None = None,
        most: int | None = None,
    ) -> None:
        """A caller that will take only so many hits says so with `most`."""
        refuse_snapshot(connection, "search")
        if sort:
            sorted_rows(typed_rows(COLUMNS, []), sort)  # Refuses a wrong column before anything is read.
        self._matcher, self._sort = matcher, sort
        self._sources = Sources(connection, {**parameters, **({"tool": tool} if tool else {})})
        self._zone = connection.execute("SELECT current_setting('TimeZone')").fetchall()[0][0]
        rows = self._sources.execute(connection, "search_files").fetchall()
        self._files = {row[0]: Transcript(*row[:4]) for row in rows}
        self._sessions = {row[0]: row[4] for row in rows}
        self._places = {(session, agent): place for session, agent, place in connection.execute(_PLACES).fetchall()}
        self._keeps_text = keeps_text(connection)
        self._unanswered: set[str] = set()
        self._gone = self._sources.gone(connection)
        self._stored: Spool[Hit] = Spool()
        for hit in islice(self._stored_hits(connection), None if sort else most or None):
            self._stored.append(hit)

    @property
    def notes(self) -> list[str]:
        """What was not searched, as far as `hits` has come."""
        return search_notes(self._gone, len(self._unanswered), keeps_text=self._keeps_text)

    def hits(self, opened: Opener) -> Generator[Hit]:
        """Rows of `COLUMNS`. Unless they are sorted, the latest session comes first."""
        hits = merge(self._hits_in_files(opened), self._stored, key=self._place)
        yield from sorted_rows(typed_rows(COLUMNS, list(hits)), self._sort).rows if self._sort else hits

    def _place(self, hit: Hit) -> tuple[int, int]:
        session_id, _, _, agent_id, _, seq, *_ = hit
        return self._places.get((session_id, agent_id), 0), seq

    def _stored_hits(self, connection: Connection) -> Iterator[Hit]:
        words = f"(?is){self._matcher.words}"
        connection.execute(sql_file("conversation/stored"))
        self._sources.execute(connection, "search_candidates", words=words, batch_rows=_BATCH_CANDIDATES)
        starts = [0, *(start for (start,) in connection.execute(_BATCH_STARTS).fetchall()), len(self._places) + 1]
        for start, end in pairwise(starts):
            result = self._sources.execute(connection, "search_stored", words=words, first=start, last=end - 1)
            while rows := result.fetchmany(_STORED_ROWS):
                for n, match, snippet in self._matcher.find(pl.Series([row[-1] for row in rows], dtype=pl.String)):
                    yield (*rows[n][:-1], match, snippet)

    def _hits_in_files(self, opened: Opener) -> Iterator[Hit]:
        matches, size = self._verified(), _FIRST_MATCHES
        while some := list(islice(matches, size)):
            with opened() as connection:
                resolve(connection, Filters(tz=self._zone))
                self._sources.attach(connection)
                rows = self._sources.execute(connection, "search_hits", matches=_as_parameter(some)).fetchall()
            for n, *event in rows:
                yield (*event, some[n][0].match, some[n][0].snippet)
            size = min(size * 4, _MOST_MATCHES)

    def _verified(self) -> Iterator[tuple[Match, int | None]]:
        """Each match, with its position if the database's positions still hold in its file."""
        matches = (match for lines in self._sifted() for match in self._matcher.matches(lines))
        for file_id, in_file in groupby(matches, lambda match: match.file_id):
            changed = self._files[file_id].has_changed()
            first: dict[str, int] = {}  # A file may hold a record twice.
            for match in in_file:
                uuid, pos = record_key(changed, match.uuid, match.pos)
                if pos is not None or (uuid and first.setdefault(uuid, match.pos) == match.pos):
                    yield match, pos

    def _sifted(self) -> Iterator[list[Block]]:
        pending: deque[Future[list[Block]]] = deque()
        with ThreadPoolExecutor(_THREADS) as pool:
            for batch in self._batches():
                pending.append(pool.submit(self._matcher.sift, batch))
                if len(pending) > 2 * _THREADS:
                    yield pending.popleft().result()
            yield from (future.result() for future in pending)

    def _batches(self) -> Iterator[list[Block]]:
        batch, room = [], _BLOCK_BYTES
        for file_id, path, *_ in self._files.values():
            try:
                with open_transcript(path) as file:
                    start = 0
                    while data := file.read(_BLOCK_BYTES // 4):
                        data += file.readline(MAX_LINE_BYTES)
                        batch.append(Block(file_id, start, data))
                        start, room = start + len(data), room - len(data)
                        if room <= 0:
                            yield batch
                            batch, room = [], _BLOCK_BYTES
            except OSError:
                self._unanswered.add(self._sessions[file_id])
        yield batch


def _as_parameter(matches: list[tuple[Match, int | None]]) -> str:
    rows = [
        {"n": n, "file_id": m.file_id, "pos": pos, "uuid": m.uuid, "kind": m.kind, "tool_use_id": m.tool_use_id}
        for n, (m, pos) in enumerate(matches)
    ]
    return orjson.dumps(rows).decode()
