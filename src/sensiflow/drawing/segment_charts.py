"""Shares by segment: a bar for each segment, divided among the leading features."""

from typing import Any

import altair as alt
import pandas as pd

from sensiflow.drawing import words
from sensiflow.drawing.legend import LINE, WIDTH, entries, placed
from sensiflow.drawing.theme import ON_PAPER, Palette, chosen, names

_FEATURES = 5
_STEP, _BAR = 42, 18
_ROOM_FOR_A_NUMBER = 6


def _leaders(segments: pd.DataFrame, count: int) -> list[str]:
    """The features with the largest share in any, ordered by their share in all."""
    largest = segments.groupby("feature", sort=False)["share"].max().nlargest(count)
    overall = (segments["share"] * segments["part"]).groupby(segments["feature"]).sum()
    return overall[largest.index[largest > 0]].sort_values(ascending=False, kind="stable").index.tolist()


def segment_chart(
    segments: pd.DataFrame, column: str, palette: Palette = ON_PAPER, width: int = WIDTH
) -> alt.LayerChart:
    """From a result's `segments`. A feature has the same colour in the charts of all columns."""
    leaders = _leaders(segments, _FEATURES)
    segments = segments[segments["column"] == column]
    hues = (palette.blue, palette.red, palette.green, palette.purple, palette.amber)
    colour = alt.Color(**chosen("key", dict(enumerate([*hues[: len(leaders)], palette.muted]))))
    labels, pieces, y = [], [], LINE * (len(leaders) + 1) + 14
    for value, table in segments.groupby("value", sort=False):
        rows = words.counted(int(table["rows"].iloc[0]), "row")
        labels.append({"name": f"{words.visible(value)} ({rows})", "y": y})
        pieces += [each | {"y": y + _BAR} for each in _pieces(table.set_index("feature"), leaders)]
        y += _STEP
    legend = entries([*map(words.visible, leaders), "Other features"])
    x = alt.X("start:Q").scale(domain=[0, 100], nice=False).axis(None)
    tips = [alt.Tooltip("name:N", title="Feature"), alt.Tooltip("interval:N", title="95% interval")]
    bars = placed(pieces)
    return alt.LayerChart(
        layer=[
            legend.mark_square(size=130, opacity=1).encode(x=alt.value(6), color=colour),
            names(legend, "width - 18", size=12, dx=18),
            names(placed(labels), "width", size=13),
            bars.mark_bar(size=_BAR, orient="horizontal", stroke=palette.paper).encode(
                x=x, x2="end:Q", color=colour, tooltip=tips
            ),
            bars.mark_text(align="left", dx=4, color=palette.paper, fontSize=11, fontWeight="bold").encode(
                x=x, text="label:N"
            ),
        ],
        title=alt.Title(
            f"What the model leans on, by {words.visible(column)}",
            subtitle="Share of the sensitivity within each segment, in percent",
            limit=width,
        ),
        width=width,
        height=y - 12,
    )


def _pieces(table: pd.DataFrame, leaders: list[str]) -> list[dict[str, Any]]:
    shown = table.loc[leaders]
    shares = [*shown["share"].fillna(0), table["share"].drop(leaders).sum()]
    ends = zip(shown["share_low"], shown["share_high"], strict=True)
    intervals = [*(words.between(low, high, words.points) for low, high in ends), words.MISSING]
    return [
        {
            "key": at,
            "name": words.visible(name),
            "start": sum(shares[:at]),
            "end": sum(shares[: at + 1]),
            "label": f"{shares[at]:.0f}" if shares[at] >= _ROOM_FOR_A_NUMBER else "",
            "interval": intervals[at],
        }
        for at, name in enumerate([*leaders, "Other features"])
    ]
