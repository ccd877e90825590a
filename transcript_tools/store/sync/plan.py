"""Compares the roots with what the database has read, and says what is left to read."""

import os
from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from transcript_tools.claude_code.layout import PARSER_VERSION, SIDECAR, list_root
from transcript_tools.errors import NotFound
from transcript_tools.files.opening import can_open, fingerprints, is_url, open_file, plain_name
from transcript_tools.files.walk import Entry, native, storable, text_digest
from transcript_tools.store.connection import Connection, log_of
from transcript_tools.store.locations import Root, is_database, no_such_root

_FEW = 1000
PARTIAL = "partial"  # In `meta`, from a sync that left files for later until one that read them.
MERGED = "merged "  # With a database's path, the key in `meta` of the stamp that it had when it was last merged.


class File(NamedTuple):
    """A row of `_facts.files`."""

    file_id: int
    lineage: int
    superseded: bool
    path: str | None
    path_digest: int
    name_digest: int
    root: str | None
    parser: int
    stamp: int | None = None
    size: int = 0
    inode: str = ""
    fingerprint: int | None = None
    read_to: int = 0
    lines: int = 0
    session_id: str | None = None
    agent_id: str | None = None
    workflow_run: str | None = None
    flat: bool = False
    error: str | None = None
    read_at: float | None = None
    merged_from: str | None = None
    uncompared: bool = False


class Job(NamedTuple):
    """A file to read from `file.read_to` on, and the earlier reading that it takes the place of."""

    entry: Entry
    file: File
    replaces: int | None = None


class Merge(NamedTuple):
    """A root that is another database, and has changed."""

    root: Root
    stamp: str
    is_given: bool  # Otherwise the database only remembers it.


class Plan(NamedTuple):
    roots: list[Root]  # Those that are new to the database, or have a new label.
    jobs: list[Job]
    healed: list[int]  # Files that could not be read and are gone.
    dropped: list[int]  # In a cache, the files that are gone or are read again from their start.
    merges: list[Merge]
    listed: Iterable[tuple[Entry, str]] = ()  # Every file that was found, with its root.

    @property
    def bytes(self) -> int:
        return sum(job.entry.size - job.file.read_to for job in self.jobs)

    @property
    def is_empty(self) -> bool:
        return not (self.roots or self.jobs or self.healed or self.dropped or self.merges)


def has_held_sessions(connection: Connection) -> bool:
    """Whether any session is stored, or was until it was forgotten."""
    found = connection.execute("SELECT 1 FROM sessions UNION ALL SELECT 1 FROM _facts.tombstones LIMIT 1")
    return bool(found.fetchall())


def is_partial(connection: Connection) -> bool:
    return bool(connection.execute("FROM _facts.meta WHERE key = ?", [PARTIAL]).fetchall())


class Listing:
    """The files of roots. Local folders are listed in a thread from the start, while DuckDB opens the database.

    Make it under the database's lock, so that no other sync can have seen the files later than it did.
    """

    def __init__(self, roots: list[Root]) -> None:
        self._found: dict[str, list[Entry]] = {}
        self._thread = Thread(target=self._list_folders, args=([root.path for root in roots],), daemon=True)
        self._thread.start()

    def _list_folders(self, paths: list[str]) -> None:
        for path in filter(os.path.isdir, paths):
            self._found[path] = list(list_root(path))

    def files_of(self, root: str) -> Iterable[Entry]:
        self._thread.join()
        return self._found.pop(root) if root in self._found else list_root(root)


def remembered_roots(connection: Connection) -> list[Root]:
    query = "SELECT path, label, is_default FROM _facts.roots WHERE merged_from IS NULL ORDER BY path"
    return [Root(*row) for row in connection.execute(query).fetchall()]


