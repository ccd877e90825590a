"""Numbers and sentences as people read them."""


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
    """One of our sentences. As a string it is whole, as a terminal and JSON have it. A page shows only its `words`."""

    words: str


def hinted(words: str, hint: str, end: str = "") -> Sentence:
    """`words` and `end` around a hint that helps only on the command line, such as the name of an option."""
    sentence = Sentence(words + hint + end)
    sentence.words = words_of(words) + words_of(end)
    return sentence


def words_of(text: str) -> str:
    return text.words if isinstance(text, Sentence) else text
