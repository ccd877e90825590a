"""Finds a program's subcommand, such as `docker compose down`, also behind options."""

from collections.abc import Container
from typing import NamedTuple

from transcript_tools.claude_code.tools import names
from transcript_tools.shell.options import split_options

# The options that say where or on what a program works. They take a value, and may come before the subcommand.
_PLACES = names("""
    -C -F -R -c -f -n -p -w --context --cwd --dir --env-file --file --filter --kubeconfig --namespace --prefix --profile
    --project-name --region --repo --workspace
""")
_LONGEST = 3


class Subcommand(NamedTuple):
    """`pattern` is that of a permission rule for it, as it was written."""

    name: str
    pattern: str


def find_subcommand(words: list[str], known: Container[str]) -> Subcommand | None:
    """Which of the `known` names the words start with, once `python -m` and options are left out."""
    program, *arguments = words[2:] if words[0] in ("python", "python3") and words[2:] and words[1] == "-m" else words
    named = [program, *split_options(arguments, _PLACES)[1]]
    for start in (named[:length] for length in range(1, _LONGEST + 1)):
        if (name := " ".join(start)) in known:
            spread = "*".join(dict.fromkeys([words[0], *start]))
            return Subcommand(name, f"{name} *" if words[: len(start)] == start else f"{spread}*")
    return None


def sign_of(name: str) -> str:
    """A regular expression that finds every command with that subcommand."""
    return r"\b" + r"\s[^;|&]*\b".join(name.split()) + r"\b"
