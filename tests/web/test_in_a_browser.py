"""The paths that a reader takes through the served pages and the report file, in Chromium."""

import os
import shutil
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pytest
from werkzeug.serving import make_server

from transcript_tools import load
from transcript_tools.sharing.report import report
from transcript_tools.store.database import Database
from transcript_tools.web import session_pages
from transcript_tools.web.app import HOST, Site

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = "\"'></title><img src=x onerror=ran=1><script>ran=1</script>{{7*7}}&lt;"
PHONE, TABLET, DESKTOP = ({"width": width, "height": 800} for width in (390, 768, 1440))
# Whatever reaches past the edge of the screen or of its box, outside a zoomed timeline.
TOO_WIDE = """() => [document.documentElement, ...document.querySelectorAll('.scroll:not([tabindex])')]
    .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.closest('[id]')?.id ?? 'page')"""

if not CHROMIUM:
    pytest.skip("needs Chromium: apt-get install chromium", allow_module_level=True)

from axe_playwright_python.sync_playwright import Axe  # noqa: E402
from playwright.sync_api import expect, sync_playwright  # noqa: E402

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with sync_playwright() as playwright:
        home = {"HOME": str(tmp_path_factory.mktemp("chromium")), "PATH": os.environ["PATH"]}
        yield playwright.chromium.launch(executable_path=CHROMIUM, env=home)


@pytest.fixture
def page(browser):
    """It fails its test on any message in the console, which is also where the policy reports what it blocked."""
    page, unwanted = browser.new_page(viewport=DESKTOP), []
    page.on("pageerror", lambda error: unwanted.append(error))
    page.on("console", lambda message: "403" in message.text or unwanted.append(message.text))
    yield page
    page.close()
    assert unwanted == []


@contextmanager
def serving(database, **options):
    site = Site(database, **options)
    server = make_server(HOST, 0, site, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield f"http://{HOST}:{server.port}/{site.token}/"
    server.shutdown()


@pytest.fixture(scope="module")
def site(sample):
    with serving(sample, sync=False) as address:
        yield address


@pytest.fixture(scope="module")
def file(sample, tmp_path_factory):
    return Path(report(sample, tmp_path_factory.mktemp("report") / "r.html", {"project": "shop"}).path).as_uri()


def visit(page, address):
    page.goto(address)
    page.wait_for_selector("main:not([data-next-stage])")


def link(page, name):
    return page.get_by_role("link", name=name, exact=True).first


def test_from_the_overview_to_one_call_of_an_agent_and_back(page, site):
    visit(page, site)
    expect(page.locator("#card-advice")).to_contain_text("saves about")
    link(page, "Add gift cards to checkout").click()
    expect(page.locator("#card-audit")).to_contain_text("errors")
    page.locator(".lane .compaction").hover(force=True)
    expect(page.locator("#tip")).to_contain_text("Compaction")
    page.locator(".lane", has_text="test-runner").locator(".error").first.click(force=True)
    expect(page.locator("h1")).to_have_text("Run the payment tests")
    expect(page.locator(".chosen details[open]")).to_contain_text("pytest")
    expect(page.locator(".chosen")).to_be_in_viewport()
    page.go_back()
    page.get_by_role("button", name="By cost").click()
    page.get_by_role("button", name="16×").click()
    page.reload()
    page.locator(".timeline .scroll").evaluate("box => box.scrollLeft = 5000")
    expect(page.locator(".name a").nth(1)).to_have_text("implementer")
    expect(page.locator(".name a").nth(1)).to_be_in_viewport(ratio=0.9)


def test_by_keyboard_alone(page, site):
    visit(page, site + "sessions")
    for key in ["Tab", "Enter", *["Tab"] * 5, "Enter", "Tab", "s", "Tab", "Escape"]:
        page.keyboard.press(key)
    expect(page.locator(".filters form")).to_be_hidden()
    page.get_by_label("Search all").press_sequentially("balance go\n")
    page.locator(".hit").first.press("Enter")
    expect(page.locator(".chosen mark")).to_be_in_viewport()
    page.locator(".crumbs a").press("Enter")
    for key in ("Home", "ArrowRight"):
        page.locator(".track").first.press(key)
    expect(page.locator("#tip")).to_contain_text("get_ticket")
    page.keyboard.press("Enter")
    expect(page.locator(".chosen")).to_contain_text("get_ticket")


def test_the_form_filters_and_a_stale_bookmark_finds_its_page(page, site):
    visit(page, site + "sessions?sort=cost_usd")
    page.get_by_text("Filter", exact=True).click()
    page.get_by_label("Project").select_option("/home/dev/data-pipeline")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("td a").first).to_have_text("Move every job to the new schema")
    bookmark = page.url
    page.goto(bookmark.replace(site.split("/")[3], "old"))
    link(page, "Open this page at the latest address").click()
    expect(page).to_have_url(bookmark)


