"""The sample: five weeks of one developer's sessions in three projects."""

from pathlib import Path

from transcript_tools.sample.delegation import delegate, fork, launch, notify, parallel, resume, workflow
from transcript_tools.sample.dice import Dice
from transcript_tools.sample.folder import HOUR, Folder, instant
from transcript_tools.sample.main_thread import MainThread
from transcript_tools.sample.project import Project
from transcript_tools.sample.showcase import gift_cards
from transcript_tools.sample.subagent import Task
from transcript_tools.sample.truth import Truth

NOUNS = {
    "shop": ("order", "cart", "payment", "refund", "invoice", "coupon", "product", "shipment"),
    "weather-api": ("station", "forecast", "reading", "alert", "sensor", "grid", "client", "quota"),
    "data-pipeline": ("batch", "event", "schema", "partition", "source", "metric", "job", "export"),
}


def write_sample(folder: Path, *, seed: int = 0) -> Truth:
    """Write the sample as a Claude Code config folder, replacing files of the same names."""
    dice, out = Dice(f"sample {seed}"), Folder(folder)
    shop, weather, pipeline = (Project(dice, name, nouns) for name, nouns in NOUNS.items())
    _quick_fix(out, shop)
    _parallel_research(out, weather)
    _retry_loop(out, pipeline)
    _release(out, weather, "2026-12-03 16:20", "2.4.0")
    _overnight(out, shop)
    _background_and_resume(out, weather)
    _long_migration(out, pipeline)
    _guard_rails(out, shop)
    _forked_experiment(out, pipeline)
    _workflow_audit(out, weather)
    _release(out, shop, "2026-12-22 11:40", "5.1.0")
    gift_cards(out, shop)
    out.flush()
    return out.truth


def _review(main: MainThread, description: str, path: str, fix: str = "") -> None:
    p = main.project
    with delegate(main, "code-reviewer", description) as reviewer:
        reviewer.work(p.diff(), p.read(path))
        if fix:
            reviewer.work(p.bash(f"sed -i '{fix}' {path}"))
        reviewer.say("I fixed one small fault myself." if fix else "No faults found.")


def _quick_fix(out: Folder, p: Project) -> None:
    main = MainThread(out, p, instant("2026-11-24 09:12"), "Fix rounding in cart totals", model="sonnet")
    main.ask("Cart totals are a cent off when a coupon applies. Fix it.")
    main.work(p.grep("round"), p.read("src/cart/apply.py"), p.edit("src/cart/apply.py"), p.test())
    main.say("Each line was rounded before the discount. Now only the total is.")
    main.ask("Review it and commit.")
    _review(main, "Review the rounding fix", "src/cart/apply.py")
    main.work(p.bash("git commit -am 'Round cart totals once'", "1 file changed"))
    main.say("Committed.")


def _parallel_research(out: Folder, p: Project) -> None:
    main = MainThread(out, p, instant("2026-11-26 13:30"), "Find why forecasts are slow")
    main.ask("The forecast endpoint takes two seconds. Where does the time go?")
    nouns = ("forecast", "grid", "station")
    with parallel(main, *(Task("Explore", f"Trace {noun} queries", "haiku") for noun in nouns)) as scouts:
        for scout, noun in zip(scouts, nouns, strict=True):
            scout.work(p.grep(f"query.*{noun}"), p.read(f"src/{noun}/fetch.py", 70))
            scout.say(f"Each {noun} is fetched with a query of its own.")
    main.work(p.mcp("postgres", "explain", sql="SELECT * FROM readings WHERE station_id = 7"))
    main.say("One query runs for each station, and none of them uses an index.")
    main.ask("Batch them and add the index.")
    with delegate(main, "implementer", "Batch the station queries") as builder:
        builder.work(p.read("src/station/fetch.py", 70), p.edit("src/station/fetch.py"))
        builder.work(p.write("migrations/readings_index.py", 12), p.test())
        builder.say("One query now serves all stations.")
    main.say("The endpoint now answers in 140 ms.")


