"""Reads a table for a model, from a file, a folder, a URL, a query or a frame."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import UTC, tzinfo
from os import PathLike, fspath
from pathlib import PurePath
from typing import Any

import pandas as pd

from sensiflow.errors import InputError
from sensiflow.inputs.adapters import adapt
from sensiflow.inputs.columns import Header
from sensiflow.inputs.dataset import Dataset
from sensiflow.inputs.frames import fit_to_library, is_arrow_like, to_arrow
from sensiflow.inputs.gate import admit
from sensiflow.inputs.labels import classes_of, label_array, respell
from sensiflow.inputs.roles import assign_roles
from sensiflow.inputs.schema import Schema, library_of, schema_of
from sensiflow.inputs.secrets import describe_error
from sensiflow.inputs.source import ReadOptions, locate, shown
from sensiflow.inputs.stream import Stream
from sensiflow.inputs.table import Table
from sensiflow.inputs.text import TextFile, Workbook
from sensiflow.inputs.times import TimeReader
from sensiflow.inputs.window import EmptyWindow, Period, Window, time_zone
from sensiflow.inputs.windows import Clock, Shelves, covering
from sensiflow.settings import Settings

_OTHER_FORMATS = (".xls", ".ods", ".json", ".jsonl", ".npy", ".npz", ".feather", ".joblib", ".pkl", ".pickle")


@dataclass(frozen=True, eq=False, repr=False)
class WindowRows:
    window: Window
    estimator: Any
    dataset: Dataset | None
    """None for a window without rows."""


def read_dataset(
    location: Any, model: Any, options: ReadOptions, settings: Settings, window: Window | None = None
) -> tuple[Any, Dataset]:
    """What the engine calls, and the checked rows.

    A window chooses rows by the time column, or through the query's parameters. With neither, the whole table
    is taken to be the window's. Where it has no rows, `EmptyWindow` is raised.
    """
    if not isinstance(location, str | PathLike):
        return _from_memory(location, model, options, settings, window)
    estimator = adapt(model)
    schema = schema_of(estimator)
    with closing(_open(fspath(location), schema, options, window)) as table:
        stream = Stream(table, estimator, schema, options, settings, _labels(options))
        if window is None or (time := stream.roles.time) is None:
            dataset = stream.read(lambda chunks: stream.dataset(chunks, strict=window is None))
        else:
            clock = Clock(stream.times(time), window.start.tzinfo or UTC)
            dataset = stream.read(
                lambda chunks: stream.dataset(
                    (each[clock.inside(each[time], window)] for each in chunks), False
                )
            )
            dataset = _noted(dataset, clock.notes)
    if dataset is None:
        raise EmptyWindow(window) if window else _no_rows(table.name)
    return estimator, dataset


def read_windows(
    location: Any,
    model: Any,
    options: ReadOptions,
    settings: Settings,
    every: Period,
    zone: str | tzinfo = "UTC",
) -> Iterator[WindowRows]:
    """Each window from the table's first time to its last, from one pass over the table."""
    if options.time is None:
        raise InputError("To cut a table into windows, name its column of times with --time.")
    zone = time_zone(zone)
    if not isinstance(location, str | PathLike):
        yield from _Frame(location, model, options, settings).windows(every, zone)
        return
    estimator = adapt(model)
    schema = schema_of(estimator)
    with (
        closing(Shelves()) as shelves,
        closing(_open(fspath(location), schema, options, Window.ever(zone))) as table,
    ):
        stream = Stream(table, estimator, schema, options, settings, _labels(options))
        time = stream.roles.time
        assert time is not None
        clock = Clock(stream.times(time), zone)
        stream.read(
            lambda chunks: shelves.fill(
                (window, chunk.take(rows))
                for chunk in chunks
                for window, rows in clock.split(chunk[time], every)
            )
        )
        table.close()
        if not shelves.offsets:
            raise _no_rows(table.name, " with a time")
        for window in covering(shelves.offsets, every):
            yield WindowRows(
                window, estimator, _noted(stream.dataset(shelves.rows(window), False), clock.notes)
            )


def _open(location: str, schema: Schema, options: ReadOptions, window: Window | None) -> Table:
    if options.query is not None:
        from sensiflow.inputs.query import Query

        return Query(location, options.query, window)
    system, path = locate(location)
    name = shown(location)
    suffix = PurePath(path.partition("?")[0]).suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        return Workbook(system, path, name, schema, options)
    if suffix in (".db", ".sqlite", ".sqlite3"):
        raise InputError(f"{name} is a database. Say what to read from it with --query.")
    if suffix in _OTHER_FORMATS:
        raise InputError(
            f"{name} is not a table that Sensiflow reads. Give a CSV, TSV, Parquet or xlsx file."
        )
    if suffix in (".parquet", ".pq", ".parq") or (
        suffix not in (".csv", ".tsv") and _is_parquet(system, path)
    ):
        from sensiflow.inputs.parquet import Parquet

        return Parquet(system, path, name)
    return TextFile(system, path, name, schema, options)


