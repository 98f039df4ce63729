"""A result's numbers as the rows that its charts draw."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from sensiflow.drawing import words
from sensiflow.result_parts import Curve, Line, Summary

LEADERS = 10

Row = dict[str, Any]


class Drawable(Protocol):
    """What is drawn of a result."""

    @property
    def table(self) -> pd.DataFrame: ...

    @property
    def task(self) -> str: ...

    @property
    def train(self) -> pd.DataFrame | None: ...

    @property
    def curves(self) -> dict[str, Curve]: ...

    @property
    def summaries(self) -> dict[str, Summary]: ...


@dataclass(frozen=True)
class Look:
    """What tells one class's curve from another's, in its chart and in its legend."""

    colour: str
    dash: tuple[int, ...]
    shape: str


LINES = (
    Look("blue", (1, 0), "M-1 0A1 1 0 0 0 1 0A1 1 0 0 0 -1 0Z"),
    Look("red", (6, 3), "M-0.9 -0.9H0.9V0.9H-0.9Z"),
    Look("green", (2, 2), "M-1.1 1H1.1L0 -1Z"),
    Look("purple", (9, 3, 2, 3), "M0 -1.2L1.2 0L0 1.2L-1.2 0Z"),
    Look("amber", (12, 4), "M-1.1 -1H1.1L0 1Z"),
    Look("ink", (4, 6), "M-0.4 -1.2H0.4V1.2H-0.4Z"),
)


@dataclass(frozen=True)
class Figure:
    chart: str
    """One of `assets.specifications()`."""
    description: str
    """For those who cannot see it."""
    rows: list[Row]


@dataclass(frozen=True)
class CurvePanel:
    curve: Curve
    lines: dict[int, Line]
    """By the number of their colour."""
    figure: Figure


def plain(value: float | None) -> float | None:
    """Short in JSON, which has no NaN."""
    return float(f"{value:.6g}") if words.known(value) else None


def share_bars(result: Drawable, drifted: Collection[str] = ()) -> Figure:
    leaders, rest = result.table.iloc[:LEADERS], result.table.iloc[LEADERS:]
    rows = [
        _bar(at, name, figures, "share", words.percent, "drifted" if name in drifted else "main")
        for at, (name, figures) in enumerate(leaders.to_dict("index").items())
    ]
    if len(rest):
        total = {"share": rest["share"].sum(min_count=1), "stage": rest["stage"].min()}
        name = f"({words.counted(len(rest), 'other feature')})"
        rows.append(_bar(LEADERS, name, total, "share", words.percent, "other"))
    return Figure("bars", "The leading shares", rows)


def paired_bars(
    tables: dict[str, pd.DataFrame], column: str, features: Sequence[str], drifted: Collection[str] = ()
) -> Figure:
    """Two tables by their titles: the one to compare with, then the one that matters."""
    shown = words.percent if column == "share" else words.figure
    rows = []
    for lane, (title, table) in enumerate(tables.items()):
        for at, name in enumerate(features):
            figures = table.loc[name].to_dict() if name in table.index else {}
            role = ("drifted" if name in drifted else "main") if lane else "other"
            row = _bar(at, name, figures, column, shown, role)
            rows.append(row | {"lane": lane, "label": f"{row['label']} {title}"})
    return Figure("pairs", f"The {column}: {' beside '.join(tables)}", rows)


def train_bars(result: Drawable) -> tuple[str, Figure] | None:
    """The column that is compared, and its bars."""
    if result.train is None:
        return None
    tables = {"train": result.train, "test": result.table}
    labelled = all("importance" in table and table["importance"].notna().any() for table in tables.values())
    column = "importance" if labelled else "share"
    largest = pd.concat([table[column] for table in tables.values()], axis=1).max(axis=1)
    return column, paired_bars(tables, column, largest.nlargest(LEADERS).index.tolist())


def curve_panels(result: Drawable) -> list[CurvePanel]:
    outputs = list(dict.fromkeys(line.output for curve in result.curves.values() for line in curve.lines))
    panels = []
    for curve in result.curves.values():
        if result.task == "classification" and len(outputs) == 2:
            lines = {0: curve.lines[-1]}  # the other is its mirror image
        elif len(outputs) <= len(LINES):
            lines = {outputs.index(line.output): line for line in curve.lines}
        else:
            lines = dict(enumerate(sorted(curve.lines, key=lambda line: -np.ptp(line.mean))[: len(LINES)]))
        description = f"The prediction along {curve.feature}"
        panels.append(CurvePanel(curve, lines, Figure(curve.kind, description, _curve_rows(curve, lines))))
    return panels


def column_summary(name: str, results: Iterable[Drawable]) -> dict[str, list[str]]:
    """A column's values in brief, a cell for each result: the why of a moved share."""
    summaries = [result.summaries.get(name) for result in results]
    parts = sorted((-part, value) for each in summaries if each for value, part in each.categories.items())
    common = list(dict.fromkeys(value for _, value in parts))[:5]
    columns = [_in_brief(each, common) if each else {} for each in summaries]
    titles = dict.fromkeys(title for column in columns for title in column)
    return {title: [column.get(title, words.MISSING) for column in columns] for title in titles}


def _in_brief(summary: Summary, categories: list[str]) -> dict[str, str]:
    cells = {
        "Distinct values": f"{summary.distinct:,}",
        "Rows with no value": words.percent(100 * summary.missing),
        "Rows with the commonest value": words.percent(100 * summary.commonest),
    }
    if summary.quantiles:
        shown = words.day if summary.kind == "time" else words.figure
        low, _, median, _, high = summary.quantiles
        cells |= {"Median": shown(median), "Middle 90%": words.between(low, high, shown)}
    parts = summary.categories
    return cells | {
        f"Rows with '{each}'": words.percent(100 * parts[each]) for each in categories if each in parts
    }


def _curve_rows(curve: Curve, lines: dict[int, Line]) -> list[Row]:
    rows = []
    for order, (colour, line) in enumerate(lines.items()):
        for at, point in enumerate(curve.grid):
            where: Row = {"x": point}
            if curve.kind == "category":
                where = {"at": at, "name": words.visible(point), "first": order == 0}
            elif curve.kind == "time":
                where = {"x": pd.Timestamp(point).timestamp() * 1000}
            # Several bands would hide each other.
            band = {"low": plain(line.low[at]), "high": plain(line.high[at])} if len(lines) == 1 else {}
            figures = {"mean": plain(line.mean[at]), "density": plain(curve.density[at])}
            rows.append(where | band | figures | {"line": colour, "output": words.visible(line.output)})
    return rows


def _bar(at: int, name: str, figures: Row, column: str, shown: Callable[[Any], str], role: str) -> Row:
    value, low, high = (plain(figures.get(column + end)) for end in ("", "_low", "_high"))
    screened = bool(figures.get("stage") == 1)
    return {
        "at": at,
        "lane": 0,
        "name": words.visible(name),
        "value": value or 0,
        "low": low,
        "high": high,
        "end": max(value or 0, high or 0, 0),
        "label": shown(value) + f" {words.SCREENED}" * screened,
        "interval": words.between(low, high, shown),
        "role": "screened" if screened and role == "main" else role,
    }
