"""Filler that reads like code, test output and prose."""

import zlib
from collections.abc import Sequence

from transcript_tools.sample.dice import Dice

VERBS = ("load", "merge", "check", "build", "apply", "parse", "store", "split", "fetch", "refresh", "cancel")
FIELDS = ("id", "status", "total", "created_at", "owner", "region", "version", "count", "label", "expires_at")
CODE = (
    'def {verb}_{a}({a}: {A}, limit: int = {n}) -> list[{B}]:\n    """Each {b} that the {a} refers to."""',
    "    {b}s = [{verb}_{b}(row) for row in {a}.{b}s if row.{field}]",
    '    if {a}.{field} is None:\n        raise {A}Error(f"cannot {verb} {b} {{{b}.id}}")',
    "    for {b} in db.query({B}).filter_by({field}={a}.{field}).limit({n}):\n        {verb}({b})",
    '    log.info("{verb} {a} → %s", {b}.{field})',
    "    # The {a} may change while we {verb} its {b}.",
    "    {a}.{field} = {b}.{field} or settings.{a}_{field}",
    "    return sorted({b}s, key=lambda {b}: {b}.{field})[:{n}]\n",
)
TESTS = (
    "tests/test_{a}.py::test_{verb}_{b}_keeps_{field} PASSED",
    "tests/test_{a}.py::test_{verb}_without_{b}[{n}] PASSED",
)
PROSE = (
    "`{verb}_{a}` reads `{field}` before the {b} is saved.",
    "The {a} and its {b} are written in one transaction.",
    "Nothing checks `{B}.{field}` when we {verb} the {a}.",
    "Line {n} of `{a}.py` is the only caller of `{verb}_{b}`.",
    "A missing {b} leaves the {a}'s `{field}` as it was.",
)


class Text:
    """Stocks of lines about a project's nouns, made once, so that a long text costs only a slice."""

    def __init__(self, dice: Dice, nouns: Sequence[str]) -> None:
        self._dice = dice
        self._nouns = nouns
        self._code = self._stock(CODE, 1500)
        self._tests = self._stock(TESTS, 400)
        self._prose = self._stock(PROSE, 200)

    def file(self, path: str, lines: int) -> list[str]:
        """The same path always starts with the same lines."""
        return _slice(self._code, zlib.crc32(path.encode()), lines)

    def code(self, lines: int) -> list[str]:
        return self._any(self._code, lines)

    def tests(self, lines: int) -> str:
        return "\n".join(self._any(self._tests, lines))

    def prose(self, sentences: int) -> str:
        return " ".join(self._any(self._prose, sentences))

    def _any(self, stock: list[str], lines: int) -> list[str]:
        return _slice(stock, self._dice.between(0, len(stock)), lines)

    def _stock(self, templates: Sequence[str], count: int) -> list[str]:
        dice, lines = self._dice, []
        for _ in range(count):
            a, b = dice.pick(self._nouns), dice.pick(self._nouns)
            words = {"a": a, "b": b, "A": a.title(), "B": b.title(), "n": dice.between(2, 400)}
            text = dice.pick(templates).format(**words, verb=dice.pick(VERBS), field=dice.pick(FIELDS))
            lines += text.split("\n")
        return lines


def _slice(stock: list[str], start: int, lines: int) -> list[str]:
    start %= len(stock) - lines
    return stock[start : start + lines]
