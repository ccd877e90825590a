"""Reads what a headless run printed, by writing it out as a transcript. All else then treats it as one.

As with a compressed file, stored positions are offsets in that text, and the file is read afresh when it changes.
"""

import os
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, NamedTuple, cast

import orjson

from transcript_tools.claude_code.layout import Owner, identify
from transcript_tools.claude_code.printed.log import Log, looks_like_log
from transcript_tools.claude_code.printed.translation import translate
from transcript_tools.files.opening import open_file
from transcript_tools.files.repair import Damage

_UNKNOWN_SHAPE = Damage(
    "unreadable",
    "It looks like a log of Claude Code, but holds none of its messages as they are printed. "
    "Save them as JSON, one a line or as one array, with nothing around them",
)


class Translated(NamedTuple):
    """`damage` has the log's own line numbers, and None for the whole of it. Without messages there is no `owner`."""

    text: BinaryIO
    owner: Owner | None
    damage: list[tuple[int | None, Damage]]


def as_transcript(file: BinaryIO) -> Translated | None:
    """None if nothing in the file looks like Claude Code's."""
    if not looks_like_log(file):
        return None
    from transcript_tools.files.compressed import ALWAYS_BYTES

    log, owner = Log(file), None
    text = cast(BinaryIO, SpooledTemporaryFile(ALWAYS_BYTES))  # noqa: SIM115
    for record in translate(log):
        owner = owner or Owner(record["sessionId"])
        try:
            text.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
        except orjson.JSONEncodeError:
            log.note(Damage("too-deep", "The line is nested too deeply"))
    text.seek(0)
    return Translated(text, owner, log.damage if owner or log.damage else [(None, _UNKNOWN_SHAPE)])


def open_transcript(path: str) -> BinaryIO:
    """The text that a stored file's positions refer to."""
    file = open_file(path)
    if not identify(path, file, file.seek(0, os.SEEK_END)) and (translated := as_transcript(file)):
        file.close()
        return translated.text
    file.seek(0)
    return file
