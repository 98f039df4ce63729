"""Curves as the panels that draw them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sensiflow.drawing import words
from sensiflow.drawing.figures import LEADERS, Drawable, Figure, Row, plain
from sensiflow.drawing.long_names import with_briefs
from sensiflow.result_parts import Curve, Line

NO_VALUE = "(missing)"
_COLOURS = ("blue", "red", "green", "purple", "amber", "ink")
_MARKS = (
    ((1, 0), "M-1 0A1 1 0 0 0 1 0A1 1 0 0 0 -1 0Z"),
    ((6, 3), "M-0.9 -0.9H0.9V0.9H-0.9Z"),
    ((2, 2), "M-1.1 1H1.1L0 -1Z"),
    ((9, 3, 2, 3), "M0 -1.2L1.2 0L0 1.2L-1.2 0Z"),
    ((12, 4), "M-1.1 -1H1.1L0 1Z"),
    ((4, 6), "M-0.4 -1.2H0.4V1.2H-0.4Z"),
)
MOST_LINES = len(_COLOURS)


@dataclass(frozen=True)
class Look:
    """What tells one class's curve from another's, in its chart and in its legend."""

    colour: str
    dash: tuple[int, ...]
    shape: str


LOOKS = tuple(
    Look(colour, *_MARKS[(at + turn) % len(_MARKS)])
    for turn in range(len(_MARKS))
    for at, colour in enumerate(_COLOURS)
)


@dataclass(frozen=True)
class CurvePanel:
    curve: Curve
    lines: dict[int, Line]
    """By the number of their look."""
    measure: str
    """What the lines are, in words."""
    figure: Figure

    @property
    def shape(self) -> str:
        """In words, where one line runs along ordered values."""
        if len(self.lines) > 1 or self.figure.chart == "category":
            return ""
        [line] = self.lines.values()
        if line.if_missing is None:
            return line.shape
        if np.ptp(line.mean) < abs(line.if_missing - np.mean(line.mean)) / 5:
            return "mostly, whether it is missing"
        return f"{line.shape}; missing in {words.part(self.curve.missing)} of the rows"


def panels(curves: Sequence[Curve], task: str) -> list[CurvePanel]:
    """A class has the same look in all of them."""
    outputs = list(dict.fromkeys(line.output for curve in curves for line in curve.lines))
    # Of two classes, the first is the second's mirror image.
    mirrored = task == "classification" and len(outputs) == 2
    chosen = [curve.lines[-1:] if mirrored else _moving_most(curve.lines) for curve in curves]
    drawn = list(dict.fromkeys(line.output for lines in chosen for line in lines))
    made = []
    for curve, some in zip(curves, chosen, strict=True):
        lines = {drawn.index(line.output) % len(LOOKS): line for line in some}
        measure = _measure(curve, some, task)
        chart = curve.kind if len(curve.grid) > 1 else "category"
        figure = Figure(chart, f"{measure}, along {curve.feature}", _rows(curve, lines))
        made.append(CurvePanel(curve, lines, measure, figure))
    return made


def lacking(result: Drawable) -> list[str]:
    """The leaders that have no curve."""
    leaders = result.table.index[result.table["share"] > 0][:LEADERS]
    return [name for name in leaders if name not in result.curves]


def _moving_most(lines: Sequence[Line]) -> list[Line]:
    most = sorted(lines, key=lambda line: -np.ptp(_means(line)))[:MOST_LINES]
    return [line for line in lines if line in most]


def _means(line: Line) -> tuple[float, ...]:
    return line.mean if line.if_missing is None else (*line.mean, line.if_missing)


def _measure(curve: Curve, lines: Sequence[Line], task: str) -> str:
    if task == "anomaly detection":
        return "Mean score; lower is more anomalous"
    if task != "classification":
        return f"Mean predicted '{curve.target}'" if curve.target else "Mean prediction"
    what = {
        "probability": "Mean probability of",
        "decision": "Mean decision value for",
        "label": "Part predicted as",
    }
    which = f"'{lines[0].output}'" if len(lines) == 1 else "each class"
    of_target = f" in '{curve.target}'" if curve.target else ""
    return f"{what.get(curve.response or '', 'Mean prediction for')} {which}{of_target}"


def _rows(curve: Curve, lines: dict[int, Line]) -> list[Row]:
    """A missing value comes last."""
    points = [_point(curve, point) for point in curve.grid] + [{"name": NO_VALUE, "missing": True}]
    parts, rows = (*curve.density, curve.missing), []
    for order, (look, line) in enumerate(lines.items()):
        output = words.visible(line.output)
        for at, mean in enumerate(_means(line)):
            spread = words.between(line.low[at], line.high[at]) if at < len(line.low) else words.MISSING
            label = words.figure(mean) if len(lines) == 1 else f"{words.figure(mean)} for {output}"
            rows.append(
                points[at]
                | {"at": at, "first": order == 0, "line": look, "output": output}
                | {"mean": plain(mean, 9), "label": label, "spread": spread}
                | {"density": plain(parts[at]), "rows": f"{words.part(parts[at])} of rows"}
            )
    return with_briefs(rows)


def _point(curve: Curve, point: float | str) -> Row:
    if curve.kind == "category":
        return {"name": words.visible(point)}
    if curve.kind == "time":
        time = pd.Timestamp(point)
        return {
            "name": words.moment(time.tz_convert("UTC") if time.tz else time),
            "x": time.timestamp() * 1000,
        }
    whole = all(float(each).is_integer() for each in curve.grid)
    return {"name": words.amount(float(point)), "x": point, "whole": whole}
