"""A shell command as the flat list of simple commands that it would run.

Words come without their quotes. A part whose value is only known at run time is `HOLE`. Literal
assignments and `cd` are followed, so that `d=/tmp/x; cd $d; touch a` can be placed.
"""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from tree_sitter import Node

from transcript_tools.shell.grammar import parse_tree
from transcript_tools.shell.options import split_options
from transcript_tools.shell.paths import resolve_path

HOLE = "\0"

_MAX_VALUE = 1024  # Or else `a=$a$a`, repeated, would fill the memory.

_ENVIRONMENT = {"HOME": "~", "TMPDIR": "$TMPDIR", "TMP": "$TMPDIR", "TEMP": "$TMPDIR"}
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(?::?-([^}]*))?\}")
_BRACES = re.compile(r"([^{}]*)\{([^{}]*,[^{}]*)\}([^{}]*)")
_TEST = re.compile(r"(?:\[\[?|test) ")
_BACKTICK = re.compile(r"(?<!\\)`")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_QUOTED_ESCAPE = re.compile(r'\\([$`"\\])')
_REDIRECTS = frozenset({"file_redirect", "heredoc_redirect", "herestring_redirect"})
_SUBSHELLS = frozenset({"subshell", "command_substitution", "process_substitution"})
_BRANCHES = frozenset({"if_statement", "case_statement", "while_statement", "for_statement"})
_UNHEARD = _BRANCHES | {"command_substitution", "process_substitution", "negated_command"}


class Step(NamedTuple):
    """A simple command: its words, the files its output goes to, where it runs, and its source.

    `words` is empty for the redirection of a group, as in `{ a; b; } > file`. `inputs` are the files behind
    its `<`, and `piped` says that it stands behind a `|`. `conditional` says that it stands behind a `||` or a
    `test … &&`, or in an `if`, a `case` or a `while`. `document` is the text of its heredoc or behind its `<<<`.
    `decides` says that the whole line succeeds only if it does, which is not so in `a | tail` or `a; b`.
    """

    words: list[str]
    outputs: list[str]
    cwd: str | None
    text: str
    inputs: Sequence[str] = ()
    piped: bool = False
    conditional: bool = False
    document: str = ""
    decides: bool = False


def parse_shell(command: str, cwd: str | None = None) -> list[Step]:
    """The steps of `command` on every branch, substitutions included, or raise `ShellSyntaxError`."""
    # The parser stops at a NUL. To it, an unset variable is as unknown as a hole.
    root, source = parse_tree(command.replace(HOLE, "${_}"))
    return _Walk(source, cwd).run(root)


def locate(word: str, cwd: str | None) -> str | None:
    """The path that a word names, with `*` for each hole; None if even its start is unknown."""
    return None if word.startswith(HOLE) else resolve_path(word.replace(HOLE, "*"), cwd)


class _Restore(NamedTuple):
    """The end of a subshell, which undoes a `cd`, or of a branch, which may not have been taken."""

    cwd: str | None
    certain: bool


