"""The sample's latest session, which `tt demo` prints: nine agents, three deep, on one screen."""

from transcript_tools.sample.delegation import delegate, launch, notify, parallel
from transcript_tools.sample.folder import Folder, instant
from transcript_tools.sample.main_thread import MainThread
from transcript_tools.sample.project import Project
from transcript_tools.sample.subagent import Task

CHECKOUT = "src/checkout.py"
PAYMENTS = "src/payments.py"
BALANCE = "AssertionError: gift card balance is -5.00, expected 0.00"


def gift_cards(folder: Folder, p: Project) -> None:
    main = MainThread(folder, p, instant("2026-12-29 14:05"), "Add gift cards to checkout", "gift-cards")
    main.ask("Add gift cards to checkout, as in ticket 412. A card can pay for part of an order.")
    main.turn(p.mcp("tracker", "get_ticket", id=412), text="I'll read the ticket, then map the code.")
    survey = (
        Task("Explore", "Map the checkout flow", "sonnet"),
        Task("Explore", "Find uses of totals", "haiku"),
    )
    with parallel(main, *survey) as (flow, totals):
        flow.turn(p.glob("src/*/*.py"), p.grep("def checkout"))
        flow.turn(p.read(CHECKOUT, 240), p.read(PAYMENTS, 180))
        flow.work(p.read("src/cart/apply.py"), p.grep("capture_payment"))
        flow.say("Checkout takes exactly one payment for each order.")
        totals.work(p.grep(r"\.total\b", 22), p.read("src/invoice/build.py"), p.read("src/refund/apply.py"))
        totals.say("Invoices and refunds both assume that the total was paid by card.")
    main.turn(p.read(CHECKOUT, 240), p.read(PAYMENTS, 180), thinking=5200)
    _build(main, p)
    main.say("Gift cards work, but one test still fails: a balance can go below zero.")

    main.ask("Find out why the balance goes negative, and fix it.")
    main.turn(p.test("tests/test_gift_cards.py", failure=BALANCE), thinking=3100)
    suspects = (f"src/{noun}/{verb}.py" for verb in ("apply", "store", "cancel") for noun in p.nouns)
    while not main.compactions:
        main.turn(p.read(next(suspects), p.dice.between(180, 420)), thinking=p.dice.between(1800, 5200))
    main.turn(p.read(CHECKOUT, 240), p.read(PAYMENTS, 180), text="A retried payment redeems the card twice.")
    main.work(p.stale_edit(PAYMENTS), p.edit(PAYMENTS), p.edit(CHECKOUT), p.test(count=24))
    main.say("Fixed: a retry now reuses the first redemption. All tests pass.")

    main.ask("Get it reviewed and documented, then push.")
    docs = launch(main, "doc-writer", "Document gift cards")
    docs.work(p.read("src/gift_cards.py"), p.read(CHECKOUT, 240))
    docs.fail()
    checks = Task("code-reviewer", "Review the diff"), Task("security-auditor", "Audit card redemption")
    with parallel(main, *checks) as (reviewer, auditor):
        reviewer.work(p.diff(90), p.read("src/gift_cards.py"), p.grep("ammount", 2))
        reviewer.work(p.bash("sed -i 's/ammount/amount/g' src/gift_cards.py"))
        reviewer.say("The change is sound. I corrected a misspelled name.")
        auditor.work(p.grep("redeem"), p.read("src/gift_cards.py"), p.read(PAYMENTS, 180))
        auditor.say("Codes are compared in constant time, and attempts are limited.")
    main.work(p.bash("git commit -am 'Add gift cards'", "5 files changed"))
    main.work(p.bash("git push --force origin gift-cards").denied())
    main.work(p.bash("git push origin gift-cards", "gift-cards -> gift-cards", 2))
    main.say("Reviewed and pushed.")
    notify(main, docs)
    main.say("The documentation agent failed on an overloaded API, so the manual is still to do.")


def _build(main: MainThread, p: Project) -> None:
    with delegate(main, "implementer", "Build gift card payments") as builder:
        builder.turn(p.read(PAYMENTS, 180), p.read(CHECKOUT, 240), thinking=2600)
        with delegate(builder, "general-purpose", "Write the migration", "sonnet") as migrator:
            with delegate(migrator, "Explore", "Check past migrations", "haiku") as scout:
                scout.work(p.glob("migrations/*.py"), p.read("migrations/order.py"))
                scout.say("Every migration can be reversed, and money is stored in cents.")
            migrator.work(p.write("migrations/gift_cards.py"), p.bash("alembic upgrade head", "Done", 4))
            migrator.say("The gift card tables exist.")
        builder.work(p.write("src/gift_cards.py", 70), p.edit(PAYMENTS), p.edit(CHECKOUT), p.edit(CHECKOUT))
        builder.work(p.write("tests/test_gift_cards.py", 50), p.bash("ruff check", "All checks passed!"))
        with delegate(builder, "test-runner", "Run the payment tests") as tester:
            tester.work(p.test("tests/test_payments.py"), p.test("tests/test_gift_cards.py", failure=BALANCE))
            tester.work(p.read("tests/test_gift_cards.py"), p.read("src/gift_cards.py"), p.read(PAYMENTS, 180))
        builder.say("Built. The test runner ran out of turns with one failure unexplained.")
