"""Commands against the patterns of `Bash(...)`."""

import pytest

from transcript_tools.shell.parts import Outside, Part, outside_patterns


@pytest.mark.parametrize(
    ("pattern", "inside", "outside", "part"),
    [
        ("git *", "git", "ls -l", "ls -l"),
        ("ls:*", "ls -l", "lsof", "lsof"),
        ("ls*", "lsof", "als", "als"),
        ("npm test", "npm  'test' 2>&1", "npm test -u", "npm test -u"),
        ("git * main", "git push origin main", "git push origin dev", "git push origin dev"),
        ("git *", "git log && git diff; git show", "git log | less f", "less f"),
        ("git *", "git log --grep 'a; ls'", "git log\nls", "ls"),
        ("git *", "git a | git b | git c\ngit d 2>&1", "git a | git b | git c\nls 2>&1", "ls"),
        ("git *", "git commit -m \"$(cat <<'EOF'\nx\nEOF\n)\"", "git show $(ls)", "ls"),
        ("git *", "PAGER=cat timeout 5 nice git log", "sudo git log", "sudo git log"),
        ("git *", "xargs git add", "xargs -n1 git add", "xargs -n1 git add"),
        ("* --help *", "npm --help x", "npm --help", "npm --help"),
        ("git * main:*", "git push main -f", "git push main", "git push main"),
        ("ls [a]?", "ls [a]?", "ls ab", "ls ab"),
    ],
)
def test_a_command_inside_and_one_outside(pattern, inside, outside, part):
    assert outside_patterns(inside, [pattern]) == Outside()
    assert [found.text for found in outside_patterns(outside, [pattern]).parts] == [part]


def test_each_part_may_match_another_pattern():
    found = outside_patterns("git log && head f && time touch f", ["git *", "head *"]).parts
    assert found == (Part("touch", "time touch f"),)


def test_a_broken_or_cut_command_cannot_be_told():
    assert outside_patterns("ls '", ["git *"]) == Outside(complete=False)
    assert outside_patterns("ls", ["git *"], truncated=True) == Outside(complete=False)
    assert outside_patterns("$TOOL run; ls", ["git *"]) == Outside((Part("ls", "ls"),), complete=False)


@pytest.mark.parametrize(
    "command",
    [
        "cd src && git commit -m x",
        "git commit -m x && echo done >&2",
        "git diff > d.patch; echo saved",
        "git commit -m x 2>&1 | tail -1",
        "git log | head -n 5 | cat -",
        "git log | tail -n +2 | sort -t: -k 2 | uniq -c | wc -l",
        "git log | grep -A 2 -e fix -e bug",
        "git log 2>/dev/null | rg -i fix 2>&1",
        "git log | sed -n 1,5p | cut -d ' ' -f 1 | tr a-z A-Z",
        "git log | awk -F: '{print $1}'",
        "git show a.json | jq -r --arg k v '.[$k]'",
        'git ls-files | while read f; do git log "$(basename "$f")"; done',
        "cat <<EOF | git apply\nx\nEOF",
    ],
)
def test_steering_and_filtering_stay_within_a_pattern(command):
    assert outside_patterns(command, ["git *"]) == Outside()


@pytest.mark.parametrize(
    ("command", "program"),
    [
        ("git log | cat .env", "cat"),
        ("git log | cat < .env", "cat"),
        ("git log | head -n 5 .env", "head"),
        ("git log | grep KEY .env", "grep"),
        ("git log | grep -e KEY .env", "grep"),
        ("git log | grep -rn KEY", "grep"),
        ("git log; rg KEY", "rg"),
        ("git ls-files | xargs cat", "cat"),
        ("git log | awk '{system(\"id\")}'", "awk"),
        ("git log | sed '1r .env'", "sed"),
        ("git log | sed -i s/a/b/ f", "sed"),
        ("git log | sort -o f", "sort"),
        ("git log | jq . secrets.json", "jq"),
        ("git log | head > f", "head"),
        ("cd src && echo x > f && git add f", "echo"),
        ("echo $(id) && git log", "id"),
    ],
)
def test_a_part_that_reads_a_file_writes_or_runs_is_outside(command, program):
    assert [part.program for part in outside_patterns(command, ["git *"]).parts] == [program]
