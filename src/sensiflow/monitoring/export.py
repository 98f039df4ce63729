"""A monitor's history as CSV or JSON, read a few runs at a time so that memory and locks stay short."""

import csv
import json
import math
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import pandas as pd
from sqlalchemy import select

from sensiflow.errors import InputError
from sensiflow.files import replacing
from sensiflow.result import SEGMENT_COLUMNS, SEGMENT_LABEL_COLUMNS
from sensiflow.store.frames import frame
from sensiflow.store.history import History
from sensiflow.store.schema import FIGURES, features
from sensiflow.store.segments import segments_of

_BATCH_RUNS = 100
_ABOUT = ["monitor", "run_id", "time", "window_start", "window_end", "version", "status", "verdict"]
_OF_SEGMENTS = [*_ABOUT, *SEGMENT_COLUMNS, *SEGMENT_LABEL_COLUMNS]
_TEXTS = ("monitor", "version", "feature", "column", "value")
_FORMULA = ("=", "+", "-", "@", "\t", "\r", "\n")


def export(
    history: History,
    monitor: str,
    path: str | os.PathLike[str],
    *,
    last: int | None = None,
    segments: bool = False,
) -> Path:
    """Write a `.csv` or `.json` file, whole or not at all. With `segments`, it has their figures instead."""
    target = Path(path).expanduser()
    writers = (_segments_csv, _segments_json) if segments else (write_csv, write_json)
    write = dict(zip((".csv", ".json"), writers, strict=True)).get(target.suffix.lower())
    if write is None:
        raise InputError(f"An export's name ends in .csv or .json, but it is '{target.name}'.")
    with replacing(target) as out:
        write(history, monitor, out, last=last)
    return target


def write_csv(history: History, monitor: str, out: TextIO, *, last: int | None = None) -> None:
    """A row per run and feature. A run without a result has one row, without a feature."""
    runs = _inert(history.runs(monitor, last=last)[_ABOUT])
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow([*_ABOUT, "feature", *FIGURES])
    for batch, figures in _batches(history, runs):
        writer.writerows(_cells(_as_text(batch).merge(_inert(figures), on="run_id", how="left")))


def write_json(history: History, monitor: str, out: TextIO, *, last: int | None = None) -> None:
    """One object: the monitor, its episodes, what was done to it, and its runs, each with its features."""
    runs, episodes = history.runs(monitor, last=last), history.episodes(monitor)
    actions = [vars(each) | {"at": each.at.isoformat()} for each in history.actions(monitor)]
    out.write(f'{{"monitor": {json.dumps(monitor)}, "episodes": {json.dumps(records(episodes))}, ')
    out.write(f'"actions": {json.dumps(actions)}, "runs": [')
    separator = "\n"
    for batch, figures in _batches(history, runs):
        by_run = defaultdict(list)
        for row in records(figures):
            by_run[row.pop("run_id")].append(row)
        for run in records(batch):
            out.write(separator + json.dumps(run | {"features": by_run[run["run_id"]]}))
            separator = ",\n"
    out.write("\n]}\n")


def _segments_csv(history: History, monitor: str, out: TextIO, *, last: int | None = None) -> None:
    """A row per run, segment and feature."""
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(_OF_SEGMENTS)
    for table in _segments(history, monitor, last):
        writer.writerows(_cells(_as_text(_inert(table))))


def _segments_json(history: History, monitor: str, out: TextIO, *, last: int | None = None) -> None:
    """One object: the monitor, and the rows that the CSV file has."""
    out.write(f'{{"monitor": {json.dumps(monitor)}, "segments": [')
    rows = (row for table in _segments(history, monitor, last) for row in records(table))
    out.writelines(f"{',' if at else ''}\n{json.dumps(row)}" for at, row in enumerate(rows))
    out.write("\n]}\n")


def _segments(history: History, monitor: str, last: int | None) -> Iterator[pd.DataFrame]:
    runs = history.runs(monitor, last=last)[_ABOUT]
    for table in segments_of(history.database, runs["run_id"].tolist()):
        yield runs.merge(table, on="run_id").reindex(columns=_OF_SEGMENTS)


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows for `json.dumps`: numbers unrounded, times in ISO 8601, and None for what is missing."""
    names = table.columns.tolist()
    return [dict(zip(names, row, strict=True)) for row in _cells(_as_text(table))]


def _batches(history: History, runs: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    query = select(features.c.run_id, features.c.feature, *(features.c[name] for name in FIGURES))
    query = query.where(features.c.fold == "test").order_by(features.c.run_id, features.c.rank)
    for start in range(0, len(runs), _BATCH_RUNS):
        batch = runs.iloc[start : start + _BATCH_RUNS]
        with history.database.reading() as connection:
            figures = frame(connection, query.where(features.c.run_id.in_(batch["run_id"].tolist())))
        yield batch, figures


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    times = table.select_dtypes("datetimetz")
    return table.assign(**{name: times[name].dt.strftime("%Y-%m-%dT%H:%M:%S.%f+00:00") for name in times})


def _cells(table: pd.DataFrame) -> list[list[Any]]:
    cells = table.to_numpy(dtype=object, copy=True)
    cells[(table.isna() | table.isin([math.inf, -math.inf])).to_numpy(dtype=bool)] = None
    return cells.tolist()


def inert(text: str | None) -> str | None:
    """A spreadsheet would run some cells as formulas, even in quotes. An apostrophe keeps them text."""
    return f"'{text}" if text and (text.startswith(_FORMULA) or text.lstrip().startswith(_FORMULA)) else text


def _inert(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**{name: table[name].map(inert) for name in _TEXTS if name in table})
