"""All the programs that a command line runs: behind wrappers, in `find -exec`, and in the text of `sh -c`."""

from collections.abc import Iterator

from transcript_tools.shell.grammar import ShellSyntaxError
from transcript_tools.shell.options import split_options
from transcript_tools.shell.syntax import HOLE, Step, locate, parse_shell
from transcript_tools.shell.wrappers import Inner, program_name, split_find, unwrap

SHELL_PROGRAMS = ("bash", "sh", "zsh", "dash", "ksh")
_MAX_WRAPPERS = 8


def unfold(step: Step, depth: int = 0) -> Iterator[Step | str]:
    """A step for each program, whose first word is its name, and then one without words for the redirections.

    A string in between says why something that runs cannot be seen.
    """
    if step.words:
        yield from _programs(step._replace(outputs=[]) if step.outputs else step, depth)
    if step.outputs:
        yield step._replace(words=[])


def inline_script(program: str, arguments: list[str]) -> str | None:
    """The commands that `eval` or a shell is given as text."""
    if program == "eval":
        return " ".join(arguments)
    if program in SHELL_PROGRAMS:
        options, operands = split_options(arguments, ("-o", "-O"), leading=True)
        if "-n" in options:  # Checks the syntax and runs nothing.
            return ""
        if "-c" in options and operands:
            return operands[0]
    return None


def unfold_script(text: str, cwd: str | None, depth: int = 0, *, conditional: bool = False) -> Iterator[Step | str]:
    try:
        steps = parse_shell(text, cwd)
    except ShellSyntaxError as error:
        yield str(error)
        return
    for step in steps:
        yield from unfold(step._replace(conditional=True) if conditional else step, depth)


def _programs(step: Step, depth: int) -> Iterator[Step | str]:
    program, arguments = program_name(step.words[0]), step.words[1:]
    if depth > _MAX_WRAPPERS:
        yield "the command is too complex"
    elif HOLE in program:
        yield "the program is only known at run time"
    elif (inner := unwrap(program, arguments)) is not None:
        yield from _inner(step, inner, depth)
    else:
        yield step if program == step.words[0] else step._replace(words=[program, *arguments])
        if program == "find":
            for inner in split_find(arguments)[2]:
                yield from _inner(step, inner, depth)
        elif script := inline_script(program, arguments):
            yield from unfold_script(script, step.cwd, depth + 1, conditional=step.conditional)


def _inner(step: Step, inner: Inner, depth: int) -> Iterator[Step | str]:
    if inner.words:
        cwd = locate(inner.folder, step.cwd) if inner.folder else step.cwd
        yield from _programs(step._replace(words=inner.words, cwd=cwd), depth + 1)
