"""The charts of one result: bars and curves."""

from typing import Any, Literal

import altair as alt

from sensiflow.drawing import words
from sensiflow.drawing.curve_figures import LOOKS
from sensiflow.drawing.figures import Drawable, share_bars
from sensiflow.drawing.theme import (
    ON_PAPER,
    Palette,
    chosen,
    dates,
    expression,
    names,
    numbers,
    source,
    styled,
)


def share_chart(result: Drawable) -> alt.LayerChart:
    """The ten leading shares with their intervals, and the rest summed."""
    rows = share_bars(result).rows
    notes = ["Share of the sensitivity in percent, with 95% intervals"]
    if any(row["role"] == "screened" for row in rows):
        notes.append(words.SCREENED_NOTE)
    return styled(bars(ON_PAPER), ON_PAPER).properties(
        title=alt.Title("What the model leans on", subtitle=notes),
        datasets={"rows": rows},
        width=520,
        padding=14,
        background=ON_PAPER.paper,
    )


def bars(palette: Palette, *, paired: bool = False, intervals: bool = True) -> alt.LayerChart:
    """A bar with its interval, or two, under each name, which so has the whole width even on a phone."""
    step, size, room = (54, 11, 118) if paired else (40, 14, 62)
    offset = expression("datum.lane * 14 - 1" if paired else "5")
    rows = source("rows").encode(
        y=alt.Y("at:O").axis(None),
        tooltip=[
            alt.Tooltip("name:N", title="Name"),
            alt.Tooltip("label:N", title="Value"),
            *([alt.Tooltip("interval:N", title="95% interval")] if intervals else []),
        ],
    )
    x = (
        alt.X("value:Q", title=None)
        .stack(None)
        .scale(range=[0, expression(f"width - {room}")], nice=False)
        .axis(grid=False, tickCount=expression("ceil(width / 110)"), **numbers("x"))
    )
    colours = {
        "main": palette.blue,
        "screened": palette.sky,
        "other": palette.grey,
        "drifted": palette.red,
    }
    return alt.LayerChart(
        layer=[
            rows.mark_bar(size=size, yOffset=offset, cornerRadius=2).encode(
                x=x, color=alt.Color(**chosen("role", colours))
            ),
            rows.mark_rule(yOffset=offset, color=palette.ink, strokeWidth=1.5).encode(x="low:Q", x2="high:Q"),
            rows.mark_text(align="left", dx=6, yOffset=offset).encode(x="end:Q", text="label:N"),
            names(rows.transform_filter("datum.lane == 0"), "width", dy=-16 if paired else -11, size=13),
        ],
        height=alt.Step(step),
    )


def curve(palette: Palette, kind: Literal["number", "time"]) -> alt.LayerChart:
    """The mean prediction along a feature's values, over ticks that show where the rows lie.

    The prediction for a missing value stands apart, on the right.
    """
    reach: list[Any] = [0, expression("width - (peek(data('rows')).missing ? 76 : 0)")]
    if kind == "time":
        x = alt.X("x:T", title=None).scale(type="utc", range=reach).axis(**dates())
    else:
        x = (
            alt.X("x:Q", title=None)
            .scale(zero=False, nice=False, range=reach)
            .axis(
                grid=False,
                tickCount=expression("min(ceil(width / 80), data('rows')[0].whole ? span(domain('x')) : 99)"),
                **numbers("x"),
            )
        )
    y = (
        alt.Y("mean:Q", title=None)
        .scale(zero=False, range=[expression("height - 22"), 0])
        .axis(tickCount=4, domain=False, ticks=False, **numbers("y"))
    )
    known = source("rows").transform_filter("!datum.missing").encode(x=x)
    missing = source("rows").transform_filter("datum.missing").encode(x=alt.value(expression("width - 22")))
    tick: dict[str, Any] = {"y": expression("height - 5 - 12 * datum.density"), "y2": expression("height")}
    dashes = alt.StrokeDash(**chosen("line", {at: list(look.dash) for at, look in enumerate(LOOKS)}))
    return alt.LayerChart(
        layer=[
            known.mark_line(strokeWidth=2).encode(y=y, color=_line_colour(palette), strokeDash=dashes),
            known.mark_circle(size=160, opacity=0).encode(y=y, tooltip=_curve_tips()),
            known.mark_rect(color=palette.muted, width=1, **tick),
            missing.mark_point(filled=True, size=55, opacity=1).encode(
                y=y, color=_line_colour(palette), shape=_line_shape(), tooltip=_curve_tips()
            ),
            missing.mark_rect(color=palette.muted, width=1, **tick),
            missing.transform_filter("datum.first")
            .mark_text(y=expression("height + 7"), baseline="top", color=palette.muted, fontSize=11)
            .encode(text=alt.value("missing")),
        ],
        height=140,
    )


