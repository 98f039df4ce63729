"""Gives a file's columns the types and spellings that the model was trained on."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from sensiflow.data.categories import known_values
from sensiflow.data.parsing.numerals import as_numbers
from sensiflow.data.parsing.spelling import NO_VALUE, by_meaning, meaning, plain
from sensiflow.data.parsing.times import TimeReader, UnclearDateOrder
from sensiflow.data.sources.source import Source
from sensiflow.errors import InputError
from sensiflow.models.predictions import try_predicting

_ROWS_TO_PROBE = 200


def is_text(dtype: Any) -> bool:
    return dtype.kind in "OU" and not isinstance(dtype, pd.CategoricalDtype)


class WholeTypes:
    """Follows the chunks' types, to give a sample the types that pandas gives the whole table."""

    def __init__(self) -> None:
        self._seen: dict[int, set[Any]] = {}
        self._gaps: set[int] = set()
        self._worded: set[int] = set()

    def add(self, chunk: pd.DataFrame) -> None:
        for at, dtype in zip(chunk.columns, chunk.dtypes.tolist(), strict=True):
            seen = self._seen.setdefault(at, set())
            if dtype in seen:
                continue
            if dtype in (np.float64, object) and chunk[at].isna().all():
                self._gaps.add(at)
                continue
            seen.add(dtype)
            if is_text(dtype) and infer_dtype(chunk[at]) != "boolean":
                self._worded.add(at)

    def mixed(self) -> set[int]:
        """Columns that are numbers in one chunk and words in another, which are words as a whole."""
        kinds = {at: {dtype.kind for dtype in seen} for at, seen in self._seen.items()}
        return {
            at
            for at, kind in kinds.items()
            if len(kind) > 1 and (at in self._worded or (kind & set("bO") and kind & set("iuf")))
        }

    def apply(self, frame: pd.DataFrame, numbers: Collection[int]) -> pd.DataFrame:
        """`numbers` are columns whose text has been turned into numbers, which they stay."""
        wanted = {at: self._whole(at) for at in frame.columns if self._seen.get(at)}
        wanted = {at: dtype for at, dtype in wanted.items() if not (at in numbers and is_text(dtype))}
        changes = {at: dtype for at, dtype in wanted.items() if frame[at].dtype != dtype}
        return frame.astype(changes) if changes else frame

    def _whole(self, at: int) -> Any:
        seen = self._seen[at]
        if len(seen) > 1 and all(isinstance(dtype, pd.CategoricalDtype) for dtype in seen):
            return pd.CategoricalDtype(sorted({each for dtype in seen for each in dtype.categories}))
        if len(seen) > 1:
            plainly_numbers = all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in seen)
            seen = {np.result_type(*seen) if plainly_numbers else np.dtype(object)}
        (dtype,) = seen
        if at in self._gaps and isinstance(dtype, np.dtype):
            return np.dtype({"i": "f8", "u": "f8", "b": "O"}.get(dtype.kind, dtype))
        return dtype


def as_categories(
    column: pd.Series, name: str, categories: Sequence[Any], typed: bool
) -> tuple[pd.Series, list[str]]:
    """In a typed source, another spelling is the data's own fault, which the model in production meets too."""
    known = known_values(categories)
    exact = set(known)
    codes, distinct = pd.factorize(column)
    values = distinct.tolist()
    # An encoder that was trained on None does not know NaN, nor one trained on '' either of them.
    gap = next((each for each in categories if each is None or (isinstance(each, str) and not each)), np.nan)
    if exact.issuperset(values) and (gap is np.nan or (codes >= 0).all()):
        return column, []
    loose = {str(each): each for each in known} if typed else by_meaning(zip(known, known, strict=True))
    found, notes = [], set()
    for value in values:
        key = str(value) if typed else meaning(value)
        if value not in exact and key in loose:
            notes.add(f"In '{name}', categories were matched to the model's despite their spelling.")
            value = loose[key]
        elif value not in exact and not typed and plain(value) in NO_VALUE:
            notes.add(f"In '{name}', cells that are blank or mark a missing value were read as missing.")
            value = gap
        found.append(value)
    if not notes and gap is np.nan:
        return column, []
    respelled = pd.Series(np.array([*found, gap], dtype=object)[codes], column.index, dtype=object)
    return (respelled if gap is None else respelled.infer_objects()), sorted(notes)


def as_the_model_needs(
    X: pd.DataFrame, unknown: Sequence[str], estimator: Any, table: Source, times: Callable[[str], TimeReader]
) -> tuple[pd.DataFrame, list[str]]:
    """Text of which the model says nothing stays text, unless the model works only on numbers or dates."""
    worded = [name for name in unknown if is_text(X[name].dtype) and infer_dtype(X[name]) == "string"]
    if not worded or try_predicting(estimator, _probe(X)) is not None:
        return X, []
    numbers: dict[str, pd.Series] = {}
    dates: dict[str, pd.Series] = {}
    unclear: list[InputError] = []
    for name in worded:
        with suppress(InputError):
            if X[name].astype(str).str.contains(r"\d").any():
                numbers[name] = as_numbers(X[name], name, table.name, table.decimal)[0]
                continue
        try:
            dates[name] = times(name).read(X[name])
        except UnclearDateOrder as error:
            unclear.append(error)
        except InputError:
            continue
    for changes in filter(None, (numbers, dates, numbers | dates)):
        changed = X.copy(deep=False)
        for name, column in changes.items():
            changed[name] = column
        if try_predicting(estimator, _probe(changed)) is not None:
            kind = {name: "numbers" if name in numbers else "dates" for name in changes}
            return changed, [
                f"'{name}' was read as {kind[name]}, since the model fails on its text." for name in changes
            ]
    if unclear:
        raise unclear[0]
    return X, []


def _probe(X: pd.DataFrame) -> pd.DataFrame:
    return X.iloc[:: max(1, len(X) // _ROWS_TO_PROBE)]