def _retry_loop(out: Folder, p: Project) -> None:
    main = MainThread(out, p, instant("2026-12-01 10:02"), "Get the export tests passing", model="sonnet")
    main.ask("The export tests fail on my machine. Get them passing.")
    refused = "ConnectionRefusedError: the test database is not listening on port 5433"
    main.work(*(p.test("tests/test_export.py", count=2, failure=refused) for _ in range(6)))
    main.interrupt(p.bash("sleep 120 && pytest -v tests/test_export.py", seconds=34))
    main.ask("Stop retrying. The database container is down.")
    main.overloaded(3)
    main.work(p.bash("docker compose up -d db", "Container db started", 9), p.test("tests/test_export.py"))
    main.say("With the database up, they pass.")


def _release(out: Folder, p: Project, start: str, version: str) -> None:
    main = MainThread(out, p, instant(start), f"Release {version}", model="sonnet")
    main.ask(f"Prepare release {version}.")
    main.skill("release")
    tasks = Task("release-notes", f"Draft notes for {version}"), Task("test-runner", "Run the full suite")
    with parallel(main, *tasks) as (notes, tester):
        notes.work(p.bash("git log --format=%s last-release..", p.text.prose(9)), p.read("src/version.py"))
        notes.work(p.bash("gh pr list --state merged --limit 30", p.text.prose(7), 2))
        notes.say("Four fixes and one new feature.")
        tester.work(p.test(count=30))
        tester.say("Everything passes.")
    main.work(p.write(f"docs/releases/{version}.md", 8), p.bash(f"git tag v{version}"))
    main.work(p.mcp("tracker", "close_milestone", name=version))
    main.say(f"Version {version} is tagged.")


def _overnight(out: Folder, p: Project) -> None:
    main = MainThread(out, p, instant("2026-12-07 17:25"), "Support partial refunds", "refunds")
    files = "src/refund/apply.py", "src/invoice/build.py"
    main.ask("Let support staff refund single items of an order.")
    main.turn(*(p.read(path, 190) for path in files), thinking=6400)
    main.work(p.missing("src/refund/models.py"), *map(p.edit, files))
    main.work(p.test(failure="AssertionError: refund exceeds the amount paid"))
    main.say("Refunds work, except for orders with a coupon.")
    main.rename("Partial refunds")
    main.now += 15 * HOUR
    main.ask("Carry on with the coupon case.")
    main.turn(p.read("src/coupon/split.py", 120), thinking=4800)
    main.work(p.edit("src/coupon/split.py"), p.test())
    main.say("A coupon is now spread over the items by price.")
    main.type_compact()
    main.ask("Now show refunds on the invoice, and update the manual.")
    main.work(p.read(files[1], 190), p.edit(files[1]))
    with delegate(main, "doc-writer", "Document partial refunds", "opus") as writer:
        writer.work(p.read(files[0], 190), p.write("docs/refunds.md"), p.edit("docs/index.md"))
        writer.say("The manual has a page on refunds.")
    _review(main, "Review partial refunds", files[0], "s/>= paid/> paid/")
    main.say("Invoices list refunds, and the manual explains them.")


def _background_and_resume(out: Folder, p: Project) -> None:
    main = MainThread(out, p, instant("2026-12-10 09:45"), "Add rate limits for clients", "rate-limits")
    main.ask("Limit each client to its quota. Check the other endpoints while you work.")
    auditor = launch(main, "security-auditor", "Find unmetered endpoints")
    auditor.work(p.grep("@route", 14), p.read("src/alert/fetch.py"), p.read("src/client/check.py"))
    auditor.say("The alerts endpoint skips the quota check.")
    main.work(p.read("src/quota/check.py"), p.edit("src/quota/check.py"), p.write("tests/test_quota.py"))
    tester = launch(main, "test-runner", "Run the quota tests")
    for _ in range(2):
        tester.work(p.test("tests/test_quota.py", count=4, failure="TimeoutError: the quota never reset"))
        tester.work(p.read("src/quota/refresh.py"))
    tester.work(p.read("tests/test_quota.py"))
    main.say("The limit is in. Two agents are checking it.")
    notify(main, auditor)
    main.work(p.edit("src/alert/fetch.py"))
    main.say("Alerts are metered now.")
    notify(main, tester)
    main.work(p.edit("src/quota/refresh.py"), p.test("tests/test_quota.py"))
    main.say("The test runner ran out of turns. The reset used local time; it now uses UTC.")
    main.ask("Have the auditor look at the fix.")
    resume(main, auditor, "Check the alerts endpoint again.")
    main.say("I asked it to.")
    auditor.work(p.read("src/alert/fetch.py"))
    auditor.say("Every endpoint is metered.")
    notify(main, auditor)
    main.say("The auditor finds nothing left.")