def test_a_running_session_updates_and_the_reader_stays_in_place(page, history, monkeypatch):
    monkeypatch.setattr(session_pages, "_POLL_SECONDS", 0.1)
    history.now = datetime.now(UTC)
    main = history.session()
    for n in range(40):
        main.tool("Bash", f"output {n}", command=f"step {n}")
    with serving(Database([history.write()], ":memory:")) as address:
        page.set_viewport_size(PHONE)
        visit(page, address + "agent?session=s1&id=main")
        step = page.locator("summary", has_text="step 25")
        step.press("Enter")
        top = step.bounding_box()["y"]
        main.say("Finished.", model="home-made")  # This adds a note above the conversation.
        history.write()
        expect(page.locator("#card")).to_contain_text("no known price")
        expect(page.locator(".said")).to_have_text("Finished.")
        expect(page.get_by_text("output 25")).to_be_visible()
        expect(step).to_be_focused()
        assert step.bounding_box()["y"] == pytest.approx(top, abs=1)
        page.goto("about:blank")


def test_a_reader_at_the_end_is_carried_along_into_the_next_part(page, history, monkeypatch):
    monkeypatch.setattr(session_pages, "_POLL_SECONDS", 0.1)
    monkeypatch.setattr(session_pages, "_TURNS_A_PAGE", 32)
    history.now = datetime.now(UTC)
    main = history.session()
    for n in range(30):
        main.say(f"Step {n}.")
    with serving(Database([history.write()], ":memory:")) as address:
        visit(page, address + "agent?session=s1&id=main")
        link(page, "Skip to the end").click()
        for count, last in ((1, "Still here."), (3, "In the next part.")):
            for _ in range(count - 1):
                main.say()
            main.say("More.\n\n" * 40 + last)
            history.write()
            expect(page.get_by_text(last)).to_be_in_viewport()
        expect(page.locator(".pager").first).to_contain_text("Part 2 of 2")
        page.goto("about:blank")


def test_on_a_phone_prompts_are_in_reach_a_hit_is_in_view_and_more_text_keeps_the_place(page, history, monkeypatch):
    monkeypatch.setattr(session_pages, "_TURNS_A_PAGE", 6)
    main = history.session()
    for n in range(3):
        main.prompt(f"Prompt {n}")
        main.tool("Bash", "line\n" * 1000 + f"needle{n}", command=f"step {n}")
        main.say("More.\n\n" * 30)
    with serving(Database([history.write()], ":memory:")) as address:
        page.set_viewport_size(PHONE)
        visit(page, address + "search?q=needle1")
        page.locator("a.hit").click()
        expect(page.locator(".chosen mark")).to_be_in_viewport()
        for step, n in (("Next", 2), ("Previous", 1), ("Previous", 0)):
            page.get_by_role("button", name=step).click()
            expect(page.locator("#prompts summary")).to_have_text(f"{n + 1} of 3 · Prompt {n}")
            expect(page.locator(".said", has_text=f"Prompt {n}")).to_be_in_viewport()
        page.locator("summary", has_text="step 0").click()
        more = page.locator("[data-more]").first
        more.scroll_into_view_if_needed()
        top = page.evaluate("scrollY")
        more.click()
        expect(page.get_by_text("needle0")).to_be_visible()
        assert page.evaluate("scrollY") == top
        page.goto("about:blank")


def test_the_file_leads_from_a_row_to_its_tree_and_sorts_folds_and_prints(page, file):
    page.goto(file)
    costs = page.locator("#sessions tbody td:nth-child(2)")
    by_cost = costs.all_inner_texts()
    page.locator("#sessions").get_by_role("button", name="cost").click()
    assert costs.all_inner_texts() == by_cost[::-1]
    link(page.locator("#sessions"), "Add gift cards to checkout").click()
    names = page.locator(".name b:visible")
    assert names.all_inner_texts()[:4] == ["main", "implementer", "general-purpose", "Explore"]
    for name in ("general-purpose", "main", "main"):
        page.get_by_label(f"Agents below {name}").locator("visible=true").click()
    assert names.all_inner_texts()[:4] == ["main", "implementer", "general-purpose", "test-runner"]
    page.emulate_media(media="print", color_scheme="dark")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("details:not([open])").count() == 0
    assert page.evaluate("getComputedStyle(document.querySelector('.card')).backgroundColor") == "rgb(255, 255, 255)"


