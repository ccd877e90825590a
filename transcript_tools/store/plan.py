"""Compares the roots with what the database has read, and says what is left to read."""

import os
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from transcript_tools.normalize.layout import PARSER_VERSION, list_root
from transcript_tools.read.files import fingerprint, open_file
from transcript_tools.read.walk import Entry, text_digest
from transcript_tools.store.connection import Connection
from transcript_tools.store.locations import Root

_FEW = 1000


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


class Job(NamedTuple):
    """A file to read from `file.read_to` on, and the earlier reading that it takes the place of."""

    entry: Entry
    file: File
    replaces: int | None = None


class Plan(NamedTuple):
    roots: list[Root]  # Those that are new to the database, or have a new label.
    jobs: list[Job]
    healed: list[int]  # Files that could not be read and are gone.

    @property
    def is_empty(self) -> bool:
        return not (self.roots or self.jobs or self.healed)


def remembered_roots(connection: Connection) -> list[Root]:
    return [Root(*row) for row in connection.execute("FROM _facts.roots ORDER BY path").fetchall()]


def make_plan(connection: Connection, given: list[Root]) -> Plan:
    """What a sync of `given` has to do; with none given, of the roots that the database remembers."""
    known_roots = {root.path: root for root in remembered_roots(connection)}
    roots = sorted({r.path: _labelled(r, known_roots.get(r.path)) for r in given}.values()) or [*known_roots.values()]
    listed = {entry.stamp: (entry, root.path) for root in roots for entry in list_root(root.path)}

    query = "SELECT list(stamp) FROM _facts.files WHERE NOT superseded AND parser = ?"
    stamps = set(connection.execute(query, [PARSER_VERSION]).fetchall()[0][0] or ())
    healed = []
    query = "SELECT file_id, stamp, root FROM _facts.files WHERE error IS NOT NULL AND NOT superseded"
    for file_id, stamp, root in connection.execute(query).fetchall():
        if stamp not in listed:
            healed += [file_id] if any(root == r.path for r in roots) else []
        elif _can_open(listed[stamp][0]):
            stamps.discard(stamp)

    changed = sorted(listed[stamp] for stamp in listed.keys() - stamps)
    jobs = _jobs(connection, changed) if changed else []
    return Plan([root for root in roots if root != known_roots.get(root.path)], jobs, healed)


def storable(path: str) -> str:
    """A file name may hold bytes that are not text."""
    return path.encode(errors="replace").decode()


def _labelled(root: Root, known: Root | None) -> Root:
    if known:
        return Root(root.path, root.label or known.label, root.is_default or known.is_default)
    return root._replace(label=root.label or root.path)


def _jobs(connection: Connection, changed: list[tuple[Entry, str]]) -> list[Job]:
    names = [text_digest(os.path.basename(entry.path)) for entry, _ in changed]
    known = {file.path_digest: file for file in _files_named(connection, set(names))}
    paths = [text_digest(entry.path) for entry, _ in changed]
    # A new path with the name of a file that is gone is taken for that file, moved. If that is wrong,
    # nothing is lost: only facts that both hold are ever merged.
    gone = defaultdict(list)
    new_names = {name for name, path in zip(names, paths, strict=True) if path not in known}
    for file in known.values():
        if file.name_digest in new_names and file.path and not os.path.lexists(file.path):
            gone[file.name_digest].append(file)

    next_id = connection.execute("SELECT coalesce(max(file_id), 0) + 1 FROM _facts.files").fetchall()[0][0]
    jobs = []
    for (entry, root), name, path in zip(changed, names, paths, strict=True):
        old = known.get(path)
        if old and _only_grew(old, entry):
            jobs.append(Job(entry, old))
            continue
        old = old or (gone[name].pop() if gone[name] else None)
        lineage = old.lineage if old else next_id
        new = File(next_id, lineage, False, storable(entry.path), path, name, root, PARSER_VERSION)
        jobs.append(Job(entry, new, old.file_id if old else None))
        next_id += 1
    return jobs


def _files_named(connection: Connection, names: set[int]) -> Iterable[File]:
    only = f"AND name_digest IN ({', '.join(map(str, names))})" if len(names) <= _FEW else ""
    rows = connection.execute(f"FROM _facts.files WHERE NOT superseded {only} ORDER BY file_id").fetchall()
    return map(File._make, rows)


def _only_grew(old: File, entry: Entry) -> bool:
    """Whether what was read is still there. A finished file that changed without growing was edited."""
    finished = old.stamp is not None and old.error is None
    if old.fingerprint is None or old.parser != PARSER_VERSION or old.inode != entry.inode:
        return False
    if entry.size < old.size + finished:
        return False
    try:
        with open_file(entry.path) as file:
            return fingerprint(file, old.size) == old.fingerprint
    except OSError:
        return False


def _can_open(entry: Entry) -> bool:
    if entry.error:
        return False
    try:
        open_file(entry.path).close()
    except OSError:
        return False
    return True