def category_curve(palette: Palette) -> alt.LayerChart:
    rows = source("rows").encode(y=alt.Y("at:O").axis(None), tooltip=_curve_tips())
    x = alt.X("mean:Q", title=None).scale(zero=False, padding=6).axis(tickCount=3, grid=False, **numbers("x"))
    first = rows.transform_filter("datum.first")
    return alt.LayerChart(
        layer=[
            first.mark_rule(color=palette.rule, yOffset=5),
            rows.mark_point(filled=True, size=55, opacity=1, yOffset=5).encode(
                x=x, color=_line_colour(palette), shape=_line_shape()
            ),
            names(first, "width - 80", dy=-7, size=11),
            first.mark_text(align="right", dy=-7, fontSize=11, color=palette.muted).encode(
                x=alt.value("width"), text="rows:N"
            ),
        ],
        height=alt.Step(28),
    )


def calibration(palette: Palette) -> alt.LayerChart:
    """Two models' mean label by their mean prediction. On the diagonal, a model is right on average."""
    scale = alt.Scale(zero=False, nice=False, padding=8)
    rows = source("rows").encode(
        x=alt.X("predicted:Q", title="Mean prediction", scale=scale).axis(
            grid=False, tickCount=4, **numbers("x")
        ),
        y=alt.Y("label:Q", title="Mean label", scale=scale).axis(
            domain=False, ticks=False, tickCount=4, **numbers("y")
        ),
    )
    models = rows.transform_filter("isValid(datum.side)").encode(
        color=alt.Color(**chosen("served", {True: palette.muted, False: palette.blue}))
    )
    tips = [
        alt.Tooltip("side:N", title="Model"),
        alt.Tooltip("predicted:Q", title="Mean prediction", format=",.3~r"),
        alt.Tooltip("label:Q", title="Mean label", format=",.3~r"),
    ]
    return alt.LayerChart(
        layer=[
            rows.transform_filter("!isValid(datum.side)").mark_line(color=palette.grey, strokeDash=[4, 3]),
            models.mark_line(strokeWidth=2),
            models.mark_point(filled=True, size=45, opacity=1).encode(
                shape=alt.Shape(**chosen("served", {True: "square", False: "circle"})), tooltip=tips
            ),
        ],
        height=190,
    )


def _line_colour(palette: Palette) -> alt.Color:
    return alt.Color(**chosen("line", {at: getattr(palette, look.colour) for at, look in enumerate(LOOKS)}))


def _line_shape() -> alt.Shape:
    return alt.Shape(**chosen("line", {at: look.shape for at, look in enumerate(LOOKS)}))


def _curve_tips() -> list[alt.Tooltip]:
    return [
        alt.Tooltip("name:N", title="Value"),
        alt.Tooltip("output:N", title="Output"),
        alt.Tooltip("label:N", title="Mean"),
        alt.Tooltip("spread:N", title="Middle 80% of the rows"),
        alt.Tooltip("rows:N", title="Here lie"),
    ]
