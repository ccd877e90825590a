"""Parses the usual command lines without loading pydantic, which Typer checks every value with.

That import is a sixth of a report's time, and neither text nor a default needs a check.
"""

from typing import Any

from transcript_tools.cli.files import as_options
from transcript_tools.cli.help import SectionedCommand
from transcript_tools.errors import InvalidOption
from transcript_tools.reports.filters import FILTER_HELP

TEXTS = frozenset({"id", "agent", "root", "db", "by", "sort", *FILTER_HELP})  # In every command that has them.


class QuickCommand(SectionedCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        args = as_options(self, ctx, args)
        parsed, extra, order = self.make_parser(ctx).parse_args(args.copy())
        for each in order:  # Typer would keep the last, and drop the others without a word.
            if order.count(each) > 1 and not (
                each.multiple or getattr(each, "is_flag", False) or ctx.resilient_parsing
            ):
                raise InvalidOption(f"{each.opts[0]} takes one value, and was given {order.count(each)}.")
        given = {name: value for name, value in parsed.items() if value is not None}
        if extra or ctx.resilient_parsing or given.keys() - TEXTS or any(each.required for each in self.params):
            return super().parse_args(ctx, args)
        ctx.params = {each.name: each.default for each in self.params} | given
        return []
