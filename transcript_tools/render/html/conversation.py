"""A page of a conversation, with each call's result beside it."""

from typing import NamedTuple

from transcript_tools.reports.conversation.entries import Conversation, Entry
from transcript_tools.reports.result import Result
from transcript_tools.views.conversation import SPOKEN, entry_label, in_reading_order
from transcript_tools.views.text import inside_folder, one_line, shorten

_FOLDED_CHARS, _SPOKEN_CHARS, _CHOSEN_CHARS = 4000, 30_000, 1_000_000
_PREVIEW_CELLS = 200
_NOTICES = ("compaction", "rewind", "interrupt", "api-error", "limit")


class Passage(NamedTuple):
    """`form` is `spoken`, `notice`, `branch` or `folded`. `id` is None unless it is the first of its record.

    `text` lacks the last `cut` characters. The `chosen` passage is the one that the address points at.
    """

    entry: Entry
    id: str | None
    form: str
    label: str
    preview: str
    text: str
    cut: int
    chosen: bool
    below: list["Passage"]


def passages(conversation: Conversation, timeline: Result, chosen_seq: int | None, folder: str | None) -> list[Passage]:
    """A call has its result, and any agent that it started, `below` it. Its preview is its target."""
    targets = {event["tool_use_id"]: event["excerpt"] for event in timeline.table.dicts() if event["tool_use_id"]}
    tops: list[Passage] = []
    seen = set()
    for entry, attached in in_reading_order(conversation.entries):
        form = _form(entry.kind)
        chosen = entry.seq == chosen_seq
        most = _CHOSEN_CHARS if chosen else _SPOKEN_CHARS if form == "spoken" else _FOLDED_CHARS
        text = (entry.text or "").strip("\n").rstrip()
        label = entry_label(entry._replace(child_agent_id=None, outcome=None) if form == "branch" else entry, attached)
        target = targets.get(entry.tool_use_id) if entry.kind == "call" else None
        preview = shorten(one_line(inside_folder(target or text[: 4 * _PREVIEW_CELLS], folder)), _PREVIEW_CELLS)
        name = None if entry.seq in seen else f"at-{entry.seq}"
        seen.add(entry.seq)
        passage = Passage(entry, name, form, label.strip(), preview, text[:most], max(len(text) - most, 0), chosen, [])
        (tops[-1].below if attached else tops).append(passage)
    return tops


def _form(kind: str) -> str:
    if kind in SPOKEN:
        return "spoken"
    if kind in _NOTICES:
        return "notice"
    return "branch" if kind == "branch" else "folded"
