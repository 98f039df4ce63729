"""Reads a table for a model, from a file, a folder, a URL, a query or a frame."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, tzinfo
from os import PathLike, fspath
from typing import Any

import pandas as pd

from sensiflow.data.arrow import is_arrow_like
from sensiflow.data.checks import admit
from sensiflow.data.dataset import Dataset
from sensiflow.data.in_memory import InMemory
from sensiflow.data.reader import Reader
from sensiflow.data.sources.array_file import read_array
from sensiflow.data.sources.label_file import read_labels
from sensiflow.data.sources.opening import open_source
from sensiflow.data.sources.source import no_rows
from sensiflow.data.stream import Stream
from sensiflow.data.windowing import Clock, Shelves, WindowRows, covering
from sensiflow.errors import InputError
from sensiflow.models.adapting import with_signature
from sensiflow.options.reading import ReadOptions
from sensiflow.options.settings import Settings
from sensiflow.periods import EmptyWindow, Period, Window, time_zone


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
    Labels that are joined on a key are not read: the rows come with their keys, for `join_labels`.
    """
    is_table = isinstance(location, str | PathLike | pd.DataFrame) or is_arrow_like(location)
    if not is_table and options.are_defaults:
        return admit(model, location, settings=settings, others=others)
    if isinstance(location, str | PathLike) and fspath(location).lower().endswith(".npy"):
        return admit(model, read_array(fspath(location), options), read_labels(options), settings=settings)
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
        table = unless_handed_over.enter_context(
            closing(open_source(fspath(location), signature, options, window))
        )
        stream = Stream(table, estimator, signature, options, settings, read_labels(options), others)
        unless_handed_over.pop_all()
        return stream


def _noted(dataset: Dataset | None, notes: tuple[str, ...]) -> Dataset | None:
    return dataset and replace(dataset, notes=(*notes, *dataset.notes))
