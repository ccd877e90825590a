"""Whether a rule covers a call that was refused."""

from collections.abc import Iterable

from transcript_tools.claude_code.tools import BASH_SHELLS, EDITORS
from transcript_tools.reports.permissions.needs import LONGEST, Call, Need, needs_of, places_of, steps_of
from transcript_tools.shell.patterns import plain, without_wrappers
from transcript_tools.shell.syntax import HOLE


class Refusals:
    """The calls that were refused, kept so that a rule can be checked against all of them at once."""

    def __init__(self, calls: Iterable[Call]) -> None:
        self._rules: set[tuple[object, ...]] = set()  # Each rule that would cover one of them.
        self._unparsed: set[str] = set()
        self._unplaced: set[str | None] = set()  # The projects with a command that may have written anywhere.
        for call in calls:
            if call.tool in BASH_SHELLS:
                self._add_command(call)
            elif call.tool in (*EDITORS, "Read"):
                self._add_file(call.target or "", call.cwd, call)
            else:
                self._rules.update(needs_of(call))

    def covered_by(self, need: Need, project: str | None, anchors: Iterable[str | None]) -> bool:
        if need.tool in ("Edit", "Read") and need.parts:
            if need.parts[0]:
                return _folded(None, need.parts) in self._rules
            rooted = (places_of(anchor, None, None)[0] for anchor in anchors if anchor)
            places = [_folded(project, need.parts), *(_folded(None, (*top, *need.parts[1:])) for top in rooted)]
            return project in self._unplaced or not self._rules.isdisjoint(places)
        text = " ".join(need.parts)
        return need in self._rules or (need.tool == "Bash" and any(text in command for command in self._unparsed))

    def _add_command(self, call: Call) -> None:
        if (steps := steps_of(call)) is None:
            self._unparsed.add(plain(call.target or ""))
            if call.target is None or ">" in call.target:
                self._unplaced.add(call.project)
        for step in steps or ():
            forms = [step.text, *map(" ".join, without_wrappers(step.words))] if step.words else []
            for words in {tuple(plain(form).split()) for form in forms}:
                self._rules.add(Need("Bash", words))
                self._rules.update(Need("Bash", words[:n], False) for n in range(1, min(len(words), LONGEST) + 1))
            for file in (*step.outputs, *step.inputs):  # Claude Code judges a redirection by the rules for files.
                self._add_file(file.replace(HOLE, "*"), step.cwd, call)

    def _add_file(self, target: str, cwd: str | None, call: Call) -> None:
        for parts in places_of(target, cwd, call.anchor):
            project = call.project if parts[:1] == ("",) else None
            self._rules.update(_folded(project, parts[:n]) for n in range(1, min(len(parts), LONGEST) + 1))


def _folded(project: str | None, parts: tuple[str, ...]) -> tuple[object, ...]:
    return "file", project, *map(str.casefold, parts)
