"""What all charts share: the figure, its style, its heading and its files."""

import io
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeAlias

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.transforms import offset_copy

from transcript_tools.errors import InvalidInput, InvalidOption
from transcript_tools.render.charts.lettering import SIZE, any_script, families, fit, fit_lines, width
from transcript_tools.render.charts.theme import THEMES, ThemeName
from transcript_tools.reports.columns import GAPS, SELECTED_UNMEASURED
from transcript_tools.store.query import Row, Rows
from transcript_tools.words import count

if TYPE_CHECKING:
    import polars as pl

Data: TypeAlias = "Rows | pl.DataFrame"
Style = dict[str, Any]

_WIDTH_INCHES = 10
_TITLE_SIZE = 13
_LINE = 15  # The height of a line of the heading, in points.
_MOST_LINES = 9


def records(data: Data, columns: str, source: str, *, only: bool = False) -> list[Row]:
    """The rows, which must have these columns. `source` is a call that gives such rows.

    With `only`, they have no other columns but those that say what they lack.
    """
    if missing := [name for name in columns.split() if name not in getattr(data, "columns", ())]:
        raise InvalidInput(f"This chart needs the columns {', '.join(missing)}. Give it the result of {source}.")
    wanted = {*columns.split(), *GAPS, SELECTED_UNMEASURED}
    places = {name: i for i, name in enumerate(data.columns) if name in wanted or not only}
    rows = data.rows if isinstance(data, Rows) else data.iter_rows()
    return [{name: row[i] for name, i in places.items()} for row in rows]


def to_bytes(figure: Figure, format: str, dpi: int = 160) -> bytes:
    """The figure as `png`, `svg` or `pdf`. Equal figures give equal bytes, and an SVG's text stays text."""
    out = io.BytesIO()
    undated = {"svg": {"Date": None, "Creator": None, "Format": None, "Type": None}, "pdf": {"CreationDate": None}}
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tt"}):
        figure.savefig(out, format=format, dpi=dpi, metadata=undated.get(format))
    return out.getvalue()


class Chart(Figure):
    """A Figure that a notebook shows by itself. IPython shows a plain one only once pyplot has started."""

    def draw(self, renderer: Any) -> None:
        with any_script():
            super().draw(renderer)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return to_bytes(self, "png"), {"width": round(self.get_figwidth() * 90)}


