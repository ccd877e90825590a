"""What any call wrote, from its columns alone."""

import pytest

from transcript_tools.claude_code.writes import files_written


@pytest.mark.parametrize(
    ("tool", "target", "paths", "judged"),
    [
        ("Edit", "a.py", ["/p/a.py"], True),
        ("Bash", "cd src && touch a /tmp/b", ["/p/src/a", "/tmp/b"], True),
        ("Monitor", "make > log", ["/p/log"], False),
        ("Read", "/p/a.py", [], True),
        ("Task", "Explore", [], True),
        ("Write", None, [], False),
        ("PowerShell", "Remove-Item a", [], False),
        ("mcp__files__save", "/p/a.py", [], False),
    ],
)
def test_the_paths_and_whether_they_are_all(tool, target, paths, judged):
    writes, doubts = files_written(tool, target, "/p")
    assert ([write.path for write in writes], not doubts) == (paths, judged)
