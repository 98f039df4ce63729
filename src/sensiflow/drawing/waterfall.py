"""A row's reasons as a waterfall, from the background's mean prediction down to the row's own."""

from typing import Any

import altair as alt
import pandas as pd

from sensiflow.drawing import words
from sensiflow.drawing.theme import ON_PAPER, Palette, chosen, expression, names, source, styled

_STEP, _LABEL_ROOM = 40, 96


def steps(
    leading: pd.DataFrame, others: int, base: float, prediction: float, output: float
) -> list[dict[str, Any]]:
    """`leading` has each reason's `label`, `value` and perhaps `error`. `output` is the model's own number."""
    errors = leading.get("error", [0.0] * len(leading))
    moves = list(zip(leading["label"], leading["value"], errors, strict=True))
    if others:
        moves.append(
            (words.counted(others, "other feature"), prediction - base - leading["value"].sum(), 0.0)
        )
    rows, start = [_step("Mean of the background", base, base, words.figure(base), "level")], base
    for name, value, error in moves:
        shown = words.signed(value) + (f" ± {1.96 * error:.2g}" if error > 1e-9 * abs(value) else "")
        rows.append(_step(name, start, start + value, shown, "up" if value > 0 else "down"))
        start += value
    own = words.figure(output)
    name = "This row" if own == words.figure(prediction) else f"This row, for which the model gives {own}"
    rows.append(_step(name, prediction, prediction, words.figure(prediction), "level"))
    return [row | {"at": at, "next": min(at + 1, len(rows) - 1)} for at, row in enumerate(rows)]


def _step(name: str, start: float, stop: float, label: str, role: str) -> dict[str, Any]:
    ends = {"start": float(start), "stop": float(stop), "end": float(max(start, stop))}
    return {"name": words.visible(name), "label": label, "role": role, **ends}


def waterfall_chart(rows: list[dict[str, Any]], row: object, summary: str) -> alt.LayerChart:
    notes = [words.visible(summary)]
    if any("±" in each["label"] for each in rows):
        notes.append("± is the sampling error, as a 95% interval")
    return styled(waterfall(ON_PAPER), ON_PAPER).properties(
        title=alt.Title(words.visible(f"Why row {row} got its prediction"), subtitle=notes),
        datasets={"rows": rows},
        width=520,
        padding=14,
        background=ON_PAPER.paper,
    )


def waterfall(palette: Palette) -> alt.LayerChart:
    """A bar under each name, which so has the whole width even on a phone. Its data is `steps`, named rows."""
    rows = source("rows").encode(
        y=alt.Y("at:O").axis(None),
        tooltip=[alt.Tooltip("name:N", title="Reason"), alt.Tooltip("label:N", title="Value")],
    )
    x = (
        alt.X("stop:Q", title=None)
        .scale(range=[6, expression(f"width - {_LABEL_ROOM}")], zero=False, nice=False)
        .axis(grid=False, tickCount=expression("ceil(width / 110)"), format=",.6~g")
    )
    moves, levels = (rows.transform_filter(f"datum.role {test} 'level'") for test in ("!=", "=="))
    colour = alt.Color(**chosen("role", {"up": palette.red, "down": palette.blue}))
    return alt.LayerChart(
        layer=[
            rows.mark_rule(yOffset=-_STEP / 2 - 2, color=palette.rule, strokeWidth=0.5),
            rows.mark_rule(yOffset=5, y2Offset=5, color=palette.grey).encode(x=x, y2="next:O"),
            moves.mark_bar(size=14, yOffset=5).encode(x=x.stack(None), x2="start:Q", color=colour),
            levels.mark_tick(size=16, thickness=3, yOffset=5, color=palette.ink, opacity=1).encode(x=x),
            rows.mark_text(align="left", dx=6, yOffset=5).encode(x="end:Q", text="label:N"),
            names(rows, "width", dy=-11, size=13),
        ],
        height=alt.Step(_STEP),
    )
