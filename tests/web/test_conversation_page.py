"""A conversation as a reviewer sees it, and the places in it that links lead to."""

import re

from pages import element, links, reader, text_of

from transcript_tools.render.html.markdown import rendered
from transcript_tools.web import session_pages

MAIN = "agent?session=s1&id=main"


def test_an_edit_is_a_diff_with_its_size_and_without_secrets(history):
    main = history.session()
    main.tool("Edit", file_path="/a.env", old_string="A=1\nB=<2>\n-C", new_string="A=1\nDB_PASSWORD=swordfish")
    main.tool("MultiEdit", file_path="/b", edits=[{"old_string": "a", "new_string": "b"}] * 2)
    main.tool("Write", file_path="/c", content="one\ntwo\n")
    page = reader(history)(MAIN)
    assert re.findall(r"/[abc][.a-z]* [+\d −]+?(?= \d\d:)", text_of(page, "conversation")) == [
        "/a.env +1 −2",
        "/b +2 −2",
        "/c +2",
    ]
    assert re.findall(r"<(span|ins|del)>(.*?)</\1>", element(page, "at-1").partition('class="diff"')[2]) == [
        ("span", "A=1"),
        ("del", "B=&lt;2&gt;"),
        ("del", "-C"),
        ("ins", "DB_PASSWORD=REDACTED_password"),
    ]
    assert "old_string" not in page


def test_markdown_is_rendered_and_nothing_in_it_is_active():
    html = rendered(
        "# Plan\n| a | b |\n|---|--:|\n| **1** | 2 |\n\n```python\nreturn '<b>'\n```\n"
        "<img src=x> ![i](http://a.test/i) [l](javascript:x) <http://a.test> [r]\n\n[r]: http://a.test"
    )
    assert (
        " ".join(dict.fromkeys(re.findall(r"<(\w+)", html))) == "div p table thead tr th tbody td strong pre code span"
    )
    assert set(re.findall(r' (\w+)="', html)) == {"class", "tabindex"}
    assert '<span class="t-k">return</span>' in html
    assert "![i](http://a.test/i) [l](javascript:x)" in html


def test_a_hit_is_marked_also_across_markup():
    assert rendered("**a & b** amp", "amp").count("<mark>") == 1
    assert rendered("**a** b", "** b") == '<div class="plain">**a<mark>** b</mark></div>'


def test_days_pauses_errors_senders_and_answers_stand_where_they_happened(history):
    main = history.session()
    main.prompt("Start.")
    for _ in range(3):
        main.add("system", subtype="api_error", retryAttempt=1, error={"status": 529, "message": "Overloaded"})
    hook = {"type": "hook_non_blocking_error", "hookEvent": "Stop", "command": "lint.sh", "stderr": "no such file"}
    main.add("attachment", attachment=hook)
    main.delegate("a1", "Explore", task="Count.").say()
    main.prompt("<task-notification><task-id>a1</task-id><summary>It is done</summary><result>**12**</result>")
    said = 'User has answered your questions: "Which "one"?"="Red, dark", "Now?"="No". You can now continue.'
    main.tool("AskUserQuestion", said)
    main.prompt("Again.", timestamp="2026-06-02T10:00:30.000Z")
    page = reader(history)(MAIN)
    text = re.sub(r" \d\d:\d\d:\d\d", "", text_of(page, "conversation"))
    expected = [
        "Monday 1 June 2026 You Start. API error, retried ×3",
        "Hook failed Stop lint.sh: no such file",
        "Notification It is done 12 From Explore",
        'Which "one"? You Red, dark Now? You No',
        "Tuesday 2 June 2026 · 1d00h later You Again.",
    ]
    assert [words for words in expected if words not in text] == [], text
    assert "agent?session=s1&id=a1" in links(page, "conversation").values()


def test_any_place_exists_and_is_open(history, monkeypatch):
    monkeypatch.setattr(session_pages, "_TURNS_A_PAGE", 2)
    main = history.session()
    main.prompt()
    for n in range(2):
        main.say([{"type": "thinking", "thinking": ""}])
        main.tool("Bash", f"output {n}", command=f"step {n}")
    main.add("system", subtype="api_error", retryAttempt=1, error={"status": 529})
    main.say("Done.")
    read = reader(history)
    for at, words in [(2, "step 0"), (4, "output 0"), (5, "step 1"), (8, "retried"), (99, "Done.")]:
        page = read(f"{MAIN}&at={at}")
        (chosen,) = re.findall(r'(?s)<li class="[^"]*chosen.*?</li>', page)
        assert (f'id="at-{at}"' in chosen, words in chosen, "<details>" in chosen) == (True, True, False)
        assert page.count(f'id="at-{at}"') == 1
