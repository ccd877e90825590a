"""Writes small transcripts. Each record is one second after the last, so answers can be checked by eye.

    main = history.session("s1")
    main.prompt("Fix it.")
    main.tool("Bash", command="ls")                  # a turn that calls a tool, and the result
    child = main.delegate("a1", "Explore")           # the call, the sidecar and the child's first record
    child.say()
    main.result(child.spawn)
    history.query("SELECT count(*) FROM turns")      # writes, syncs and gives [(3,)]

`records` are plain dicts, and may be changed until they are written.
"""

import json
import sys
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from transcript_tools import config
from transcript_tools.store.database import Database
from transcript_tools.store.schema import public_tables

COMMAND = [sys.executable, "-m", "transcript_tools"]
START = datetime(2026, 6, 1, 10, tzinfo=UTC)
MODEL = "claude-sonnet-4-6"  # $3 in, $15 out, $0.30 cache read, $3.75 cache write, per million tokens.


def line(record):
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def decline_text():
    settings = Path(config.settings_file())
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text("keep_text = false\n")


class History:
    """A root, its database, and the threads in it."""

    def __init__(self, folder):
        self.root = folder / "root"
        self.db = folder / "history.duckdb"
        self.root.mkdir(parents=True)
        self.options = ["--root", str(self.root), "--db", str(self.db)]
        self.threads = []
        self.now = START
        self._numbers = count(1)
        self._fresh = None, None

    def new_id(self, prefix):
        return f"{prefix}{next(self._numbers):024}"

    def wait(self, **delay):
        self.now += timedelta(**delay)

    def session(self, session_id="s1", *, cwd="/srv/shop", version="2.1.358", folder="shop"):
        path = self.root / "projects" / folder / f"{session_id}.jsonl"
        return Thread(self, path, {"sessionId": session_id, "cwd": cwd, "version": version, "gitBranch": "main"})

    def write(self):
        """Append the records that are not yet written."""
        for thread in self.threads:
            thread.write()
        return self.root

    def fresh_database(self):
        """A database in memory that has seen only the files as they are now. It is made anew once they change."""
        files = {
            path: (path.stat().st_mtime_ns, path.read_bytes()) for path in self.write().rglob("*") if path.is_file()
        }
        if files != self._fresh[0]:
            self._fresh = files, Database([self.root], ":memory:")
            self._fresh[1].sync()
        return self._fresh[1]

    def query(self, sql, parameters=None):
        with Database([self.write()], self.db).open(sync=True) as connection:
            return connection.execute(sql, parameters).fetchall()


class Thread:
    def __init__(self, history, path, envelope, sidecar=None):
        self.history, self.path, self.envelope, self.sidecar = history, path, envelope, sidecar
        self.records = []
        self.spawn = None
        self._written = 0
        history.threads.append(self)

    def write(self):
        if fresh := self.records[self._written :]:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:
                file.writelines(record if isinstance(record, bytes) else line(record) for record in fresh)
            if self.sidecar is not None and not self._written:
                self.path.with_suffix(".meta.json").write_text(json.dumps(self.sidecar))
        self._written = len(self.records)

    def add(self, type, **fields):
        """A record in the thread's chain."""
        self.history.wait(seconds=1)
        parents = (r["uuid"] for r in reversed(self.records) if isinstance(r, dict) and "uuid" in r)
        record = {
            "parentUuid": next(parents, None),
            "isSidechain": False,
            "type": type,
            "uuid": self.history.new_id("u"),
            "timestamp": self.history.now.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        }
        self.records.append(record | self.envelope | fields)
        return self.records[-1]

    def meta(self, type, **fields):
        """A record outside the chain, such as a title."""
        self.records.append({"type": type, **fields, "sessionId": self.envelope["sessionId"]})
        return self.records[-1]

    def prompt(self, content="Go on.", **fields):
        return self.add("user", message={"role": "user", "content": content}, **fields)

    def say(self, content="Done.", *, input=10, output=5, read=0, write=0, model=MODEL, stop="end_turn", **fields):
        usage = {
            "input_tokens": input,
            "output_tokens": output,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": write,
        }
        message = {
            "id": fields.pop("id", None) or self.history.new_id("msg_"),
            "role": "assistant",
            "model": model,
            "content": [{"type": "text", "text": content}] if isinstance(content, str) else content,
            "stop_reason": stop,
            "usage": usage | fields.pop("usage", {}),
        }
        return self.add("assistant", message=message, **fields)

    def call(self, tool, turn=None, **arguments):
        """A turn that calls `tool`; `turn` holds arguments for `say`. Gives the call's id."""
        call_id = self.history.new_id("toolu_")
        block = {"type": "tool_use", "id": call_id, "name": tool, "input": arguments}
        self.say([block], **{"stop": "tool_use"} | (turn or {}))
        return call_id

    def result(self, call_id, text="ok", *, error=False, **fields):
        block = {"type": "tool_result", "tool_use_id": call_id, "content": text, "is_error": error}
        return self.prompt([block], **fields)

    def tool(self, tool, text="ok", *, error=False, turn=None, **arguments):
        call_id = self.call(tool, turn, **arguments)
        self.result(call_id, text, error=error)
        return call_id

    def compact(self, before=150_000, after=9_000, trigger="auto"):
        data = {"trigger": trigger, "preTokens": before, "postTokens": after}
        self.add("system", subtype="compact_boundary", compactMetadata=data, parentUuid=None)
        self.prompt("This session is being continued.", isCompactSummary=True)

    def notify(self, agent_id, status="completed", summary="", **fields):
        text = f"<task-id>{agent_id}</task-id><status>{status}</status><summary>{summary}</summary>"
        return self.prompt(f"<task-notification>{text}</task-notification>", **fields)

    def agent(self, agent_id, sidecar=None, *, folder="subagents", **envelope):
        """An empty agent thread of this session. `envelope` goes on each record, as `toolLimits` does."""
        project = self.history.root / "projects" / self.path.relative_to(self.history.root / "projects").parts[0]
        path = (project / self.envelope["sessionId"] / folder if folder else project) / f"agent-{agent_id}.jsonl"
        return Thread(
            self.history, path, self.envelope | {"isSidechain": True, "agentId": agent_id} | envelope, sidecar
        )

    def delegate(self, agent_id, agent_type="general-purpose", *, task="Look.", arguments=None, **envelope):
        """Spawn an agent with a sidecar. Its `spawn` is the call's id."""
        given = {"description": task, "prompt": task, "subagent_type": agent_type} | (arguments or {})
        call_id = self.call("Agent", **given)
        child = self.agent(agent_id, {"agentType": agent_type, "toolUseId": call_id}, **envelope)
        child.spawn = call_id
        child.prompt(task)
        return child


def public_rows(root, db=":memory:", **options):
    """Every public table after a sync, sorted, for comparing two databases."""
    with Database([root], db, **options).open(sync=True) as connection:
        tables = [table.name for table in public_tables() if table.name != "definitions"]
        return {name: connection.execute(f"FROM {name} ORDER BY ALL").fetchall() for name in tables}
