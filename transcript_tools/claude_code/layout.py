"""Where Claude Code puts its files, and whose transcript a file is."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from transcript_tools.config import status_folder
from transcript_tools.files.opening import COMPRESSED, is_url, open_file, plain_name
from transcript_tools.files.walk import Entry, text_digest, walk

if TYPE_CHECKING:
    from transcript_tools.files.repair import Record

# Raise this when the same bytes would give other facts, or a fact gains a field: files that still exist
# are then read again.
PARSER_VERSION = 16

# Any other record type is kept as an event too, and `tt doctor` names it.
KNOWN_TYPES = """
    user assistant system attachment progress summary custom-title ai-title agent-name last-prompt mode
    permission-mode worktree-state atis-latch queue-operation file-history-snapshot file-history-delta
    cost-state api-request api-request-shape api-request-blob api-request-route call-started
    fork-context-ref continued-in pr-link tag agent-color agent-setting task-summary content-replacement
    attribution-snapshot bridge-session session-owner tools-used relocated frame-link history-suppression
    data-flow-records printed printed-aside
""".split()  # noqa: SIM905

STATUS_LIMITS = "status-line-limits"  # The type of the records in a `limits_file`.
SIDECAR = ".meta.json"
_OWN_NAMES = re.compile(r"(?:\.jsonl(?:\.record|\.superseded-.*)?|^agent-.*\.meta\.json)(?:\.gz|\.zst)?$")
# What a headless run printed is saved under any name. A hidden file, such as the credentials, is never one.
_NAMES = re.compile(_OWN_NAMES.pattern + r"|^[^.].*\.(?:json|ndjson|log)(?:\.gz|\.zst)?$")
_SESSION_NAME = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_AGENT_NAME = re.compile(r"agent-([\w-]+)")
_FOLDERS = re.compile(r".*/([^/]+)/subagents/(?:workflows/([^/]+)/)?", re.DOTALL)
_WITHOUT_SESSION_ID = ("summary", "file-history-snapshot", "file-history-delta", "fork-context-ref")
PEEK_BYTES = 16 * 1024 * 1024
_FOREIGN_PEEK_BYTES = 256 * 1024
_PEEK_RECORDS = 200


class Owner(NamedTuple):
    """Whose file it is, for the records that do not say."""

    session_id: str
    agent_id: str | None = None
    workflow_run: str | None = None
    flat: bool = False  # An agent's file that is not in a `subagents` folder.
    journal: bool = False


def config_folder() -> str:
    """Where Claude Code keeps its settings and transcripts."""
    return os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))


def list_root(root: str) -> Iterator[Entry]:
    """The files of a root. A session's file brings its subagents, and an agent's file its sidecar."""
    if is_url(root):
        from transcript_tools.files.remote import walk_url

        stem, is_file, _ = root.rpartition(".jsonl") if _OWN_NAMES.search(root) else (root, "", "")
        beside = _sidecars(stem) if _AGENT_NAME.match(stem.rpartition("/")[2]) else [stem]
        for top in [root, *(beside if is_file else ())]:
            yield from walk_url(top, _NAMES)
        return
    for top in [root, *(_companions(root) if os.path.isfile(root) else ())]:
        yield from walk(top, _NAMES)


def list_session(transcript: str) -> Iterator[Entry]:
    """A session's file and those in its folders. Unlike `list_root`, this opens none, and so lacks flat agent files."""
    if os.path.isfile(transcript):
        folder, name = os.path.split(os.path.abspath(transcript))
        folders = _session_folders(folder, name.removesuffix(".jsonl"))
        for top in [os.path.join(folder, name), *folders, limits_file(name)]:
            yield from walk(top, _OWN_NAMES)


def is_own_name(path: str) -> bool:
    """Whether Claude Code gives its own files such names."""
    return bool(_OWN_NAMES.search(os.path.basename(path)))


def limits_file(transcript: str) -> str:
    """Where our status line keeps the limits that it was told of in a session."""
    return os.path.join(status_folder(), f"{text_digest(os.path.basename(transcript)):016x}.jsonl")


