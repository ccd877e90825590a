"""What a shell user expects of any command."""

import os
import signal
import subprocess
import sys
import sysconfig
from importlib.metadata import version

import pytest
from builder import COMMAND
from platforms import needs_bash, needs_installation, needs_signals, needs_terminal

from transcript_tools.cli import COMMANDS, build


@needs_installation
def test_version(tt):
    assert tt("--version").stdout == f"transcript-tools {version('transcript-tools')}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_one_sentence_and_an_example(name, capsys):
    build([name])([name, "--help"], standalone_mode=False)
    summary = capsys.readouterr().out.split("\n\n")
    assert summary[1].endswith(".") and ". " not in summary[1]
    assert any(paragraph.strip().startswith(f"Example: tt {name}") for paragraph in summary)


@needs_bash
@pytest.mark.parametrize("program", ["tt", "transcript-tools"])
def test_installed_completion_works_in_bash(program):
    script = f"""
        {program} --install-completion > /dev/null && source ~/.bashrc
        function=$(complete -p {program} | cut -d' ' -f5)
        offer() {{ COMP_WORDS=({program} "$@"); COMP_CWORD=$#; $function {program}; echo "${{COMPREPLY[*]}}"; }}
        offer ses; offer export --incl; offer export --as p
    """
    env = os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    offered = subprocess.check_output(["bash", "-c", script], env=env, text=True)
    assert offered == "session sessions\n--include-text\nparquet perfetto\n"


def test_another_programs_completion_variable_changes_nothing(history, tt):
    history.session().prompt("Fix the cart")
    history.write()
    assert tt(*history.options, env={"_OTHER_COMPLETE": "1"}).stdout.startswith("Fix the cart")


@needs_terminal
@pytest.mark.parametrize(
    ("env", "coloured"),
    [({}, True), ({"NO_COLOR": ""}, True), ({"NO_COLOR": "1", "FORCE_COLOR": "1"}, False), ({"TERM": "dumb"}, False)],
)
def test_colour_on_a_terminal(env, coloured):
    ours, theirs = os.openpty()
    subprocess.run([*COMMAND, "schema", "--limit", "1"], stdout=theirs, env=os.environ | {"TERM": "xterm"} | env)
    os.close(theirs)
    output = os.read(ours, 65536)
    os.close(ours)
    assert b"session_id" in output
    assert (b"\x1b" in output) == coloured


@pytest.mark.parametrize(
    "arguments",
    [["--help"], pytest.param(["--version"], marks=needs_installation), ["schema"], ["schema", "--format", "json"]],
)
def test_a_reader_that_has_gone_ends_the_command_quietly(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, *arguments], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


@needs_bash
@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ("sql 'SELECT 1' --db :memory: >&-", 0, ""),
        ("--help >&-", 0, ""),
        ("sql 'SELECT 1' --db new.duckdb --root . <&- >&- 2>&-", 0, ""),
        ("sql 'SELECT nonsense' --db :memory: 2>&-", 1, ""),
        ("schema 1</dev/null", 1, "error: Cannot write to standard output: Bad file descriptor.\n"),
        ("--help 1</dev/null", 1, "error: Bad file descriptor.\n"),
    ],
)
def test_a_stream_that_is_closed_or_cannot_be_written(line, status, said, tmp_path):
    done = subprocess.run(["bash", "-c", f'"$@" {line}', "-", *COMMAND], capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr) == (status, "", said)


@needs_bash
def test_head_takes_the_first_line():
    query = ["sql", "FROM range(100000)", "--db", ":memory:", "--format", "csv"]
    done = subprocess.run(["bash", "-c", 'set -o pipefail; "$@" | head -1', "-", *COMMAND, *query], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"range\n", b"")


@needs_signals
def test_ctrl_c_in_a_query_shows_no_traceback():
    code = """if True:
        import os, signal, threading
        from transcript_tools.cli import main
        from transcript_tools.store import user_sql

        def interrupted(*arguments, begin=user_sql.user_query):
            threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
            return begin(*arguments)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        user_sql.user_query = interrupted
        main()
    """
    endless = ["sql", "SELECT sum(hash(range)) FROM range(1000000000000)", "--db", ":memory:"]
    done = subprocess.run([sys.executable, "-c", code, *endless], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (-signal.SIGINT, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="needs names that are not UTF-8")
def test_bytes_that_are_not_text_in_an_argument_and_in_the_working_folder(tt, history, tmp_path):
    history.session().prompt("Fix the cart.")
    history.write()
    done = tt("turns", "--project", "caf\udce9", *history.options, status=2)
    assert done.stderr.splitlines()[-1] == "error: An argument holds bytes that are not UTF-8."
    (tmp_path / "caf\udce9").mkdir()
    assert tt(*history.options, cwd=tmp_path / "caf\udce9").stdout.splitlines()[0] == "Fix the cart."
