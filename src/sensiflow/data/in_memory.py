"""Reads a table in memory by the same options and windows as a file."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sensiflow.data.arrow import fit_to_library, is_arrow_like, to_arrow
from sensiflow.data.checks import admit
from sensiflow.data.dataset import Dataset
from sensiflow.data.header import Header
from sensiflow.data.label_spelling import classes_of, label_array, respell
from sensiflow.data.others import worth_keeping
from sensiflow.data.parsing.times import TimeReader
from sensiflow.data.reader import Reader, T
from sensiflow.data.roles import assign_roles
from sensiflow.data.sources.label_file import read_labels
from sensiflow.models.adapting import with_signature
from sensiflow.models.wrappers import package_of
from sensiflow.options.reading import ReadOptions
from sensiflow.options.settings import Settings


class InMemory(Reader):
    """A table in memory, whose values reach the model as they are."""

    name = "the table"

    def __init__(
        self, table: Any, model: Any, options: ReadOptions, settings: Settings, others: bool = False
    ) -> None:
        self._options, self._settings = options, settings
        self._model, self._signature = with_signature(model)
        arrow = to_arrow(table) if is_arrow_like(table) else None
        frame = pd.DataFrame(table) if arrow is None else arrow.to_pandas(split_blocks=True)
        named = filter(None, dict.fromkeys((options.time, *(options.labels_key or ()))))
        in_index = [name for name in named if name in frame.index.names and name not in frame]
        self._frame = (frame.reset_index(in_index) if in_index else frame).reset_index(drop=True)
        header = Header([str(name) for name in self._frame.columns], "The table")
        self.roles = assign_roles(
            header,
            self._signature,
            options,
            not isinstance(frame.columns, pd.RangeIndex),
            settings.segment_names,
        )
        self._labels = read_labels(options)
        self._check_count(self._labels, len(frame))
        self._X = self._frame.iloc[:, list(self.roles.features.positions)]
        self._others = worth_keeping(self._frame, self.roles.spare) if others else {}
        self._key_columns = [(header.names[at], self._frame.iloc[:, at]) for at in self.roles.keys]
        if arrow is not None:
            # pandas makes floats of whole numbers with a gap, and long ids would lose digits.
            self._key_columns = [
                (
                    name,
                    arrow[name].to_pandas(integer_object_nulls=True)
                    if name in arrow.schema.names
                    else column,
                )
                for name, column in self._key_columns
            ]
            self._model = fit_to_library(self._model, self._X, package_of(table), arrow.schema)

    def read(self, consume: Callable[[Iterator[pd.DataFrame]], T]) -> T:
        """The one chunk has only the times, since `rows` finds the rest by its index."""
        times = [] if self.roles.time is None else [self.roles.time]
        return consume(iter([self._frame.iloc[:, times].set_axis(times, axis=1)]))

    def times(self, position: int) -> TimeReader:
        return TimeReader(str(self._frame.columns[position]), self.name, self._options.date_order, list)

    def check_pairing(self, y: Any, index: pd.Index) -> None:
        """Refuse labels that were given beside the table, which had this index, in another order than its rows."""
        settings = replace(self._settings, segments=None)
        admit(self._model, self._X.set_axis(index), y, settings=settings, signature=self._signature)

    def rows(self, chunks: Iterable[pd.DataFrame], strict: bool) -> tuple[Any, Dataset | None]:
        chosen = np.concatenate([np.empty(0, np.intp), *(chunk.index for chunk in chunks)])
        if not len(chosen):
            return self._model, None
        rows = slice(None) if len(chosen) == len(self._frame) else chosen
        labels = self._labels if self.roles.target is None else self._frame.iloc[:, self.roles.target]
        y = None if labels is None else label_array(labels.iloc[rows])
        if y is not None and self._options.classes and (classes := classes_of(self._model)) is not None:
            y = respell(y, classes, self._options.classes)
        keys = self._keys([(name, column.iloc[rows]) for name, column in self._key_columns])
        estimator, dataset = admit(
            self._model,
            self._X.iloc[rows],
            y,
            beside=self._beside(lambda at: self._frame.iloc[rows, at]) | keys,
            others={name: column[rows] for name, column in self._others.items()},
            settings=self._settings,
            signature=self._signature,
        )
        notes = dict.fromkeys((*self.roles.features.notes, *dataset.notes))
        target = None if self.roles.target is None else str(self._frame.columns[self.roles.target])
        return estimator, replace(dataset, notes=tuple(notes), target=target)