def is_sidecar(path: str) -> bool:
    return plain_name(path).endswith(SIDECAR) and os.path.basename(path).startswith("agent-")


def _sidecars(stem: str) -> list[str]:
    return [stem + SIDECAR + suffix for suffix in ("", *COMPRESSED)]


def _companions(path: str) -> Iterator[str]:
    folder, name = os.path.split(path)
    if _AGENT_NAME.match(name):
        yield from _sidecars(os.path.join(folder, name.partition(".jsonl")[0]))
        return
    with suppress(OSError):  # Reading the file itself reports the cause.
        if not (owner := _owner_at(path)):
            return
        if _SESSION_NAME.fullmatch(owner.session_id) or name == f"{owner.session_id}.jsonl":
            yield from _session_folders(folder, owner.session_id)
            yield limits_file(name)
        for sibling in filter(_AGENT_NAME.match, os.listdir(folder)):
            with suppress(OSError):
                agent = _owner_at(os.path.join(folder, sibling))
                if agent and agent.session_id == owner.session_id:
                    yield os.path.join(folder, sibling)


def _session_folders(folder: str, session_id: str) -> Iterator[str]:
    """A session that moves into a worktree goes on under another project's folder."""
    above = os.path.dirname(folder)
    projects = os.listdir(above) if os.path.basename(above) == "projects" else [os.path.basename(folder)]
    return filter(os.path.isdir, (os.path.join(above, project, session_id) for project in projects))


def has_response(path: str, start: int) -> bool:
    """Whether a file holds a model's response from this offset on."""
    from transcript_tools.files.lines import Lines

    with open_file(path) as file:
        size = file.seek(0, os.SEEK_END)
        return any(record.get("type") == "assistant" for _, record in Lines(file, start, size, size, is_record))


def is_record(value: "Record") -> bool:
    """Whether an object is a whole record of a transcript, and not a part of one or something else."""
    kind = value.get("type")
    return type(kind) is str and (type(value.get("sessionId")) is str or kind in _WITHOUT_SESSION_ID)


def session_of_path(path: str) -> str | None:
    """The session that a file's name or folder shows it to belong to."""
    if named := _SESSION_NAME.match(os.path.basename(path)):
        return named[0]
    return folders[1] if (folders := _FOLDERS.match(path.replace("\\", "/"))) else None


def identify(path: str, file: BinaryIO, size: int) -> Owner | None:
    """The owner of a file, from its path and first records. None if it is no transcript, or none yet."""
    from transcript_tools.files.lines import Lines

    name = os.path.basename(path)
    folders, agent = _FOLDERS.match(path.replace("\\", "/")), _AGENT_NAME.match(name)
    if not is_own_name(name):  # Only what it holds can show that it is a transcript.
        file.seek(0)
        if b'"sessionId"' not in file.read(size := min(size, _FOREIGN_PEEK_BYTES)):
            return None
        name, folders = "", None
    named, session = _SESSION_NAME.match(name), session_of_path(path) if name else None
    run = folders[2] if folders else None

    def owner(session_id: str | None) -> Owner | None:
        if not session_id:
            return None
        return Owner(session_id, agent[1] if agent else None, run, bool(agent and not folders))

    if folders and run and name.startswith("journal."):
        return Owner(folders[1], None, run, journal=True)
    if is_sidecar(name):
        for suffix in ("", *COMPRESSED):
            with suppress(OSError):
                if found := _owner_at(plain_name(path).removesuffix(SIDECAR) + ".jsonl" + suffix):
                    return found
        return owner(session)
    foreign = 0
    for _, value in Lines(file, 0, min(size, PEEK_BYTES), size, is_record):
        if not is_record(value):
            foreign += 1
            if foreign == _PEEK_RECORDS:
                break
        elif named:
            return owner(session)
        elif type(value.get("sessionId")) is str:
            return owner(value["sessionId"])
    # A file that is named as a transcript and holds nothing but damage is still read, to report that.
    return None if foreign else owner(session)


def _owner_at(path: str) -> Owner | None:
    if not is_url(path) and not os.path.isfile(path):
        return None
    with open_file(path) as file:
        return identify(path, file, file.seek(0, os.SEEK_END))
