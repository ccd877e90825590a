"""What each result of a run adds to its bill. A result's totals count from the start of its process, or earlier."""

from collections import Counter, defaultdict

from transcript_tools.claude_code.records.values import mapping, string
from transcript_tools.files.repair import Record

Totals = dict[str, Counter[str]]  # By model.

# Each count's name in a bill, in `modelUsage` and in `usage`.
_COUNTS = (
    ("input_tokens", "inputTokens", "input_tokens"),
    ("output_tokens", "outputTokens", "output_tokens"),
    ("cache_read_tokens", "cacheReadInputTokens", "cache_read_input_tokens"),
    ("cache_write_tokens", "cacheCreationInputTokens", "cache_creation_input_tokens"),
)


class Bills:
    def __init__(self) -> None:
        self.model = ""  # The main thread's, for versions whose result names none.
        self._last: Totals = {}

    def added_by(self, result: Record) -> Totals:
        usage = mapping(result.get("usage"))
        only_main = {name: usage.get(plain) for _, name, plain in _COUNTS} | {"costUSD": result.get("total_cost_usd")}
        before, now = self._last, _totals(mapping(result.get("modelUsage", {self.model: only_main})))
        self._last = now
        if result.get("result_index") == 0:  # Newer versions carry the totals through a resume, and into a fork.
            return _totals(mapping(result.get("model_usage_since_last_result", result.get("modelUsage"))))
        added = {model: counts - before.get(model, Counter()) for model, counts in now.items()}
        # Older ones start again at 0. The totals then fall, or grow by less than the main thread used.
        grew = all(counts <= now.get(model, Counter()) for model, counts in before.items())
        total = sum(added.values(), Counter[str]())
        covers = all(total[name] >= _number(usage.get(plain)) for name, _, plain in _COUNTS)
        return added if grew and covers else now


def _totals(by_model: Record) -> Totals:
    totals: Totals = defaultdict(Counter)
    for model, usage in by_model.items():
        get = mapping(usage).get
        counts = {name: int(_number(get(printed))) for name, printed, _ in _COUNTS}
        counts["cache_write_1h_tokens"] = int(_number(get("cacheCreationEphemeral1hInputTokens")))
        counts["nano_usd"] = round(_number(get("costUSD")) * 1e9)
        totals[string(get("canonicalModel")) or model].update(counts)
    return dict(totals)


def _number(value: object) -> float:
    return value if isinstance(value, int | float) and 0 <= value < 2**31 else 0
