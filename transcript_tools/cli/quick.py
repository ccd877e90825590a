"""Commands that take text, a format and an absent option as they come.

Typer checks every value with pydantic, whose import alone is a sixth of a report's time.
"""

import inspect
from typing import Any

from typer.core import TyperCommand, TyperGroup

from transcript_tools.cli.options import Format


class QuickGroup(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _shorten_checks(self, ctx)
        return super().parse_args(ctx, args)


class QuickCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _shorten_checks(self, ctx)
        return super().parse_args(ctx, args)


def _shorten_checks(command: Any, context: Any) -> None:
    declared = inspect.signature(command.callback).parameters.values()
    annotations = {p.name: getattr(p.annotation, "__origin__", None) for p in declared}  # The type in `Annotated`.
    for parameter in command.get_params(context):
        parameter.process_value = _shortened(parameter, annotations.get(parameter.name))


def _shortened(parameter: Any, annotation: object) -> Any:
    check = parameter.process_value
    is_text = annotation in (str, str | None, list[str] | None) and not parameter.callback

    def process_value(context: Any, value: Any) -> Any:
        if value is None:
            return check(context, value) if parameter.required else None
        if annotation is Format and value in Format.__members__:
            return Format(value)
        return value if is_text else check(context, value)

    return process_value
