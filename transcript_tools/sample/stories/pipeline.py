"""The data pipeline's sessions."""

from transcript_tools.sample.delegation import delegate, fork, notify
from transcript_tools.sample.folder import Folder, instant
from transcript_tools.sample.main_thread import MainThread
from transcript_tools.sample.project import Project
from transcript_tools.sample.stories.routines import REVIEW, review


def retry_loop(out: Folder, p: Project) -> None:
    main = MainThread(out, p, instant("2026-12-01 10:02"), "Get the export tests passing", model="sonnet")
    main.ask("The export tests fail on my machine. Get them passing.")
    refused = "ConnectionRefusedError: the test database is not listening on port 5433"
    main.work(*(p.test("tests/test_export.py", count=2, failure=refused) for _ in range(6)))
    main.interrupt(p.bash("sleep 120 && pytest -v tests/test_export.py", seconds=34))
    main.ask("Stop retrying. The database container is down.")
    main.overloaded(3)
    main.work(p.bash("docker compose up -d db", "Container db started", 9), p.test("tests/test_export.py"))
    _check_schema(main)
    main.say("With the database up, they pass.")
    main.ask("How can the tests start it themselves?")
    main.consult_advisor("Start it from a fixture that lasts for the whole run, and wait until its port answers.")
    main.ask("Do that.")
    main.tell_limits(98, 41)  # Mostly from work on another machine.
    quota = {"status": "rejected", "rateLimitType": "five_hour", "resetsAt": main.limit_ends_at}
    main.give_up("API Error: 429 You have reached your usage limit", "rate_limit", 429, quotaLimits=quota)


def long_migration(out: Folder, p: Project) -> None:
    start = instant("2026-12-14 11:10")
    main = MainThread(out, p, start, "Move every job to the new schema", "schema-v3", mode="bypassPermissions")
    main.ask("Move all jobs to version 3 of the event schema.")
    main.work(p.fetch("https://docs.example.com/events/v3"))
    schema = "src/schema/parse.py"
    task = f"Make every job under src/ read version 3 of the event schema, then drop version 2 from {schema}."
    with delegate(main, "general-purpose", "Migrate the jobs", task) as worker:
        worker.work(p.read(schema, 260))
        paths = (f"src/{noun}/{verb}.py" for verb in ("load", "merge", "store") for noun in p.nouns)
        while not worker.compactions:
            path = next(paths)
            worker.turn(p.read(path, p.dice.between(300, 520)))
            worker.turn(p.edit(path), thinking=p.dice.between(2200, 6000))
        worker.work(p.read(schema, 260), p.edit(schema), p.test())
        worker.say("All jobs read version 3, and the tests pass. Version 2 is no longer parsed.")
    with delegate(main, "code-reviewer", "Review the migration", REVIEW) as reviewer:
        reviewer.work(p.diff(60))
        reviewer.fail()
    review(main, "Review the migration again", schema)
    _check_schema(main)
    main.say("The jobs are migrated and reviewed.")
    main.tell_limits(46, 18)


def forked_experiment(out: Folder, p: Project) -> None:
    main = MainThread(out, p, instant("2026-12-17 10:30"), "Compare two ways to deduplicate events")
    main.ask("Is it faster to deduplicate events by sorting or by hashing? Try both.")
    main.work(p.read("src/event/merge.py", 110))
    other = fork(main, "Try hashing", "Time deduplication by hashing, and its peak memory. I will try sorting.")
    other.work(p.write("bench/by_hash.py"), p.bash("python bench/by_hash.py", "41 s, peak 2.9 GB", 41))
    other.say("Hashing takes 41 s and 2.9 GB.")
    main.work(p.write("bench/by_sort.py"), p.bash("python bench/by_sort.py", "68 s, peak 0.6 GB", 68))
    main.say("Sorting takes 68 s.")
    notify(main, other)
    main.say("Hashing is faster, but needs five times the memory.")
    main.ask("Keep sorting, and write down why.")
    task = "Write down why we deduplicate by sorting: hashing saves 27 s, but needs 2.9 GB instead of 0.6 GB."
    with delegate(main, "doc-writer", "Record the decision", task, "opus") as writer:
        writer.work(p.read("bench/by_sort.py"), p.write("docs/deduplication.md", 12))
        writer.say("docs/deduplication.md has the decision and both measurements.")
    _check_schema(main)
    main.say("It is in docs/deduplication.md.")


def _check_schema(main: MainThread) -> None:
    """Each session finds out anew that the tool is only in the project's environment."""
    p = main.project
    main.work(p.bash("alembic current").fails("Exit code 127\nbash: alembic: command not found"))
    main.work(p.bash("uv run alembic current", "3f1c (head)", 1))
