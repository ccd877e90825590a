"""Any text gets a verdict."""

import shlex

from hypothesis import given, settings
from hypothesis import strategies as st

from transcript_tools.shell.parts import outside_patterns
from transcript_tools.shell.verdict import Verdict, judge
from transcript_tools.shell.writes import without_scratch

TOKENS = r"""
    rm cp jq rg sed awk git find xargs env eval bash cd pushd popd mktemp tar curl gh ruff npm python config branch
    for in do done if then fi case esac function -c -i -o -C -m -exec -- - a /tmp ~ .. C:\ a= a+= $a ${a:- $(
    $(( <( ( ) { } {} {a,b} [ ] [[ ]] ` ' " \ ; ;; & && | > >> >& 2>&1 < << <<- <<< EOF # ! * é
"""
PIECES = st.sampled_from([*TOKENS.split(), "\n", "\r\n", "\0", "\ud800", "\U0010ffff", "''"])
COMMANDS = st.builds(str.join, st.sampled_from([" ", ""]), st.lists(PIECES, max_size=12))


@settings(max_examples=600)
@given(COMMANDS | st.text(), st.sampled_from([None, "", "/p", r"C:\p", "p"]))
def test_any_text_gets_a_verdict_that_can_be_stored(command, cwd):
    verdict = without_scratch(judge(command, cwd, excused=("git *",)), cwd)
    assert (
        b"\0"
        not in "".join([*verdict.doubts, *(write.reason + (write.path or "") for write in verdict.writes)]).encode()
    )
    assert outside_patterns(command, ["*"]).parts == ()
    assert all("\0" not in part.program for part in outside_patterns(command, ["git *"]).parts)


@settings(max_examples=300)
@given(COMMANDS | st.text())
def test_quoted_text_never_writes(text):
    assert judge(f"grep {shlex.quote(text)} f", "/p").writes == ()
    assert judge(f"cat <<'END'\n{text}\nEND", "/p").writes == ()


def test_nesting_deeper_than_python_allows():
    assert judge("echo $(" * 600 + "ls" + ")" * 600, "/p") == Verdict()


def test_a_value_that_keeps_doubling_is_dropped():
    assert judge("a=xx;" + "a=$a$a;" * 200 + "rm $a", "/p").writes == (("rm", None),)
