"""The user's settings.toml. Each feature checks its own table."""

import os
from typing import Any

from transcript_tools.errors import InvalidInput
from transcript_tools.store.locations import settings_file


def settings_path() -> str:
    return settings_file("settings.toml")


def settings_table(name: str) -> dict[str, Any]:
    """The table `[name]`; empty if there is none, or no file."""
    path = settings_path()
    if not os.path.exists(path):
        return {}
    import tomllib

    try:
        with open(path, encoding="utf-8-sig") as file:
            table = tomllib.loads(file.read()).get(name, {})
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InvalidInput(f"{path} is not valid TOML: {error}.") from None
    if not isinstance(table, dict):
        raise InvalidInput(f"{path}: `{name}` must be a table. Start it with a line [{name}].")
    return table
