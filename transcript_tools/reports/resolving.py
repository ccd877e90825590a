"""What the filters that a user gave mean in one database."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from itertools import chain
from typing import Any

import duckdb

from transcript_tools.errors import InvalidOption, NotFound
from transcript_tools.reports.filters import Filters, Moment
from transcript_tools.store.connection import Connection, knows_zone
from transcript_tools.store.query import Values, query
from transcript_tools.words import hinted

_AGO = re.compile(r"(\d{1,4})([hdw])")
_DAY = re.compile(r"\d{8}|\d{4}-\d\d-\d\d")
_LATEST = "SELECT max(ended_at) FROM selected_sessions"
# Where clocks go back from 01:00, midnight comes twice and DuckDB takes the second. The instant after
# the previous day's last is then the earlier one.
_DAY_BOUNDS = """
SELECT make_timestamptz(min(start)), make_timestamptz(max(start) - 1)
FROM (
    SELECT least(
        epoch_us(midnight::TIMESTAMPTZ), epoch_us((midnight - INTERVAL 1 SECOND)::TIMESTAMPTZ) + 1000000
    ) AS start
    FROM (SELECT unnest([$1::DATE, $1::DATE + 1])::TIMESTAMP AS midnight)
)
"""


def resolve(connection: Connection, filters: Filters, *, one_project: bool = False) -> dict[str, Any]:
    """The values of the filters in use. Also sets the zone in which the connection cuts days.

    A filter by name gives a list, but one `session` stays its id; several are `sessions`. A name that several
    folders end in selects them all, unless `one_project` is demanded.
    """
    given: dict[str, Any] = {name: value for name, value in filters.items() if value is not None}
    if "tz" in given:
        _set_zone(connection, given.pop("tz"))
    meanings: dict[str, Callable[[str], list[str]]] = {
        "project": lambda name: _projects(connection, name, one_project),
        "session": lambda prefix: [session_id(connection, prefix)],
        "source": lambda label: [_one("source", label, [s for s in _values(connection, "source") if s == label])],
        "agent_type": lambda name: [_agent_type(connection, name)],
        "model": lambda name: _models(connection, name),
    }
    values: dict[str, Any] = {}
    for name, value in given.items():
        if name in ("since", "until"):
            values[name] = span(connection, value)[name == "until"]
            continue
        each = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        meant = [meanings[name](str(one)) for one in each]
        values[name] = list(dict.fromkeys(chain(*meant)))
        if name == "project" and (ambiguous := [projects for projects in meant if projects[1:]]):
            values["ambiguous"] = ambiguous
    if "session" in values:
        ids = values.pop("session")
        values |= {"session": ids[0]} if len(ids) == 1 else {"sessions": ids}
    return values


def selection_notes(values: Values) -> list[str]:
    """What a user should know of how the filters were understood."""
    return [
        f"That name fits {len(projects)} projects, and all are selected: {some_of(projects)}."
        for projects in values.get("ambiguous", ())
    ]


def ended_outside(connection: Connection, values: Values) -> datetime | None:
    """If only the period leaves no session, when the latest of the others ended."""
    if values.keys().isdisjoint(("since", "until")) or query(connection, _LATEST, values).rows[0][0]:
        return None
    latest: datetime | None = query(connection, _LATEST, {**values, "since": None, "until": None}).rows[0][0]
    return latest


def period_notes(connection: Connection, values: Values) -> list[str]:
    ended = ended_outside(connection, values)
    return [f"No session falls in this period. The latest one ended on {ended:%Y-%m-%d}."] if ended else []


def some_of(names: list[str]) -> str:
    return ", ".join(names[:4]) + (", …" if names[4:] else "")


def _set_zone(connection: Connection, name: str) -> None:
    with suppress(duckdb.Error):
        connection.execute("SET SESSION TimeZone = ?", [name])
        if knows_zone(connection):
            return
    raise InvalidOption(f"Unknown time zone {name!r}. Use a name such as Europe/Berlin.")


def session_id(connection: Connection, prefix: str) -> str:
    """The one session whose id starts with `prefix`."""
    sql = "SELECT session_id FROM sessions WHERE starts_with(session_id, ?) ORDER BY 1"
    ids = [row[0] for row in connection.execute(sql, [prefix]).fetchall()]
    return _one("session", prefix, [prefix] if prefix in ids else ids)


def span(connection: Connection, moment: Moment) -> tuple[datetime, datetime]:
    """The first and last instant of a day, or twice the same one if `moment` has a time."""
    if not isinstance(moment, date):
        moment = _parse(connection, str(moment).strip().lower())
    if isinstance(moment, datetime):
        instant: datetime = connection.execute("SELECT ?::TIMESTAMPTZ", [moment]).fetchall()[0][0]
        return instant, instant
    first, last = connection.execute(_DAY_BOUNDS, [moment]).fetchall()[0]
    return first, last


def _parse(connection: Connection, text: str) -> date | datetime:
    today: date = connection.execute("SELECT current_date").fetchall()[0][0]
    if text in ("today", "yesterday"):
        return today if text == "today" else today - timedelta(days=1)
    if ago := _AGO.fullmatch(text):
        if ago[2] == "h":
            return datetime.now().astimezone() - timedelta(hours=int(ago[1]))
        return today - timedelta(int(ago[1]) * (7 if ago[2] == "w" else 1))
    try:
        moment = date.fromisoformat(text) if _DAY.fullmatch(text) else datetime.fromisoformat(text.upper())
        if 1 < moment.year < 9999:
            return moment
    except ValueError:
        pass
    raise InvalidOption(f"{text!r} is not a date. Use 2026-06-01, 20260601, 2026-06-01T14:30, today, yesterday or 7d.")


def _values(connection: Connection, column: str) -> list[str]:
    sql = f"SELECT DISTINCT {column} FROM sessions WHERE {column} IS NOT NULL ORDER BY 1"
    return [row[0] for row in connection.execute(sql).fetchall()]


def _projects(connection: Connection, given: str, only_one: bool) -> list[str]:
    projects = _values(connection, "project")
    given = given[0].upper() + given[1:] if given[1:2] == ":" else given
    name, local = given.rstrip("/\\") or given, os.path.expanduser(given)
    in_folder = """
        SELECT DISTINCT project FROM sessions
        WHERE folder IN (repository_folder($1::VARCHAR), repository_folder($2::VARCHAR)) ORDER BY 1
    """
    places = [os.path.abspath(local), os.path.realpath(local)]
    matches = (
        [p for p in projects if p == name]
        or [row[0] for row in connection.execute(in_folder, places).fetchall()]
        or [p for p in projects if p.replace("\\", "/").endswith("/" + name.replace("\\", "/"))]
    )
    return matches if matches and not only_one else [_one("project", given, matches)]


def _one(what: str, given: str, matches: list[str]) -> str:
    if not matches:
        raise NotFound(hinted(f"No {what} matches {given!r}.", " `tt sessions` lists what there is."))
    if len(matches) > 1:
        raise NotFound(f"{given!r} fits {len(matches)} {what}s ({some_of(matches)}). Give more of it.")
    return matches[0]


def _models(connection: Connection, given: str) -> list[str]:
    """The model of that name, or else all whose names contain it."""
    wanted, names = connection.execute(
        "SELECT canonical_model(?), (SELECT list(DISTINCT model_name) FROM turns WHERE model_name IS NOT NULL)", [given]
    ).fetchall()[0]
    names = names or []
    found = [wanted] if wanted in names else [name for name in names if _spells(wanted, name)]
    priced = "SELECT DISTINCT model FROM prices"
    if not found and not any(_spells(wanted, name) for (name,) in connection.execute(priced).fetchall()):
        families = [part for name in names for part in name.split("-")[1:2]]
        _refuse_misspelt("model", given, [*names, *(name.removeprefix("claude-") for name in names), *families])
    return found


def _spells(wanted: str, model: str) -> bool:
    return wanted.replace(".", "-") in model.replace(".", "-")


def _agent_type(connection: Connection, given: str) -> str:
    known = "SELECT agent_type FROM agents WHERE agent_type IS NOT NULL UNION SELECT name FROM definitions"
    names = [name for (name,) in connection.execute(known).fetchall() if name]
    if given.lower() not in map(str.lower, names):
        _refuse_misspelt("agent type", given, names)
    return given


def _refuse_misspelt(what: str, given: str, known: list[str]) -> None:
    """A name that is like no other may be right, and only have no runs yet."""
    from difflib import get_close_matches

    spellings = {name.lower().rpartition(":")[2]: name for name in sorted(known)} | {
        name.lower(): name for name in known
    }
    if near := get_close_matches(given.lower()[:100], spellings, n=1, cutoff=0.75):
        raise NotFound(f"No {what} matches {given!r}. Did you mean {spellings[near[0]]!r}?")
