"""Says what a conversation or a search lacks, and why."""

from collections.abc import Mapping
from typing import Any

from transcript_tools.words import hinted, plural

_CLEANUP = "Claude Code deletes transcripts after `cleanupPeriodDays`."
_WORDS = "prompts, replies, tasks and answers, and each call's target and error, but no thinking or tool output"
_EXCERPTS = "only the start of each prompt, and each call's target and error"


def conversation_notes(
    about: Mapping[str, Any], origins: Mapping[str, int], total: int, *, keeps_text: bool
) -> list[str]:
    """Of `total` entries, `origins` counts those that were `read`, `lost` and `withheld`."""
    held = _held(has_messages=about["has_messages"], keeps_text=keeps_text)
    notes = []
    if not about["has_transcript"] and about["agent_id"] == "main":
        agents_only = "Only the transcripts of this session's agents were seen, and not its own."
        notes.append("Only the result of this run was saved." if about["printed"] else agents_only)
    elif not about["has_transcript"]:
        source = "This agent's own transcript was never seen"
        notes.append(f"{source}. This is what its parent recorded." if about["has_messages"] else f"{source}. {held}")
    elif origins["lost"] and not origins["read"]:
        notes.append(f"The transcript is gone or was replaced. {held} {_CLEANUP}")
    elif origins["lost"]:
        notes.append(f"The transcript no longer has {origins['lost']:,} of {total:,} entries. {held}")
    if withheld := origins["withheld"]:
        notes.append(
            f"{withheld:,} of {total:,} entries had text that was forgotten, and show what the database holds."
        )
    if about["forked_from"] and about["agent_id"] == "main":
        hint = f" `tt show {about['forked_from'][:8]}` shows the history that it copied."
        notes.append(hinted("This session is a fork.", hint))
    if about["continues_session_id"] and about["agent_id"] == "main":
        hint = f" `tt show {about['continues_session_id'][:8]}` shows how it was made."
        notes.append(hinted("This session carries out a plan.", hint))
    return notes


def search_notes(gone: Mapping[str, bool], unreadable: int, *, keeps_text: bool) -> list[str]:
    """`gone` has the sessions whose transcripts are gone, and whether the database has their messages."""
    notes = []
    for has_messages in (True, False):
        if count := sum((kept and keeps_text) == has_messages for kept in gone.values()):
            held = _held(has_messages=has_messages, keeps_text=keeps_text)
            notes.append(f"Not searched in full: {plural(count, 'session')} with transcripts gone. {held}")
    if unreadable:
        notes.append(f"Not searched in full: {plural(unreadable, 'session')} with a transcript that could not be read.")
    return notes


def _held(*, has_messages: bool, keeps_text: bool) -> str:
    if has_messages:
        return f"The database has {_WORDS}."
    return f"The database has {_EXCERPTS}{'' if keeps_text else ', since `keep_text` is false'}."
