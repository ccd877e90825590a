"""The model of a command, and which commands are checks."""

import pytest

from transcript_tools.shell.commands import commands_of, may_check


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("sudo -u a /bin/rm -rf a", ("rm", "", {"-r": "", "-f": ""}, ["a"])),
        ("uv run python3.12 -u -m twine upload a", ("twine", "upload", {}, ["a"])),
        ("python -m test a", ("python", "", {"-m": ""}, ["test", "a"])),
        ("gh -R a/b pr merge 1 --squash", ("gh", "pr merge", {"-R": "a/b", "--squash": ""}, ["1"])),
        ("npm -w cart run test:unit -- a.js", ("npm", "test:unit", {"-w": "cart"}, ["a.js"])),
        ("pnpm --filter web exec vitest run", ("vitest", "", {}, ["run"])),
        ("cargo +nightly test -p a", ("cargo", "test", {"-p": "a"}, [])),
        ("./rm a", ("./rm", "", {}, ["a"])),
        ("bin/test a", ("bin/test", "", {}, ["a"])),
    ],
)
def test_program_verb_options_and_operands(text, parts):
    assert [command[:4] for command in commands_of(text)] == [parts]


CHECKS = {
    "test": """
        .venv/bin/python -m pytest -q | tail; python manage.py test; coverage run -m pytest; npx jest; yarn vitest run
        npm test; bun run test:e2e; yarn workspace web test; node --test; go test ./...; ~/.cargo/bin/cargo nextest run
        ./gradlew :app:testDebug; mvn -q clean verify; dotnet test; bundle exec rspec; bin/rails test; make -j 4 test
        mise run test; rtk test bun test; make lint test
        docker compose exec -T app pytest; docker run --rm -v a:b img sh -c 'cd b && go test'; bash -lc 'rake spec'
    """,
    "build": "tsc; pnpm build; go build; cargo test --no-run; ./mvnw package; dotnet build; make; yarn build:test",
    "lint": "ruff check; ruff format --check; mypy a; npx tsc --noEmit; pnpm type-check; go vet; cargo clippy; rubocop",
    None: """
        ruff format; prettier --write a; pytest --collect-only; jest --version; npm install test; npm run test:watch
        npm run dev test; cat test.log; echo pytest; which pytest; test -f a; git check-ignore a; make clean; node a.js
        pip install pytest; python -m test; go run ./test
    """,
}


@pytest.mark.parametrize("kind", CHECKS)
def test_which_commands_are_checks(kind):
    texts = CHECKS[kind].strip().replace("\n", ";").split(";")
    found = {text: [c.check for c in commands_of(text) if c.check and may_check(text)] for text in texts}
    assert [text for text in texts if found[text] != ([kind] if kind else [])] == []


@pytest.mark.parametrize(
    ("line", "deciding"),
    [
        ("a && b 2>&1 | c", "a c"),
        ("a | b && c", "b c"),
        ("a; b # done", "b"),
        ("a\nb;", "b"),
        ("a || b", ""),
        ("a &", ""),
        ("(a; b) && { c; d; }", "b d"),
        ("set -o pipefail; a | b", "a b"),
        ("a $(b)", "a"),
        ("for i in 1 2; do a; done", ""),
        ("sh -c 'a && b' | c", "c"),
    ],
)
def test_which_commands_decide_the_status_of_a_line(line, deciding):
    assert [command.program for command in commands_of(line) if command.step.decides] == deciding.split()


def test_a_fixer_is_known_by_its_task_or_option_and_not_by_a_word_in_the_line():
    fixers = ["ruff check --fix", "ruff format", "npm run lint:fix", "make all fmt", "npx prettier --write ."]
    others = ["git log --format=%h", "cat src/format.py", "git switch tax-fix", "npm test format"]
    assert [line for line in fixers + others if commands_of(line)[0].fixes] == fixers
