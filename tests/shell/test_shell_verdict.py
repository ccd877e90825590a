"""Whether a command writes. Every command runs in /p."""

import pytest

from transcript_tools.shell.verdict import Verdict, Write, judge
from transcript_tools.shell.writes import without_scratch

# A command that writes, the reason and paths found, and a near miss that only reads.
PAIRS = [
    ("echo a > f", ">", "/p/f", "echo a 2>/dev/null"),
    ("echo a >> f", ">", "/p/f", "grep '>' f"),
    ("echo a >| f", ">", "/p/f", r'echo "a > b" \> c'),
    ("ls &> f", ">", "/p/f", "ls 2>&1"),
    ("ls >& f", ">", "/p/f", "echo a >&2"),
    ("ls > nul.txt", ">", "/p/nul.txt", "ls > NUL"),
    ("ls > dev/null", ">", "/p/dev/null", "ls > ../dev/null"),
    ("test 1 > f", ">", "/p/f", "[[ a > b ]] && (( 1 > 2 )) && echo $((1 > 2))"),
    ("{ ls; pwd; } > f", ">", "/p/f", "{ ls; pwd; } < f"),
    ("while read l; do echo $l; done < a > f", ">", "/p/f", "grep x <<< 'a > f'"),
    ("cat > f <<EOF\na\nEOF", ">", "/p/f", "cat <<EOF\na > f\nEOF"),
    ("cat <<-EOF | tee f\n\ta\n\tEOF", "tee", "/p/f", "cat <<-'EOF'\n\ta | tee f\n\tEOF"),
    ("cat <<EOF\n$(rm f)\nEOF", "rm", "/p/f", "cat <<'EOF'\n$(rm f) `rm f`\nEOF"),
    ("cat > f <<'EOF'\n\\a b\nEOF", ">", "/p/f", "cat <<'EOF'\n\\a > f\nEOF"),
    ("ls | tee -a f", "tee", "/p/f", "ls | tee /dev/stderr >(wc)"),
    ('echo "$(rm f)"', "rm", "/p/f", "echo '$(rm f)'"),
    ("x=`rm f`", "rm", "/p/f", "ls # rm f"),
    ("diff <(rm f) a", "rm", "/p/f", "diff <(sort a) <(sort b)"),
    ("echo ${x:-$(rm f)}", "rm", "/p/f", "echo ${x//>/y}"),
    ("rm 2>/dev/null -rf a -- -b", "rm", "/p/a /p/-b", "rm --help a"),
    ("/bin/rm f", "rm", "/p/f", "which rm"),
    ("rm é😀", "rm", "/p/é😀", "echo {\U0010fff0..\U000fffff}"),
    ("ls | cat | cat\nrm f 2>/dev/null", "rm", "/p/f", "ls | cat | tee /dev/null\nls f 2>/dev/null"),
    ("ls | cat | cat # note\nrm f 2>/dev/null", "rm", "/p/f", "echo a \\\n rm f"),
    ("ls\n\\rm f", "rm", "/p/f", "echo 'a\nrm f'"),
    ("touch -d today f", "touch", "/p/f", "stat f"),
    ("mkdir -p -m 700 d/{a,b}", "mkdir", "/p/d/a /p/d/b", "mkdir --version"),
    ("cp a b", "cp", "/p/b", "cp a /dev/stdout"),
    ("mv -t d a", "mv", "/p/a /p/d", "mv -v --help"),
    ("rsync -a a b --exclude-from c", "rsync", "/p/b", "rsync -an a b"),
    ("chmod -x f", "chmod", "/p/f", "ls -l f"),
    ("sed -i 's/a/b/' f", "sed -i", "/p/f", "sed -n 's/-i/b/p' f"),
    ("sed -i '' -e s/a/b/ f", "sed -i", "/p/f", "sed -e s/a/b/ e"),
    ("sed -Ei.bak s/a/b/ f", "sed -i", "/p/f", "sed -E s/a/b/ f | grep -i a"),
    ("perl -pi -e s/a/b/ f", "perl -i", "/p/f", "perl --version"),
    ("gawk -i inplace 1 f", "gawk -i inplace", "/p/f", """awk '$1 > 3 {print "a -> b", ($2 > 1)}' f"""),
    ("sort -o f a", "sort -o", "/p/f", "sort -t o a"),
    ("uniq a f", "uniq", "/p/f", "uniq --skip-fields 1 a"),
    ("xxd -ps a f", "xxd", "/p/f", "xxd -len 16 a"),
    ("python3 -m json.tool a f", "json.tool", "/p/f", "python3 -m json.tool --indent 2 a"),
    ("dd if=a of=f", "dd", "/p/f", "dd if=a of=/dev/null"),
    ("curl -sSo f url", "curl", "/p/f", "curl -sSo /dev/null --data -oops url"),
    ("wget url", "wget", "/p", "wget -qO- url"),
    ("tar xzf a.tgz -C d", "tar -x", "/p/d", "tar tzf a.tgz"),
    ("tar -cf a.tar d", "tar", "/p/a.tar", "tar -df a.tar"),
    ("unzip -qd d a.zip", "unzip", "/p/d", "unzip -l a.zip"),
    ("gzip f", "gzip", "/p/f", "gzip -dc f"),
    ("patch -p1 < a", "patch", "/p", "patch --dry-run -p1 < a"),
    ("find d -delete", "find -delete", "/p/d/*", "find d -name -delete"),
    (r"find d -exec rm {} \;", "rm", "/p/d/*", r"find d -exec grep rm {} \;"),
    ("git commit -m x", "git commit", "/p", "git commit --dry-run"),
    ("git -C d add .", "git add", "/p/d", "git -C d log --grep commit"),
    ("git clean -fd", "git clean", "/p", "git clean -nd"),
    ("git stash", "git stash", "/p", "git stash list"),
    ("git branch new", "git branch", "/p", "git branch --contains abc"),
    ("git tag v1", "git tag", "/p", "git tag -l 'v*'"),
    ("git config a.b c", "git config", "/p", "git config --get-urlmatch http url"),
    ("git config -f f a.b c", "git config", "/p/f", "git config -f f a.b"),
    ("git apply a", "git apply", "/p", "git apply --check a"),
    ("git pull", "git pull", "/p", "git fetch"),
    ("git diff --output=f", "git diff", "/p/f", "git diff --stat"),
    ("git worktree add d", "git worktree", "/p/d", "git worktree prune -n"),
    ("git symbolic-ref HEAD x", "git symbolic-ref", "/p", "git symbolic-ref --short HEAD"),
    ("gh pr checkout 1", "gh pr checkout", "/p", "gh pr view 1 && gh api repos/a/b"),
    ("uv run ruff format f", "ruff format", "/p/f", "uv run ruff format --check f"),
    ("ruff check --fix", "ruff --fix", "/p", "ruff check format"),
    ("python -m isort f", "isort", "/p/f", "isort -c f"),
    ("npx prettier --write --parser ts f", "prettier --write", "/p/f", "npx prettier f && npx tsc --noEmit"),
    ("npm install", "npm install", "/p", "npm install -h; npm ls"),
    ("cargo fmt", "cargo fmt", "/p", "cargo fmt -- --check"),
    ("sudo -u a env X=1 timeout 5 nice rm f", "rm", "/p/f", "sudo -l rm f"),
    ("command rm f", "rm", "/p/f", "command -v rm"),
    ("ls | xargs -I{} cp {} d", "cp", "/p/d", "ls | xargs grep cp"),
    ("bash -lc 'rm f'", "rm", "/p/f", "bash -n script.sh"),
    ("eval 'rm f'", "rm", "/p/f", "source .venv/bin/activate && eval ls"),
]


