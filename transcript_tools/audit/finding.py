"""What a rule hands back."""

from datetime import datetime
from typing import Literal, NamedTuple, get_args

Severity = Literal["error", "warning", "info"]  # Worst first.
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


class Subject(NamedTuple):
    """Whom a finding is about. One about a definition has no session."""

    project: str | None
    session_id: str | None
    agent_id: str | None
    agent_type: str | None


class ToolsChange(NamedTuple):
    """A change to the `tools` of the definition in `path`, which has `listed`; None if there is no list to change.

    `advice` leads up to the new line.
    """

    advice: str
    path: str | None
    listed: tuple[str, ...] | None
    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()


class TurnsChange(NamedTuple):
    """A new `maxTurns` for the definition in `path`, which `raises` the limit or else lowers it."""

    advice: str
    path: str | None
    turns: int
    raises: bool


class Finding(NamedTuple):
    """`evidence` and `fix` may be passed on, so commands, URLs and error text go in `quote` alone, and
    what the person had typed in `prompt`.

    `doubt` says why the finding is only inferred, which makes an error a warning. A line to paste
    goes in `change` and not in `fix`, so that all findings about a definition can agree on it.

    Its id comes from its call, or else its agent, and its time. A finding about something that goes on, such as a
    whole run, gives a `key` instead, with nothing in it that changes with the run, the machine or our wording.
    `source` is for one without a session.
    """

    severity: Severity
    subject: Subject
    evidence: str
    fix: str
    ts: datetime | None = None
    tool_use_id: str | None = None
    quote: str | None = None
    doubt: str | None = None
    waste_usd: float | None = None
    change: ToolsChange | TurnsChange | None = None
    prompt: str | None = None
    source: str | None = None
    key: tuple[object, ...] | None = None


class Unchecked(NamedTuple):
    """So many of something could not be checked. `noun` is singular, and `why` follows it."""

    noun: str
    why: str
    number: int = 1


class Checked(NamedTuple):
    """So many of something were checked. A rule that checked nothing has not passed."""

    noun: str
    number: int = 1


Result = Finding | Unchecked | Checked
