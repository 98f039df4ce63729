"""Reads a table for a model, from a file, a folder, a URL, a query or a frame."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, tzinfo
from os import PathLike, fspath
from pathlib import PurePath
from typing import Any

import pandas as pd

from sensiflow.data.arrow import is_arrow_like, polars_if_needed
from sensiflow.data.checks import admit
from sensiflow.data.dataset import Dataset
from sensiflow.data.sources.csv import TextFile
from sensiflow.data.sources.excel import Workbook
from sensiflow.data.sources.frame import FrameReader
from sensiflow.data.sources.label_file import read_labels
from sensiflow.data.sources.source import Source, no_rows
from sensiflow.data.stream import Stream
from sensiflow.data.windowing import Clock, Shelves, WindowRows, covering
from sensiflow.errors import InputError
from sensiflow.locations import locate, shown
from sensiflow.models.adapters import with_signature
from sensiflow.models.signature import Signature
from sensiflow.options.reading import ReadOptions
from sensiflow.options.settings import Settings
from sensiflow.periods import EmptyWindow, Period, Window, time_zone

_OTHER_FORMATS = (".xls", ".ods", ".json", ".jsonl", ".npy", ".npz", ".feather", ".joblib", ".pkl", ".pickle")


def read_dataset(
    location: Any, model: Any, options: ReadOptions, settings: Settings, window: Window | None = None
) -> tuple[Any, Dataset]:
    """What the engine calls, and the checked rows.

    A window chooses rows by the time column, or through the query's parameters. With neither, the whole table
    is taken to be the window's. Where it has no rows, `EmptyWindow` is raised.
    """
    if not isinstance(location, str | PathLike):
        return _from_memory(location, model, options, settings, window)
    estimator, signature = with_signature(model)
    with closing(_open(fspath(location), signature, options, window)) as table:
        stream = Stream(table, estimator, signature, options, settings, read_labels(options))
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
        raise EmptyWindow(window) if window else no_rows(table.name)
    return polars_if_needed(estimator, dataset.X), dataset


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
        yield from FrameReader(location, model, options, settings).windows(every, zone)
        return
    estimator, signature = with_signature(model)
    with (
        closing(Shelves()) as shelves,
        closing(_open(fspath(location), signature, options, Window.ever(zone))) as table,
    ):
        stream = Stream(table, estimator, signature, options, settings, read_labels(options))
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
            raise no_rows(table.name, " with a time")
        for window in covering(shelves.offsets, every):
            dataset = _noted(stream.dataset(shelves.rows(window), strict=False), clock.notes)
            yield WindowRows(window, polars_if_needed(estimator, dataset and dataset.X), dataset)


def _open(location: str, signature: Signature, options: ReadOptions, window: Window | None) -> Source:
    if options.query is not None:
        from sensiflow.data.sources.sql import Query

        return Query(location, options.query, window)
    system, path = locate(location)
    name = shown(location)
    suffix = PurePath(path).suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        return Workbook(system, path, name, signature, options)
    if suffix in (".db", ".sqlite", ".sqlite3"):
        raise InputError(f"{name} is a database. Say what to read from it with --query.")
    if suffix in _OTHER_FORMATS:
        raise InputError(
            f"{name} is not a table that Sensiflow reads. Give a CSV, TSV, Parquet or xlsx file."
        )
    if suffix in (".parquet", ".pq", ".parq") or (
        suffix not in (".csv", ".tsv") and _is_parquet(system, path)
    ):
        from sensiflow.data.sources.parquet import Parquet

        return Parquet(system, path, name)
    return TextFile(system, path, name, signature, options)


def _is_parquet(system: Any, path: str) -> bool:
    with suppress(OSError):
        return bool(system.isdir(path) or system.cat_file(path, 0, 4)[:4] == b"PAR1")
    return False


def _noted(dataset: Dataset | None, notes: tuple[str, ...]) -> Dataset | None:
    return dataset and replace(dataset, notes=(*notes, *dataset.notes))


def _from_memory(
    table: Any, model: Any, options: ReadOptions, settings: Settings, window: Window | None
) -> tuple[Any, Dataset]:
    if not isinstance(table, pd.DataFrame) and not is_arrow_like(table) and options == ReadOptions():
        return admit(model, table, settings=settings)
    return FrameReader(table, model, options, settings).read(window)
