"""Two-way curves: the mean prediction along one feature, with a line for each of a few values of another."""

from typing import Any

import altair as alt

from sensiflow.drawing import words
from sensiflow.drawing.curve_figures import LOOKS
from sensiflow.drawing.legend import LINE, WIDTH, entries, placed
from sensiflow.drawing.theme import ON_PAPER, Palette, chosen, names
from sensiflow.pair_curve import PairCurve

_PLOT, _CATEGORY_STEP = 190, 34
# A year gets no comma. The theme's `numbers` asks a scale by its name, which changes among stacked charts.
_TICKS: dict[str, Any] = {
    "tickCount": 5,
    "labelExpr": "format(datum.value, abs(datum.value) < 1e4 ? '.12~g' : ',.12~g')",
}


def pair_chart(curve: PairCurve, palette: Palette = ON_PAPER, width: int = WIDTH) -> alt.LayerChart:
    along, by = words.visible(curve.along), words.visible(curve.by)
    looks = dict(enumerate(LOOKS[: len(curve.levels)]))
    colour = alt.Color(**chosen("key", {at: getattr(palette, look.colour) for at, look in looks.items()}))
    shape = alt.Shape(**chosen("key", {at: look.shape for at, look in looks.items()}))
    levels = [f"{by} = {_shown(level)}" for level in curve.levels]
    legend, top = entries(levels), LINE * len(levels) + 12
    rows = [
        {"key": key, "level": levels[key], "at": at, "x": point, "mean": mean}
        for key, line in enumerate(curve.means)
        for at, (point, mean) in enumerate(zip(curve.grid, line, strict=True))
    ]
    title = words.visible(f"Mean {curve.scale}" + ("" if curve.output is None else f" of '{curve.output}'"))
    if curve.kind == "category":
        height = top + _CATEGORY_STEP * len(curve.grid)
        marks, more = _by_category(curve, rows, top, title, palette)
    else:
        height = top + _PLOT
        marks, more = _along_an_axis(curve, rows, (height, top), title)
    marks = marks.encode(color=colour)
    tips = [alt.Tooltip("level:N", title="At"), alt.Tooltip("mean:Q", title="Mean", format=",.4~r")]
    return alt.LayerChart(
        layer=[
            legend.mark_point(filled=True, size=60, opacity=1).encode(
                x=alt.value(6), color=colour, shape=shape
            ),
            names(legend, "width - 18", size=12, dx=18),
            *more,
            *([] if curve.kind == "category" else [marks.mark_line(strokeWidth=2)]),
            marks.mark_point(filled=True, size=45, opacity=1).encode(shape=shape, tooltip=tips),
        ],
        title=alt.Title(
            f"{along} and {by} together",
            subtitle="Without an interaction, the gaps would be even.",
            limit=width,
        ),
        width=width,
        height=height,
    )


def _along_an_axis(
    curve: PairCurve, rows: list[dict[str, Any]], pixels: tuple[int, int], title: str
) -> tuple[alt.Chart, list[alt.Chart]]:
    if curve.kind == "time":
        days = len({str(time)[:10] for time in curve.grid})
        form = "%Y-%m-%d" if days > 4 else "%Y-%m-%d %H:%M"
        x = alt.X("x:T").scale(type="utc").axis(grid=False, tickCount=3, format=form, formatType="utc")
    else:
        x = alt.X("x:Q").scale(zero=False, nice=False, padding=8).axis(grid=False, **_TICKS)
    y = alt.Y("mean:Q", title=title).scale(zero=False, range=list(pixels))
    return alt.Chart(alt.InlineData(rows)).encode(
        x=x.title(words.visible(curve.along)),
        y=y.axis(domain=False, ticks=False, **_TICKS),
    ), []


def _by_category(
    curve: PairCurve, rows: list[dict[str, Any]], top: int, title: str, palette: Palette
) -> tuple[alt.Chart, list[alt.Chart]]:
    labels = [
        {"name": words.visible(name), "y": top + _CATEGORY_STEP * at} for at, name in enumerate(curve.grid)
    ]
    points = placed([row | {"x": None, "y": labels[row["at"]]["y"] + 14} for row in rows])
    x = alt.X("mean:Q", title=title).scale(zero=False, padding=8).axis(grid=False, **_TICKS)
    return points.encode(x=x), [
        placed(labels).mark_rule(color=palette.rule, yOffset=14),
        names(placed(labels), "width", size=11),
    ]


def _shown(level: float | str) -> str:
    return words.visible(level) if isinstance(level, str) else f"{level:.10g}"
