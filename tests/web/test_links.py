"""Every link lands on the thing that it names."""

import re
from collections import defaultdict
from html import unescape
from urllib.parse import parse_qsl, urlsplit

from pages import Reader, element, links, reader, rows, text_of

from transcript_tools.render.html import charts
from transcript_tools.store.database import Database

SUBJECTS = {"session": {"id"}, "agent": {"session", "id"}, "file": {"path"}, "search": {"q"}}


def landing(read, address):
    """The text of the entry that an address leads to."""
    address = read.ask(address).location or address
    page = read(address)
    assert f'id="{urlsplit(address).fragment}"' in page
    chosen = re.search(r'(?s)<li class="[^"]*\bchosen\b.*?</li>', page)
    return " ".join(unescape(re.sub("<[^>]*>", " ", chosen[0])).split())


def marks(page):
    """The tip and the link of each mark of the context curve."""
    found = re.findall(r'data-tip="([^"]*)" data-link="([^"]*)"', element(page, "context"))
    return [(unescape(tip), unescape(link)) for tip, link in found]


def test_all_links_of_a_history_lead_to_a_page_that_has_their_place(history):
    main = history.session()
    main.prompt()
    main.tool("Edit", file_path="/srv/shop/cart.py")
    main.tool("Bash", "No.", error=True, command="git push -f")
    child = main.delegate("a1", "Explore")
    child.tool("Read", file_path="/srv/shop/cart.py")
    main.result(child.spawn)
    main.compact()
    main.say()
    read = Reader(Database([history.write()], ":memory:"))
    waiting, pages, places = ["./", "search?q=push"], {}, defaultdict(set)
    read()
    for address in waiting:
        path, _, place = address.partition("#")
        page, query = urlsplit(path).path, dict(parse_qsl(urlsplit(path).query))
        if path not in pages:
            answer = read.ask(f"{path}{'&' if query else '?'}stage=9")
            assert answer.status_code in (200, 302), address
            pages[path] = answer.text
            if answer.location:
                waiting.append(answer.location)
            elif query.keys() <= SUBJECTS.get(page, set()):  # Filters and orders are followed, but not combined.
                found = map(unescape, re.findall(r'(?:href|data-link)="(?!data:)([^"]+)"', answer.text))
                waiting += [path + link if link[0] == "#" else link for link in found if "since=" not in link]
        places[path] |= {place} - {""}
    assert [(path, id) for path, ids in places.items() for id in ids if f'id="{id}"' not in pages[path]] == []
    assert {urlsplit(path).path for path in pages} >= {
        "session",
        "agent",
        "moment",
        "type",
        "file",
        "projects",
        "models",
    }


def test_a_step_of_the_context_leads_to_what_made_it_grow(history, monkeypatch):
    main = history.session()
    main.prompt("Begin.")
    main.say([{"type": "thinking", "thinking": ""}], input=1000, stop="tool_use")
    main.tool("Bash", "x" * 9000, command="cat large", turn={"input": 1100})
    main.tool("Bash", command="ls small", turn={"input": 4100})
    main.say(input=4200)
    main.compact()
    main.say(input=900)
    read = reader(history)
    steps = marks(read("session?id=s1"))
    assert ["Begin." in landing(read, steps[0][1]), "cat large" in landing(read, steps[2][1])] == [True, True]
    assert "Compaction" in landing(read, steps[4][1])
    monkeypatch.setattr(charts, "_MOST_POINTS", 3)
    tip, link = marks(read("session?id=s1"))[1]
    assert tip.split("\n")[::2] == ["Turns 3 to 4: up to 4.2k tokens", "+3,100 since the turn before them"]
    assert "cat large" in landing(read, link)


def test_started_by_and_a_failed_request_land_on_their_entries(history):
    main = history.session()
    main.prompt()
    main.tool("Bash", command="ls")
    child = main.delegate("a1", "Explore", task="Map the cart")
    child.say()
    main.result(child.spawn)
    main.say("API Error: 529 Overloaded", model="<synthetic>", isApiErrorMessage=True)
    main.prompt("Again.")
    main.say()
    read = reader(history)
    assert "Map the cart" in landing(read, links(read("agent?session=s1&id=a1"), "card")["main"])
    assert "529 Overloaded" in landing(read, unescape(re.search(r'href="(moment[^"]*)"', read("failures"))[1]))


def test_filters_pass_through_a_session_and_do_not_narrow_it(history):
    history.session().tool("Bash", "No.", error=True, command="ls")
    read = reader(history)
    session = read(links(read("sessions?project=shop&since=2026-01-01"), "sessions")["Session s1"])
    agent = read(links(session)["Read the conversation"])
    assert '<a href="sessions?project=shop&amp;since=2026-01-01" aria-current' in agent
    assert links(session)["All failures"] == "failures?session=s1"


def test_a_day_and_a_period_take_each_others_place_and_an_empty_period_names_the_last_session(history):
    history.session().say()
    read = reader(history)
    week = links(read("compare?at=2026-06-01"), "heading")["7 days"]
    assert week == "compare?since=7d"
    assert "The latest one ended on 1 Jun 2026, 10:00." in text_of(read("tools?since=2026-07-01"))
    assert links(read("tools?since=2026-07-01"))["Show all dates"] == "tools"
    assert 'name="since"' not in element(read("compare?since=2026-05-30&until=2026-06-02"), "compare")
    assert "--" not in text_of(read("compare?at=2026-01-01&since=2026-05-30", 400))


def test_all_projects_are_listed_and_namesakes_can_be_told_apart(history):
    places = ["/home/ann/src/shop", "/home/bob/src/shop", "/srv/shop", *(f"/srv/p{n}" for n in range(7))]
    for n, place in enumerate(places):
        history.session(f"s{n}", cwd=place).say(input=(20 - n) * 1000)
    read = reader(history)
    page = read(links(read(), "projects")["All projects"])
    assert [row.split()[0] for row in rows(page, "projects")[:4]] == ["ann/…/shop", "bob/…/shop", "srv/shop", "p0"]
    assert len(rows(page, "projects")) == 11
    assert "/home/bob/src/shop" in text_of(read(links(page, "projects")["bob/…/shop"]), "heading")


def test_the_errors_of_a_tool_lead_to_its_failures(history):
    main = history.session()
    for tool, target in [("Bash", {"command": "make"}), ("Bash", {"command": "ls"}), ("Read", {"file_path": "/a"})]:
        main.tool(tool, "No.", error=True, **target)
    read = reader(history)
    for page in ("tools", "session?id=s1"):
        address = next(link for link in re.findall(r'href="(failures\?[^"]*)">2<', read(page)))
        assert re.findall(r"<b>(\w+)</b>", element(read(unescape(address)), "failures")) == ["Bash", "Bash"]
