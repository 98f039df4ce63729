"""The charts of a monitor's history.

Runs stand side by side in their order, not on a clock: a backfill of 2011 and today's gate then both have room.
"""

from typing import Any

import altair as alt

from sensiflow.drawing.theme import Palette, chosen, dates, expression, names, numbers, source

LANES = (
    "baseline",
    "ok",
    "shifted",
    "degraded",
    "drifted",
    "accepted",
    "accepted by hand",
    "stopped",
    "incomparable",
    "too few rows",
    "unchecked",
    "empty",
    "failed",
)

_COUNT = "length(data('runs'))"
# A shift may last for hundreds of runs, whose marks must not bury the line.
_MARK_SIZE = (
    f"datum.mark == 'shifted' ? clamp(5 * width / {_COUNT}, 9, 45) "
    ": indexof(['drifted', 'degraded', 'accepted', 'stopped'], datum.mark) < 0 ? 24 : 80"
)
_RUN_TIPS = [
    alt.Tooltip("run:O", title="Run"),
    alt.Tooltip("when:N", title="Time"),
    alt.Tooltip("version:N", title="Model version"),
    alt.Tooltip("outcome:N", title="Verdict"),
]
# As an encoding, a missing address would become the text "null". A report file has no pages to lead to.
_LINK: dict[str, Any] = {
    "href": expression("datum.href"),
    "cursor": expression("datum.href ? 'pointer' : null"),
}
_OF_RUN = alt.LookupData(alt.NamedData("runs"), "at", ["run", "when", "version", "outcome", "href"])


def trend(palette: Palette, *, from_zero: bool = True) -> alt.LayerChart:
    """A figure by run: in its noise band and against its baseline, where the rows have those."""
    points = source("rows").transform_filter("isValid(datum.at)")
    rows = points.encode(x="at:Q")
    joined = rows.transform_filter("isValid(datum.line)").encode(detail="line:N")
    scale = alt.Scale() if from_zero else alt.Scale(zero=False, padding=8)
    y = alt.Y("value:Q", title=None, scale=scale).axis(
        tickCount=3, domain=False, ticks=False, minExtent=40, **numbers("y")
    )
    shapes = {"plain": "circle", "screened": "circle", "shifted": "square", "drifted": "triangle-up"}
    shapes |= {"degraded": "triangle-down", "accepted": "diamond", "stopped": "diamond"}
    fills = {
        "plain": palette.blue,
        "screened": palette.paper,
        "shifted": palette.purple,
        "drifted": palette.red,
        "degraded": palette.red,
        "accepted": palette.grey,
        "stopped": palette.amber,
    }
    dots = rows.transform_filter("isValid(datum.mark)")
    hover = points.transform_lookup(lookup="at", from_=_OF_RUN)
    return alt.LayerChart(
        layer=[
            *_backdrop(palette, source("rows").transform_filter("isValid(datum.from)")),
            joined.mark_area(color=palette.blue, opacity=0.18).encode(y="low:Q", y2="high:Q"),
            joined.mark_line(
                color=palette.muted, strokeDash=[4, 3], strokeWidth=1, interpolate="step"
            ).encode(y="base:Q"),
            joined.mark_line(color=palette.blue, strokeWidth=1.5, strokeJoin="round").encode(y=y),
            dots.mark_rule(color=palette.blue, opacity=0.4).encode(y="low:Q", y2="high:Q"),
            dots.mark_point(
                opacity=1,
                stroke=palette.blue,
                strokeWidth=expression("datum.mark == 'screened' ? 1 : 0"),
                size=expression(_MARK_SIZE),
            ).encode(y=y, shape=alt.Shape(**chosen("mark", shapes)), fill=alt.Fill(**chosen("mark", fills))),
            _columns(hover).encode(tooltip=[alt.Tooltip("label:N", title="Value"), *_RUN_TIPS]),
        ],
        height=96 if from_zero else 130,
    )


