"""What to audit for, from options and from a TOML file."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from transcript_tools.audit.finding import SEVERITIES, Severity
from transcript_tools.audit.own_rules import OwnRule
from transcript_tools.audit.rules import Rule, all_rules
from transcript_tools.claude_code.definitions.definition import type_key
from transcript_tools.config import StrPath, load_toml, read_text, settings_file
from transcript_tools.errors import InvalidInput, InvalidOption, NotFound
from transcript_tools.shell.risks import KINDS

_KEYS = ("rule", "ignore", "agents", "thresholds", "fail-on", "risky", "baseline", "severity", "budgets", "rules")
_RULE_KEYS = ("query", "severity", "fix", "summary")
_BUDGETS = ("session", "day", "month")


class Settings(NamedTuple):
    """No `rules` means all. An entry of `ignore` is `RULE` or `RULE:AGENT_TYPE`; a threshold's key is `RULE.NAME`.

    `risky` are the user's own patterns for risky commands, as they stand inside `Bash(…)`. `severities` are by rule or
    by kind of risky command, and `budgets` by source and scope.
    """

    rules: Sequence[str] = ()
    ignore: Sequence[str] = ()
    agents: Sequence[str] = ()
    thresholds: Mapping[str, float] = MappingProxyType({})
    fail_on: str | None = None
    risky: Sequence[str] = ()
    baseline: str | None = None
    severities: Mapping[str, Severity] = MappingProxyType({})
    budgets: Mapping[str, Mapping[str, float]] = MappingProxyType({})
    own_rules: Sequence[OwnRule] = ()
    writes_baseline: bool = False  # Then the baseline accepts nothing.

    @property
    def watches_sources(self) -> bool:
        """Whether the audit is plainly one that recurs, or was asked about quiet sources."""
        named = [*self.rules, *self.severities, *(key.partition(".")[0] for key in self.thresholds)]
        return bool(self.baseline or self.writes_baseline) or "quiet-source" in named

    def known(self) -> dict[str, Rule]:
        return all_rules() | {own.name: own.as_rule() for own in self.own_rules}

    def chosen(self) -> list[Rule]:
        return [r for r in self.known().values() if r.name in (self.rules or [r.name]) and r.name not in self.ignore]

    def ignored_types(self, rule: Rule) -> set[str]:
        entries = (entry.partition(":") for entry in self.ignore)
        return {type_key(agent_type) for name, _, agent_type in entries if name == rule.name}

    def thresholds_of(self, rule: Rule) -> dict[str, float]:
        return {name: self.thresholds.get(f"{rule.name}.{name}", value) for name, value in rule.thresholds.items()}

    def check(self) -> None:
        """Refuse what is misspelt, which would otherwise let an audit pass."""
        rules = self.known()
        for name in [*self.rules, *(entry.partition(":")[0] for entry in self.ignore)]:
            if name not in rules:
                raise InvalidOption(f"There is no rule {name!r}. The rules: {', '.join(rules)}.")
        known = [f"{rule.name}.{name}" for rule in rules.values() for name in rule.thresholds]
        for key, value in self.thresholds.items():
            if key not in known:
                raise InvalidOption(f"There is no threshold {key!r}. The thresholds: {', '.join(known)}.")
            if not _is_amount(value):
                raise InvalidOption(f"The threshold {key} must be a number, 0 or more.")
        if self.fail_on not in (None, *SEVERITIES):
            raise InvalidOption(f"Cannot fail on {self.fail_on!r}. Choose error, warning or info.")
        for name, severity in self.severities.items():
            if name not in rules and name not in KINDS:
                raise InvalidOption(f"{name!r} is neither a rule nor one of these risky commands: {', '.join(KINDS)}.")
            if severity not in SEVERITIES:
                raise InvalidOption(f"The severity of {name} must be error, warning or info.")


def with_file(given: Settings, path: StrPath | None = None) -> Settings:
    """`given` on top of a TOML file; without `path`, of the user's `audit.toml` if there is one."""
    file = settings_file("audit.toml") if path is None else os.path.expanduser(path)
    if path is None and not os.path.exists(file):
        given.check()
        return given
    kept = _read(file)
    # A rule that is asked for by name runs, even if the file ignores it.
    ignore = [*(entry for entry in kept.ignore if entry not in given.rules), *given.ignore]
    thresholds = {**kept.thresholds, **given.thresholds}
    agents = [*given.agents, *kept.agents]
    merged = kept._replace(
        rules=given.rules or kept.rules,
        ignore=ignore,
        agents=agents,
        thresholds=thresholds,
        fail_on=given.fail_on or kept.fail_on,
        risky=(*given.risky, *kept.risky),
        baseline=given.baseline or kept.baseline,
    )
    merged.check()
    return merged


