"""The rules. Each module here is one, and is found by being here.

Its name is the rule's, and the first line of its docstring says what it finds. Its `check` takes a
`History` and yields `Finding`, `Checked` and `Unchecked` values. Keyword-only parameters are its thresholds.
"""

from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import NamedTuple

from transcript_tools.audit.finding import Result


class Rule(NamedTuple):
    name: str
    summary: str
    thresholds: dict[str, float]
    check: Callable[..., Iterable[Result]]
    is_own: bool = False  # Whether it comes from audit.toml.


@cache
def all_rules() -> dict[str, Rule]:
    rules = {}
    for found in iter_modules(__path__):
        module, name = import_module(f"{__name__}.{found.name}"), found.name.replace("_", "-")
        summary = (module.__doc__ or "").partition("\n")[0]
        rules[name] = Rule(name, summary, module.check.__kwdefaults__ or {}, module.check)
    return rules
