"""The user's settings that the public tables depend on: the keys of settings.toml, and prices.csv.

A database remembers their values. While one cannot be read its last value holds, so a typo never stops a sync.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from transcript_tools import config
from transcript_tools.errors import InvalidInput
from transcript_tools.store.settings import prices
from transcript_tools.store.settings.endpoints import endpoint_macro
from transcript_tools.store.settings.projects import naming_macro

PRICES = "prices.csv"
_KEEP_TEXT = "keep_text"  # No table depends on it, and each database has its own choice.


# For each key of settings.toml: its default, and the function that checks a value and gives the SQL that applies it.
_KEYS: dict[str, tuple[Any, Callable[[Any], str]]] = {
    "projects": ({}, naming_macro),
    "endpoints": ({}, endpoint_macro),
}


class Settings(NamedTuple):
    values: dict[str, Any]  # By key; under PRICES, the rows of that file.
    faults: list[str]  # Why some of them are earlier ones.
    keep_text: bool | None  # None while it cannot be read.

    def sql(self) -> str:
        return ";".join(to_sql(self.values[key]) for key, (_, to_sql) in _KEYS.items())


def read_settings(meta: Mapping[str, str]) -> Settings:
    """The settings for a database with this `meta`."""
    last = json.loads(meta.get("settings", "{}"))
    values: dict[str, Any] = {key: default for key, (default, _) in _KEYS.items()}
    for key in _KEYS.keys() & last.keys():
        with suppress(InvalidInput):  # An earlier release may have allowed more.
            values[key] = _checked(key, last[key])
    values[PRICES] = last.get(PRICES, [])
    faults: list[str] = []
    keep_text = None
    with _noting(faults):
        given, known = config.settings(), [*_KEYS, _KEEP_TEXT]
        if unknown := [key for key in given if key not in known]:
            faults.append(
                f"{config.settings_file()}: there is no setting {unknown[0]!r}. The settings: {', '.join(known)}."
            )
        else:  # A key that is absent beside an unknown one may be that one, misspelt.
            given = {key: default for key, (default, _) in _KEYS.items()} | {_KEEP_TEXT: True} | given
        for key in filter(given.__contains__, _KEYS):
            with _noting(faults):
                values[key] = _checked(key, given[key])
        if type(given.get(_KEEP_TEXT, True)) is not bool:
            raise InvalidInput(f"{config.settings_file()}: `{_KEEP_TEXT}` must be true or false, without quotes.")
        keep_text = given.get(_KEEP_TEXT)
    with _noting(faults):
        values[PRICES] = prices.own_rows()
    return Settings(values, faults, keep_text)


def _checked(key: str, value: object) -> object:
    default, to_sql = _KEYS[key]
    if isinstance(default, dict) and not isinstance(value, dict):
        raise InvalidInput(f"{config.settings_file()}: `{key}` must be a table. Start it with a line [{key}].")
    to_sql(value)
    return value


@contextmanager
def _noting(faults: list[str]) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        faults.append(str(error))
    except OSError as error:
        faults.append(f"{error.filename} cannot be read: {error.strerror}.")
