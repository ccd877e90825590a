import subprocess
import sys

import pytest
import typer
from typer.core import TyperCommand

from transcript_tools.cli import COMMANDS, build
from transcript_tools.cli.parsing import TEXTS
from transcript_tools.errors import InvalidOption


@pytest.mark.parametrize("name", COMMANDS)
def test_the_quick_way_gives_the_values_that_typer_gives(name, monkeypatch):
    command = typer.main.get_command(build([name])).commands[name]
    required = ["x" for each in command.params if each.required]
    texts = [each for each in command.params if each.name in TEXTS]
    words = [
        word
        for each in texts
        for word in ([each.opts[0], " 007 "] * (1 + each.multiple) if each.opts[0][0] == "-" else ["007"])
    ]

    def values(arguments):
        try:
            return repr(sorted(command.make_context(name, [*required, *arguments]).params.items()))
        except Exception as error:
            return repr(error)

    lines = [[], words, ["one", "too", "many"], ["--nonsense"], ["--root"]]
    quick = [values(line) for line in lines]
    monkeypatch.setattr(type(command), "parse_args", TyperCommand.parse_args)
    assert quick == [values(line) for line in lines]


def test_an_everyday_report_does_not_load_pydantic(history):
    history.session().say()
    history.write()
    code = "import atexit, sys; atexit.register(lambda: print('pydantic' in sys.modules))"
    code += "; import transcript_tools.__main__"
    done = subprocess.run([sys.executable, "-c", code, "turns", *history.options], capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()[-1]) == (0, "False")


@pytest.mark.parametrize("option", ["--since", "--format", "--db", "--limit"])
def test_an_option_that_takes_one_value_refuses_a_second(option):
    command = typer.main.get_command(build(["usage"])).commands["usage"]
    assert command.make_context("usage", ["--source", "a", "--source=b"]).params["source"] == ["a", "b"]
    with pytest.raises(InvalidOption, match=f"^{option} takes one value, and was given 2"):
        command.make_context("usage", [option, "1", f"{option}=2"])
