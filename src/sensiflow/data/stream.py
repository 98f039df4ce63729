"""Turns a source's chunks into a dataset, holding no more than the pool."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sensiflow.data.arrow import polars_if_needed
from sensiflow.data.beside import weights
from sensiflow.data.categories import known_values, place
from sensiflow.data.checks import as_trained, finish
from sensiflow.data.conform import WholeTypes, as_categories, as_the_model_needs, is_text
from sensiflow.data.dataset import Dataset
from sensiflow.data.header import Header
from sensiflow.data.label_spelling import classes_of, label_array, most_classes, respell
from sensiflow.data.others import Codebook, with_few_values, worth_reading
from sensiflow.data.parsing.numerals import as_numbers
from sensiflow.data.parsing.times import TimeReader
from sensiflow.data.pool import Pool, keeps_units, pool_size
from sensiflow.data.reader import Reader, T
from sensiflow.data.roles import assign_roles
from sensiflow.data.sources.source import Selection, Source
from sensiflow.errors import InputError, listed
from sensiflow.models.signature import Signature
from sensiflow.options.reading import ReadOptions
from sensiflow.options.settings import SEGMENT, Settings

_LABELS = -1


class _NotNumbersAfterAll(Exception):
    pass


class Stream(Reader):
    """`labels` come from outside the table, one for each of its rows."""

    def __init__(
        self,
        table: Source,
        estimator: Any,
        signature: Signature,
        options: ReadOptions,
        settings: Settings,
        labels: Any,
        others: bool = False,
    ) -> None:
        self.table, self._estimator, self._signature = table, estimator, signature
        self.name = table.name
        self._options, self._settings, self._labels = options, settings, labels
        self.roles = assign_roles(
            Header(table.columns, table.name), signature, options, table.named, settings.segment_names
        )
        self._target = self.roles.target if labels is None else _LABELS
        self._classes = None if self.roles.has_several_targets else classes_of(estimator)
        features = self.roles.features
        self._positions = dict(zip(features.names, features.positions, strict=True))
        places = {at: self._positions[name] for at, name in signature.by_name(features.names).items()}
        self._numbers = {places[at] for at in signature.numbers if at in places}
        self._numbers |= {
            at for role, at in self.roles.beside.items() if role != "unit" and not role.startswith(SEGMENT)
        }
        if self.roles.target is not None and (self.roles.has_several_targets or not most_classes(estimator)):
            self._numbers.add(self.roles.target)
        self._texts: dict[int, list[Any]] = {places[at]: [] for at in signature.texts if at in places}
        worded = {
            places[at]: known_values(known) for at, known in signature.categories.items() if at in places
        }
        if self.roles.target is not None and self._classes is not None:
            worded[self.roles.target] = options.classes or self._classes.tolist()
        self._texts |= {
            at: known for at, known in worded.items() if any(isinstance(each, str) for each in known)
        }
        self._types = WholeTypes()
        self._others = {at: Codebook(table.meant) for at in self._worth_reading()} if others else {}

    def read(self, consume: Callable[[Iterator[pd.DataFrame]], T]) -> T:
        """Pass the chunks to `consume`, a second time if a column of numbers turns out to hold words."""
        while True:
            with suppress(_NotNumbersAfterAll):
                return consume(self._chunks())

    def times(self, position: int) -> TimeReader:
        request = Selection([position], {position: ()})
        return TimeReader(
            self.table.columns[position],
            self.table.name,
            self._options.date_order,
            lambda: (chunk[position] for chunk in self.table.chunks(request)),
            lambda: self.table.columns[position] in self.table.instants,
        )

    def close(self) -> None:
        self.table.close()

    def rows(self, chunks: Iterable[pd.DataFrame], strict: bool) -> tuple[Any, Dataset | None]:
        size = pool_size(self._settings, len(self._positions))
        pool = Pool(size, self._settings.seed, most_classes(self._estimator))
        unit = self.roles.beside.get("unit") if keeps_units(self._estimator, self._settings) else None
        notes: dict[str, None] = {}
        held: list[pd.DataFrame] = []
        for chunk in filter(len, chunks):
            chunk = self._converted(chunk, notes)
            rows = pool.offer(len(chunk), *(None if at is None else chunk[at] for at in (self._target, unit)))
            held.append(chunk if len(rows) == len(chunk) else chunk.take(rows))
            if pool.crowded:
                held = [_rows_of(held, pool.thin())]
        if not held:
            return self._estimator, None
        frame = _rows_of(held, pool.thin())
        dataset = self._assembled(frame, [*self.table.notes, *self.roles.features.notes, *notes])
        dataset, alien = finish(
            replace(dataset, stands_for=pool.stands_for()), self._signature, self._estimator
        )
        if alien and strict and not self._options.new_categories:
            raise InputError(
                f"The model has never seen any of the categories in {listed(alien)} of {self.table.name}. "
                "Spell them as in training, or give --new-categories if they are really new."
            )
        return polars_if_needed(self._estimator, dataset.X), dataset

    def _worth_reading(self) -> list[int]:
        spare = [at for at in self.roles.spare if at not in self.roles.beside.values()]
        if not spare:
            return []
        with self.table.first_rows(spare) as first_values:
            return worth_reading(spare, first_values)

    @property
    def _selection(self) -> Selection:
        return Selection(self.roles.positions, self._texts, list(self._others), self.roles.keys)

    def _chunks(self) -> Iterator[pd.DataFrame]:
        self._types = WholeTypes()
        count, keys = 0, list(self._selection.key_labels)
        for chunk in self.table.chunks(self._selection):
            chunk = self._encoded(chunk) if self._others else chunk
            chunk.index = pd.RangeIndex(count, count + len(chunk))
            count += len(chunk)
            self._types.add(chunk.drop(columns=keys) if keys else chunk)
            if not self.table.typed and (mixed := self._types.mixed() - self._numbers - set(self._texts)):
                self._texts |= {at: [] for at in mixed}
                raise _NotNumbersAfterAll
            yield chunk if self._labels is None else chunk.join(self._labels.rename(_LABELS))
        self._check_count(self._labels, count)

    def _encoded(self, chunk: pd.DataFrame) -> pd.DataFrame:
        chunk = chunk.copy(deep=False)
        for at, codebook in self._others.items():
            chunk[at] = codebook.encode(chunk[at].array)
        return chunk

    def _converted(self, chunk: pd.DataFrame, notes: dict[str, None]) -> pd.DataFrame:
        chunk = chunk.copy(deep=False)
        for at, dtype in zip(chunk.columns, chunk.dtypes.tolist(), strict=True):
            if at in self._numbers and is_text(dtype):
                column = chunk[at].mask(chunk[at].isin(self._options.missing or ()))
                chunk[at], found = as_numbers(
                    column, self.table.columns[at], self.table.name, self.table.decimal
                )
                notes |= dict.fromkeys(found)
        if self._target is not None and self._classes is not None:
            chunk[self._target] = respell(
                label_array(chunk[self._target]), self._classes, self._options.classes
            )
        if (at := self.roles.beside.get("weight")) is not None:
            weights(label_array(chunk[at]))
        return chunk

    def _assembled(self, frame: pd.DataFrame, notes: list[str]) -> Dataset:
        names = self.roles.features.names
        X = self._types.apply(frame[list(self.roles.features.positions)], self._numbers).set_axis(
            list(names), axis=1
        )
        place(self._signature, X, names)
        by_name = self._signature.by_name(names)
        for at, known in self._signature.categories.items():
            if at in by_name:
                X[by_name[at]], found = as_categories(X[by_name[at]], by_name[at], known, self.table.typed)
                notes += found
        told = {
            *self._signature.numbers,
            *self._signature.texts,
            *self._signature.categories,
            *self._signature.hashed,
        }
        unknown = [
            name for at, name in by_name.items() if at not in told and name not in self._signature.unused
        ]
        X, found = as_the_model_needs(
            X, unknown, self._estimator, self.table, lambda name: self.times(self._positions[name])
        )
        y = None if self._target is None else label_array(frame[self._target].infer_objects())
        beside = self._beside(lambda at: frame[at].infer_objects())
        beside |= self._keys(
            [(self.table.columns[at], frame[label]) for label, at in self._selection.key_labels.items()]
        )
        X = X.reset_index(drop=True)
        if self._signature.names is None and self._signature.width is not None:
            X = as_trained(X, self._signature)
        others = with_few_values(
            (self.roles.spare[at], codebook.decode(frame[at].to_numpy()))
            for at, codebook in self._others.items()
        )
        target = None if self.roles.target is None else self.table.columns[self.roles.target]
        return Dataset(X, names, y, beside, notes=(*notes, *found), others=others, target=target)


def _rows_of(pieces: list[pd.DataFrame], rows: np.ndarray) -> pd.DataFrame:
    """Empties `pieces`, so that at most two copies of the rows exist at once."""
    whole = pd.concat(pieces)
    pieces.clear()
    return whole if len(rows) == len(whole) else whole.take(rows)
