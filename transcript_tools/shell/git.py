"""Which uses of git change a repository."""

from transcript_tools.shell.commands import Command
from transcript_tools.shell.options import Outcome, split_options
from transcript_tools.shell.programs import valued_options
from transcript_tools.shell.syntax import HOLE
from transcript_tools.words import names

# Fetching adds objects, but nobody would call it an edit.
READS = names("""
    annotate blame cat-file check-attr check-ignore cherry count-objects describe diff diff-files diff-index
    diff-tree fetch for-each-ref fsck grep help log ls-files ls-remote ls-tree merge-base merge-tree name-rev
    range-diff rev-list rev-parse shortlog show show-branch show-ref status var verify-commit verify-tag
    version whatchanged
""")
_WRITES = names("""
    add am apply checkout cherry-pick clean commit filter-branch merge mv pull push rebase reset restore
    revert rm switch update-index update-ref
""")
# These change the repository, and no file of the checkout.
LEAVES_FILES = frozenset(
    f"git {command}"
    for command in names("add branch commit config init notes push reflog remote tag update-index update-ref")
)
# Commands with verbs of their own: those that read ("" is none at all), and those that write.
_VERBS = {
    "stash": ({"list", "show"}, {"", "push", "save", "pop", "apply", "drop", "clear", "branch"}),
    "remote": ({"", "show", "get-url"}, {"add", "remove", "rm", "rename", "set-url"}),
    "worktree": ({"", "list"}, {"add", "remove", "move", "prune"}),
    "submodule": ({"", "status", "summary"}, {"add", "update", "init", "deinit"}),
    "reflog": ({"", "show", "HEAD"}, {"expire", "delete"}),
    "notes": ({"", "list", "show"}, {"add", "append", "edit", "remove"}),
    "bisect": ({"log"}, {"start", "good", "bad", "reset", "run"}),
}
_REHEARSALS = {
    **{command: {"-n"} for command in ("add", "clean", "mv", "push", "rm", "worktree")},
    "commit": {"--short", "--porcelain", "--long"},
    "rebase": {"--show-current-patch"},
}
_LISTING = names("-l --list --contains --no-contains --merged --no-merged --points-at -a -r -v -n --all")


def git_effect(git: Command) -> Outcome:
    """A label such as `git commit`, and the paths written: none if it reads, None if unknown."""
    command, *rest = split_options(git.arguments, valued_options("git"), leading=True)[1] or [""]
    label = f"git {command}".rstrip()
    if not command or (command in READS and "--output" not in git.options):
        return label, []
    folder, targets = repository(git), _targets(command, rest)
    if not targets:
        return label, targets
    rooted = ("/", "~", "$", HOLE)
    return label, [t if t.startswith(rooted) or t[1:2] == ":" else f"{folder}/{t}" for t in targets]


def repository(git: Command) -> str:
    """The folder that it works in, as it was written."""
    general, words = split_options(git.arguments, valued_options("git"), leading=True)
    if git.arguments[: -len(words)].count("-C") > 1:
        general["-C"] = HOLE
    return general.get("--work-tree") or general.get("--git-dir") or general.get("-C") or "."


def _targets(command: str, rest: list[str]) -> list[str] | None:
    options, operands = split_options(rest, valued_options(f"git {command}") - {"-c", "-C"})
    given = options.keys()
    if command in READS:
        return [options["--output"]] if options.get("--output") else []
    if given & {"--dry-run", "--help", "-h"} or given & _REHEARSALS.get(command, set()):
        return []
    if command == "symbolic-ref":
        return ["."] if len(operands) > 1 or given & {"-d", "--delete"} else []
    if command == "checkout" and not rest:
        return []
    if command in ("branch", "tag", "config") and not given and any(w.startswith(HOLE) for w in operands[:1]):
        return None  # The variable may hold an option.
    if command == "apply" and given & {"--check", "--stat", "--numstat", "--summary"}:
        return ["."] if "--apply" in given else []
    if command in _WRITES:
        return ["."]
    if command == "init":
        return operands[:1] or ["."]
    if command == "clone":
        return operands[-1:] if len(operands) > 1 else ["."]
    if command == "branch":
        changes = given & {"-d", "-D", "-m", "-M", "--delete", "--move", "--unset-upstream"}
        return ["."] if changes or (operands and not given & _LISTING) else []
    if command == "tag":
        return ["."] if operands and not given & (_LISTING - {"-a"}) else []
    if command == "config":
        return _config(rest)
    if command in _VERBS:
        reads, writes = _VERBS[command]
        verb = operands[0] if operands else ""
        if verb in writes:
            return operands[1:2] or ["."] if command == "worktree" else ["."]
        return [] if verb in reads else None
    return None  # An alias, or upkeep such as `gc`.


def _config(rest: list[str]) -> list[str]:
    options, operands = split_options(rest, ("-f", "--file", "--blob", "--type", "--default"))
    if any(name.startswith("--get") for name in options) or operands[:1] in (["get"], ["list"]):
        return []
    if len(operands) < 2 and not options.keys() & {"--unset", "--unset-all", "--remove-section"}:
        return []
    return [options.get("-f") or options.get("--file") or ("~/.gitconfig" if "--global" in options else ".")]
