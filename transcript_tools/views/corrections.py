"""Where a person refused a call or interrupted Claude, and what they said."""

from transcript_tools.claude_code.tools import BASH_SHELLS
from transcript_tools.reports.failures.commands import in_short
from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row
from transcript_tools.views.blocks import Blocks, Cell, Notes, Quote, Section, say
from transcript_tools.views.table import moment, notes_of
from transcript_tools.views.text import clean, describe, inside_folder, short, who

_LINES = 3


def corrections_screen(result: Result) -> Blocks:
    if not result.count:
        return [say("No corrections: you refused no call with a reason, and typed no prompt after an interruption.")]
    lines = None if result.request.limit == 0 else _LINES
    return [*(_correction(row, lines) for row in result.table.dicts()), Notes(notes_of(result))]


def _correction(row: Row, lines: int | None) -> Section:
    target = in_short(row["target"], None) if row["target"] and row["tool"] in BASH_SHELLS else row["target"]
    stopped = ": ".join(filter(None, [row["tool"], inside_folder(target or "", row["project"])]))
    title = "Refused" if row["kind"] == "refusal" else "Interrupted"
    name = Cell(short(stopped, 56)) if stopped else None
    words = Cell(clean(row["words"])) if row["words"] else Cell("The words were not kept.", "dim")
    agent = "" if row["agent_id"] == "main" else f" {who(row['agent_id'], row['agent_type'])}"
    place = f"{describe('ts', row['ts'])}, {row['session_id'][:8]}{agent}"
    return Section("", title, [Quote(words, lines)], place, name, more=Cell("In the conversation", link=moment(row)))
