"""Regenerate transcript_tools/prices.csv from the installed genai-prices and the corrections below.

    pip install --upgrade genai-prices && python scripts/update_prices.py

A turn is priced by the rows of its model and speed with the latest `since` on or before its day, and among
those by the greatest `above_tokens` that its context exceeds. So every period repeats all of its tiers.
"""

import csv
import re
from datetime import date
from decimal import Decimal
from importlib.metadata import version
from pathlib import Path

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ConditionalPrice, ModelPrice, StartDateConstraint, TieredPrices

TARGET = Path(__file__).resolve().parent.parent / "transcript_tools" / "prices.csv"
ALWAYS = "2000-01-01"
TOKEN_RATES = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cache_write_5m": "cache_write_mtok",
    "cache_write_1h": "cache_write_1h_mtok",
    "cache_read": "cache_read_mtok",
}
RATES = {**TOKEN_RATES, "web_search": "web_searches_kcount"}
HEADER = ["model", "speed", "since", "above_tokens", *RATES, "us_only", "regional"]

Rates = dict[str, Decimal]  # by column; one that is absent has no price
Tiers = dict[int, Rates]  # by `above_tokens`
Periods = dict[str, Tiers]  # by `since`
Table = dict[tuple[str, str], Periods]  # by model and speed


def tiers_of(price: ModelPrice) -> Tiers:
    """Turn genai-prices' tiers per rate into rates per tier."""
    steps: dict[str, dict[int, Decimal]] = {}
    for column, field in RATES.items():
        rate = vars(price).get(field)
        if isinstance(rate, TieredPrices):
            steps[column] = {0: rate.base} | {tier.start: tier.price for tier in rate.tiers}
        elif rate is not None:
            steps[column] = {0: rate}
    return {
        start: {column: step[max(s for s in step if s <= start)] for column, step in steps.items()}
        for start in {start for step in steps.values() for start in step}
    }


def since(constraint: object) -> str:
    if constraint is None:
        return ALWAYS
    if isinstance(constraint, StartDateConstraint):
        return constraint.start_date.isoformat()
    raise SystemExit(f"The price table has no way to express {constraint!r}.")


def published() -> Table:
    provider = next(p for p in get_snapshot().providers if p.id == "anthropic")
    table: Table = {}
    for model in provider.models:
        name = re.sub(r"(-latest|-\d{8}|-0)+$", "", model.id)
        if not re.search("haiku|sonnet|opus|fable|mythos", name):
            continue  # Claude 1 and 2 predate Claude Code.
        prices = model.prices if isinstance(model.prices, list) else [ConditionalPrice(prices=model.prices)]
        standard = table[name, "standard"] = {since(p.constraint): tiers_of(p.prices) for p in prices}
        for variant in model.price_variants or []:
            if variant.when == {"speed": "fast"}:
                # A variant lists only the rates that differ, which leaves out web search.
                base = standard[max(standard)][0]
                fast = {start: base | rates for start, rates in tiers_of(variant.prices).items()}
                table.setdefault((name, "fast"), {})[since(variant.constraint)] = fast
    return table


def correct(table: Table) -> None:
    """Add what genai-prices 0.4.2 lacks. Drop a correction once a release has it."""

    def base(model: str) -> Rates:
        periods = table[model, "standard"]
        return periods[max(periods)][0]

    unpriced: Tiers = {0: {}}

    # Anthropic lists each Mythos at the price of the Fable with the same number.
    for number in ("5", "5-1"):
        table[f"claude-mythos-{number}", "standard"] = table[f"claude-fable-{number}", "standard"]

    # Fast mode on these two cost 30/150, six times the standard rate, while it was offered.
    for model, start, end in (
        ("claude-opus-4-6", "2026-02-07", "2026-06-29"),
        ("claude-opus-4-7", "2026-05-12", "2026-07-24"),
    ):
        rates = base(model) | {column: base(model)[column] * 6 for column in TOKEN_RATES}
        table[model, "fast"] = {start: {0: rates}, day_after(end): unpriced}
    table["claude-opus-4-8", "fast"][day_after("2026-11-30")] = unpriced

    # Sonnet 5.5's cache reads were halved after its release.
    rates = base("claude-sonnet-5-5")
    table["claude-sonnet-5-5", "standard"] = {
        ALWAYS: {0: rates | {"cache_read": Decimal("0.2")}},
        "2026-10-07": {0: rates},
    }

    # The long-context tier ended with the 1M beta. Sonnet 4's is assumed to equal Sonnet 4.5's.
    tiered = table["claude-sonnet-4-5", "standard"][ALWAYS]
    for model in ("claude-sonnet-4", "claude-sonnet-4-5"):
        table[model, "standard"] = {ALWAYS: tiered, day_after("2026-04-30"): {0: tiered[0]}}


def day_after(last_day: str) -> str:
    """An offer can still be used on the day that it ends, so the next period starts a day later."""
    return date.fromordinal(date.fromisoformat(last_day).toordinal() + 1).isoformat()


def multipliers(model: str) -> list[str]:
    """US-only inference costs 10% more from Claude 4.6, and a cloud's regional endpoint from 4.5."""
    generation = tuple(int(number) for number in re.findall(r"\d+", model))
    return ["1.1" if generation >= first else "1" for first in ((4, 6), (4, 5))]


def main() -> None:
    table = published()
    correct(table)
    with TARGET.open("w", encoding="utf-8", newline="") as file:
        file.write(
            f"# as of {date.today()}; USD per million tokens or per 1000 searches; "
            f"from genai-prices {version('genai-prices')} (MIT) as corrected by scripts/update_prices.py\n"
        )
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(HEADER)
        for (model, speed), periods in sorted(table.items()):
            for start, tiers in sorted(periods.items()):
                for above, rates in sorted(tiers.items()):
                    cells = [f"{rates[c].normalize():f}" if c in rates else "" for c in RATES]
                    writer.writerow([model, speed, start, above, *cells, *multipliers(model)])


if __name__ == "__main__":
    main()
