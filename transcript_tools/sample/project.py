"""An invented repository, and what each tool returns in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from transcript_tools.sample.dice import Dice
from transcript_tools.sample.text import VERBS, Text

Record = dict[str, Any]
NOUNS = {
    "shop": ("order", "cart", "payment", "refund", "invoice", "coupon", "product", "shipment"),
    "weather-api": ("station", "forecast", "reading", "alert", "sensor", "grid", "client", "quota"),
    "data-pipeline": ("batch", "event", "schema", "partition", "source", "metric", "job", "export"),
}
ALLOWED = {"permissionDecision": {"decision": "accept", "source": "config"}}


@dataclass(frozen=True)
class Call:
    """A tool call with its result. `details` is the `toolUseResult`; `marks` go on the result's record."""

    tool: str
    input: Record
    result: str | list[Record] = ""
    duration_ms: int = 0
    details: Any = None
    is_error: bool = False
    marks: Record = field(default_factory=lambda: ALLOWED)

    def fails(self, message: str, **marks: Any) -> "Call":
        details = f"Error: {message}"
        return replace(self, result=message, details=details, is_error=True, marks=self.marks | marks)

    def approved(self, seconds: int) -> "Call":
        """The person is asked, and says yes after so long."""
        decision = {"permissionDecision": {"decision": "accept", "source": "user_temporary"}}
        return replace(self, duration_ms=self.duration_ms + seconds * 1000, marks=self.marks | decision)

    def denied(self) -> "Call":
        """A rule in the settings forbids it."""
        return self._refused(f"Permission to use {self.tool} has been denied.", "permission-rule", "config", 9)

    def rejected(self, words: str) -> "Call":
        """The person says no, and why."""
        message = f"The user doesn't want to proceed with this tool use. To tell you how, the user said:\n{words}"
        return self._refused(message, "user-rejected", "user_reject", 7400)

    def blocked(self, reason: str) -> "Call":
        message = f"PreToolUse:{self.tool} hook error: [.claude/hooks/guard.sh]: {reason}"
        return self._refused(message, "permission-rule", "hook", 85)

    def interrupted(self) -> "Call":
        return self.fails("[Request interrupted by user for tool use]", toolDenialKind="interrupted")

    def _refused(self, message: str, kind: str, source: str, duration_ms: int) -> "Call":
        decision = {"decision": "reject", "source": source}
        refused = self.fails(message, toolDenialKind=kind, permissionDecision=decision)
        return replace(refused, duration_ms=duration_ms)


class Project:
    def __init__(self, dice: Dice, name: str, nouns: Sequence[str]) -> None:
        self.dice = dice
        self.cwd = f"/home/dev/{name}"
        self.repository = f"acme/{name}"
        self.nouns = nouns
        self.text = Text(dice, nouns)

    def some_file(self) -> str:
        return f"src/{self.dice.pick(self.nouns)}/{self.dice.pick(VERBS)}.py"

    def read(self, path: str, lines: int | None = None) -> Call:
        content = self.text.file(path, lines or 18 + len(path))
        path = f"{self.cwd}/{path}"
        numbered = "\n".join([f"{number}\t{line}" for number, line in enumerate(content, 1)])
        file = {"filePath": path, "content": "\n".join(content), "numLines": len(content), "startLine": 1}
        details = {"type": "text", "file": file | {"totalLines": len(content)}}
        return Call("Read", {"file_path": path}, numbered, self.dice.skewed(6, 90), details)

    def missing(self, path: str) -> Call:
        return self.read(path).fails("File does not exist.")

    def edit(self, path: str) -> Call:
        path = f"{self.cwd}/{path}"
        old, new = self.text.code(self.dice.between(1, 4)), self.text.code(self.dice.skewed(3, 16))
        before, after, start = "\n".join(old), "\n".join(new), self.dice.between(1, 20)
        hunk = {"oldStart": start, "oldLines": len(old), "newStart": start, "newLines": len(new)}
        patch = [hunk | {"lines": [f"-{line}" for line in old] + [f"+{line}" for line in new]}]
        return Call(
            "Edit",
            {"file_path": path, "old_string": before, "new_string": after},
            f"The file {path} has been updated.",
            self.dice.skewed(20, 240),
            {"filePath": path, "oldString": before, "newString": after, "structuredPatch": patch},
        )

    def stale_edit(self, path: str) -> Call:
        return self.edit(path).fails("<tool_use_error>String to replace not found in file.</tool_use_error>")

    def write(self, path: str, lines: int = 24) -> Call:
        path = f"{self.cwd}/{path}"
        content = self.text.prose(lines) if path.endswith(".md") else "\n".join(self.text.code(lines))
        return Call(
            "Write",
            {"file_path": path, "content": content},
            f"File created successfully at: {path}",
            self.dice.skewed(15, 160),
            {"type": "create", "filePath": path, "content": content, "structuredPatch": []},
        )

    def grep(self, pattern: str, hits: int = 6) -> Call:
        lines = [f"{self.some_file()}:{self.dice.between(1, 300)}:{line}" for line in self.text.code(hits)]
        found = "\n".join(lines)
        details = {"mode": "content", "content": found, "numLines": hits}
        query = {"pattern": pattern, "output_mode": "content"}
        return Call("Grep", query, found, self.dice.skewed(30, 600), details)

    def glob(self, pattern: str) -> Call:
        names = [pattern.replace("*", noun) for noun in self.nouns]
        details = {"filenames": names, "numFiles": len(names), "truncated": False}
        return Call("Glob", {"pattern": pattern}, "\n".join(names), self.dice.skewed(20, 300), details)

    def bash(self, command: str, output: str = "", seconds: int = 0) -> Call:
        details = {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
        return Call("Bash", {"command": command}, output, seconds * 1000 + self.dice.skewed(60, 900), details)

    def append(self, path: str, line: str) -> Call:
        """A write that only the shell command shows."""
        return self.bash(f"cat >> {path} <<'EOF'\n{line}\nEOF")

    def diff(self, lines: int = 24) -> Call:
        return self.bash("git diff main", "\n".join(f"+{line}" for line in self.text.code(lines)))

    def test(self, path: str = "tests", *, count: int = 9, failure: str = "") -> Call:
        seconds = self.dice.skewed(3, 50)
        log = f"{self.text.tests(count)}\n{'1 failed, ' if failure else ''}{count} passed in {seconds}s"
        call = self.bash(f"pytest -v {path}", log, seconds)
        return call.fails(f"Exit code 1\n{failure}\n{log}") if failure else call

    def piped_test(self, count: int, failed: int) -> Call:
        """The pipe hides the exit status."""
        seconds = self.dice.skewed(3, 50)
        return self.bash("pytest -q 2>&1 | tail -1", f"{failed} failed, {count} passed in {seconds}s", seconds)

    def commit(self, options: str, subject: str, branch: str, sha: str) -> Call:
        return self.bash(f"git commit {options} '{subject}'", f"[{branch} {sha}] {subject}")

    def mcp(self, server: str, tool: str, result: str = "", **arguments: Any) -> Call:
        blocks = [{"type": "text", "text": result or self.text.prose(self.dice.between(6, 18))}]
        return Call(f"mcp__{server}__{tool}", arguments, blocks, self.dice.skewed(350, 4000), blocks)

    def fetch(self, url: str) -> Call:
        page = self.text.prose(14)
        request = {"url": url, "prompt": "What changed?"}
        details = {"url": url, "code": 200, "result": page}
        return Call("WebFetch", request, page, self.dice.skewed(1500, 9000), details)
