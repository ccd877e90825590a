"""A program's arguments split into options and operands, by the usual conventions."""

from collections.abc import Collection, Sequence

# A label for the report, and the paths written: none if it only reads, None if that is unknown.
Outcome = tuple[str, list[str] | None]


def split_options(
    arguments: Sequence[str], valued: Collection[str] = (), *, leading: bool = False
) -> tuple[dict[str, str], list[str]]:
    """Options with their values ("" if none), and operands. `-rf` gives `-r` and `-f`.

    `valued` are the options that take a value, also whole words such as `-len`. With `leading`, the first
    operand ends the options, as it does for a program that runs another.
    """
    options: dict[str, str] = {}
    operands: list[str] = []
    rest = iter(arguments)
    for word in rest:
        if word == "--":
            break
        if word.startswith("--") or (word in valued and len(word) > 2):
            name, equals, value = word.partition("=")
            options[name] = next(rest, "") if name in valued and not equals else value
        elif word.startswith("-") and word != "-":
            for index, letter in enumerate(word[1:], start=2):
                name = "-" + letter
                if name in valued:
                    options[name] = word[index:] or next(rest, "")
                    break
                options[name] = ""
        else:
            operands.append(word)
            if leading:
                break
    return options, [*operands, *rest]
