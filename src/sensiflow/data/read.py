"""Reads a table for a model, from a file, a folder, a URL, a query or a frame."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from datetime import UTC, tzinfo
from os import PathLike, fspath
from pathlib import PurePath
from typing import Any

import pandas as pd

from sensiflow.data.arrow import is_arrow_like
from sensiflow.data.checks import admit
from sensiflow.data.dataset import Dataset
from sensiflow.data.in_memory import InMemory
from sensiflow.data.reader import Reader
from sensiflow.data.sources.csv import TextFile
from sensiflow.data.sources.excel import Workbook
from sensiflow.data.sources.label_file import read_labels
from sensiflow.data.sources.source import Source, no_rows
from sensiflow.data.stream import Stream
from sensiflow.data.windowing import Clock, Shelves, WindowRows, covering
from sensiflow.errors import InputError
from sensiflow.locations import locate, shown
from sensiflow.models.adapting import with_signature
from sensiflow.models.signature import Signature
from sensiflow.options.reading import ReadOptions
from sensiflow.options.settings import Settings
from sensiflow.periods import EmptyWindow, Period, Window, time_zone

_OTHER_FORMATS = (".xls", ".ods", ".json", ".jsonl", ".npy", ".npz", ".feather", ".joblib", ".pkl", ".pickle")


def read_dataset(
    location: Any,
    model: Any,
    options: ReadOptions,
    settings: Settings,
    window: Window | None = None,
    *,
    others: bool = False,
) -> tuple[Any, Dataset]:
    """What the engine calls, and the checked rows.

    A window chooses rows by the time column, or through the query's parameters. With neither, the whole table
    is taken to be the window's. Where it has no rows, `EmptyWindow` is raised. `others` asks for `Dataset.others`.
    """
    is_table = isinstance(location, str | PathLike | pd.DataFrame) or is_arrow_like(location)
    if not is_table and options == ReadOptions():
        return admit(model, location, settings=settings, others=others)
    with closing(_reader(location, model, options, settings, window, others)) as reader:
        if window is None or (time := reader.roles.time) is None:
            estimator, dataset = reader.read(lambda chunks: reader.rows(chunks, strict=window is None))
        else:
            clock = Clock(reader.times(time), window.start.tzinfo or UTC)
            estimator, dataset = reader.read(
                lambda chunks: reader.rows((each[clock.inside(each[time], window)] for each in chunks), False)
            )
            dataset = _noted(dataset, clock.notes)
    if dataset is None:
        raise EmptyWindow(window) if window else no_rows(reader.name)
    return estimator, dataset


def read_windows(
    location: Any,
    model: Any,
    options: ReadOptions,
    settings: Settings,
    every: Period,
    zone: str | tzinfo = "UTC",
    *,
    others: bool = False,
) -> Iterator[WindowRows]:
    """Each window from the table's first time to its last, from one pass over the table."""
    if options.time is None:
        raise InputError("To cut a table into windows, name its column of times with --time.")
    zone = time_zone(zone)
    with (
        closing(Shelves()) as shelves,
        closing(_reader(location, model, options, settings, Window.ever(zone), others)) as reader,
    ):
        time = reader.roles.time
        assert time is not None
        clock = Clock(reader.times(time), zone)
        reader.read(
            lambda chunks: shelves.fill(
                (window, chunk.take(rows))
                for chunk in chunks
                for window, rows in clock.split(chunk[time], every)
            )
        )
        reader.close()
        if not shelves.offsets:
            raise no_rows(reader.name, " with a time")
        for window in covering(shelves.offsets, every):
            estimator, dataset = reader.rows(shelves.rows(window), strict=False)
            yield WindowRows(window, estimator, _noted(dataset, clock.notes))


def _reader(
    location: Any, model: Any, options: ReadOptions, settings: Settings, window: Window | None, others: bool
) -> Reader:
    if not isinstance(location, str | PathLike):
        return InMemory(location, model, options, settings, others)
    estimator, signature = with_signature(model)
    with ExitStack() as unless_handed_over:
        table = unless_handed_over.enter_context(closing(_open(fspath(location), signature, options, window)))
        stream = Stream(table, estimator, signature, options, settings, read_labels(options), others)
        unless_handed_over.pop_all()
        return stream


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
