"""Failures taken together: one problem is one row with a count."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable

from transcript_tools.store.query import Row

# Each failure has exactly one of these.
ENDINGS = ("recovered", "unresolved", "refused", "unknown")
COUNTS = ("failures", "sessions", *(f"{ending}_failures" for ending in ENDINGS))


def counts(failures: list[Row]) -> dict[str, int]:
    endings = Counter(failure["ending"] for failure in failures)
    sessions = len({failure["session_id"] for failure in failures})
    return dict(zip(COUNTS, (len(failures), sessions, *(endings[ending] for ending in ENDINGS)), strict=True))


def summed(failures: Iterable[Row], key: Callable[[Row], Hashable]) -> list[Row]:
    """The first failure of each group, with the group's counts and the number of things that it is about."""
    groups = defaultdict(list)
    for failure in failures:
        groups[key(failure)].append(failure)
    return [
        own[0] | counts(own) | {"targets": len({f["command"] or f["target"] for f in own})} for own in groups.values()
    ]


def by_problem(failures: Iterable[Row]) -> list[Row]:
    """What was left failing comes first, and then what failed most often."""
    problems = summed(failures, lambda failure: (failure["unresolved"], failure["problem_id"]))
    return sorted(problems, key=lambda problem: (not problem["unresolved"], -problem["failures"]))
