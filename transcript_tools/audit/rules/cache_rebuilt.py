"""A context that had been cached was written to the cache again."""

from collections.abc import Iterator

from transcript_tools.audit.finding import Finding, Result
from transcript_tools.audit.history import History

# What the turn before had in the cache should have been read. The waste is the price of writing it over
# that of reading it. A context that shrank was compacted, cleared or rewound, and is new.
_REBUILDS = """
WITH large AS (
    FROM selected_turns WHERE cache_write_tokens >= $tokens AND agent_kind <> 'internal'
), earlier AS (
    SELECT session_id, agent_id, seq, ts, model_name, context_tokens, cache_read_tokens + cache_write_tokens AS cached,
        cache_write_1h_tokens > 0 AS long_lived
    FROM turns SEMI JOIN large USING (session_id, agent_id)
)
SELECT
    project, t.session_id, t.agent_id, agent_type, t.ts, t.model_name <> b.model_name AS switched,
    (epoch(t.ts) - epoch(b.ts)) / 60 AS minutes, if(long_lived OR t.cache_write_1h_tokens > 0, 60, 5) AS lifetime,
    least(cache_write_tokens, cached - cache_read_tokens) AS rebuilt,
    rebuilt * (cache_write_usd / cache_write_tokens - cache_read_rate / 1e6) AS waste
FROM large AS t ASOF JOIN earlier AS b ON b.session_id = t.session_id AND b.agent_id = t.agent_id AND t.seq > b.seq
WHERE rebuilt >= greatest($tokens, 1) AND t.context_tokens >= b.context_tokens * 0.9 AND NOT EXISTS (
    FROM compactions AS c
    WHERE c.session_id = t.session_id AND c.agent_id = t.agent_id AND c.seq BETWEEN b.seq AND t.seq
)
"""


def check(history: History, *, tokens: float = 50_000) -> Iterator[Result]:
    yield history.count("turn", "selected_turns WHERE agent_kind <> 'internal'")
    for row in history.rows(_REBUILDS, tokens=tokens):
        if row["switched"]:
            cause, fix = "after a change of model", "Choose the model at the start, or change it after /clear."
        elif (row["minutes"] or 0) > row["lifetime"]:
            cause = f"after a pause of {row['minutes']:,.0f} minutes"
            fix = f"The cache lasts {row['lifetime']} minutes. Use /compact before a break, or /clear after it."
        else:
            cause, fix = "for no recorded reason", "The usual causes are a resume, and a change of tools or settings."
        evidence = f"cached {row['rebuilt']:,} tokens again {cause}"
        yield Finding("info", row["subject"], evidence, fix, row["ts"], waste_usd=row["waste"])
