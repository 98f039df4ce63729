"""Reads a table in memory by the same options and windows as a file."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, tzinfo
from typing import Any

import pandas as pd

from sensiflow.data.arrow import fit_to_library, is_arrow_like, to_arrow
from sensiflow.data.checks import admit
from sensiflow.data.dataset import Dataset
from sensiflow.data.header import Header
from sensiflow.data.label_spelling import classes_of, label_array, respell
from sensiflow.data.parsing.times import TimeReader
from sensiflow.data.roles import assign_roles
from sensiflow.data.sources.label_file import read_labels
from sensiflow.data.sources.source import no_rows
from sensiflow.data.windowing import Clock, WindowRows, covering
from sensiflow.errors import InputError
from sensiflow.models.adapters import with_signature
from sensiflow.models.signature import library_of
from sensiflow.options.reading import ReadOptions
from sensiflow.options.settings import Settings
from sensiflow.periods import EmptyWindow, Period, Window


class FrameReader:
    """A table in memory, whose values reach the model as they are."""

    def __init__(self, table: Any, model: Any, options: ReadOptions, settings: Settings) -> None:
        self._options, self._settings = options, settings
        self._model, self._signature = with_signature(model)
        arrow = to_arrow(table) if is_arrow_like(table) else None
        frame = pd.DataFrame(table) if arrow is None else arrow.to_pandas(split_blocks=True)
        in_index = (
            options.time in frame.index.names and options.time is not None and options.time not in frame
        )
        self._frame = (frame.reset_index(options.time) if in_index else frame).reset_index(drop=True)
        header = Header([str(name) for name in self._frame.columns], "The table")
        self._roles = assign_roles(
            header, self._signature, options, named=not isinstance(frame.columns, pd.RangeIndex)
        )
        self._labels = read_labels(options)
        if self._labels is not None and len(self._labels) != len(frame):
            raise InputError(
                f"--labels holds {len(self._labels):,} labels, but the table has {len(frame):,} rows."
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
            raise no_rows("The table", " with a time")
        for window in covering(rows, every):
            found = self._admit(rows[window], clock.notes) if window in rows else (self._model, None)
            yield WindowRows(window, *found)

    def check_pairing(self, y: Any, index: pd.Index) -> None:
        """Refuse labels that were given beside the table, which had this index, in another order than its rows."""
        admit(self._model, self._X.set_axis(index), y, settings=self._settings, signature=self._signature)

    def _clock(self, zone: tzinfo) -> tuple[Clock, pd.Series]:
        column = self._frame.iloc[:, self._roles.time]
        return Clock(TimeReader(str(column.name), "the table", self._options.date_order, list), zone), column

    def _admit(self, rows: Any, notes: tuple[str, ...]) -> tuple[Any, Dataset]:
        y, weight, unit = (
            None if at is None else label_array(self._frame.iloc[rows, at])
            for at in (self._roles.target, self._roles.weight, self._roles.unit)
        )
        if self._labels is not None:
            y = label_array(self._labels.iloc[rows])
        if y is not None and self._options.classes and (classes := classes_of(self._model)) is not None:
            y = respell(y, classes, self._options.classes)
        estimator, dataset = admit(
            self._model,
            self._X.iloc[rows],
            y,
            sample_weight=weight,
            unit=unit,
            settings=self._settings,
            signature=self._signature,
        )
        return estimator, replace(
            dataset, notes=tuple(dict.fromkeys((*notes, *self._roles.features.notes, *dataset.notes)))
        )
