"""Where our own files are, and how the user's TOML files are read."""

import os
from typing import Any

import platformdirs

from transcript_tools.errors import InvalidInput

StrPath = str | os.PathLike[str]
_APP = "transcript-tools"


def data_folder() -> str:
    return platformdirs.user_data_dir(_APP, appauthor=False)


def cache_folder() -> str:
    return platformdirs.user_cache_dir(_APP, appauthor=False)


def history_file() -> str:
    """The user's own database."""
    return os.path.join(data_folder(), "history.duckdb")


def status_folder() -> str:
    """Where the status line keeps its figures."""
    return os.path.join(data_folder(), "statusline")


def settings_file(name: str = "settings.toml") -> str:
    return os.path.join(platformdirs.user_config_dir(_APP, appauthor=False), name)


def read_text(path: StrPath) -> str:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return file.read()
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8. Save it as UTF-8.") from None


def load_toml(path: StrPath) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InvalidInput(f"{path} is not valid TOML: {error}.") from None


def settings() -> dict[str, Any]:
    """All of settings.toml; empty if there is no such file."""
    return load_toml(settings_file()) if os.path.exists(settings_file()) else {}
