"""Masks one string in all stored text, and marks the records that held it. The string itself is never written."""

import io
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from transcript_tools.claude_code.layout import is_record
from transcript_tools.claude_code.printed import open_transcript
from transcript_tools.claude_code.records.values import string
from transcript_tools.errors import InvalidOption, TranscriptToolsError
from transcript_tools.facts.tables import TABLES
from transcript_tools.facts.types import EXCERPT_CHARS, Field
from transcript_tools.files.lines import MAX_LINE_BYTES, Lines
from transcript_tools.files.walk import storable
from transcript_tools.secrets.masking import mask
from transcript_tools.secrets.patterns import ESCAPE
from transcript_tools.store.connection import Connection, transaction
from transcript_tools.store.database import Database
from transcript_tools.store.erase import masked_records, texts
from transcript_tools.store.erase.forget import removing
from transcript_tools.store.erase.other_databases import clear_caches, left_elsewhere, other_caches
from transcript_tools.store.erase.rewrite import request_rewrite
from transcript_tools.store.erase.texts import FORGOTTEN, FREE_TEXT, TEXT_DIGESTS

_LEAST_CHARS = 4
_NAMES_ONLY = ("cwd", "gitBranch")  # Every record has them, and neither `show` nor `search` takes them for its text.
_FOLDERS = ("cwd",)  # A folder names its project, which later sessions would not share with the masked ones.
_CONTEXT_CHARS = 30
_OUR_WORDS = ("scope", "absent_at", "kind")  # In a definition's fields.
_ALL_TEXT = (
    "SELECT table_name, column_name FROM duckdb_columns() WHERE schema_name = '_facts' AND data_type = 'VARCHAR'"
)
_RECORDS_AT = """
SELECT DISTINCT digest FROM _facts.records AS r JOIN hits USING (file_id)
WHERE r.pos - (origin = 'echo')::INTEGER = hits.pos
UNION SELECT digest FROM _facts.records JOIN hits USING (file_id, uuid)
"""


