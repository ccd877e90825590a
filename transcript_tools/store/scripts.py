"""The SQL files of the store, by their paths from this folder."""

import os
from functools import cache

_FOLDER = os.path.dirname(__file__)


@cache
def script(name: str) -> str:
    with open(os.path.join(_FOLDER, name), encoding="utf-8") as file:
        return file.read()


def derive_scripts() -> list[str]:
    """The steps from facts to public rows, in order."""
    names = sorted(os.listdir(os.path.join(_FOLDER, "derive", "steps")))
    return [script(f"derive/steps/{name}") for name in names if name.endswith(".sql")]
