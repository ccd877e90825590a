"""The usage report, with how fast the open block burns."""

from transcript_tools.reports.result import Result, totals_of
from transcript_tools.views.blocks import Blocks, Cell, Figure, Figures, Notes, Section
from transcript_tools.views.table import notes_of, report_screen, whole
from transcript_tools.views.text import figure

_BURN = {
    "cost_usd": "so far",
    "tokens_per_minute": "tokens a minute",
    "hourly_cost_usd": "an hour",
    "projected_cost_usd": "by its end",
}


def usage_screen(result: Result) -> Blocks:
    if "is_open" not in result.table.columns or not (open_rows := result.table.where("is_open", bool)).rows:
        return report_screen(result)
    sums, block = totals_of(open_rows), open_rows.first()
    burn = Figures([Figure(Cell(label), Cell(figure(name, sums))) for name, label in _BURN.items()])
    title = f"Open block, {block['block']:%H:%M} to {block['block_end']:%H:%M}"
    return [whole(result), Section("open", title, [burn]), Notes(notes_of(result))]
