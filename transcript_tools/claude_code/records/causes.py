"""Picks the line that says why, from the text of an error or a refusal."""

import re
from functools import cache

from transcript_tools.claude_code.records.summaries import SIGNS, TASK_PREFIX, line_pattern
from transcript_tools.secrets.patterns import ESCAPE

# The client's boilerplate, up to the reason that a hook or auto mode gave.
_BEFORE_REASON = re.compile(
    r"Permission (?:for|to) .{0,600}?Reason:\s*(?=\S)"
    r"|(?:Error: )?\w+:\S+ hook (?:blocking )?error: (?:\[.{0,2000}?\]: )?"
    r"|Agent terminated early due to an API error: ",
    re.DOTALL,
)
_REJECTED = re.compile(r"The user doesn't want to (?:proceed|take this action)")
_EXIT_CODE = re.compile(r"(?:Error: )?(Exit code \d+)\s*")
_TRACEBACK = "Traceback (most recent call last):"
_WORDED = re.compile(r"^[^\w\n]*\w.*", re.MULTILINE)
_UNINDENTED = re.compile(r"^\S.*", re.MULTILINE)
_TASK_PREFIX = re.compile(rf"^(?!\[[A-Z]+\])(?:{TASK_PREFIX})", re.MULTILINE)
# What a task runner or the client adds after a failure.
_NO_CAUSE = (
    r"(?m)^(?:error: script \S+ exited|ERROR task failed|\W*ELIFECYCLE|npm \S+ (?:code|Lifecycle)|Shell cwd was "
    r"|\W*ERR_PNPM_RECURSIVE_\w+_FIRST_FAIL|\s*Error Context:).*"
)
# How programs write the line that states a failure, the surest signs first. Tests that pass log errors too, so
# a runner's word on one that failed goes before those.
_SIGNS = (
    r"^E +[\w.]{0,80}(?:Error|Exception)\b.*",
    r"^[ \t]*(?:--- FAIL:|\(fail\)|FAILED(?= \S+::)|FAIL(?= +\S+ >)|●(?! Console)|not ok \d|Failed(?= \S+ \[)) .*"
    r"|^test \S+ \.\.\. FAILED|^rspec \./.*|^Command timed out .*|^CONFLICT \(.*| ! \[(?:remote )?rejected\] .*",
    r"^.*━{8}\n\n +× (?!Some \w+ were).*",  # Biome names the place above its message.
    r"^[ \t]*(?:E +|\*\* \(|\[)?[\w.]{0,80}(?:Error|Exception)\)?[: ].*|^(?i:error|fatal|panic)(?:\[[\w-]+\])?:.*"
    r"|^vet\S*: .*",
    r"^.{0,200}?(?:(?::| -|:\d+) (?i:error)\b(?!s| *[{),=])|: command not found|: No such file or directory"
    r"|: Permission denied|: no matches found).*",
    r"^[ \t]{0,8}\d+\) \w.*|^[ \t]{0,16}[\w./\\:-]{1,200}:\d+:\d+:? (?!(?i:warning|note)).*",
    r"^[ \t]*(?:FAILED|\[?ERROR\]?|npm (?:ERR!|error))[ \t].*|ERR_[A-Z_]+\W+\w.*",
    r"^[ \t]{0,8}(?:[×✖✗❌]|⚠️?) +(?!Some \w+ were)\w.*|^\d+ issues:"
    r"|^.*(?:build constraints exclude|named files must).*"
    r"|^(?:.*:\n)?(?!hint: )\w.*(?=\nhint: )",  # Git's hints follow its message.
)
_COMPLAINT = (
    r"(?im)^.{0,200}?(?<![\w/.\"'-])(?<!\b0 )(?:fail(?:ed)?|cannot|can't|could not|unable to|not found|invalid"
    r"|illegal|unknown|denied|refused|no such|no \w+(?: \w+)? found"
    r"|is a directory|does not (?:exist|contain))\b(?![\w/.-]\w).*"
)
# Why a test failed. Runners print it near the test's name, some above it and some below.
_REASON = r"(?m)^[ \t]*((?:panic|\w*[Ee]rror|[\w.]+_test\.go:\d+):[ \t]+\S(?:.*: *\n)?.*)"
_ASSERTS = r"(?i)expect|want|\bgot\b|error|fail|should|must|panic"
_PLAYWRIGHT_TEST = r"\d failed\n +(\[[\w -]+\] › .*)"
_NEAR_CHARS = 1500
_SURE_SIGNS = 3
_CUT = " characters truncated] ..."
_HEADING_CHARS = 30  # A shorter sentence, such as `Invalid request.`, has its reason below it.
_LINE_START = re.compile(r"\r\n?|\x1b\[1?G")  # A progress line ends in a move to the first column.
_ESCAPE = re.compile(ESCAPE)
_SEARCHED_CHARS = 40_000  # The client cuts a command's output at 30,000.


