"""Captures agent definitions at sync, and keeps each version that it has seen.

Files are listed on every scan, and opened only where the listing changed.
"""

import json
import os
import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from transcript_tools.claude_code.definitions.discovery import Candidate, Finder, managed_folder
from transcript_tools.claude_code.layout import config_folder
from transcript_tools.files.walk import text_digest
from transcript_tools.store.connection import Connection, transaction
from transcript_tools.store.scripts import script

# Raise this when the same file would load differently, so that files in place are read again.
_LOADER_VERSION = 3
_ROOTS = """
SELECT path, is_default, stamp FROM _facts.roots LEFT JOIN _facts.looks ON root = path AND project IS NULL
WHERE merged_from IS NULL
"""
_PROJECTS = """
SELECT DISTINCT files.root, sessions.folder, looks.stamp
FROM sessions JOIN _facts.files USING (session_id)
LEFT JOIN _facts.looks ON looks.root = files.root AND looks.project = sessions.folder
WHERE sessions.folder IS NOT NULL AND list_contains($roots, files.root)
    AND ($sessions IS NULL OR session_id IN (SELECT unnest(from_json($sessions::VARCHAR, '["VARCHAR"]'))))
"""


class DefinitionScan(NamedTuple):
    """The files that all of a root's sessions see (`project` is None), or that a project adds to them."""

    root: str
    project: str | None
    files: list[Candidate]
    last_stamp: int | None

    @property
    def stamp(self) -> int | None:
        return text_digest(ascii((_LOADER_VERSION, self.files))) if self.files else None

    @property
    def changed(self) -> bool:
        return self.stamp != self.last_stamp


def scan(connection: Connection, sessions: list[str] | None) -> list[DefinitionScan]:
    """List the files of every root, and of the projects of `sessions`; of all projects if that is None."""
    scans = []
    local: dict[str, tuple[Finder, set[str]]] = {}
    for root, is_default, stamp in connection.execute(_ROOTS).fetchall():
        if os.path.isdir(root):
            finder = _local_finder(root) if is_default else Finder(agents=[os.path.join(root, "agents")])
            scans.append(DefinitionScan(root, None, finder.candidates(), stamp))
            if is_default:
                local[root] = finder, {file.path for file in scans[-1].files}
    if local and sessions != []:
        parameters = {"roots": list(local), "sessions": sessions and json.dumps(sessions)}
        for root, project, stamp in connection.execute(_PROJECTS, parameters).fetchall():
            finder, shared = local[root]
            scans.append(
                DefinitionScan(root, project, [f for f in finder.candidates(project) if f.path not in shared], stamp)
            )
    return scans


def _local_finder(root: str) -> Finder:
    # A database may also remember the default root of another configuration folder.
    ours = root == os.path.realpath(os.path.join(config_folder(), "projects"))
    managed = os.environ.get("TRANSCRIPT_TOOLS_MANAGED_DIR") or managed_folder(sys.platform)
    if ours:
        return Finder(config=config_folder(), managed=managed, environment=os.environ)
    return Finder(config=os.path.dirname(root), managed=managed)


def capture(connection: Connection, scans: list[DefinitionScan]) -> None:
    """Store what changed, and note when the rest was last found in place."""
    from transcript_tools.store.definitions.versions import set_definition_digests

    seen = [
        {"root": place.root, "project": place.project, "stamp": place.stamp, "changed": place.changed}
        for place in scans
    ]
    found = _read(place for place in scans if place.changed and place.files)
    if found:
        from transcript_tools.store.erase.masked_records import keep_definitions_masked

        keep_definitions_masked(connection, found)
    with transaction(connection):
        connection.execute("SET VARIABLE looked_at = ?::TIMESTAMPTZ", [datetime.now(UTC)])
        connection.execute("SET VARIABLE seen = ?", [json.dumps(seen)])
        if any(place.changed for place in scans):
            connection.execute("SET VARIABLE found = ?", [json.dumps(found)])
            connection.execute(script("definitions/capture.sql"))
            set_definition_digests(connection)
        connection.execute(script("definitions/scans.sql"))


def _read(scans: Iterable[DefinitionScan]) -> list[dict[str, object]]:
    files = [(place, file) for place in scans for file in place.files]
    if not files:
        return []

    import polars as pl

    from transcript_tools.claude_code.definitions.loading import load
    from transcript_tools.facts.types import EXCERPT_CHARS
    from transcript_tools.secrets.masking import mask
    from transcript_tools.store.erase.texts import TEXT_FIELDS

    load_once = cache(load)
    found = [(place, definition) for place, file in files for definition in load_once(file)]
    texts = {
        name: mask(pl.Series([getattr(d, name) for _, d in found], dtype=pl.String))
        .str.slice(0, EXCERPT_CHARS)
        .to_list()
        for name in TEXT_FIELDS
    }
    rows = []
    for n, (place, definition) in enumerate(found):
        fields = vars(definition) | {name: values[n] for name, values in texts.items()}
        fields["faults"] = [fault._asdict() for fault in definition.faults]
        keys = {name: fields.pop(name) for name in ("path", "name", "digest", "mtime")}
        rows.append({"root": place.root, "project": place.project, **keys, "fields": json.dumps(fields)})
    return rows
