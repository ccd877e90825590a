"""The place of a secret in a text: whether a candidate is one, and whether it is worth telling the user of."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from transcript_tools.secrets import patterns
from transcript_tools.secrets.literals import Literal, masked
from transcript_tools.secrets.values import MASK, Need, is_call, is_masked, is_real, is_secret

_KIND = re.compile("|".join(f"(?P<{kind}>{shape})" for kind, shape in patterns.SHAPES.items()))
_ENCODING = re.compile(r"(?i)(?:%(?:25)*[0-9a-f]{2}|=3D|\\[nrt]|\\x[0-9a-f]{2}|\\u[0-9a-f]{4}|[\[\x9b][0-9;]*[mK])$")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{24}")
_NAME_AND_SIGN = re.compile(r"""(?<![\w.?-])([\w.?-]+)["'\]]* ?[:=]+ ?["']?$""")
_NAME_OF_NO_LEAK = re.compile(
    r"(?i)(?<![a-z])(?:test|fake|dummy|mock|example(?!\.)|sample|invalid)"
    r"|[cx]srf|amz-credential|AWSAccessKeyId$|\.svg\?token"  # Made to be seen: in a form, a signed link or a badge.
)


class Span(NamedTuple):
    """A secret, and what takes its place."""

    start: int
    end: int
    kind: str
    mask: str

    def looks_real(self, text: str) -> bool:
        """Whether neither the secret nor what stands around it says that it is made up, cut short or public."""
        name = _NAME_AND_SIGN.search(text[max(self.start - 64, 0) : self.start])
        if (name and _NAME_OF_NO_LEAK.search(name[1])) or text.startswith(("...", "…", "***"), self.end):
            return False
        return is_real(self.kind, text[self.start : self.end])


def by_shape(text: str, matches: list[tuple[int, int]]) -> Iterator[Span]:
    """The secrets among the `matches` of a shape in `text`."""
    for start, end in matches:
        match, before = text[start:end], text[max(start - 24, 0) : start]
        # A removed colour code can leave a token glued to a word. But `task-…` is no key, and nor is part of a picture.
        is_glued = before[-1:].isascii() and before[-1:].isalnum() and not _ENCODING.search(before)
        if is_glued and (match.startswith(("sk", "rk")) or (_BASE64.fullmatch(before) and match[:4].isalpha())):
            continue
        shape = _KIND.match(match)
        kind = str(shape.lastgroup) if shape else "private_key"
        host = match[: match.index("/") + 1] if kind.endswith("_webhook") else ""
        yield Span(start + len(host), end, kind, MASK + kind)


def if_secret(text: str, literal: Literal, kind: str, need: Need | None) -> Iterator[Span]:
    """The span of `literal` if its value meets the `need`, which is None where nothing can be a secret."""
    start, end, quoted = literal
    if need is Need.ANY and text.startswith(("${", "$("), end):  # `test-${RANDOM}`
        need = Need.MIXED
    if need is None or not is_secret(text[start:end], need) or is_masked(text[start:end], may_be_cut=end == len(text)):
        return
    if quoted or not is_call(text[start : start + 100]):
        yield Span(start, end, kind, masked(text, literal, MASK + kind))
