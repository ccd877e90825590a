"""Where the money went, and what to change."""

from collections.abc import Sequence

from transcript_tools.reports.columns import Column
from transcript_tools.reports.result import Result
from transcript_tools.store.query import Row
from transcript_tools.views.blocks import (
    Amount,
    Blocks,
    Card,
    Cell,
    Columns,
    Item,
    Items,
    Link,
    Notes,
    Parts,
    Pending,
    Place,
    Section,
    Table,
    Text,
    Title,
    joined,
    known,
    say,
)
from transcript_tools.views.table import bar_of, field, fields_of, shortened
from transcript_tools.views.text import between, headline, one_line, short
from transcript_tools.words import duration, hinted, money, plural, words_of

TITLE = "What to change"
_BAR_CELLS = 20
_LISTED = 3
# Each part's title, its columns, and those of them that a phone keeps.
_LISTS = {
    "prompts": ("Costliest prompts", "cost_usd turns session_id prompt", "prompt cost_usd"),
    "agents": ("Costliest agents", "cost_usd turns session_id agent_id agent_type description", "description cost_usd"),
    "rebuilds": ("Paid for writing the cache again", "waste_usd rebuilds cause", "cause waste_usd rebuilds"),
}


def advice_screen(result: Result) -> Blocks:
    totals = result.parts["summary"].table.first()
    if not totals["sessions"]:
        return [say("Nothing matches.")]
    money_went = _money(result, totals, None if result.request.limit == 0 else _LISTED)
    opening = [Title(Cell(_title(result, totals)), layout="prose"), *money_went]
    if not result.count:
        return [*opening, say(no_advice(totals), "bold"), Notes(result.caveats)]
    return [*opening, Section("advice", TITLE, changes(result, totals, notes=result.caveats), counted=False)]


def page(parts: Pending) -> Blocks:
    result, totals = parts["advice"], known(parts, "totals").table.first()
    about = [f"{headline('cost_usd', totals)} in {plural(totals['sessions'], 'session')}", period(totals)]
    return [
        Title(Cell("Advice"), [*map(Cell, about)]),
        Section("advice", TITLE, result and changes(result, totals, notes=result.caveats)),
        Columns("money", _money(result, totals, 10) if result else []),
    ]


def period(totals: Row) -> str:
    return between(totals["first_day"], totals["last_day"])


def changes(result: Result, totals: Row, *, in_session: bool = False, notes: Sequence[str] = ()) -> Blocks:
    if not result.count:
        return [say(no_advice(totals)), Notes(notes)]

    def item(row: Row) -> Item:
        share = f"{row['saving_usd'] / totals['cost_usd']:.0%}" if row["saving_usd"] else ""
        return Item(
            row["summary"],
            text=row["evidence"],
            remark=row["assumption"],
            fix=words_of(row["fix"]),
            line=one_line(row["line"]),
            amount=_saving(row)._replace(share=share),
            place=Place.of({} if row["sessions"] else row),  # A page says that it saves the most there.
        )

    rows = result.table.dicts()
    estimates = "Savings are estimates, at list prices. On a subscription they are usage, not money."
    estimates += " They overlap, so do not add them up." if result.count > 1 else ""
    return [
        Items("advice", rows, item, len(rows), len(rows), "session" if in_session else ""),
        Notes([*shortened(len(rows), result.count, "changes"), estimates, *notes]),
    ]


def in_brief(parts: Parts, session_id: str) -> Text:
    """For a session: the split of its cost, and its best advice."""
    kinds = [row for row in parts["split"].table.dicts() if row["cost_share"] >= 0.005]
    shares = ", ".join(f"{row['kind']} {row['cost_share']:.0%}" for row in kinds)
    sentences = [Cell(f"Cost: {shares}.")] if shares else []
    for row in parts["advice"].table.dicts():
        words = f"Advice: {row['summary']}, to save {_certainty(row)} {_saving(row).text}."
        sentences.append(Cell(hinted(words, f" See `tt advise {session_id[:8]}`."), "green"))
    return Text(sentences)


def card(result: Result | None, totals: Row, link: Link) -> Card:
    empty = Card("advice", Cell("Best advice", link=link))
    if result is None:
        return empty
    if not result.count:
        return empty._replace(big=Cell("None", "quiet"), text=Cell(no_advice(totals)))
    saving = _saving(best := result.table.first())
    big = joined(Cell(saving.lead, "small"), f" {saving.text}", style="green")
    return empty._replace(big=big, text=Cell(f"{short(best['summary'], 120)}.", "prose"))


def split(result: Result) -> Section | None:
    kinds = result.parts["split"]
    fields = [
        field(kinds, "kind", how=Column("kind")),
        field(kinds, "cost_usd"),
        field(kinds, "cost_share", how=Column("share")),
        bar_of(lambda row: row["cost_share"], _BAR_CELLS, 1),
    ]
    table = Table(kinds, fields, kinds.count, bare=True, narrow="kind cost_usd cost_share")
    return Section("split", "Where the money went", [table]) if kinds.count else None


def no_advice(totals: Row) -> str:
    unknown = totals["cost_usd"] is None
    return "The cost is unknown, so no saving can be estimated." if unknown else "Nothing worth changing."


def _money(result: Result, totals: Row, most: int | None) -> Blocks:
    blocks = [split(result)]
    for name, (title, names, narrow) in _LISTS.items():
        if (part := result.parts[name]).count:
            fields = fields_of(part, [each for each in names.split() if each != "session_id" or totals["sessions"] > 1])
            table = Table(part, fields, most, narrow=narrow, medium="agent_type turns")
            blocks.append(Section(name, title, [table], counted=False))
    return blocks


def _title(result: Result, totals: Row) -> str:
    session = result.values.get("session")
    what = f"Session {session[:8]}" if session else plural(totals["sessions"], "session")
    if agent := result.values.get("agent"):
        what += f", agent {agent}"
    days = " to ".join(dict.fromkeys(str(day) for day in (totals["first_day"], totals["last_day"]) if day))
    cost = "an unknown cost" if totals["cost_usd"] is None else headline("cost_usd", totals)
    return one_line(f"{what}{f', {days}' if days else ''}: {cost} in {plural(totals['turns'] or 0, 'turn')}")


def _saving(row: Row) -> Amount:
    if row["sessions"]:
        return Amount("came up in", plural(row["sessions"], "session"))
    amount = duration(row["saving_ms"]) if row["saving_usd"] is None else money(row["saving_usd"])
    return Amount(f"saves {_certainty(row)}", amount)


def _certainty(row: Row) -> str:
    return "about" if row["replayed"] else "up to"