def _read(path: str) -> Settings:
    if not os.path.exists(path):
        raise NotFound(f"The settings file {path} does not exist.")
    table = load_toml(path)
    try:
        if unknown := [key for key in table if key not in _KEYS]:
            raise InvalidInput(f"There is no setting {unknown[0]!r}. The settings: {', '.join(_KEYS)}.")
        settings = Settings(
            _names(table, "rule"),
            _names(table, "ignore"),
            _paths(table, "agents", path),
            _thresholds(table.get("thresholds", {})),
            table.get("fail-on"),
            tuple(map(_pattern, _names(table, "risky"))),
            next(iter(_paths(table, "baseline", path)), None),
            _table(table, "severity"),
            {source: _budget(source, budget) for source, budget in _table(table, "budgets").items()},
            tuple(_own_rule(name, fields, path) for name, fields in _table(table, "rules").items()),
        )
        settings.check()
    except InvalidInput as error:
        raise InvalidInput(f"{path}{',' if str(error).startswith('line ') else ':'} {error}") from None
    return settings


def _names(table: Mapping[str, Any], key: str) -> list[str]:
    value = table.get(key, [])
    names = value if isinstance(value, list) else [value]
    if not all(isinstance(name, str) for name in names):
        raise InvalidInput(f"`{key}` must be a list of strings.")
    return names


def _paths(table: Mapping[str, Any], key: str, file: str) -> list[str]:
    return [os.path.join(os.path.dirname(file), os.path.expanduser(each)) for each in _names(table, key)]


def _table(table: Mapping[str, Any], key: str) -> dict[str, Any]:
    if not isinstance(value := table.get(key, {}), dict):
        raise InvalidInput(f"`{key}` must be a table, as in [{key}{'.NAME' if key == 'rules' else ''}].")
    return value


def _is_amount(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < math.inf


def _budget(source: str, budget: object) -> dict[str, float]:
    if not isinstance(budget, dict) or budget.keys() - _BUDGETS or not all(map(_is_amount, budget.values())):
        raise InvalidInput(f"Give the budget of {source} in dollars for a session, day or month, as in {{day = 50}}.")
    return budget


def _own_rule(name: str, fields: Any, path: str) -> OwnRule:
    text = read_text(path)
    start = re.search(rf"""(?m)^[ \t]*(?:\[\s*)?(?:rules\s*\.\s*)["']?{re.escape(name)}["']?\s*[]=.]""", text)
    start = start or re.search(re.escape(name), text)
    offset = start.start() if start else 0
    mistake = None
    if not re.fullmatch(r"[a-z][a-z0-9-]*", name) or name in all_rules() or name in KINDS:
        mistake = "needs a name of its own, in lower-case letters, digits and `-`"
    elif not isinstance(fields, dict) or not all(isinstance(value, str) for value in fields.values()):
        mistake = "must be a table of strings"
    elif unknown := fields.keys() - _RULE_KEYS:
        mistake = f"has no setting {min(unknown)!r}. The settings: {', '.join(_RULE_KEYS)}"
    elif missing := [key for key in _RULE_KEYS[:3] if not fields.get(key)]:
        mistake = f"needs a `{missing[0]}`"
    elif fields["severity"] not in SEVERITIES:
        mistake = "needs the severity error, warning or info"
    if mistake:
        line = text.count("\n", 0, offset) + 1
        raise InvalidInput(f"line {line}: The rule {name} {mistake}.")
    opening = re.compile(r"""\bquery\s*=\s*(?:(?:"{3}|'{3})\n)?""").search(text, offset)
    line = text.count("\n", 0, opening.end() if opening else offset) + 1
    summary = fields.get("summary", "A rule of your own.")
    return OwnRule(name, summary, fields["query"], fields["severity"], fields["fix"], path, line)


def _pattern(text: str) -> str:
    pattern = rule[1] if (rule := re.fullmatch(r"\s*Bash\((.*)\)\s*", text, re.DOTALL)) else text
    if not pattern.strip() or re.search(r"&&|\|\||\s\|\s|;\s", pattern):  # It would never match.
        raise InvalidInput(f"{text!r} in `risky` must be one command, such as 'terraform apply *'.")
    return pattern


def _thresholds(table: object) -> dict[str, float]:
    if not isinstance(table, dict) or not all(isinstance(values, dict) for values in table.values()):
        raise InvalidInput("Write each threshold under [thresholds], as in `retry-loop.failures = 5`.")
    return {f"{rule}.{name}": value for rule, values in table.items() for name, value in values.items()}