@pytest.mark.parametrize(("command", "reason", "paths", "near_miss"), PAIRS)
def test_a_write_and_its_near_miss(command, reason, paths, near_miss):
    assert judge(command, "/p") == Verdict(tuple(Write(reason, path) for path in paths.split()))
    assert judge(near_miss, "/p") == Verdict()


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("python script.py", "what `python` does is unknown"),
        ("./rm f", "what `./rm` does is unknown"),
        ("npm run build", "what `npm build` does is unknown"),
        ("npm i --prefix=/tmp/x a", "what `npm i` does is unknown"),
        ("tsc", "what `tsc` does is unknown"),
        ("gh api repos/a/b -f x=1", "what `gh` does is unknown"),
        ("git branch $FLAGS", "what `git branch` does is unknown"),
        ("sed 's/a/b/w f' a", "what `sed` does is unknown"),
        ("""awk '{print > "f"}' a""", "what `awk` does is unknown"),
        ("$TOOL f", "the program is only known at run time"),
        ("rm() { :; }; rm f", "the program is only known at run time"),
        ("cat <<EOF\n`rm f`\nEOF", "the program is only known at run time"),
        (r"echo `echo \`rm f\``", "the program is only known at run time"),
        ("echo 'a > f", "the command does not parse"),
        ("cat <<'EOF'\n  EOF\nrm f\nEOF", "the command does not parse"),
        ("a|" * 3000, "the command is too complex"),
        ("cat <<E\n" + "$a " * 3000 + "\nE", "the command is too complex"),
        ("cat <<" + "E" * 1015 + "\na\n", "the command is too complex"),
        ("eval " * 100 + "rm f", "the command is too complex"),
        ("rm " + "f" * 70_000, "the command is too complex"),
    ],
    ids=lambda text: text[:30],
)
def test_what_cannot_be_told_says_why(command, reason):
    verdict = judge(command, "/p")
    assert (verdict.writes, verdict.doubts[0]) == ((), reason)


