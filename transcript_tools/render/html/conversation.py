"""Lays out a part of a conversation: each call with its result, and the days and pauses between them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from difflib import unified_diff
from heapq import merge
from itertools import islice

from transcript_tools.claude_code.records.shapes import answers, notification
from transcript_tools.reports.conversation.entries import Entry
from transcript_tools.reports.conversation.review import Review
from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row
from transcript_tools.views.conversation import SPOKEN, entry_label, in_reading_order
from transcript_tools.views.text import describe, inside_folder, short

_FOLDED_CHARS, _SPOKEN_CHARS, _WHOLE_CHARS = 4000, 30_000, 1_000_000
_PREVIEW_CELLS = 200
_DIFF_LINES = 2000  # Comparing takes quadratic time, so a longer text is shown as removed and added.
_PAUSE = timedelta(minutes=30)
_INCIDENTS = ("api-retry", "hook-error", "hook-blocked")
_NOTICES = ("compaction", "rewind", "interrupt", "api-error", "limit", *_INCIDENTS)


@dataclass
class Passage:
    """An entry as the page shows it. A call has its result, and any agent that it started, `below` it.

    Attributes:
        form: `spoken`, `notice`, `branch` or `folded`.
        text: It lacks the last `cut` characters.
        last_seq: A notice that came several `times` in a row stands for all up to there.
        anchors: The numbers of the places that lead here.
        chosen: Whether the address points at it.
        divider: The new day or the pause before it.
        diff: For an edit, lines that start with `+`, `-`, a space, or `@` where some are left out. It is what is cut.
        sender: The agent that a notification is from, with its `report`.
    """

    entry: Entry
    form: str
    label: str
    last_seq: int
    preview: str = ""
    text: str = ""
    cut: int = 0
    times: int = 1
    anchors: list[int] = field(default_factory=list)
    chosen: bool = False
    divider: str = ""
    below: list["Passage"] = field(default_factory=list)
    diff: str = ""
    added: int = 0
    removed: int = 0
    answers: list[tuple[str, str]] = field(default_factory=list)
    sender: Row | None = None
    report: str = ""


def passages(
    review: Review, timeline: Result, at: int | None, whole: Collection[int], folder: str | None
) -> list[Passage]:
    """`at` is the place that the address points at, and `whole` has those that the reader asked to see uncut."""
    tops = _nested(review)
    every = [passage for top in tops for passage in (top, *top.below)]
    for passage in {passage.entry.seq: passage for passage in reversed(every)}.values():
        passage.anchors.append(passage.entry.seq)
    if at is not None and every:
        _choose(every, at)
    targets = {event["tool_use_id"]: event["excerpt"] for event in timeline.table.dicts() if event["tool_use_id"]}
    for passage in every:
        entry, text = passage.entry, (passage.entry.text or "").strip("\n").rstrip()
        preview = _add_details(passage, review, text) or (entry.kind == "call" and targets.get(entry.tool_use_id))
        most = _SPOKEN_CHARS if passage.form == "spoken" or passage.diff else _FOLDED_CHARS
        most = _WHOLE_CHARS if passage.chosen or entry.seq in whole else most
        passage.cut = max(len(passage.diff or text) - most, 0)
        passage.text, passage.diff = text[:most], passage.diff[:most]
        passage.preview = short(inside_folder(preview or text[: 4 * _PREVIEW_CELLS], folder), _PREVIEW_CELLS)
    _divide(tops)
    return tops


def _nested(review: Review) -> list[Passage]:
    tops: list[Passage] = []
    for entry, attached in in_reading_order(review.conversation.entries):
        named = entry._replace(child_agent_id=None, outcome=None) if entry.kind == "branch" else entry
        passage = Passage(entry, _form(entry.kind), entry_label(named, attached).strip(), entry.seq)
        (tops[-1].below if attached else tops).append(passage)
    incidents = [Passage(entry, "notice", entry_label(entry, False), entry.seq) for entry in review.incidents]
    merged: list[Passage] = []
    for passage in merge(tops, incidents, key=lambda passage: passage.entry.seq):
        entry, last = passage.entry, merged[-1] if merged else None
        if last and entry.kind in _INCIDENTS and (last.entry.kind, last.entry.text) == (entry.kind, entry.text):
            last.times, last.last_seq = last.times + 1, entry.seq
        else:
            merged.append(passage)
    return merged


def _form(kind: str) -> str:
    if kind in SPOKEN:
        return "spoken"
    if kind in _NOTICES:
        return "notice"
    return "branch" if kind == "branch" else "folded"


def _choose(every: list[Passage], at: int) -> None:
    """Many records show nothing, such as empty thinking. Their places lead to what comes next, or else to the end."""
    places = [passage.entry.seq for passage in every]
    seq = min((passage.entry.seq for passage in every if passage.last_seq >= at), default=max(places))
    for passage in every:
        passage.chosen = passage.entry.seq == seq
    if at != seq:
        every[places.index(seq)].anchors.append(at)


def _add_details(passage: Passage, review: Review, text: str) -> str:
    """Gives the preview, if this kind of passage has its own."""
    entry = passage.entry
    if entry.kind == "call" and entry.tool == "AskUserQuestion":
        return text.partition("question: ")[2].partition("\n")[0]
    if entry.kind == "call":
        edits = review.conversation.edits.get(entry.tool_use_id or "", ())
        passage.diff = "\n@\n".join("\n".join(_diff(old.splitlines(), new.splitlines())) for old, new in edits)
        passage.added, passage.removed = (f"\n{passage.diff}".count(sign) for sign in ("\n+", "\n-"))
    elif entry.kind == "result" and entry.tool == "AskUserQuestion" and entry.outcome == "ok":
        passage.answers = answers(text)
    elif entry.kind == "notification":
        sender, summary, passage.report = notification(text)
        passage.sender = review.agents.get(sender or "")
        return summary
    return ""


def _diff(old: list[str], new: list[str]) -> Iterator[str]:
    if len(old) + len(new) > _DIFF_LINES:
        return iter([*(f"-{line}" for line in old), *(f"+{line}" for line in new)])
    return ("@" if line[0] == "@" else line for line in islice(unified_diff(old, new, lineterm=""), 3, None))


def _divide(tops: list[Passage]) -> None:
    """The time that a call took is no pause."""
    day, latest = None, None
    for top in tops:
        if not (ts := top.entry.ts):
            continue
        pause = ts - latest if latest else timedelta()
        words = [f"{ts:%A} {ts.day} {ts:%B %Y}"] * (day is None or ts.date() > day)
        words += [f"{describe('duration_ms', pause // timedelta(milliseconds=1))} later"] * (pause >= _PAUSE)
        times: list[datetime] = [each.entry.ts for each in (top, *top.below) if each.entry.ts]
        top.divider, day, latest = " · ".join(words), max(ts.date(), day or ts.date()), max(*times, latest or ts)
