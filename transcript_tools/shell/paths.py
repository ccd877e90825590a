"""Paths from a transcript, handled as text: they may come from any system, and need not exist here.

Results use forward slashes, also for Windows (`C:/work/a.txt`). `~` and `$TMPDIR` stay as roots, since
their values on the other machine are unknown.
"""

import posixpath
import re

_WINDOWS = re.compile(r"[A-Za-z]:(?:[\\/]|$)|\\\\")
_ROOTED = re.compile(r"/|~|\$TMPDIR(?:/|$)")
_GIT_BASH_DRIVE = re.compile(r"/(?:cygdrive/)?([A-Za-z])(?=/|$)")
_MACOS_ALIAS = re.compile(r"^/private(?=/(?:tmp|var)(?:/|$))")
_TEMPORARY = re.compile(
    r"(?:/tmp|/var/tmp|/dev/shm|/var/folders/[^/]+/[^/]+/T|\$TMPDIR|~/AppData/Local/Temp"
    r"|(?i:(?:[a-z]:|/[a-z]|/mnt/[a-z])/(?:users/[^/]+/appdata/local|windows)/temp|[a-z]:/te?mp))(?=/|$)"
)


def resolve_path(path: str, cwd: str | None) -> str | None:
    """`path` made absolute and free of `..`; None if it is relative and `cwd` is unknown."""
    if cwd and _WINDOWS.match(cwd):
        path = path.replace("\\", "/") if not _WINDOWS.match(path) else path
        if drive := _GIT_BASH_DRIVE.match(path):
            path = f"{drive[1]}:{path[drive.end() :]}"
    if not (_ROOTED.match(path) or _WINDOWS.match(path)):
        if not cwd or not (_ROOTED.match(cwd) or _WINDOWS.match(cwd)):
            return None
        path = f"{cwd.rstrip('/')}/{path}"
    if _WINDOWS.match(path):
        path = path.replace("\\", "/")
        if path[1] == ":":
            return path[:2].upper() + posixpath.normpath("/" + path[2:].lstrip("/"))
    elif path[0] != "/":
        root = path.partition("/")[0]
        path = posixpath.normpath(path)
        return path if path.startswith(root) else None
    return posixpath.normpath(path)


def is_inside(path: str, folder: str) -> bool:
    """Whether the absolute `path` is `folder` or below it. Case matters, except on Windows."""
    return (_comparable(path, folder) + "/").startswith(_comparable(folder, path) + "/")


def is_temporary(path: str, project: str | None) -> bool:
    """Whether the absolute `path` is in a temporary folder and apart from `project`, which may be in one."""
    root = _TEMPORARY.match(_comparable(path, project))
    if not root:
        return False
    if not project:
        return True
    if not _TEMPORARY.match(_comparable(project, None)):
        return True  # Even if the project is `/` or the home folder, and so contains it.
    return not (is_inside(path, project) or is_inside(project, path))


def _comparable(path: str, beside: str | None) -> str:
    path = (resolve_path(path, beside) if _ROOTED.match(path) or _WINDOWS.match(path) else None) or path
    windows = path[1:2] == ":" or path.startswith("//")
    return (path.casefold() if windows else _MACOS_ALIAS.sub("", path)).rstrip("/")
