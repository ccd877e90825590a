"""A command's syntax tree from tree-sitter-bash, guarded against the grammar's known faults."""

import re
import threading
from itertools import pairwise

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

MAX_CHARS = 64 * 1024

# The parser takes time quadratic in these marks: seconds for 8,000 of them.
_MAX_MARKS = 2000
_MARKS = "|(){}[];&<>$"
_MAX_REPARSES = 8
# The scanner keeps the delimiters of open heredocs in 1 KB, and overruns that by a few bytes.
_MAX_DELIMITER_BYTES = 900
_DELIMITER = re.compile(rb"""(?<!<)<<(?!<)-?\s*('[^'\n]*|"(?:\\.|[^"\n])*|(?:\\.|\S)*)""", re.DOTALL)
# The scanner passes code points to C's isdigit(), which crashes on large ones. So it sees only ASCII.
_ASCII = bytes(range(128)) + b"%" * 128
_LINE_BREAK = re.compile(rb"(?<!\\)(?<!\\\r)\n")
# A heredoc's body that starts with a backslash is taken for more of the command, but not after a `;`.
_BACKSLASH_BODY = re.compile(rb"(?<!<)<<(?!<).*(?<!\\)\n(?=\\)")
_ONE_LINE = frozenset({"command", "file_redirect", "declaration_command", "unset_command"})

_LANGUAGE = Language(tree_sitter_bash.language())
_local = threading.local()  # A parser may only be used by the thread that made it.


class ShellSyntaxError(ValueError):
    """The command cannot be parsed. The message says why."""


def parse_tree(command: str) -> tuple[Node, bytes]:
    """The root, and the source that its offsets refer to. A node's own `text` is not faithful."""
    if len(command) > MAX_CHARS or (len(command) > _MAX_MARKS and sum(map(command.count, _MARKS)) > _MAX_MARKS):
        raise ShellSyntaxError("the command is too complex")
    source = command.encode(errors="replace")
    if sum(len(delimiter) + 8 for delimiter in _DELIMITER.findall(source)) > _MAX_DELIMITER_BYTES:
        raise ShellSyntaxError("the command is too complex")
    source = _BACKSLASH_BODY.sub(rb"\g<0>;", source)
    if not hasattr(_local, "parser"):
        _local.parser = Parser(_LANGUAGE)
    for _ in range(_MAX_REPARSES):
        root: Node = _local.parser.parse(source.translate(_ASCII)).root_node
        if root.has_error:
            break
        ends = _missed_ends(root, source) if b"\n" in source else []
        if not ends:
            return root, source
        source = b";".join(source[start:end] for start, end in pairwise([0, *ends, len(source)]))
    raise ShellSyntaxError("the command does not parse")


def _missed_ends(root: Node, source: bytes) -> list[int]:
    """Where a line ends a command but the grammar read on, as it does after `a | b | c`."""
    ends = set()
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type == "heredoc_redirect":
            _check_heredoc(node, source)
        if source.find(b"\n", node.start_byte, node.end_byte) < 0:
            continue
        children = node.children
        pending += children
        if node.type in _ONE_LINE or node.type == "redirected_statement":
            for before, after in pairwise(child for child in children if child.type != "comment"):
                # The line break before `\rm` is taken for a part of that word.
                if _LINE_BREAK.search(source, before.end_byte, after.start_byte + 1):
                    ends.add(before.end_byte)
    return sorted(ends)


def _check_heredoc(node: Node, source: bytes) -> None:
    """The grammar lets `  EOF` and `EOF is near` end a heredoc, and would read the rest as commands."""
    end = node.children[-1]
    indent = source[source.rfind(b"\n", 0, end.start_byte) + 1 : end.start_byte]
    if any(child.type == "<<-" for child in node.children):
        indent = indent.lstrip(b"\t")
    if indent or source[end.end_byte : end.end_byte + 1] not in b"\r\n)`":
        raise ShellSyntaxError("the command does not parse")
