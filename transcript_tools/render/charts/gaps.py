"""What a chart's rows lack, and how it says so."""

from collections.abc import Iterable, Sequence

from matplotlib.colors import to_rgba

from transcript_tools.render.charts.canvas import Style
from transcript_tools.render.charts.theme import GREY
from transcript_tools.reports.columns import SELECTED_UNMEASURED
from transcript_tools.reports.result import caveats_of
from transcript_tools.store.query import Row
from transcript_tools.views.series import summed
from transcript_tools.views.text import headline
from transcript_tools.words import plural


def cost_text(rows: Iterable[Row]) -> str:
    """As in `$1.00`, `$1.00+` or `unknown`."""
    return headline("cost_usd", summed(rows))


def cost_caveats(rows: Iterable[Row], agents: int | None = None) -> list[str]:
    """`agents` is the number of delegations among the rows, if they tell it."""
    return caveats_of(summed(rows), agents)


def unmeasured_look(colours: Sequence[str]) -> Style:
    """For the bars of agents that left no usage: pale and hatched."""
    pale = [to_rgba(colour, 0.3) for colour in colours]
    return {"facecolor": pale if len(pale) > 1 else pale[0], "edgecolor": GREY, "hatch": "/////", "linewidth": 0.8}


def absent_agents(rows: Sequence[Row], what: str) -> list[str]:
    """For rows that only say how many agents of the whole selection left no usage."""
    count = rows[0].get(SELECTED_UNMEASURED) if rows else 0
    return [f"{plural(count, 'agent')} left no usage, so the chart lacks their {what}."] if count else []
