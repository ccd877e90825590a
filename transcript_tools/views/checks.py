"""How the last checks of a session or an agent ended."""

from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row
from transcript_tools.views.blocks import Cell, Facts, Section, joined, section
from transcript_tools.views.table import moment
from transcript_tools.views.text import last_component, one_line, short
from transcript_tools.words import plural

_KINDS = {"test": "Tests", "lint": "Lint or types", "build": "Build"}
_NAMED_FILES = 2
_DOCUMENTS = (".md", ".mdx", ".rst")


def last(checks: Result | None) -> Section | None:
    def facts(checks: Result) -> Facts:
        return Facts({_KINDS[run["kind"]]: _line(run) for run in checks.table.dicts()})

    return section("checks", "Last checks", checks, lambda it: [facts(it)], counted=False)


def verdict(run: Row) -> str:
    return "passed" if run["passed"] else f"{run['failed_tests']:,} failed" if run["failed_tests"] else "failed"


def afterwards(run: Row) -> str:
    if run["command"] is None:  # Its text was withheld.
        return ""
    is_in_doubt = run["committed"] and (_changed_code(run) or run["passed"] is False)
    return _changes(run) + (" · a later commit's hooks may have run it again" if is_in_doubt else "")


def _changed_code(run: Row) -> list[str]:
    return [path for path in run["changed_files"] or () if not path.endswith(_DOCUMENTS)]


def _changes(run: Row) -> str:
    if not _changed_code(run):
        if run["changed"] is None or run["unnamed_changes"]:
            return "later commands may have changed files"
        return "later edits were only to documents" if run["changed"] else "no change followed"
    names = [one_line(last_component(path)) for path in run["changed_files"]]
    are_named = len(set(names)) == len(names) <= _NAMED_FILES
    return f"then {', '.join(names) if are_named else plural(len(names), 'file')} changed"


def _line(run: Row) -> Cell:
    style = "green" if run["passed"] else "red"
    earlier = run["failed_runs"] - (run["passed"] is False)
    remarks = [earlier and f"{plural(earlier, 'earlier run')} failed", afterwards(run)]
    cell = joined(
        Cell(verdict(run), style, link=moment(run)),
        run["command"] and " · ",
        run["command"] and Cell(short(run["command"], 40), "code"),
        *(f" · {remark}" for remark in remarks if remark),
    )
    return cell._replace(style="red" if run["passed"] is False else "")