def _is_parquet(system: Any, path: str) -> bool:
    with suppress(OSError):
        return bool(system.isdir(path) or system.cat_file(path, 0, 4)[:4] == b"PAR1")
    return False


def _labels(options: ReadOptions) -> pd.Series | None:
    if options.labels is None:
        return None
    system, path = locate(options.labels)
    try:
        with system.open(path, compression="infer") as file:
            lines = pd.read_csv(file, header=None, dtype=str, na_filter=False, encoding=options.encoding)
    except (ValueError, OSError) as error:
        raise InputError(f"{shown(options.labels)} cannot be read ({describe_error(error)}).") from None
    if lines.shape[1] > 1:
        raise InputError(
            f"{shown(options.labels)} has {lines.shape[1]} columns, but must hold one label a line."
        )
    labels = lines[0].str.strip()
    is_header = (labels == labels[0]).sum() == 1 and pd.isna(pd.to_numeric(labels[0], errors="coerce"))
    labels = labels[int(is_header) :].reset_index(drop=True)
    with suppress(ValueError):
        return pd.to_numeric(labels)
    return labels


def _noted(dataset: Dataset | None, notes: tuple[str, ...]) -> Dataset | None:
    return dataset and replace(dataset, notes=(*notes, *dataset.notes))


def _no_rows(table: str, which: str = "") -> InputError:
    return InputError(f"{table} has no rows{which}, so there is nothing to measure.")


def _from_memory(
    table: Any, model: Any, options: ReadOptions, settings: Settings, window: Window | None
) -> tuple[Any, Dataset]:
    if not isinstance(table, pd.DataFrame) and not is_arrow_like(table) and options == ReadOptions():
        return admit(model, table, settings=settings)
    return _Frame(table, model, options, settings).read(window)


class _Frame:
    """A table in memory, whose values reach the model as they are."""

    def __init__(self, table: Any, model: Any, options: ReadOptions, settings: Settings) -> None:
        self._model, self._options, self._settings = adapt(model), options, settings
        schema = schema_of(self._model)
        arrow = to_arrow(table) if is_arrow_like(table) else None
        frame = pd.DataFrame(table) if arrow is None else arrow.to_pandas(split_blocks=True)
        in_index = (
            options.time in frame.index.names and options.time is not None and options.time not in frame
        )
        self._frame = (frame.reset_index(options.time) if in_index else frame).reset_index(drop=True)
        header = Header([str(name) for name in self._frame.columns], "The table")
        self._roles = assign_roles(
            header, schema, options, named=not isinstance(frame.columns, pd.RangeIndex)
        )
        self._X = self._frame.iloc[:, list(self._roles.features.positions)]
        if arrow is not None:
            self._model = fit_to_library(self._model, self._X, library_of(table), arrow.schema)

    def read(self, window: Window | None) -> tuple[Any, Dataset]:
        if window is None:
            return self._admit(slice(None), ())
        if self._roles.time is None:
            rows, notes = self._frame.index, ()  # type: tuple[Any, tuple[str, ...]]
        else:
            clock, column = self._clock(window.start.tzinfo or UTC)
            rows, notes = self._frame.index[clock.inside(column, window)], clock.notes
        if rows.empty:
            raise EmptyWindow(window)
        return self._admit(rows, notes)

    def windows(self, every: Period, zone: tzinfo) -> Iterator[WindowRows]:
        clock, column = self._clock(zone)
        rows = dict(clock.split(column, every))
        if not rows:
            raise _no_rows("The table", " with a time")
        for window in covering(rows, every):
            found = self._admit(rows[window], clock.notes) if window in rows else (self._model, None)
            yield WindowRows(window, *found)

    def _clock(self, zone: tzinfo) -> tuple[Clock, pd.Series]:
        column = self._frame.iloc[:, self._roles.time]
        return Clock(TimeReader(str(column.name), "the table", self._options.date_order, list), zone), column

    def _admit(self, rows: Any, notes: tuple[str, ...]) -> tuple[Any, Dataset]:
        y, weight, unit = (
            None if at is None else label_array(self._frame.iloc[rows, at])
            for at in (self._roles.target, self._roles.weight, self._roles.unit)
        )
        if y is not None and self._options.classes and (classes := classes_of(self._model)) is not None:
            y = respell(y, classes, self._options.classes)
        estimator, dataset = admit(
            self._model, self._X.iloc[rows], y, sample_weight=weight, unit=unit, settings=self._settings
        )
        return estimator, replace(
            dataset, notes=tuple(dict.fromkeys((*notes, *self._roles.features.notes, *dataset.notes)))
        )