class Unwanted:
    """A string, in each spelling that it may be stored in. It stays inside a longer word, and inside `folders`."""

    def __init__(self, text: str, folders: Iterable[str] = ()) -> None:
        text = text.strip().replace("\r\n", "\n")
        if len(text) < _LEAST_CHARS or storable(text) != text:
            raise InvalidOption(f"The text to forget must have at least {_LEAST_CHARS} characters, in UTF-8.")
        spellings = {
            text,
            text.replace("\n", "\r\n"),
            json.dumps(text)[1:-1],
            json.dumps(text, ensure_ascii=False)[1:-1],
        }
        # A part of it may be a secret that is masked already.
        if len(re.sub(r"REDACTED_\w+", "", stored := mask(pl.Series([text]))[0])) >= 2 * _LEAST_CHARS:
            spellings.add(stored)
        self.spellings = sorted(spellings, key=len, reverse=True)
        kept = sorted((folder for folder in folders if text in folder), key=len, reverse=True)
        self._pattern = re.compile(
            "|".join([*map(re.escape, kept), f"({'|'.join(map(_as_whole_word, self.spellings))})"])
        )
        lines = text.split("\n") if "\n" in text else []
        self.lines = [Unwanted(line) for line in lines if len(line.strip()) >= _LEAST_CHARS]
        # JSON may escape anything but letters and digits.
        self.word: bytes = max(re.findall(rb"[A-Za-z0-9]*", text.encode()), key=len)

    def masked(self, text: str) -> str:
        return self._pattern.sub(lambda found: FORGOTTEN if found[1] else found[0], text)

    def change(self, column: str, field: Field, values: pl.Series) -> pl.Series:
        """The values of a stored column, masked."""
        if column in _FOLDERS:
            return values
        if column == "error_cause":  # It is one line of an error, and so may be one line of the string.
            for line in self.lines:
                values = line.change("", field, values)
        rows = values.str.contains_any([spelling[:_LEAST_CHARS] for spelling in self.spellings]).arg_true()
        new = [self._in_text(value, field.chars) if field.chars else self._in_name(value) for value in values[rows]]
        return values.clone().scatter(rows, new) if new else values

    def in_definition(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: item if key in _OUR_WORDS else self.in_definition(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.in_definition(item) for item in value]
        return self._in_text(value, EXCERPT_CHARS) if isinstance(value, str) else value

    def _in_text(self, text: str, limit: int) -> str:
        """A text that was cut at its limit may end with the start of the string."""
        masked = self.masked(text)
        if len(text) >= limit:
            for spelling in self.spellings:
                start = masked.find(spelling[:_LEAST_CHARS], max(len(masked) - len(spelling), 0))
                while start >= 0 and not spelling.startswith(masked[start:]):
                    start = masked.find(spelling[:_LEAST_CHARS], start + 1)
                if start >= 0:
                    return masked[:start] + FORGOTTEN
        return masked

    def _in_name(self, name: str) -> str:
        """Some names are a JSON object, and must remain one."""
        masked = self.masked(name)
        if masked == name or not name.startswith('{"'):
            return masked
        with suppress(ValueError):
            return json.dumps(json.loads(masked), ensure_ascii=False)
        return name


def _as_whole_word(text: str) -> str:
    """A pattern for `text`. A plain word or number is not found in a longer one, but is after `-p`, `\\n` or `%3D`."""
    if text.isdecimal():
        return rf"(?:(?<!\d)|(?<=%2\d)){text}(?!\d)"
    if not text.isalpha() or text.lower() == text.upper():  # Chinese has neither cases nor spaces.
        return re.escape(text)
    before, after = ("[A-ZÀ-Þ]", "[A-ZÀ-Þ]") if text.isupper() else (r"[^\W\d_]", "[a-zß-ÿ]")
    start = "" if text.istitle() else rf"(?:(?<!{before})|(?<=[-\\].)|(?<=%\d.))"
    return f"{start}{text}(?!{after})"


class TextScope(NamedTuple):
    """Where a string was found: in how many records and definitions of the named database, and in which caches."""

    unwanted: Unwanted
    records: int
    caches: list[str]
    in_transcripts: dict[str, list[int]]  # By database, the digests of the records whose lines have it.
    changes: Counter[tuple[str, str]]  # How often each kind of text or name would read so, around the mask.


def find_text(database: Database, text: str) -> TextScope:
    """Changes nothing."""
    with database.open(despite_settings=True) as connection:
        folders = connection.execute("SELECT DISTINCT folder FROM sessions WHERE folder IS NOT NULL").fetchall()
    unwanted, in_transcripts, caches, changes = Unwanted(text, (folder for (folder,) in folders)), {}, [], {}

    def count(database: Database) -> int:
        with database.open(despite_settings=True) as connection:
            in_transcripts[database.path] = _in_transcripts(connection, unwanted)
            changes[database.path] = _find_holders(connection, unwanted, in_transcripts[database.path])
            records: int = connection.execute("SELECT count(DISTINCT digest) FROM holders").fetchall()[0][0]
            definitions = connection.execute("SELECT DISTINCT fields FROM _facts.definitions").fetchall()
        for (fields,) in definitions:
            if (masked := unwanted.in_definition(json.loads(fields))) != json.loads(fields):
                changes[database.path].update(
                    ("definition", _around(text)) for text in _strings(masked) if FORGOTTEN in text
                )
                records += 1
        return records

    for cache in other_caches(database):
        try:
            caches += [cache.path] if count(cache) else []
        except TranscriptToolsError:  # It may hold it. Clearing it will say what is wrong.
            caches.append(cache.path)
    return TextScope(unwanted, count(database), caches, in_transcripts, changes[database.path])


def forget_text(database: Database, scope: TextScope) -> list[str]:
    """Gives a sentence for each thing that is left."""

    holding = [*scope.caches, database.path] if scope.records else scope.caches

    def clear(database: Database) -> None:
        if database.path in holding:
            with removing(database) as connection:
                _mask(connection, scope.unwanted, scope.in_transcripts.get(database.path, []))

    left = clear_caches(clear, database)
    clear(database)
    if scope.in_transcripts[database.path]:
        left.append("The transcripts still have it. If it is a password or a key, change it.")
    with database.open(despite_settings=True) as connection:
        if _count_anywhere(connection, scope.unwanted):
            left.append("It stays where it is part of a longer word, a project's folder or an id.")
    return left + left_elsewhere(database, lambda connection: _count_anywhere(connection, scope.unwanted))


def _mask(connection: Connection, unwanted: Unwanted, in_transcripts: list[int]) -> None:
    with transaction(connection):
        request_rewrite(connection)
        _find_holders(connection, unwanted, in_transcripts)
        _scramble_digests(connection)
        masked_records.mark_records(connection, "FROM holders")
        masked_records.mark_definitions(connection, texts.change_definitions(connection, unwanted.in_definition))
        for table in TABLES:
            for column, field in texts.text_columns(table).items():
                texts.change_column(connection, table, column, partial(unwanted.change, column, field))


def _find_holders(connection: Connection, unwanted: Unwanted, in_transcripts: list[int]) -> Counter[tuple[str, str]]:
    """Fill the table `holders` with each record that has it, and the group of `columns` in which. Gives the changes."""
    changes: Counter[tuple[str, str]] = Counter()
    connection.execute(
        "CREATE OR REPLACE TEMP TABLE holders AS SELECT unnest(?::UBIGINT[]) AS digest, ? AS columns",
        [in_transcripts, FREE_TEXT],
    )
    for table in TABLES:
        for column, field in texts.text_columns(table).items():
            for changed in texts.changes(connection, table, column, partial(unwanted.change, column, field)):
                texts.make_temporary(connection, "changed", changed.select("file_id", "pos"))
                connection.execute(
                    "INSERT INTO holders SELECT digest, ? FROM _facts.records SEMI JOIN changed USING (file_id, pos)",
                    [texts.group_of(column, field)],
                )
                changes.update((texts.group_of(column, field), _around(text)) for text in changed["new"])
    return changes


def _around(masked: str) -> str:
    """The first mask, and the rest of its line on either side, cut short."""
    before, _, after = masked.partition(FORGOTTEN)
    before, after = before.rpartition("\n")[2], after.partition("\n")[0]
    before = f"…{before[-_CONTEXT_CHARS:]}" if len(before) > _CONTEXT_CHARS else before
    return before + FORGOTTEN + (f"{after[:_CONTEXT_CHARS]}…" if len(after) > _CONTEXT_CHARS else after)


def _scramble_digests(connection: Connection) -> None:
    """With the text around it, the digest of a prompt or an input would let a short string be guessed.

    Equal digests stay equal, since they link an agent to its task. The salt is thrown away.
    """
    salt = os.urandom(16).hex()
    for column in TEXT_DIGESTS:
        tables = [table for table, fields in TABLES.items() if column in fields]
        rows = " UNION ALL ".join(f"SELECT file_id, pos, {column} AS value FROM _facts.{table}" for table in tables)
        found = f"SELECT digest, value FROM ({rows}) JOIN _facts.records USING (file_id, pos)"
        connection.execute(f"""
            CREATE OR REPLACE TEMP TABLE telling AS SELECT DISTINCT value FROM ({found})
            WHERE value IS NOT NULL AND digest IN (SELECT digest FROM holders WHERE columns = '{FREE_TEXT}');
            INSERT INTO holders SELECT digest, '{column}' FROM ({found}) WHERE value IN (FROM telling)
        """)
        for table in tables:
            connection.execute(
                f"UPDATE _facts.{table} SET {column} = md5_number_lower(? || {column}) "
                f"WHERE {column} IN (FROM telling)",
                [salt],
            )


def _count_anywhere(connection: Connection, unwanted: Unwanted) -> int:
    """How many values of any kind have it."""
    count = 0
    for table, column in connection.execute(_ALL_TEXT).fetchall():
        has_it = " OR ".join(f"contains(replace(\"{column}\", '{FORGOTTEN}', ' '), ?)" for _ in unwanted.spellings)
        query = f"SELECT count(*) FROM _facts.{table} WHERE {has_it}"
        count += connection.execute(query, unwanted.spellings).fetchall()[0][0]
    return count


def _in_transcripts(connection: Connection, unwanted: Unwanted) -> list[int]:
    """The records whose lines have it. `show` and `search` read more of a record than is stored."""
    query = (
        "SELECT file_id, path FROM _facts.files WHERE NOT superseded AND path IS NOT NULL AND session_id IS NOT NULL"
    )
    hits = [
        (file_id, *hit) for file_id, path in connection.execute(query).fetchall() for hit in _in_file(path, unwanted)
    ]
    schema = pl.Schema({"file_id": pl.Int32, "pos": pl.Int64, "uuid": pl.String})
    texts.make_temporary(connection, "hits", pl.DataFrame(hits, schema, orient="row"))
    return [digest for (digest,) in connection.execute(_RECORDS_AT).fetchall()]


def _in_file(path: str, unwanted: Unwanted) -> Iterator[tuple[int, str | None]]:
    with suppress(OSError), open_transcript(path) as file:
        start = 0
        while line := file.readline(MAX_LINE_BYTES):
            if unwanted.word in line or b"\\u001" in line:  # A colour code may stand inside it.
                for pos, record in Lines(io.BytesIO(line), 0, len(line), len(line), is_record):
                    text = "\n".join(_strings({key: value for key, value in record.items() if key not in _NAMES_ONLY}))
                    if any(unwanted.masked(part) != part for part in (text, re.sub(ESCAPE, "", text))):
                        yield start + pos, string(record.get("uuid")) or None
            start += len(line)


def _strings(value: Any) -> Iterator[str]:
    """Every text and number in a JSON value."""
    rest = [value]
    while rest:
        value = rest.pop()
        if isinstance(value, dict | list):
            rest += value.values() if isinstance(value, dict) else value
        elif value is not None:
            yield str(value)