def lanes(palette: Palette) -> alt.LayerChart:
    """What became of each run, a lane for each outcome, under the model's versions."""
    colours = dict.fromkeys(LANES, palette.amber) | {
        **dict.fromkeys(["baseline", "ok", "accepted"], palette.blue),
        **dict.fromkeys(["drifted", "degraded", "failed"], palette.red),
        "shifted": palette.purple,
        "unchecked": palette.grey,
    }
    ticks = source("runs").mark_rect(
        height=13,
        cornerRadius=2,
        width=expression(f"clamp(0.6 * width / {_COUNT}, 2, 13)"),
    )
    lane = alt.Y("outcome:N", title=None, sort=list(LANES)).axis(
        domain=False, ticks=False, labelPadding=8, grid=True, zindex=0
    )
    return alt.LayerChart(
        layer=[
            *_backdrop(palette, source("episodes")),
            ticks.encode(x="at:Q", y=lane, color=alt.Color(**chosen("outcome", colours))),
            _columns(source("runs")).encode(tooltip=_RUN_TIPS),
        ],
        height=alt.Step(22),
    )


def whole(palette: Palette) -> alt.LayerChart:
    """Every episode on the clock, and the stretch that the other charts show."""
    x = alt.X("from:T", title=None).scale(type="utc").axis(**dates())
    rows = source("rows").encode(x=x, x2="to:T")
    return alt.LayerChart(
        layer=[
            rows.transform_filter("datum.part == 'all'").mark_rect(color=palette.rule, opacity=0.5),
            rows.transform_filter("datum.part == 'shown'").mark_rect(
                fill=palette.sky, fillOpacity=0.4, stroke=palette.blue
            ),
            rows.transform_filter("datum.part == 'episode'")
            .mark_rect(fill=palette.red, stroke=palette.red, strokeWidth=2, y=6, y2=20, **_LINK)
            .encode(tooltip=alt.Tooltip("name:N")),
        ],
        height=26,
    )


def _backdrop(palette: Palette, episodes: alt.Chart) -> list[alt.Chart]:
    """The episodes and the changes of model. An episode has a stroke, so that the shortest still shows."""
    room = "scale('x', datum.to) - scale('x', datum.from) - 8"
    fits = expression(f"{room} < min(30, 6.6 * length(datum.name)) ? 0 : 1")
    versions = names(
        source("versions"), room, 11, baseline="bottom", dx=3, dy=-3, color=palette.muted, opacity=fits
    )
    changes = source("versions").transform_filter("datum.from > 0")
    return [
        episodes.mark_rect(fill=palette.red, stroke=palette.red, strokeWidth=2, opacity=0.14).encode(
            x="from:Q", x2="to:Q"
        ),
        # A model that is retrained daily would rule the whole chart grey.
        changes.mark_rule(
            color=palette.muted,
            opacity=0.6,
            y=0,
            y2=expression("length(data('versions')) * 20 > width ? 4 : height"),
        ).encode(x="from:Q"),
        versions.encode(x="from:Q", y=alt.value(0)),
    ]


def _columns(rows: alt.Chart) -> alt.Chart:
    """An unseen column for each run, to hover on and to click."""
    x = (
        alt.X("from:Q", title=None)
        .scale(domain=expression(f"[-0.5, {_COUNT} - 0.5]"), nice=False, zero=False)
        .axis(
            grid=False,
            values=expression(
                f"reverse(sequence({_COUNT} - 1, -1, -ceil({_COUNT} / max(1, floor(width / 115)))))"
            ),
            labelExpr="data('runs')[datum.value].tick",
            labelFlush=40,
            labelOverlap="greedy",
        )
    )
    edges = rows.transform_calculate(**{"from": "datum.at - 0.5", "to": "datum.at + 0.5"})
    return edges.mark_rect(opacity=0, **_LINK).encode(x=x, x2="to:Q")