def test_a_command_cut_short_cannot_be_told():
    assert judge("rm f", "/p", truncated=True) == Verdict(doubts=("the command was stored cut short",))


def test_a_write_outweighs_a_doubt():
    verdict = judge("python a.py > f", "/p")
    assert verdict.writes == (Write(">", "/p/f"),)


@pytest.mark.parametrize(
    ("command", "path"),
    [
        ("cd d && ls > f", "/p/d/f"),
        ("cd d && ls | cat && touch f", "/p/d/f"),
        ("cd d && ls 2>&1 | cat; touch f", "/p/d/f"),
        ("ls | cat && cd d && ls 2>&1 | cat | cat; touch f", "/p/d/f"),
        ("cd d | cat; touch f", "/p/f"),
        ("(cd d); touch f", "/p/f"),
        ("builtin cd ..; touch f", "/f"),
        ("pushd d; popd; touch f", "/p/f"),
        ("if true; then cd d; fi; touch f", None),
        ('cd "$SOMEWHERE"; touch f', None),
        ("export d=/a; touch $d/f", "/a/f"),
        ('touch "$HOME/f"', "~/f"),
        ('touch "log-$(date)"', "/p/log-*"),
        ("for f in a.py b.py; do touch $f; done", "/p/*"),
        ("ls | xargs rm", None),
        ("d=$(mktemp -d x.XXX); touch $d/f", "/p/x.*/f"),
    ],
)
def test_where_a_write_lands(command, path):
    assert [write.path for write in judge(command, "/p").writes] == [path]


@pytest.mark.parametrize(
    ("command", "project", "effect"),
    [
        ("ls > /tmp/f", "/p", "none"),
        ("ls > /tmpfiles/f", "/p", "writes"),
        ("ls > /tmp/../p/f", "/p", "writes"),
        ("cp a /tmp/f", "/p", "none"),
        ("mv a /tmp/f", "/p", "writes"),
        ("d=$(mktemp -d); cd $d; git init", "/p", "none"),
        ('f=$(mktemp --suffix=.py); ls > "$f"', "/p", "none"),
        ('f=$(mktemp "${TMPDIR:-/tmp}/a.XXX"); ls > "$f"', "/p", "none"),
        ("for f in /tmp/a /tmp/b; do rm $f; done", "/p", "none"),
        ("rm {/tmp/a,/tmp/b}", "/p", "none"),
        ("python a.py > /tmp/f", "/p", "unknown"),
        ("ls > f", "/tmp/shop", "writes"),
        ("ls > ../f", "/tmp/shop", "none"),
        ("ls > /private/tmp/shop/f", "/tmp/shop", "writes"),
        ("ls > /c/Users/a/AppData/Local/Temp/f", r"C:\work", "none"),
        ("ls > f", r"C:\work", "writes"),
    ],
)
def test_temporary_files_outside_the_project_do_not_count(command, project, effect):
    verdict = without_scratch(judge(command, project), project)
    assert ("writes" if verdict.writes else "unknown" if verdict.doubts else "none") == effect