def make_plan(
    connection: Connection, given: list[Root], *, is_cache: bool = False, listing: Listing | None = None
) -> Plan:
    """What a sync of `given` has to do; with none given, of the roots that the database remembers."""
    known_roots = {root.path: root for root in remembered_roots(connection)}
    # One machine of a team that is missing must not keep the others from being read. The audit reports it.
    if unknown := [root.path for root in given if root.is_missing and root.path not in known_roots]:
        raise no_such_root(unknown[0])
    labels = {} if is_cache else known_roots
    roots = sorted(_labelled(r, labels.get(r.path)) for r in _once_each(given)) or [*known_roots.values()]
    databases = [root for root in roots if is_database(root.path)]
    roots = [root for root in roots if root not in databases]
    merges = [Merge(root, _stamp_of(root.path), bool(given)) for root in databases]
    merges = [due for due in merges if due.root != known_roots.get(due.root.path) or not _is_merged(connection, due)]
    stamps = _read_stamps(connection)
    listed: dict[int, tuple[Entry, str]] = {}
    for root in roots:
        entries = listing.files_of(root.path) if listing else list_root(root.path)
        found = {entry.stamp: (entry, root.path) for entry in entries}
        if not found and is_url(root.path) and root.path not in known_roots:
            raise NotFound(f"No transcripts in {root.path}. Name a prefix that holds some.")
        listed |= found

    healed = []
    query = "SELECT file_id, stamp, root FROM _facts.files WHERE error IS NOT NULL AND NOT superseded"
    for file_id, stamp, root in connection.execute(query).fetchall():
        if stamp not in listed:
            healed += [file_id] if any(root == r.path for r in roots) else []
        elif not listed[stamp][0].error and can_open(listed[stamp][0].path):
            stamps.discard(stamp)

    if is_cache and stamps != listed.keys():
        stamps -= _sidecars_of_changed(connection, listed, stamps)
    changed = sorted(listed[stamp] for stamp in listed.keys() - stamps)
    jobs = []
    if changed:
        homes = {inside(path): path for path in [*known_roots, *(root.path for root in roots)]}
        changed = [(entry, _nearest_root(entry.path, root, homes)) for entry, root in changed]
        jobs = _jobs(connection, changed, _gone_test(roots, (entry for entry, _ in listed.values())))
    dropped = _outdated(connection, stamps & listed.keys(), jobs) if is_cache else []
    return Plan(
        [root for root in roots if root != known_roots.get(root.path)], jobs, healed, dropped, merges, listed.values()
    )


def plan_one_session(connection: Connection, given: list[Root], transcript: str) -> Plan:
    """What a sync of one local transcript and its agents' files has to do.

    They get the paths and the root that a whole sync gives them. Outside every root, they go with the first one given.
    """
    known_roots = {root.path: root for root in remembered_roots(connection)}
    roots = known_roots | {root.path: _labelled(root, known_roots.get(root.path)) for root in given}
    path, root = _in_roots(transcript, roots) or (os.path.realpath(transcript), given[0].path)
    stamps = _read_stamps(connection)
    changed = sorted({(e, root) for e in list_root(path) if e.stamp not in stamps}) if os.path.isfile(path) else []
    jobs = _jobs(connection, changed, lambda path: not os.path.lexists(path)) if changed else []
    return Plan([roots[root]] if jobs and root not in known_roots else [], jobs, [], [], [])


def _stamp_of(database: str) -> str:
    states = [os.stat(path) for path in (database, log_of(database)) if os.path.exists(path)]
    return " ".join(f"{s.st_size} {s.st_mtime_ns} {s.st_ctime_ns} {s.st_ino}" for s in states)


def _is_merged(connection: Connection, merge: Merge) -> bool:
    query = "FROM _facts.meta WHERE key = ? AND value = ?"
    return bool(connection.execute(query, [MERGED + merge.root.path, merge.stamp]).fetchall())


def _in_roots(path: str, roots: Container[str]) -> tuple[str, str] | None:
    """`path` as the innermost root around it lists it, and that root. A root's own path has no links in it."""
    for spelling in (Path(os.path.abspath(path)), Path(os.path.realpath(path))):
        for place in (spelling, *spelling.parents):
            if (root := os.path.realpath(place)) in roots:
                return str(root / spelling.relative_to(place)), root
    return None


def _read_stamps(connection: Connection) -> set[int]:
    query = "SELECT list(stamp) FROM _facts.files WHERE NOT superseded AND parser = ? AND merged_from IS NULL"
    return set(connection.execute(query, [PARSER_VERSION]).fetchall()[0][0] or ())


def _sidecars_of_changed(connection: Connection, listed: dict[int, tuple[Entry, str]], stamps: set[int]) -> set[int]:
    """The stamps of the sidecars whose transcripts came, went or changed. A transcript says whose its sidecar is."""
    query = "SELECT path FROM _facts.files WHERE stamp IN (SELECT unnest(?::UBIGINT[])) AND path IS NOT NULL"
    paths = [path for (path,) in connection.execute(query, [list(stamps - listed.keys())]).fetchall()]
    paths += [listed[stamp][0].path for stamp in listed.keys() - stamps]
    sidecars = {plain_name(path).removesuffix(".jsonl") + SIDECAR for path in paths}
    return {stamp for stamp, (entry, _) in listed.items() if plain_name(entry.path) in sidecars}


