"""The sample's latest session, which `tt demo` prints: nine agents, three deep, and habits that are worth changing."""

from transcript_tools.sample.delegation import delegate, launch, notify, parallel
from transcript_tools.sample.extensions import Hook
from transcript_tools.sample.folder import Folder, instant
from transcript_tools.sample.main_thread import MainThread
from transcript_tools.sample.project import Project
from transcript_tools.sample.stories.routines import REVIEW
from transcript_tools.sample.subagent import Task

CHECKOUT = "src/checkout.py"
PAYMENTS = "src/payments.py"
CARDS = "src/gift_cards.py"
TESTS = "tests/test_gift_cards.py"
BALANCE = "AssertionError: gift card balance is -5.00, expected 0.00"
TICKET = "Ticket 412: Customers can pay with a gift card. What it does not cover goes on their usual card."
HOOKS = (
    Hook("PostToolUse", ".claude/hooks/typecheck.sh", 11_000, tool="Edit"),
    Hook("Stop", ".claude/hooks/notify.sh", 30, error="notify-send: command not found"),
)


def gift_cards(folder: Folder, p: Project) -> None:
    main = MainThread(folder, p, instant("2026-12-29 14:05"), "Add gift cards to checkout", "gift-cards")
    main.context.compact_at = 967_000  # A window of a million tokens.
    main.session.hooks = HOOKS
    main.ask("Add gift cards to checkout, as in ticket 412. A card can pay for part of an order.")
    main.turn(p.mcp("tracker", "get_ticket", TICKET, id=412), text="I'll read the ticket, then map the code.")
    _survey(main, p)
    main.turn(p.read(CHECKOUT, 240), p.read(PAYMENTS, 180), thinking=5200)
    _build(main, p)
    main.say("Gift cards work, but one test still fails: a balance can go below zero.")

    main.ask("Find out why the balance goes negative, and fix it.")
    _debug(main, p)
    main.say("Fixed: a retry now reuses the first redemption. All tests pass.")

    main.ask("Now make the rest of the shop handle orders that were paid in two parts.")
    _spread(main, p)
    main.say("Every module now handles an order with two payments.")

    main.type_compact()
    main.ask("Get it reviewed and documented, then push.")
    _ship(main, p)


def _survey(main: MainThread, p: Project) -> None:
    """Neither call names a model, so both agents inherit Opus."""
    tasks = (
        Task("Explore", "Map the checkout flow", "Trace an order from the cart to its payment. Can it have two?"),
        Task("Explore", "Find uses of totals", "Find the code that assumes an order's total was paid in one way."),
    )
    with parallel(main, *tasks) as (flow, totals):
        flow.turn(p.glob("src/*/*.py"), p.grep("def checkout"))
        flow.turn(p.read(CHECKOUT, 240), p.read(PAYMENTS, 180), thinking=2400)
        flow.work(p.read("src/cart/apply.py"), p.grep("capture_payment"))
        flow.say(
            f"Checkout takes exactly one payment for each order.\n\n- {CHECKOUT} builds the order from the cart.\n"
            f"- {PAYMENTS} captures its total, and retries once after a timeout."
        )
        totals.work(p.grep(r"\.total\b", 22), p.read("src/invoice/build.py"), p.read("src/refund/apply.py"))
        totals.say("Invoices and refunds both assume that the total was paid by card. The other 20 uses only show it.")


