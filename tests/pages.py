"""Reads our HTML as a person would see it, without a browser."""

import re
from html import unescape

from transcript_tools.store.database import Database
from transcript_tools.web.app import Site


class Reader:
    def __init__(self, database, **options):
        self.site = Site(database, **options)
        self.client = self.site.test_client()

    def ask(self, address="", **options):
        return self.client.get(f"/{self.site.token}/{address.removeprefix('./').partition('#')[0]}", **options)

    def __call__(self, address="", status=200):
        """The page, once it has fetched its slow parts."""
        answer = self.ask(address)
        while stage := re.search(r'data-next-stage="(\d+)"', answer.text):
            answer = self.ask(f"{address}{'&' if '?' in address else '?'}stage={stage[1]}")
        assert answer.status_code == status, text_of(answer.text)
        return answer.text


def reader(history, **options):
    return Reader(Database([history.write()], history.db), **options)


def element(page, id):
    """The HTML of the element with this id."""
    start = re.search(rf'<(\w+)[^>]* id="{re.escape(id)}"', page)
    depth = 0
    for tag in re.finditer(rf"<(/?){start[1]}\b", page[start.start() :]):
        depth += -1 if tag[1] else 1
        if not depth:
            return page[start.start() : start.start() + tag.start()]


def text_of(page, id="content"):
    return _words(element(page, id))


def _words(html):
    joined = re.sub(r"</?(wbr|code|mark|a)\b[^>]*>", "", html)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", joined)).split())


def links(page, id="content"):
    """Each link's address by its text."""
    found = re.findall(r'<a [^>]*?href="([^"]*)"[^>]*>(.*?)</a>', element(page, id), re.S)
    return {_words(label): unescape(address) for address, label in found}


def rows(page, id):
    """The text of each row of a table, below its headings."""
    return [
        _words(re.sub("<small.*?</small>", "", row)) for row in re.findall("<tr>(.*?)</tr>", element(page, id), re.S)
    ][1:]


def figures(page):
    """The large figures, by their labels."""
    found = re.findall(r'<dt>(.*?)</dt><dd>(.*?)</dd>|<h2>(.*?)</h2>\s*<p class="big[^>]*>(.*?)</p>', page)
    return {_words(label or title): _words(value or big) for label, value, title, big in found}
