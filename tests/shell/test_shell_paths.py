"""Paths from other machines."""

import pytest

from transcript_tools.shell.paths import is_inside, resolve_path


@pytest.mark.parametrize(
    ("path", "cwd", "resolved"),
    [
        ("a/../b", "/p", "/p/b"),
        ("/a/./b/", None, "/a/b"),
        ("a", None, None),
        ("~/a", "/p", "~/a"),
        ("~/../a", "/p", None),
        (r"a\b", r"c:\work", "C:/work/a/b"),
        ("/d/a", r"C:\work", "D:/a"),
        ("/d/a", "/p", "/d/a"),
    ],
)
def test_resolve_path(path, cwd, resolved):
    assert resolve_path(path, cwd) == resolved


@pytest.mark.parametrize(
    ("folder", "inside", "outside"),
    [
        ("/p", "/p", "/p2/a"),
        ("/p/", "/p/a", "/P/a"),
        ("/tmp/p", "/private/tmp/p/a", "/tmp/p/../a"),
        (r"C:\Work", "c:/work/a", "D:/work/a"),
    ],
)
def test_is_inside(folder, inside, outside):
    assert is_inside(inside, folder)
    assert not is_inside(outside, folder)