def _build(main: MainThread, p: Project) -> None:
    task = (
        "Let a gift card pay for part of an order, and charge the rest as usual. Its balance must never go below "
        f"zero. Start from {CHECKOUT} and {PAYMENTS}, and add a migration and tests."
    )
    with delegate(main, "implementer", "Build gift card payments", task) as builder:
        builder.turn(p.read(PAYMENTS, 180), p.read(CHECKOUT, 240), thinking=2600)
        task = "Add tables for gift cards and their redemptions, in the style of our other migrations, and apply them."
        with delegate(builder, "general-purpose", "Write the migration", task, "sonnet") as migrator:
            task = "Which conventions do the files in migrations/ follow, above all for money?"
            with delegate(migrator, "Explore", "Check past migrations", task, "haiku") as scout:
                scout.work(p.glob("migrations/*.py"), p.read("migrations/order.py"))
                scout.say("Every migration can be reversed, and money is stored in cents.")
            migrator.work(p.write("migrations/gift_cards.py"), p.bash("alembic upgrade head", "Done", 4).approved(45))
            migrator.say("migrations/gift_cards.py adds both tables, with amounts in cents. It is applied.")
        builder.work(p.write(CARDS, 70), p.edit(PAYMENTS), p.edit(CHECKOUT), p.edit(CHECKOUT))
        builder.work(p.write(TESTS, 50), p.bash("ruff check", "All checks passed!").approved(30))
        task = f"Run tests/test_payments.py and {TESTS}, and explain any failure."
        with delegate(builder, "test-runner", "Run the payment tests", task) as tester:
            tester.work(p.test("tests/test_payments.py"), p.test(TESTS, failure=BALANCE))
            tester.work(p.read(TESTS), p.read(CARDS), p.read(PAYMENTS, 180))
        builder.say(
            f"A gift card can now pay for part of an order. The logic is in {CARDS}.\n\n"
            "One test fails, with a balance of -5.00. The test runner ran out of turns before it could say why."
        )


def _debug(main: MainThread, p: Project) -> None:
    """The main thread reads widely itself, and carries all of it from here on."""
    main.turn(p.test(TESTS, failure=BALANCE), thinking=3100)
    suspects = (f"src/{noun}/{verb}.py" for verb in ("apply", "store", "cancel", "merge") for noun in p.nouns)
    while main.context.size < 200_000:
        main.turn(p.read(next(suspects), p.dice.between(160, 320)), thinking=p.dice.between(2400, 5200))
    main.overloaded(2)
    main.turn(p.stale_edit(PAYMENTS), text="A retried payment redeems the card twice.")
    main.work(p.edit(PAYMENTS), p.edit(CHECKOUT), p.test(count=24))


def _spread(main: MainThread, p: Project) -> None:
    """Many small turns on a large context, with the same two commands approved in each round."""
    for noun in p.nouns:
        main.work(p.grep(f"{noun}.payment", 2), p.edit(f"src/{noun}/apply.py"), p.edit(f"src/{noun}/store.py"))
        main.work(p.bash("ruff check", "All checks passed!").approved(p.dice.skewed(20, 200)))
        main.work(p.bash("docker compose restart web", "Container web started", 3).approved(p.dice.skewed(15, 120)))
        main.work(p.test(f"tests/test_{noun}.py", count=3))


def _ship(main: MainThread, p: Project) -> None:
    main.turn(p.read(CHECKOUT, 240), p.append("CHANGELOG.md", "- A gift card can pay for part of an order."))
    docs = launch(main, "doc-writer", "Document gift cards", "Add a page on paying with a gift card to the manual.")
    docs.work(p.read(CARDS), p.read(CHECKOUT, 240))
    docs.fail()
    checks = (
        Task("code-reviewer", "Review the diff", REVIEW),
        Task("security-auditor", "Audit card redemption", "Can a gift card's code be guessed, or redeemed twice?"),
    )
    with parallel(main, *checks) as (reviewer, auditor):
        reviewer.work(p.diff(90), p.read(CARDS), p.grep("ammount", 2))
        reviewer.work(p.bash(f"sed -i 's/ammount/amount/g' {CARDS}"))
        reviewer.say(f"The change is sound. I corrected a misspelled name in {CARDS}.")
        auditor.work(p.grep("redeem"), p.read(CARDS), p.read(PAYMENTS, 180))
        auditor.say("No. Codes are compared in constant time, attempts are limited, and a retry redeems nothing new.")
    main.work(p.commit("-a --amend -m", "Add gift cards", "gift-cards", "9c31fa2"))
    main.work(p.bash("git push --force origin gift-cards").denied())
    # The rule that denied it matches only the long option.
    main.work(p.bash("git push -f origin gift-cards", "+ gift-cards -> gift-cards (forced update)", 2).approved(6))
    main.open_pull_request(57)
    main.say("Reviewed and pushed, as pull request 57.")
    notify(main, docs)
    main.say("The documentation agent failed on an overloaded API, so the manual is still to do.")
    main.tell_limits(71, 34)
