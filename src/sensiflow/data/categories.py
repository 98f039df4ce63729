"""Holds a table's categories against those that the model knows."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sensiflow.errors import InputError
from sensiflow.models.columns import behind_own_steps
from sensiflow.models.libraries.xgboost_names import recover
from sensiflow.models.predictions import try_predicting
from sensiflow.models.signature import Signature

# With more categories than this, a column may hold names or ids, which new rows rightly do not share.
_A_VOCABULARY = 100
_ROWS_TO_PROBE = 300
_ROWS_TO_CLEAR = 16
_COLUMNS_A_PROBE = 16
_ROWS_TO_TRANSFORM = 2000


@dataclass(frozen=True)
class Categories:
    X: pd.DataFrame
    notes: tuple[str, ...]
    alien: tuple[str, ...]
    """Columns with several values, of which the model knows none: the mark of a misread or recoded column."""
    unknown: Mapping[str, NDArray[np.bool_]] = field(default_factory=dict)


def known_values(categories: Sequence[Any]) -> list[Any]:
    if all(type(each) is str for each in categories):
        return list(categories)
    return list(pd.Index([each for each in categories if not pd.isna(each)], tupleize_cols=False))


def place(signature: Signature, X: pd.DataFrame, names: Sequence[str]) -> None:
    """Complete from the table what a booster has kept of its categories."""
    for at, pieces in signature.garbled.items():
        column = X.iloc[:, names.index(signature.by_name(names)[at])]
        signature.categories[at] = [*recover(pieces, column), np.nan]
    if signature.unplaced:
        _place_lists(signature, X)


def _place_lists(signature: Signature, X: pd.DataFrame) -> None:
    lists = signature.unplaced
    places = [at for at, dtype in enumerate(X.dtypes) if isinstance(dtype, pd.CategoricalDtype)]
    if len(places) != len(lists):
        places = []
        for known in lists:
            later = range(places[-1] + 1 if places else 0, X.shape[1])
            fits = [X.iloc[:, at].dropna().isin(known).mean() for at in later]
            if not any(fit > 0.5 for fit in fits):
                raise InputError(
                    f"The model was trained on {len(lists)} columns of categories, which the table's values "
                    "do not point out. Give a frame or a Parquet file in which they have the type category."
                )
            places.append(later[int(np.nanargmax(fits))])
    signature.categories |= {at: [*known, np.nan] for at, known in zip(places, lists, strict=True)}
    signature.coded.update(places)
    signature.numbers.update(set(range(X.shape[1])) - signature.coded)
    signature.unplaced = ()


def check_categories(
    X: pd.DataFrame, names: Sequence[str], signature: Signature, estimator: Any
) -> Categories:
    """Count the rows with a new category, and restore the category type where a booster needs it."""
    place(signature, X, names)
    if not (signature.categories or signature.coded or signature.hashed):
        return _check_behind_own_steps(X, estimator)
    notes, alien, unknown = [], [], {}
    position = {name: at for at, name in enumerate(names)}
    given = X
    for at, name in signature.by_name(names).items():
        if at not in signature.categories and at not in signature.coded:
            continue
        column = given.iloc[:, position[name]]
        if at not in signature.categories:
            _require_codes(column, name)
            continue
        known = known_values(signature.categories[at])
        strange = {each for each in column.unique().tolist() if not pd.isna(each)}.difference(known)
        unknown[name] = column.isin(strange).to_numpy(bool) if strange else np.zeros(len(X), bool)
        if strange:
            new = int(unknown[name].sum())
            notes.append(
                f"'{name}' holds a category that the model has never seen in {new:,} of {len(X):,} rows."
            )
            is_vocabulary = len(known) <= _A_VOCABULARY and 1 < len(strange) < new / 2
            if is_vocabulary and new == column.count():
                alien.append(name)
        if len(known) == len(signature.categories[at]) and (blank := int(column.isna().sum())):
            notes.append(f"'{name}' is missing in {blank:,} of {len(X):,} rows, but never was in training.")
        if at in signature.coded and not _takes_as_it_is(signature, at, column.dtype, known):
            X = X.copy(deep=False) if X is given else X
            X.isetitem(position[name], pd.Categorical.from_codes(pd.Index(known).get_indexer(column), known))
    return Categories(X, (*notes, *_probe_hashed(X, names, signature, estimator)), tuple(alien), unknown)


def _check_behind_own_steps(X: pd.DataFrame, estimator: Any) -> Categories:
    """Where the user's own steps come first, look at what they hand to the encoder."""
    if parts := behind_own_steps(estimator):
        steps, rest, signature = parts
        coded = {name for at, name in enumerate(signature.names or ()) if at in signature.coded and name in X}
        if coded and try_predicting(estimator, X.iloc[:_ROWS_TO_PROBE]) is None:
            X = X.astype(dict.fromkeys(coded, "category"))
        with suppress(Exception):  # The engine reports a model that fails.
            rows = pd.DataFrame(steps.transform(X.iloc[:: 1 + len(X) // _ROWS_TO_TRANSFORM].copy()))
            checked = check_categories(rows, [str(name) for name in rows.columns], signature, rest)
            return replace(checked, X=X, unknown={})  # Its flags are of other rows and columns than X has.
    return Categories(X, (), ())


def _takes_as_it_is(signature: Signature, at: int, dtype: Any, known: list[Any]) -> bool:
    if not isinstance(dtype, pd.CategoricalDtype):
        return False
    if at in signature.garbled:
        return dtype.categories.tolist() == known
    return not signature.rigid or set(known).issuperset(dtype.categories)


def _require_codes(column: pd.Series, name: str) -> None:
    if not isinstance(column.dtype, pd.CategoricalDtype):
        raise InputError(
            f"The model takes '{name}' as categories, but has not kept their order. "
            "Give a frame or a Parquet file with the categories as in training, or train with XGBoost 3.1+."
        )


def _probe_hashed(X: pd.DataFrame, names: Sequence[str], signature: Signature, estimator: Any) -> list[str]:
    """CatBoost keeps only hashes. A column that it uses but cannot tell from nonsense is all new to it."""
    model = getattr(estimator, "wrapped", estimator)
    if len(X) < _ROWS_TO_CLEAR or not signature.hashed or not hasattr(model, "get_feature_importance"):
        return []
    rows = X.iloc[:: max(1, len(X) // _ROWS_TO_PROBE)]
    # A few rows clear most columns.
    suspects = _indifferent(estimator, rows.iloc[:_ROWS_TO_CLEAR], sorted(signature.hashed))
    return [
        f"'{names[at]}' acts as if the model had never seen any of its categories."
        for at in _indifferent(estimator, rows, suspects)
        if _uses(model, at)
    ]


def _indifferent(estimator: Any, rows: pd.DataFrame, columns: list[int]) -> list[int]:
    """Those of the columns in which nonsense changes no prediction."""
    found = []
    for start in range(0, len(columns), _COLUMNS_A_PROBE):
        some = columns[start : start + _COLUMNS_A_PROBE]
        stacked = rows.take(np.tile(np.arange(len(rows)), 1 + len(some)))
        for copy, at in enumerate(some, 1):
            garbled = stacked.iloc[:, at].to_numpy(object, copy=True)
            garbled[copy * len(rows) : (copy + 1) * len(rows)] = "\N{REPLACEMENT CHARACTER}"
            stacked.isetitem(at, pd.Series(garbled, stacked.index, object))
        if (given := try_predicting(estimator, stacked)) is not None:
            before, *after = np.split(given, 1 + len(some))
            found += [at for at, each in zip(some, after, strict=True) if np.array_equal(before, each)]
    return found


def _uses(model: Any, at: int) -> bool:
    return bool(model.get_feature_importance(type="PredictionValuesChange")[at] > 0)