@pytest.mark.parametrize(
    ("address", "scheme"),
    [("", "light"), ("session?id=102c", "dark"), ("agent?session=56d7&id=a9a6", "light"), (None, "dark")],
    ids=["overview", "session with an agent that left no usage", "agent", "file"],
)
def test_a_page_is_accessible_and_fits_every_screen(page, site, file, address, scheme):
    page.emulate_media(color_scheme=scheme)
    visit(page, file if address is None else site + address)
    found = Axe().run(page)
    assert found.violations_count == 0, found.generate_report()
    for screen in (DESKTOP, TABLET, PHONE):
        page.set_viewport_size(screen)
        assert page.evaluate(TOO_WIDE) == []
        assert page.locator(".y-axis text").first.bounding_box()["height"] >= 11


def test_markup_stays_text_and_long_words_do_not_widen_a_phone(page, history):
    for session in ("s1", "s2"):
        main = history.session(session, cwd=f"project{MARKUP}")
        main.envelope["gitBranch"] = f"branch{MARKUP}" + "W" * 300
        main.prompt(f"prompt{MARKUP}\u202e" + "W" * 300)
        main.meta("custom-title", customTitle=f"title{MARKUP}" + "W" * 300)
        child = main.delegate("a" + session, f"type{MARKUP}", task=f"task{MARKUP}" + "W" * 300)
        child.tool(f"tool{MARKUP}", turn={"model": f"model{MARKUP}"})
        child.tool("Edit", file_path=f"file{MARKUP}" + "W" * 300)
        for _ in range(6):
            child.tool("Bash", f"error{MARKUP}", error=True, command=f"command{MARKUP} `{MARKUP}`")
        child.compact(trigger=f"trigger{MARKUP}")
        child.say(f"reply{MARKUP} **{MARKUP}**")
        main.result(child.spawn)
    written = load(history.write(), history.db).report(history.db.with_name("r.html"), include_text=True)
    page.set_viewport_size(PHONE)
    text = ""
    with serving(Database([], history.db), sync=False) as site:
        addresses = ("", "session?id=s1", "agent?session=s1&id=main", "agent?session=s1&id=as1", "search?q=onerror")
        for address in (*(site + each for each in addresses), Path(written.path).as_uri()):
            visit(page, address)
            page.evaluate("document.querySelectorAll('main details').forEach(details => { details.open = true })")
            assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
            assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], address
            text += page.locator("main").text_content()
    fields = "project branch prompt title type task tool model file error command trigger reply"
    assert ([field for field in fields.split() if field + MARKUP not in text], "\u202e" in text) == ([], False)


def test_a_tree_wraps_its_tasks_keeps_its_axis_and_prints_whole(page, history):
    main = history.session()
    for n in range(30):
        call = main.call(
            "Agent", description=f"Look at part {n} " + "and at all that it needs " * 4, subagent_type="Explore"
        )
        main.result(call, toolUseResult={"agentId": f"a{n}", "status": "completed", "totalTokens": 42_000})
    main.tool("Bash", "No.", error=True, command="make")
    page.goto(Path(load(history.write(), ":memory:").report(history.db.with_name("r.html")).path).as_uri())
    is_cut = "tasks => tasks.some(task => task.scrollWidth > task.clientWidth || task.scrollHeight > task.clientHeight)"
    for screen in (PHONE, DESKTOP):
        page.set_viewport_size(screen)
        assert not page.locator(".task").evaluate_all(is_cut)
    last = page.locator(".lane .unmeasured").last
    last.scroll_into_view_if_needed()
    expect(page.locator(".ruler")).to_be_in_viewport()
    page.locator(".track").last.press("Home")
    expect(page.locator("#tip")).to_contain_text("Look at part 29")
    page.get_by_label("Agents below main").click()
    expect(page.locator(".task:visible")).to_have_count(1)
    page.emulate_media(media="print")
    expect(page.locator(".task:visible")).to_have_count(31)
    expect(page.locator("#tools tfoot")).to_have_css("display", "table-row-group")


def test_back_returns_from_a_closed_section_and_a_line_is_copied(page, file):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(file)
    row = link(page.locator("#sessions"), "Add gift cards to checkout")
    row.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    row.click()
    expect(page.locator(".session[open] > summary")).to_be_in_viewport()
    page.go_back()
    expect(row).to_be_in_viewport()
    assert page.evaluate("scrollY") == place
    line = page.locator(".paste").first
    line.locator("pre").press("Tab")
    page.keyboard.press("Enter")
    expect(line.get_by_role("button")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == line.locator("pre").text_content()