def _long_migration(out: Folder, p: Project) -> None:
    main = MainThread(out, p, instant("2026-12-14 11:10"), "Move every job to the new schema", "schema-v3")
    main.ask("Move all jobs to version 3 of the event schema.")
    main.work(p.fetch("https://docs.example.com/events/v3"))
    schema = "src/schema/parse.py"
    with delegate(main, "general-purpose", "Migrate the jobs") as worker:
        worker.work(p.read(schema, 260))
        paths = (f"src/{noun}/{verb}.py" for verb in ("load", "merge", "store") for noun in p.nouns)
        while not worker.compactions:
            path = next(paths)
            worker.turn(p.read(path, p.dice.between(300, 520)))
            worker.turn(p.edit(path), thinking=p.dice.between(2200, 6000))
        worker.work(p.read(schema, 260), p.edit(schema), p.test())
        worker.say("All jobs read version 3.")
    with delegate(main, "code-reviewer", "Review the migration") as reviewer:
        reviewer.work(p.diff(60))
        reviewer.fail()
    _review(main, "Review the migration again", schema)
    main.say("The jobs are migrated and reviewed.")


def _guard_rails(out: Folder, p: Project) -> None:
    main = MainThread(out, p, instant("2026-12-16 15:05"), "Clear out old product images", model="sonnet")
    main.ask("Remove product images that nothing uses.")
    main.work(p.mcp("postgres", "query", sql="SELECT image FROM product").fails("MCP error: connection closed"))
    main.work(p.mcp("postgres", "query", sql="SELECT image FROM products"), p.write("scripts/unused_images.py"))
    main.work(p.edit("deploy/production.py").blocked("deploy/ is changed by pull request only"))
    main.work(p.bash("rm -rf media/products").denied(), p.bash("git clean -fdx media").rejected())
    main.say("I have deleted nothing. How should I go on?")
    main.ask("Only list them. I'll delete them myself.")
    main.work(p.bash("python scripts/unused_images.py > unused.txt", seconds=12))
    main.say("unused.txt lists 214 images.")


def _forked_experiment(out: Folder, p: Project) -> None:
    main = MainThread(out, p, instant("2026-12-17 10:30"), "Compare two ways to deduplicate events")
    main.ask("Is it faster to deduplicate events by sorting or by hashing? Try both.")
    main.work(p.read("src/event/merge.py", 110))
    other = fork(main, "Try hashing")
    other.work(p.write("bench/by_hash.py"), p.bash("python bench/by_hash.py", "41 s, peak 2.9 GB", 41))
    other.say("Hashing takes 41 s.")
    main.work(p.write("bench/by_sort.py"), p.bash("python bench/by_sort.py", "68 s, peak 0.6 GB", 68))
    main.say("Sorting takes 68 s.")
    notify(main, other)
    main.say("Hashing is faster, but needs five times the memory.")
    main.ask("Keep sorting, and write down why.")
    with delegate(main, "doc-writer", "Record the decision", "opus") as writer:
        writer.work(p.read("bench/by_sort.py"), p.write("docs/deduplication.md", 12))
        writer.say("The decision is written down.")
    main.say("It is in docs/deduplication.md.")


def _workflow_audit(out: Folder, p: Project) -> None:
    main = MainThread(out, p, instant("2026-12-18 14:15"), "Check time zones in every module")
    main.ask("Run a workflow that checks each module for times without a zone.")
    nouns = ("forecast", "reading", "alert", "sensor")
    with workflow(main, "time-zones", *(f"Check {noun} times" for noun in nouns)) as checkers:
        for checker, noun in zip(checkers, nouns, strict=True):
            checker.work(p.grep(r"datetime\.now", 3), p.read(f"src/{noun}/parse.py"))
            checker.say("One time has no zone." if noun == "sensor" else "All times are in UTC.")
    main.work(p.read("src/sensor/parse.py"), p.edit("src/sensor/parse.py"), p.test())
    main.say("Only the sensor module was wrong, and it is fixed.")
    main.rename("Time zone audit")