def _outdated(connection: Connection, unchanged: set[int], jobs: list[Job]) -> list[int]:
    """The files that neither have an `unchanged` stamp nor only grew."""
    own = "FROM _facts.files WHERE merged_from IS NULL"
    if not jobs and connection.execute(f"SELECT count(*) {own}").fetchall() == [(len(unchanged),)]:
        return []
    grown = {job.file.file_id for job in jobs}
    files = connection.execute(f"SELECT file_id, if(superseded, NULL, stamp) {own}").fetchall()
    return [file_id for file_id, stamp in files if stamp not in unchanged and file_id not in grown]


def inside(root: str) -> str:
    """How the paths of the files in a folder start."""
    return root + "/" if is_url(root) else os.path.join(native(root), "")


def _once_each(given: list[Root]) -> Iterable[Root]:
    """Of several labels for one path, the least is kept."""
    return {r.path: r for r in sorted(given, key=lambda r: (not r.label, r.label or ""), reverse=True)}.values()


def _nearest_root(path: str, listed_by: str, homes: dict[str, str]) -> str:
    """Where roots lie inside each other, a file belongs to the innermost."""
    separator = "/" if is_url(path) else os.sep
    while len(path := path.rpartition(separator)[0]) > len(listed_by):
        if root := homes.get(path + separator):
            return root
    return listed_by


def _gone_test(roots: list[Root], listed: Iterable[Entry]) -> Callable[[str], bool]:
    """Tells whether a file no longer exists. For an object, only a listing of its root can say so."""
    prefixes = tuple(inside(root.path) for root in roots if is_url(root.path))
    objects = {entry.path for entry in listed} if prefixes else set()
    return lambda path: path.startswith(prefixes) and path not in objects if is_url(path) else not os.path.lexists(path)


def _labelled(root: Root, known: Root | None) -> Root:
    if known:
        return Root(root.path, root.label or known.label, root.is_default or known.is_default)
    return root._replace(label=root.label or root.path)


def _jobs(connection: Connection, changed: list[tuple[Entry, str]], is_gone: Callable[[str], bool]) -> list[Job]:
    names = [text_digest(plain_name(os.path.basename(entry.path))) for entry, _ in changed]
    known = {file.path_digest: file for file in _files_named(connection, set(names))}
    paths = [text_digest(entry.path) for entry, _ in changed]
    # A new path with the name of a file that is gone is taken for that file, moved. If that is wrong,
    # nothing is lost: only facts that both hold are ever merged. In another root, it is that machine's copy.
    gone = defaultdict(list)
    new_names = {name for name, path in zip(names, paths, strict=True) if path not in known}
    for file in known.values():
        if file.name_digest in new_names and file.path and not file.merged_from and is_gone(file.path):
            gone[file.name_digest].append(file)

    next_id = connection.execute("SELECT coalesce(max(file_id), 0) + 1 FROM _facts.files").fetchall()[0][0]
    jobs = []
    for (entry, root), name, path in zip(changed, names, paths, strict=True):
        old = known.get(path)
        if old and (grown := _fingerprint_if_grown(old, entry)) is not None:
            jobs.append(Job(entry, old._replace(root=root, fingerprint=grown)))
            continue
        if not old and (moved := [f for f in gone[name] if f.root == root or is_gone(f.root or root)]):
            gone[name].remove(old := moved[-1])
        lineage = old.lineage if old else next_id
        new = File(next_id, lineage, False, storable(entry.path), path, name, root, PARSER_VERSION)
        jobs.append(Job(entry, new, old.file_id if old else None))
        next_id += 1
    return jobs


def _files_named(connection: Connection, names: set[int]) -> Iterable[File]:
    only = f"AND name_digest IN ({', '.join(map(str, names))})" if len(names) <= _FEW else ""
    rows = connection.execute(f"FROM _facts.files WHERE NOT superseded {only} ORDER BY file_id").fetchall()
    return map(File._make, rows)


def _fingerprint_if_grown(old: File, entry: Entry) -> int | None:
    """The new fingerprint, if what was read is still there. A finished file that changed without growing was edited."""
    finished = old.stamp is not None and old.error is None
    if old.fingerprint is None or old.parser != PARSER_VERSION or old.inode != entry.inode:
        return None
    if entry.size < old.size + finished:
        return None
    try:
        with open_file(entry.path) as file:
            before, now = fingerprints(file, [old.size, entry.size])
    except OSError:
        return None
    return now if before == old.fingerprint else None
