"""A conversation for a terminal, and as a Markdown document."""

import re
from collections.abc import Iterator

from transcript_tools.render.formats import markdown_text
from transcript_tools.render.terminal.grid import Screen, wrapped
from transcript_tools.reports.conversation.entries import Conversation, Entry
from transcript_tools.views.conversation import KINDS, SPOKEN, entry_label, in_reading_order, in_short
from transcript_tools.views.text import clean, describe, last_component, one_line, short, shorten
from transcript_tools.words import plural

_UNFOLDED = (*SPOKEN, "branch", "rewind")
_FOLDED_LINES, _FOLDED_WIDTH = 3, 160
_INDENT, _SMALL_INDENT, _SMALL_SCREEN = " " * 10, " " * 2, 60
_BLOCK_MARK = re.compile(r"^(\d*)([#+=.):-])")


def conversation_screen(screen: Screen, conversation: Conversation, *, full: bool) -> Iterator[str]:
    title, details = _heading(conversation)
    yield from [screen.paint(line, "bold") for line in _wrapped(title, screen.width)]
    yield from [screen.paint(line, "dim") for line in _wrapped(details, screen.width)]
    yield from [screen.paint(line, "yellow") for note in conversation.notes for line in _wrapped(note, screen.width)]
    indent = _SMALL_INDENT if screen.width and screen.width < _SMALL_SCREEN else _INDENT
    room = screen.width and max(screen.width - len(indent) - 2, 10)
    day = None
    for entry, attached in in_reading_order(conversation.entries):
        if entry.ts and not attached and entry.ts.date() != day:
            day = entry.ts.date()
            yield from ["", screen.paint(f"── {day} ──", "dim")]
        failed = entry.kind == "result" and entry.outcome not in (None, "ok")
        if not attached:
            yield ""
        if not attached or failed or entry.kind == "branch" or not entry.text:
            lead = indent if attached else f"{entry.ts:%H:%M:%S}  " if entry.ts else _INDENT
            for line in _wrapped(entry_label(entry, attached), screen.width and max(screen.width - len(lead), 10)):
                yield screen.paint(lead, "dim") + screen.paint(line, "red" if failed else KINDS[entry.kind][1])
                lead = " " * len(lead)
        text = _text(conversation, entry if full else in_short(entry))
        body = _wrapped(text, room) if full or entry.kind in _UNFOLDED else _folded(text, room)
        bar, style = ("│ ", "dim") if entry.kind == "result" else ("", "dim" if entry.rewound else "")
        yield from [(indent + screen.paint(bar + line, style)).rstrip() for line in body]


def conversation_markdown(conversation: Conversation) -> Iterator[str]:
    """The pieces of a document with all of the text, and results folded. None of it can act as Markdown or HTML."""
    title, details = _heading(conversation)
    yield f"# {markdown_text(title)}\n"
    yield from (f"\n{markdown_text(line)}\n" for line in [details, *conversation.notes])
    for entry, attached in in_reading_order(conversation.entries):
        text, label = _text(conversation, entry), markdown_text(entry_label(entry, attached))
        if entry.ts and not attached:
            label += f" · {entry.ts:%Y-%m-%d %H:%M:%S}"
        if entry.kind in ("result", "thinking", "summary", "injected", "notification") and text:
            yield f"\n<details><summary>{label}</summary>\n\n{_fenced(text)}\n\n</details>\n"
            continue
        yield f"\n## {label}\n" if entry.kind in SPOKEN else f"\n**{label}**\n"
        if text:
            is_code = entry.kind == "call" or re.search(r"(?m)^(\s*```|[ \t])", text)
            yield f"\n{_fenced(text) if is_code else _quoted(text)}\n"


def _heading(conversation: Conversation) -> tuple[str, str]:
    about = conversation.about
    details = [f"session {about['session_id']}", last_component(about["project"] or "")]
    title = about["title"]
    if about["agent_id"] != "main":
        title = about["description"] or title
        parent = about["parent_agent_id"] and f"spawned by {about['parent_agent_id']}"
        details += [f"agent {about['agent_id']}", about["agent_type"], parent]
    return short(title or "Untitled", 120), one_line(" · ".join(filter(None, details)))


def _text(conversation: Conversation, entry: Entry) -> str:
    text = clean(entry.text or "").strip("\n").rstrip()
    if entry.kind == "branch":
        session = describe("session_id", conversation.about["session_id"])
        return f"{one_line(text)}\ntt show {session} --agent {one_line(entry.child_agent_id or '')}"
    return text


def _wrapped(text: str, width: int | None) -> list[str]:
    return wrapped(text, width) if width else text.splitlines()


def _folded(text: str, width: int | None) -> list[str]:
    lines = text.splitlines()
    shown = lines if len(lines) <= _FOLDED_LINES + 1 else lines[:_FOLDED_LINES]
    more = [f"… {plural(len(lines) - len(shown), 'more line')}"] if len(shown) < len(lines) else []
    return [shorten(line.expandtabs(4), width or _FOLDED_WIDTH) for line in shown] + more


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _quoted(text: str) -> str:
    lines = [_BLOCK_MARK.sub(r"\1\\\2", markdown_text(line)) for line in text.splitlines()]
    return "  \n".join(f"> {line}".rstrip() for line in lines)
