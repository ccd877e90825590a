"""The slow path, for a line that is not one JSON object: saves every whole record on it."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import orjson

Record = dict[str, Any]

_BLANK = re.compile(r"[\s\ufeff]*")
_FILLER = re.compile(r"[\s\ufeff\x00]*")
_OBJECT = re.compile(r'\{\s*"')
# A torn record fails once for each object that was open at the cut. More than this is not a transcript.
_MAX_FAILURES = 32
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)


class Damage(NamedTuple):
    """What was wrong with a line. `detail` never quotes it."""

    kind: str
    detail: str


def repair(line: bytes, is_record: Callable[[Record], bool]) -> tuple[list[Record], Damage | None]:
    """The records on `line`, and its damage. A blank line and a byte order mark are no damage."""
    text = line.decode(errors="replace")
    if _BLANK.fullmatch(text):
        return [], None
    try:
        value = orjson.loads(line.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError:
        pass
    else:
        return ([value], None) if type(value) is dict else ([], Damage("lost", "The line is not an object"))
    try:
        records, lost = _salvage(text, is_record)
    except RecursionError:
        return [], Damage("too-deep", "The line is nested too deeply")
    if lost or not records:
        cause = "Only NUL bytes" if not lost else "A record is cut off" if "{" in text else "Not JSON"
        return records, Damage("lost", f"{cause}; kept {len(records)} whole")
    if "\x00" in text:
        return records, Damage("repaired", "NUL bytes around a record")
    if len(records) > 1:
        return records, Damage("repaired", f"{len(records)} records on one line")
    return records, Damage("repaired", "Invalid text or numbers were replaced")


def embedded_objects(text: str) -> Iterator[tuple[int, int, Record | None]]:
    """The outermost whole objects in `text`, each with its start and end. None stands for one that is torn."""
    failures = at = 0
    while failures < _MAX_FAILURES and (found := _OBJECT.search(text, at)):
        try:
            value, at = _DECODER.raw_decode(text, found.start())
            # Python's parser lets half of a surrogate pair through, which no later stage accepts.
            value = orjson.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        except ValueError:
            value, failures, at = None, failures + 1, found.start() + 1
        yield found.start(), at, value


def _salvage(text: str, is_record: Callable[[Record], bool]) -> tuple[list[Record], bool]:
    records: list[Record] = []
    lost, at = False, 0
    for start, end, value in embedded_objects(text):
        lost = lost or value is None or not _FILLER.fullmatch(text, at, start)
        if value is not None and (not lost or is_record(value)):  # Behind a cut, it may be a part of the torn record.
            records.append(value)
        at = end
    return records, lost or not _FILLER.fullmatch(text, at)