def cause_of(error: str, *, from_program: bool = False) -> str:
    """The client states a cause first. In a program's output it can stand anywhere."""
    text = _plain(error)
    if lead := _BEFORE_REASON.match(text):
        return _after_traceback(text) or _first_line(text[lead.end() :])
    if _REJECTED.match(text):
        return "Rejected, with no reason given"
    status = _EXIT_CODE.match(text)
    output = text[status.end() :] if status else text
    line = stated_cause(output) if from_program else ""
    if not line and not (from_program and status):
        line = _after_traceback(output) or _first_line(output)
    return ": ".join(filter(None, [status and status[1], line]))


def _plain(text: str) -> str:
    return _ESCAPE.sub("", _LINE_START.sub("\n", text)).strip()


def stated_cause(output: str) -> str:
    """The line of a program's output that says what went wrong. Where none does, it is better to name none."""
    output = re.sub(_NO_CAUSE, "", _TASK_PREFIX.sub("", _plain(output[-_SEARCHED_CHARS:])))
    if not re.search(_summary("test_failed"), output):  # The log of tests that passed holds no cause.
        output = re.split(_summary("test_passed"), output)[-1]
    lines = list(dict.fromkeys(line.strip() for line in _WORDED.findall(output)))  # Some versions repeat it all.
    for rank, sign in enumerate(_SIGNS):
        if rank == _SURE_SIGNS:
            output = output.rpartition(_CUT)[2]  # What came before a long stretch of output did not end it.
            if raised := _after_traceback(output):
                return raised
        if found := re.compile(sign, re.MULTILINE).search(output):
            return _told(output, found, names_a_test=rank == 1)
    if closing := re.search(_summary("test_failed"), output):  # A summary is no cause, but may follow one.
        reasons = _reasons(output[: closing.start()][-_NEAR_CHARS:]) or re.findall(_PLAYWRIGHT_TEST, output)
        return " ".join(reasons[-1].split()) if reasons else ""
    for line in lines[:1] + lines[1:][-8:]:
        if re.match(_COMPLAINT, line):
            at = lines.index(line)
            return " ".join(lines[at : at + (2 if len(line) < _HEADING_CHARS and line.endswith(".") else 1)])
    return lines[0] if len(lines) == 1 and not re.fullmatch(r"[\w.-]*/\S*", lines[0]) else ""  # A path is only output.


def _told(output: str, found: re.Match[str], *, names_a_test: bool) -> str:
    """The line that was found, and with it the one that gives its reason."""
    if (placed := re.sub(r" *━+\s+× ", ": ", found[0])) != found[0]:
        return placed.strip(": ").removeprefix("at ")
    line, after = _first_line(output[found.start() :]), output[found.end() : found.end() + _NEAR_CHARS]
    if names_a_test:
        before = output[max(found.start() - _NEAR_CHARS, 0) : found.start()]
        # Below the name, only what is indented under it is its own. Above it, only what follows the test before.
        own = re.match(r"(?:\n+(?:[ \t]|panic: ).*)*", after)
        above = re.split(r"--- PASS|\(pass\)|\nok ", before)[-1]
        # Go's parallel tests print under their names, far from their verdicts.
        name = re.escape(line.removeprefix("--- FAIL: ").partition(" ")[0])
        named = "".join(re.findall(rf"(?m)^=== \w+ +{name}(?:/.*)?((?:\n[ \t].*)+)", output))
        reasons = _reasons(own[0] if own else "") or _reasons(named) or _reasons(above)[-1:]
    else:
        following = after.partition("\n")[2].partition("\n")[0]
        # A usage line shows which program refused the arguments, and that may be a wrapper.
        usage = [f"(from `{name}`)" for name in re.findall(r"(?m)^Usage: ([\w.-]+)", after)]
        reasons = re.findall(_COMPLAINT, following) + usage if line.startswith("error: ") else []
    reason = " ".join(reasons[0].split()) if reasons else ""
    return f"{line} {reason}" if reason and reason not in line else line


def _reasons(output: str) -> list[str]:
    """Go prints a test's log in the same form as its errors, so what reads like an assertion goes first."""
    found = re.findall(_REASON, output)
    return [reason for reason in found if re.search(_ASSERTS, reason)] or found


@cache
def _summary(sign: str) -> str:
    return line_pattern(*SIGNS[sign])


def _after_traceback(text: str) -> str:
    _, found, frames = text.rpartition(_TRACEBACK)
    return line[0].strip() if found and (line := _UNINDENTED.search(frames)) else ""


def _first_line(text: str) -> str:
    """The first line with a word in it, and the next one if it only announces that."""
    lines = (found[0].strip() for found in _WORDED.finditer(text, 0, _SEARCHED_CHARS))
    first = next(lines, "")
    return f"{first} {next(lines, '')}".strip() if first.endswith(":") else first
