"""Which of a command's writes count, and a quick test for commands that only read."""

import re

from transcript_tools.shell.git import LEAVES_FILES, READS
from transcript_tools.shell.paths import is_inside, is_temporary
from transcript_tools.shell.programs import READERS
from transcript_tools.shell.verdict import Verdict

# Where Claude Code itself tells an agent to keep notes and plans.
_NOTES = re.compile(r"/\.claude[^/]*/(?:agent-memory(?:-local)?|plans|projects/[^/]+/memory)(?:/|$)")
_FOLDER_MAKERS = ("mkdir", "rmdir")
_TREE_CHANGERS = ("git", "gh", "unzip", "bun", "cargo", "go", "mix", "npm", "pnpm", "poetry", "uv", "yarn")

_WORD = r"""(?:(?:[\w./~:=,+@%*?^-]|'[^']*'|"(?:[^"$`\\]|\\[^$`\n])*")+|2>&1|2>/dev/null)"""
_GIT_WORD = r"(?:[\w./~:^]+|-\w*|--(?:oneline|stat|short|cached)|2>&1)"
_PROGRAMS, _GIT_VERBS = ("|".join(sorted(filter(str.isalnum, programs))) for programs in (READERS, READS))
_READ = rf"(?:(?:{_PROGRAMS})(?: +{_WORD})*|git (?:{_GIT_VERBS})(?: +{_GIT_WORD})*)"
# Matches whole commands in which `judge` would find neither a write nor a doubt, and is far quicker. It is for DuckDB.
ONLY_READS = rf"{_READ}(?: *(?:&&|\|\|?|;) *{_READ})*"


def without_scratch(verdict: Verdict, project: str | None) -> Verdict:
    """Without memory, plans and the temporary files outside `project`. Writes with no path remain."""
    kept = (w for w in verdict.writes if not (w.path and (is_temporary(w.path, project) or _NOTES.search(w.path))))
    return Verdict(tuple(kept), verdict.doubts)


def named_files(verdict: Verdict, cwd: str | None) -> Verdict:
    """With only the writes that name a file. One to a pattern or a whole tree, as by `git pull`, becomes a doubt."""
    named, doubts = [], list(verdict.doubts)
    for write in verdict.writes:
        reason, path = write
        if reason in LEAVES_FILES or reason in _FOLDER_MAKERS:
            continue
        changes_tree = reason.partition(" ")[0] in _TREE_CHANGERS or reason == "tar -x"
        if not path or "*" in path or changes_tree or (cwd and is_inside(cwd, path)):
            doubts.append(f"`{reason}` does not name the files that it writes")
        else:
            named.append(write)
    return Verdict(tuple(named), tuple(doubts))
