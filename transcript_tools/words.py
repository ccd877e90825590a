"""Numbers and sentences as people read them."""

from collections.abc import Iterable


def count(number: float) -> str:
    """A large number in at most five characters."""
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= size * 0.9995:
            return f"{number / size:.{int(number / size < 99.95)}f}{suffix}"
    return f"{number:.0f}"


def money(usd: float) -> str:
    return "<$0.01" if 0 < usd < 0.005 else f"${usd:,.2f}"


def duration(ms: float) -> str:
    if ms < 999.5:
        return f"{ms:.0f}ms"
    if ms < 9950:
        return f"{ms / 1000:.1f}s"
    seconds = round(ms / 1000)
    for large, small, units in ((86400, 3600, "dh"), (3600, 60, "hm"), (60, 1, "ms")):
        if seconds >= large:
            return f"{seconds // large}{units[0]}{seconds % large // small:02}{units[1]}"
    return f"{seconds}s"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def names(text: str) -> frozenset[str]:
    """A set written as words, which keeps long tables short."""
    return frozenset(text.split())


class Sentence(str):
    """One of our sentences. As a string it is whole, as a terminal and JSON have it. A page shows only its `words`,
    and sets any `line` to paste apart."""

    words: str
    line = ""

    def __add__(self, more: str) -> "Sentence":
        return _sentence(str.__add__(self, more), self.words + words_of(more))

    def __radd__(self, start: str) -> "Sentence":
        return _sentence(str.__add__(start, self), start + self.words)


def hinted(words: str, hint: str, end: str = "") -> Sentence:
    """`words` and `end` around a hint that helps only on the command line, such as the name of an option."""
    return _sentence(f"{words}{hint}{end}", words_of(words) + words_of(end))


def pasted(words: str, line: str) -> Sentence:
    """`words` that lead up to a line to paste."""
    return _sentence(f"{words}: `{line}`", words_of(words), line)


def join(separator: str, sentences: Iterable[str]) -> Sentence:
    """As `str.join`, which would forget their hints."""
    parts = list(sentences)
    return _sentence(separator.join(parts), separator.join(filter(None, map(words_of, parts))))


def words_of(text: str) -> str:
    return text.words if isinstance(text, Sentence) else text


def line_of(text: str) -> str:
    return text.line if isinstance(text, Sentence) else ""


def _sentence(whole: str, words: str, line: str = "") -> Sentence:
    sentence = Sentence(whole)
    sentence.words, sentence.line = words, line
    return sentence