class _Walk:
    """One pass in source order, on a stack of its own because commands nest deeper than Python does."""

    def __init__(self, source: bytes, cwd: str | None) -> None:
        self.source = source
        self.cwd = cwd
        self.variables = dict(_ENVIRONMENT)
        self.in_pipeline: set[int] = set()  # These run in subshells, where a `cd` has no lasting effect.
        self.pipe_ends: set[int] = set()  # Where the commands behind a `|` start.
        self.branches: list[range] = []  # The bytes of what may be skipped.
        self.unheard: list[range] = []  # The bytes of what can fail without failing the whole line.
        self.functions: set[str] = set()
        self.folders: list[str | None] = []  # The stack of `pushd`.
        self.steps: list[Step] = []
        self.pending: list[Node | _Restore] = []
        self.redirects: dict[int, list[Node]] = {}

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")

    def doubt(self, node: Node) -> None:
        """Note that `node` may run something that cannot be seen."""
        self.steps.append(Step([HOLE], [], self.cwd, self.text(node)))

    def run(self, root: Node) -> list[Step]:
        pending = self.pending
        pending += root.named_children[::-1]
        self.sequence(root)
        while pending:
            node = pending.pop()
            if isinstance(node, _Restore):
                self.cwd = node.cwd if node.certain or node.cwd == self.cwd else None
                continue
            kind = node.type
            redirects = self.redirects.pop(node.id, ()) if self.redirects else ()
            if kind == "command":
                self.command(node, [*node.named_children, *redirects] if redirects else node.named_children)
            elif kind == "redirected_statement":
                self.redirected(node, redirects)
            elif kind in _REDIRECTS:
                self.command(node, [node])
            else:
                self.compound(node, kind, redirects)
        return self.steps

    def sequence(self, node: Node) -> None:
        """Only the last statement gives its status, unless it is sent to the background."""
        parts = [child for child in node.children if child.type not in ("comment", ";", ")", "}")]
        if len(parts) > 1:
            self.unheard.append(range(node.start_byte, parts[-1].start_byte))

    def lose_status(self, node: Node, kind: str, children: list[Node]) -> None:
        if kind == "pipeline" and b"pipefail" not in self.source:
            first = children[0]
            # The grammar takes `a && b 2>&1 | c` for `(a && b) 2>&1 | c`.
            while first.type in ("redirected_statement", "list"):
                first = first.named_children[-1 if first.type == "list" else 0]
            self.unheard.append(range(first.start_byte, children[-1].start_byte))
        elif kind in ("subshell", "compound_statement"):
            self.sequence(node)
        elif kind in _UNHEARD or (kind == "list" and node.children[1].type == "||"):
            self.unheard.append(range(node.start_byte, node.end_byte))

    def redirected(self, node: Node, inherited: Sequence[Node]) -> None:
        body, *redirects = node.named_children
        redirects += inherited
        if body.type in _REDIRECTS:
            self.command(node, [body, *redirects])
            return
        self.pending.append(body)
        # The grammar hangs the redirection of `cd a && b > f` on the whole list, but it is b's alone.
        while body.type in ("list", "pipeline", "negated_command"):
            body = body.named_children[-1]
        self.redirects.setdefault(body.id, []).extend(redirects)

    def compound(self, node: Node, kind: str, redirects: Sequence[Node]) -> None:
        if redirects:
            self.command(node, redirects)
        if kind == "function_definition":  # Its body may never run, and its name may hide a program.
            self.functions.add(self.text(node.named_children[0]))
            self.doubt(node)
            return
        children = node.named_children
        if kind == "variable_assignment":
            value = self.word(children[1]) if len(children) > 1 else ""
            appends = node.children[1].type == "+="
            self.variables[self.text(children[0])] = HOLE if appends or len(value) > _MAX_VALUE else value
            return
        self.lose_status(node, kind, children)
        if kind in _SUBSHELLS or kind in _BRANCHES:
            self.pending.append(_Restore(self.cwd, kind in _SUBSHELLS))
        if kind in _BRANCHES and kind != "for_statement":
            self.branches.append(range(node.start_byte, node.end_byte))
        elif kind == "list" and (node.children[1].type == "||" or _TEST.match(self.text(children[0]))):
            self.branches.append(range(node.children[1].end_byte, node.end_byte))
        if kind == "for_statement":
            values = [self.word(value) for value in node.children_by_field_name("value")]
            self.variables[self.text(children[0])] = _any_of(values)
        for child in reversed(children):
            self.pending.append(child)
            if kind == "pipeline" and child.type == "command":
                self.in_pipeline.add(child.id)
        if kind == "pipeline":  # After a heredoc, even its first command stands behind a `|`.
            self.pipe_ends.update(child.start_byte for child in children if child.start_byte > node.start_byte)

    def command(self, node: Node, children: Sequence[Node]) -> None:
        words: list[str] = []
        outputs: list[str] = []
        inputs: list[str] = []
        document = ""
        for child in children:
            kind = child.type
            if kind == "concatenation" and (braces := _BRACES.fullmatch(self.text(child))):
                words += _expand(self.word(child)) if "$" not in braces[2] else [self.word(child)]
            elif kind == "command_name":
                words.append(self.word(child.children[0]))
            elif kind in _REDIRECTS:
                self.redirect(child, words, outputs, inputs)
                document = document if kind == "file_redirect" else self.document(child)
            elif kind in ("variable_assignment", "subshell"):
                self.pending += child.named_children[1:] if kind == "variable_assignment" else [child]
            elif kind != "comment":
                words.append(self.word(child))
        if words and words[0] in self.functions:
            words = [HOLE]
        start = node.start_byte
        conditional = any(start in branch for branch in self.branches) if self.branches else False
        piped = start in self.pipe_ends
        decides = not any(start in part for part in self.unheard)
        step = Step(words, outputs, self.cwd, self.text(node), inputs, piped, conditional, document, decides)
        self.steps.append(step)
        program, *arguments = (words[1:] if words[:1] in (["builtin"], ["command"]) else words) or [""]
        if program in ("cd", "pushd", "popd") and node.id not in self.in_pipeline:
            self.change_folder(program, arguments)
        elif program == "read":
            self.variables.update(dict.fromkeys(arguments, HOLE))

    def document(self, redirect: Node) -> str:
        if redirect.type == "herestring_redirect":
            return self.text(redirect.children[-1]).strip("'\"")
        return "".join(self.text(child) for child in redirect.children if child.type == "heredoc_body")

    def change_folder(self, program: str, arguments: list[str]) -> None:
        if program == "popd":
            self.cwd = self.folders.pop() if self.folders and not arguments else None
            return
        if program == "pushd":
            self.folders.append(self.cwd)
        default = "~" if program == "cd" else "-"
        target = next((word for word in arguments if word not in ("-L", "-P", "--")), default)
        folder = None if target == "-" else locate(target, self.cwd)
        self.cwd = folder if folder and len(folder) <= _MAX_VALUE else None

    def redirect(self, node: Node, words: list[str], outputs: list[str], inputs: list[str]) -> None:
        if node.type != "file_redirect":
            # The rest of a heredoc's first line is inside its node: arguments, redirections, `| tee f`.
            later = []
            expands = False
            for index, child in enumerate(node.children):
                if child.type == "file_redirect":
                    self.redirect(child, words, outputs, inputs)
                elif node.field_name_for_child(index) == "argument":
                    words.append(self.word(child))
                else:
                    later.append(child)
                if child.type == "heredoc_start":
                    expands = self.text(child).replace("_", "").isalnum()
                elif child.type == "heredoc_body" and expands and _BACKTICK.search(self.text(child)):
                    self.doubt(node)  # The grammar overlooks backticks here.
            self.pending += later[::-1]
            return
        operator, *rest = (child for child in node.children if child.type != "file_descriptor")
        targets = [self.word(child) for child in rest]
        if targets and not operator.type.endswith("-"):
            target = targets.pop(0)
            duplicates = operator.type == ">&" and (target.rstrip("-").isdigit() or target in ("-", HOLE))
            if ">" in operator.type and not duplicates and rest[0].type != "process_substitution":
                outputs.append(target)
            elif operator.type == "<" and rest[0].type != "process_substitution":
                inputs.append(target)
        words += targets  # In `rm 2>/dev/null a`, the grammar takes `a` for a second destination.

    def word(self, node: Node) -> str:
        """The value of a word. The commands inside it are left to be walked."""
        kind = node.type
        if kind == "concatenation":
            return "".join(map(self.word, node.children))
        text = self.text(node)
        if kind in ("word", "number"):
            return _ESCAPE.sub(r"\1", text) if "\\" in text else text
        if kind == "raw_string":
            return text[1:-1]
        if kind == "string":
            if "$" not in text and "`" not in text:
                return _QUOTED_ESCAPE.sub(r"\1", text[1:-1]) if "\\" in text else text[1:-1]
            return self.interpolated(node)
        if not node.is_named:
            return text
        if variable := _VARIABLE.fullmatch(text):
            name = variable[1] or variable[2]
            if "(" in text or "`" in text:
                self.pending.append(node)
            default = variable[3] if variable[3] and variable[3].startswith("/tmp") else HOLE
            return (self.cwd or HOLE) if name == "PWD" else self.variables.get(name, default)
        self.pending.append(node)
        if text.startswith("`") and "\\`" in text:
            self.doubt(node)  # The grammar overlooks nested backticks.
        elif kind == "command_substitution" and (made := self.temporary_file(node)):
            return made
        if kind == "process_substitution":
            return "/dev/fd/63"
        return (self.cwd or HOLE) if text in ("$(pwd)", "`pwd`") else HOLE

    def temporary_file(self, substitution: Node) -> str | None:
        """The value of `$(mktemp ...)`; None for any other substitution."""
        children = substitution.named_children
        parts = children[0].named_children if len(children) == 1 else []
        if not parts or self.text(parts[0]) != "mktemp" or re.search(r"[(`]", self.text(children[0])):
            return None
        options, templates = split_options(list(map(self.word, parts[1:])), ("-p", "--suffix"))
        if folder := options.get("-p") or options.get("--tmpdir"):
            return f"{folder}/{HOLE}"
        if templates and not options.keys() & {"-t", "--tmpdir"}:
            return templates[0].rstrip("X") + HOLE
        return f"$TMPDIR/{HOLE}"

    def interpolated(self, node: Node) -> str:
        # Cut from the source, because the line breaks in a string belong to none of its children.
        source, base = self.source[node.start_byte : node.end_byte], node.start_byte
        parts = []
        position = 1
        for child in node.named_children:
            if child.type != "string_content":
                parts += [_unquote(source[position : child.start_byte - base]), self.word(child)]
                position = child.end_byte - base
        return "".join([*parts, _unquote(source[position:-1])])


def _expand(word: str) -> list[str]:
    """`a/{b,c}` as `a/b` and `a/c`."""
    braces = _BRACES.fullmatch(word) if len(word) <= _MAX_VALUE else None
    return [braces[1] + part + braces[3] for part in braces[2].split(",")] if braces else [word]


def _any_of(values: list[str]) -> str:
    """One word that stands for each value of a loop: what they start with, and a hole."""
    if len(values) == 1 and len(values[0]) <= _MAX_VALUE:
        return values[0]
    start = "".join(same[0] for same in takewhile(lambda c: len(set(c)) == 1, zip(*values, strict=False)))[:_MAX_VALUE]
    relative = values and not any(value.startswith(("/", "~", "$", HOLE)) for value in values)
    return (start or ("./" if relative else "")) + HOLE


def _unquote(source: bytes) -> str:
    return _QUOTED_ESCAPE.sub(r"\1", source.decode(errors="replace"))
