"""The weather API's sessions."""

from transcript_tools.sample.delegation import (
    delegate,
    delegate_without_transcript,
    launch,
    notify,
    parallel,
    resume,
    workflow,
)
from transcript_tools.sample.folder import Folder, instant
from transcript_tools.sample.main_thread import MainThread
from transcript_tools.sample.project import Project
from transcript_tools.sample.subagent import Task


def parallel_research(out: Folder, p: Project) -> None:
    main = MainThread(out, p, instant("2026-11-26 13:30"), "Find why forecasts are slow", mode="plan")
    main.ask("The forecast endpoint takes two seconds. Where does the time go?")
    nouns = ("forecast", "grid", "station")
    question = "Which queries load a {} when a forecast is served, and how often does each run?"
    tasks = [Task("Explore", f"Trace {noun} queries", question.format(noun), "haiku") for noun in nouns]
    with parallel(main, *tasks) as scouts:
        for scout, noun in zip(scouts, nouns, strict=True):
            scout.work(p.grep(f"query.*{noun}"), p.read(f"src/{noun}/fetch.py", 70))
            scout.say(f"Each {noun} is fetched with a query of its own, in a loop in src/{noun}/fetch.py.")
    plan = "Seq Scan on readings (actual time=0.04..48.2 rows=96)"
    main.work(p.mcp("postgres", "explain", plan, sql="SELECT * FROM readings WHERE station_id = 7"))
    main.say("One query runs for each station, and none of them uses an index.")
    main.switch_mode("acceptEdits")
    with main.rewound():
        main.ask("Put a cache in front of the endpoint.")
        main.work(p.edit("src/forecast/fetch.py"))
        main.say("Forecasts are now cached for an hour, so a storm warning can be an hour late.")
    main.ask("Batch the queries and add the index.")
    task = "Load the readings of all stations with one query, and add an index on readings.station_id."
    with delegate(main, "implementer", "Batch the station queries", task) as builder:
        builder.work(p.read("src/station/fetch.py", 70), p.edit("src/station/fetch.py"))
        builder.work(p.write("migrations/readings_index.py", 12), p.piped_test(count=7, failed=2))
        builder.say("One query now serves all stations, and migrations/readings_index.py adds the index.")
    main.say("The endpoint now answers in 140 ms.")


def background_and_resume(out: Folder, p: Project) -> None:
    main = MainThread(out, p, instant("2026-12-10 09:45"), "Add rate limits for clients", "rate-limits")
    main.ask("Limit each client to its quota. Check the other endpoints while you work.")
    task = "List every endpoint that a client can call without its quota being checked."
    auditor = launch(main, "security-auditor", "Find unmetered endpoints", task)
    auditor.work(p.grep("@route", 14), p.read("src/alert/fetch.py"), p.read("src/client/check.py"))
    auditor.say("Of 14 endpoints, one skips the quota check: alerts, in src/alert/fetch.py.")
    main.work(p.read("src/quota/check.py"), p.edit("src/quota/check.py"), p.write("tests/test_quota.py"))
    main.open_pull_request(18)
    tester = launch(main, "test-runner", "Run the quota tests", "Run tests/test_quota.py, and explain any failure.")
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
    main.open_pull_request(19)
    main.say("The auditor finds nothing left. The two fixes are in pull request 19.")


def workflow_audit(out: Folder, p: Project) -> None:
    main = MainThread(out, p, instant("2026-12-18 14:15"), "Check time zones in every module")
    main.ask("Run a workflow that checks each module for times without a zone.")
    nouns = ("forecast", "reading", "alert", "sensor")
    prompts = {f"Check {noun} times": f"Find each time in src/{noun} that has no zone." for noun in nouns}
    with workflow(main, "time-zones", prompts) as checkers:
        for checker, noun in zip(checkers, nouns, strict=True):
            checker.work(p.grep(r"datetime\.now", 3), p.read(f"src/{noun}/parse.py"))
            checker.say("One time in src/sensor/parse.py has no zone." if noun == "sensor" else "All times are in UTC.")
    task = Task("general-purpose", "Check stored sensor times", "Were any sensor times stored in local time?")
    delegate_without_transcript(main, task, "No. The servers have always run in UTC, so the stored times are right.")
    main.work(p.read("src/sensor/parse.py"), p.edit("src/sensor/parse.py"), p.test())
    main.say("Only the sensor module was wrong, and it is fixed.")
    main.rename("Time zone audit")
