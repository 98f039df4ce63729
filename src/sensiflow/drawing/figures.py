"""A result's numbers as the rows that its charts draw."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import pandas as pd

from sensiflow.drawing import words
from sensiflow.drawing.long_names import with_briefs
from sensiflow.result_parts import Curve, Summary

LEADERS = 10
_TOLD_RUNS = 6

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
class Figure:
    chart: str
    """One of `assets.specifications()`."""
    description: str
    """For those who cannot see it."""
    rows: list[Row]

    @property
    def in_words(self) -> list[tuple[str, str, float | None]]:
        """For a page without scripts: each row's name and label, and for a bar its length from 0 to 1."""
        told = [row for row in self.rows if "name" in row and "label" in row]
        by_run = [row["label"] for row in self.rows if row.get("line") is not None]
        if by_run and not told:
            return [("The latest runs, oldest first:", "; ".join(by_run[-_TOLD_RUNS:]), None)]
        longest = max((row["end"] for row in told if "value" in row), default=0)
        return [
            (row["name"], row["label"], max(row["value"], 0) / longest if longest else None) for row in told
        ]


def plain(value: float | None, digits: int = 6) -> float | None:
    """Short in JSON, which has no NaN."""
    return float(f"{value:.{digits}g}") if words.known(value) else None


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
    return Figure("bars", "The leading shares", with_briefs(rows))


def paired_bars(
    tables: dict[str, pd.DataFrame], column: str, features: Sequence[str], drifted: Collection[str] = ()
) -> Figure:
    """Two tables by their titles: the one to compare with, then the one that matters."""
    shown = words.percent if column == "share" else words.figure
    rows: list[Row] = []
    for lane, (title, table) in enumerate(tables.items()):
        for at, name in enumerate(features):
            figures = table.loc[name].to_dict() if name in table.index else {}
            role = ("drifted" if name in drifted else "main") if lane else "other"
            row = _bar(at, name, figures, column, shown, role)
            rows.append(row | {"lane": lane, "label": f"{row['label']} {title}"})
    rows.sort(key=lambda row: row["at"])
    return Figure("pairs", f"The {column}: {' beside '.join(tables)}", with_briefs(rows))


def train_bars(result: Drawable) -> tuple[str, Figure] | None:
    """The column that is compared, and its bars."""
    if result.train is None:
        return None
    tables = {"train": result.train, "test": result.table}
    labelled = all("importance" in table and table["importance"].notna().any() for table in tables.values())
    column = "importance" if labelled else "share"
    largest = pd.concat([table[column] for table in tables.values()], axis=1).max(axis=1)
    return column, paired_bars(tables, column, largest.nlargest(LEADERS).index.tolist())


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
        shown = words.day if summary.kind == "time" else words.amount
        low, _, median, _, high = summary.quantiles
        cells |= {"Median": shown(median), "Middle 90%": words.between(low, high, shown)}
    parts = summary.categories
    return cells | {
        f"Rows with '{each}'": words.percent(100 * parts[each]) for each in categories if each in parts
    }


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
