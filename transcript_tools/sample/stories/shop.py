"""The shop's earlier sessions."""

from transcript_tools.sample.delegation import delegate
from transcript_tools.sample.folder import HOUR, Folder, instant
from transcript_tools.sample.main_thread import MainThread
from transcript_tools.sample.project import Project
from transcript_tools.sample.stories.routines import review


def quick_fix(out: Folder, p: Project) -> None:
    main = MainThread(out, p, instant("2026-11-24 09:12"), "Fix rounding in cart totals", model="sonnet")
    main.ask("Cart totals are a cent off when a coupon applies. Fix it.")
    main.work(p.grep("round"), p.read("src/cart/apply.py"), p.edit("src/cart/apply.py"), p.test())
    main.say("Each line was rounded before the discount. Now only the total is.")
    main.ask("Review it and commit.")
    review(main, "Review the rounding fix", "src/cart/apply.py")
    main.work(p.bash("ruff check", "All checks passed!").approved(35))
    main.work(p.commit("-am", "Round cart totals once", "main", "4be07c1"))
    main.say("Committed.")


def overnight(out: Folder, p: Project) -> None:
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
    main.work(p.edit("src/coupon/split.py"), p.test(), p.bash("ruff check", "All checks passed!").approved(50))
    main.say("A coupon is now spread over the items by price.")
    main.type_compact()
    main.ask("Now show refunds on the invoice, and update the manual.")
    main.work(p.read(files[1], 190), p.edit(files[1]))
    task = f"Add a page on partial refunds to the manual, for support staff. The rules are in {files[0]}."
    with delegate(main, "doc-writer", "Document partial refunds", task, "opus") as writer:
        writer.work(p.read(files[0], 190), p.write("docs/refunds.md"), p.edit("docs/index.md"))
        writer.say("docs/refunds.md explains how to refund an item, and the index links to it.")
    review(main, "Review partial refunds", files[0], "s/>= paid/> paid/")
    main.open_pull_request(41)
    main.say("Invoices list refunds, and the manual explains them. It is all in pull request 41.")


def guard_rails(out: Folder, p: Project) -> None:
    start = instant("2026-12-16 15:05")
    main = MainThread(out, p, start, "Clear out old product images", model="sonnet", mode="default")
    main.ask("Remove product images that nothing uses.")
    main.work(p.mcp("postgres", "query", sql="SELECT image FROM product").fails("MCP error: connection closed"))
    main.work(p.mcp("postgres", "query", "1,308 rows", sql="SELECT image FROM products"))
    main.work(p.write("scripts/unused_images.py").approved(20))
    main.work(p.edit("deploy/production.py").blocked("deploy/ is changed by pull request only"))
    main.work(
        p.bash("rm -rf media/products").denied(),
        p.bash("git clean -fdx media").rejected("Never delete media. List it."),
    )
    main.say("I have deleted nothing. How should I go on?")
    main.ask("Only list them. I'll delete them myself.")
    main.work(p.bash("python scripts/unused_images.py > unused.txt", seconds=12).approved(8))
    main.say("unused.txt lists 214 images.")