class Canvas:
    """Styled axes: the caller's, or those of a new figure that is `height` inches high."""

    def __init__(self, ax: Axes | None, theme: ThemeName, height: float) -> None:
        if theme not in THEMES:
            raise InvalidOption(f"There is no theme {theme!r}. Use light or dark.")
        self.theme = THEMES[theme]
        self._owns_figure = ax is None
        if ax is None:
            chart = Chart((_WIDTH_INCHES, height), dpi=100, facecolor=self.theme.paper)
            chart.set_layout_engine("constrained", w_pad=0.15, h_pad=0.15)
            FigureCanvasAgg(chart)
            ax = chart.add_subplot()
        figure = ax.get_figure(root=True)
        assert figure is not None
        self.ax, self.figure = ax, figure
        ax.set_facecolor(self.theme.paper)
        ax.set_axisbelow(True)
        ax.grid(False)
        ax.spines[["top", "right", "left"]].set_visible(False)
        ax.spines["bottom"].set_color(self.theme.grid)
        ax.tick_params(which="both", length=0, pad=5, labelsize=SIZE, labelcolor=self.theme.muted)
        ax.tick_params(which="both", labelfontfamily=families())

    def axis(self, which: str, label: str, unit: str = "") -> None:
        """Label `x` or `y`. With the unit `count` or `usd`, it also gets round numbers and a grid."""
        axis = self.ax.xaxis if which == "x" else self.ax.yaxis
        axis.set_label_text(label, color=self.theme.muted, fontsize=SIZE)
        axis.labelpad = 7
        if unit:
            axis.set_major_locator(MaxNLocator(6, integer=unit == "count", steps=[1, 2, 5, 10]))
            axis.set_major_formatter(FuncFormatter(_whole if unit == "count" else _dollars))
            axis.grid(True, color=self.theme.grid, linewidth=0.7)

    def rows(self, labels: Sequence[str]) -> None:
        """Name the rows 0, 1, … from the top."""
        self.ax.set_yticks(range(len(labels)), labels, color=self.theme.ink)
        self.ax.set_ylim(len(labels) - 0.4, -0.6)

    def write(self, x: float, y: float, text: str, dx: float = 0, dy: float = 0, **style: Any) -> Text:
        """Text at a place in the data, moved by some points. It takes no part in the layout."""
        moved = offset_copy(style.pop("transform", self.ax.transData), self.figure, dx, dy, "points")
        defaults: Style = {"fontsize": SIZE, "color": self.theme.ink, "va": "center_baseline", "in_layout": False}
        return self.ax.text(x, y, text, transform=moved, **defaults | style)

    def room(self) -> tuple[float, float]:
        """The width and height of the axes in points, with what surrounds them so far."""
        self._as_plain_text()
        if layout := self.figure.get_layout_engine():
            with any_script():
                layout.execute(self.figure)
        across, down = (max(pixels * 72 / self.figure.dpi, 1.0) for pixels in self.ax.bbox.size)
        return across, down

    def heading(self, title: str, notes: Sequence[str] = (), legend: Sequence[Artist] = ()) -> None:
        """The title, the notes below it and the legend, above the axes. Call it once the axes have their labels.

        A figure of our own grows with the notes. On a caller's axes, notes and legend each get half of the height
        at most, and a legend that does not fit is left out.
        """
        (room, height), above = self.room(), 6.0
        most_lines = _MOST_LINES if self._owns_figure else max(int(height / 2 / _LINE), 1)
        widths = [width(str(entry.get_label())) + 3 * SIZE for entry in legend]
        fitting = (n for n in range(1, min(len(legend), most_lines) + 1) if _legend_width(widths, n) <= room)
        if lines := next(fitting, 0):
            self.ax.legend(
                handles=legend, loc="lower left", bbox_to_anchor=(0, 1), ncols=-(-len(legend) // lines), frameon=False,
                fontsize=SIZE, labelcolor=self.theme.ink, borderaxespad=0, borderpad=0, labelspacing=0.5,
                handlelength=1.0, handletextpad=0.5, columnspacing=1.4,
                bbox_transform=offset_copy(self.ax.transAxes, self.figure, 0, above, "points"),
            )  # fmt: skip
            above += _LINE * lines + 3
        note_lines = [line for note in notes for line in fit_lines(note, room, max(most_lines // (len(notes) + 1), 1))]
        for line in reversed(note_lines):
            self.write(0, 1, line, 0, above, transform=self.ax.transAxes, va="bottom", color=self.theme.muted)
            above += _LINE
        if self._owns_figure:
            self.figure.set_figheight(self.figure.get_figheight() + len(note_lines[1:]) * _LINE / 72)
        self.ax.set_title(
            fit(title, room, _TITLE_SIZE, bold=True), loc="left", y=1, pad=above + 4, fontsize=_TITLE_SIZE,
            fontweight="bold", color=self.theme.ink,
        )  # fmt: skip

    def label_bars(self, lengths: Sequence[float], texts: Sequence[str]) -> None:
        """Write behind the bar of each row, and make the axis long enough for that."""
        across, reach = self.room()[0], 0.0
        for y, (length, text) in enumerate(zip(lengths, texts, strict=True)):
            self.write(length, y, text, 5, color=self.theme.muted)
            reach = max(reach, length / max(1 - (width(text) + 10) / across, 0.2))
        self.ax.set_xlim(0, reach or 1)

    def empty(self, title: str, message: str, notes: Sequence[str] = ()) -> Figure:
        self.ax.set_axis_off()
        self.heading(title, notes)
        self.write(0.5, 0.5, message, transform=self.ax.transAxes, ha="center", color=self.theme.muted, fontsize=11)
        return self.done()

    def done(self) -> Figure:
        self._as_plain_text()
        return self.figure

    def _as_plain_text(self) -> None:
        """matplotlib would read what stands between two dollar signs as a formula."""
        for text in self.ax.findobj(Text):
            text.set(parse_math=False, usetex=False, fontfamily=families())


def swatch(label: str, colour: Any) -> Patch:
    return Patch(facecolor=colour, linewidth=0, label=label)


def symbol(label: str, **style: Any) -> Line2D:
    return Line2D([], [], linestyle="none", label=label, **style)


def _legend_width(widths: list[float], lines: int) -> float:
    """matplotlib fills the columns in turn, and makes the first ones longer."""
    columns = -(-len(widths) // lines)
    each, longer = divmod(len(widths), columns)
    starts = [i * each + min(i, longer) for i in range(columns + 1)]
    return sum(max(widths[start:end]) for start, end in pairwise(starts))


def _whole(value: float, _: int) -> str:
    return f"{value:,.0f}" if value < 10_000 and value % 1000 else count(value).replace(".0", "")


def _dollars(value: float, _: int) -> str:
    decimals = f"{value:.8f}".rstrip("0").partition(".")[2]
    places = max(len(decimals), 2) if decimals else 0
    return f"${value:,.{places}f}"
