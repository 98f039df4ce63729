"""The checks that every model and table pass, whether they came from memory or from a file."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from sensiflow import limits
from sensiflow.data.arrow import from_arrow, is_arrow_like
from sensiflow.data.beside import per_row, weights, with_further_targets
from sensiflow.data.categories import check_categories
from sensiflow.data.dataset import Dataset
from sensiflow.data.header import Header
from sensiflow.data.label_spelling import classes_of, label_array, most_classes, number, respell
from sensiflow.data.others import with_few_values, worth_keeping
from sensiflow.data.pairing import order_by_index, refuse_mispaired
from sensiflow.data.pool import Pool, keeps_units, pool_size
from sensiflow.data.sequences import unfolded
from sensiflow.errors import InputError, listed
from sensiflow.models.adapting import with_signature
from sensiflow.models.signature import Signature
from sensiflow.options.settings import SEGMENT, Settings

_CHUNK_ROWS = 500_000


def admit(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    unit: Any = None,
    offset: Any = None,
    exposure: Any = None,
    settings: Settings,
    signature: Signature | None = None,
    beside: Mapping[str, NDArray[Any]] | None = None,
    others: bool | Mapping[str, Any] = False,
) -> tuple[Any, Dataset]:
    """What the engine calls, and the checked rows. Labels, weights and units go with rows by position.

    With a `signature`, the model has been adapted already. `beside` holds a table's own columns by role.
    `others` says whether to look for other columns with few values in X, or holds the columns to look at.
    """
    estimator, signature = (model, signature) if signature else with_signature(model)
    if is_arrow_like(X):
        estimator, X = from_arrow(estimator, X)
    X = _table(X)
    rows = X.shape[0]
    labels = None if y is None else per_row(y, rows, "y", "labels", wide=True)
    if labels is not None and labels.ndim == 1 and (classes := classes_of(estimator)) is not None:
        labels = respell(labels, classes)
    whole, X = X, _without_segments(X, signature, settings)
    estimator, dataset = (
        unfolded(estimator, X) if X.ndim == 3 else (estimator, _match(X, signature, estimator))
    )
    columns = dict(beside or {})
    for name in settings.segment_names if isinstance(whole, pd.DataFrame) else ():
        if name not in dataset.names and SEGMENT + name not in columns:
            columns[SEGMENT + name] = label_array(whole.iloc[:, _header(whole).require(name, "segments")])
    if sample_weight is not None:
        columns["weight"] = weights(per_row(sample_weight, rows, "sample_weight", "weights"))
    for role, values in {"unit": unit, "offset": offset, "exposure": exposure}.items():
        if values is not None:
            columns[role] = per_row(values, rows, role, "ids" if role == "unit" else "values")
    target = y.name if isinstance(y, pd.Series) and isinstance(y.name, str) else None
    dataset = replace(dataset, y=labels, beside=columns, target=target)
    if labels is not None and (order := order_by_index(X, y)) is not None:
        ready = finish(replace(dataset, y=None, beside={}), signature, estimator)[0]
        refuse_mispaired(estimator, ready.X, labels, order)
    given = {"y": y, "sample_weight": sample_weight, "unit": unit, "offset": offset, "exposure": exposure}
    if reordered := [name for name, values in given.items() if order_by_index(X, values) is not None]:
        note = (
            f"The index of {listed(reordered)} is that of X in another order. They were paired by position."
        )
        dataset = replace(dataset, notes=(*dataset.notes, note))
    if isinstance(others, bool):
        others = _spare(X, dataset, signature) if others else {}
    dataset, held = _pooled(dataset, settings, estimator)
    found = with_few_values((name, column[held]) for name, column in others.items())
    dataset, alien = finish(replace(dataset, others=found), signature, estimator)
    if alien:
        warnings.warn(f"The model has never seen any of the categories in {listed(alien)}.", stacklevel=3)
    return estimator, dataset


def finish(dataset: Dataset, signature: Signature, estimator: Any) -> tuple[Dataset, tuple[str, ...]]:
    """The last checks, on the pool. Also gives the columns of which the model knows no category."""
    dataset = with_further_targets(dataset)
    X, y, notes = dataset.X, dataset.y, list(dataset.notes)
    alien: tuple[str, ...] = ()
    if isinstance(X, pd.DataFrame):
        _refuse_huge_cells(X)
        checked = check_categories(X, dataset.names, signature, estimator)
        X, alien = checked.X, checked.alien
        dataset = replace(dataset, unknown=checked.unknown)
        notes += checked.notes
        X = as_trained(X, signature) if signature.by_position else X
    if y is not None:
        y, numbering = number(y, estimator, X)
        notes += numbering
    if dataset.weight is not None and not dataset.weight.any():
        raise InputError("Every sample weight is zero. Give at least some rows a weight above zero.")
    if dataset.unit is not None and (lacking := int(pd.isna(dataset.unit).sum())):
        raise InputError(f"The unit is missing in {lacking:,} rows. Give each row the id of its unit.")
    return replace(dataset, X=X, y=y, notes=tuple(notes)), alien


def as_trained(X: pd.DataFrame, signature: Signature) -> Any:
    """For a model that was trained on an array, or on numbered columns."""
    if len(signature.numbers) == signature.width and all(dtype.kind in "biuf" for dtype in X.dtypes):
        return X.to_numpy(np.float64, na_value=np.nan)
    return X.set_axis(range(X.shape[1]), axis=1)


def _table(X: Any) -> Any:
    if isinstance(X, str | PathLike):
        raise InputError(
            "X is a path, but must be a frame or an array. Read the file first, or use the command."
        )
    if isinstance(X, pd.Series | dict):
        X = pd.DataFrame(X)
    elif sparse.issparse(X):
        X = X.tocsr()
    elif not isinstance(X, pd.DataFrame):
        X = _array(X)
    if X.ndim not in (2, 3):
        raise InputError(
            f"X must be a table of rows and columns, but has the shape {X.shape}. "
            "Give a frame, a two-dimensional array, or an array of rows, steps and channels."
        )
    if 0 in X.shape:
        raise InputError(f"X has no {'columns' if X.shape[0] else 'rows'}, so there is nothing to measure.")
    limits.refuse_past(limits.COLUMNS, X.shape[1], "columns")
    return X


def _array(X: Any) -> Any:
    if isinstance(X, np.ma.MaskedArray):
        return np.ma.filled(X.astype(float), np.nan)
    if isinstance(X, list) and X and isinstance(X[0], dict):
        return pd.DataFrame(X)
    try:
        array = np.asarray(X)
    except ValueError:
        raise InputError(
            "The rows of X have different lengths. Give a frame or a two-dimensional array."
        ) from None
    if array.dtype.names:
        return pd.DataFrame(array)
    # NumPy turns every cell of a list into text if one is.
    return np.array(X, dtype=object) if array.dtype.kind == "U" and array is not X else array


def _match(X: Any, signature: Signature, estimator: Any) -> Dataset:
    if not isinstance(X, pd.DataFrame):
        _check_width(X.shape[1], signature)
        names = signature.names or tuple(f"x{at}" for at in range(X.shape[1]))
        selects_by_name = signature.names and (
            signature.categories or signature.unused or hasattr(estimator, "steps")
        )
        if selects_by_name and not signature.coded and not sparse.issparse(X):
            X = pd.DataFrame(X, columns=list(names), copy=False)
        return Dataset(X, names)
    header = _header(X)
    if signature.names and isinstance(X.columns, pd.RangeIndex) and header.names[0] not in signature.names:
        _check_width(X.shape[1], signature)
        return Dataset(X.set_axis(list(signature.names), axis=1), signature.names)
    match = header.match(signature)
    if signature.names is None:
        _check_width(X.shape[1], signature)
    if match.positions != tuple(range(X.shape[1])):
        X = X.iloc[:, list(match.positions)]
    if match.names != tuple(header.names[at] for at in match.positions):
        X = X.set_axis(list(match.names), axis=1)
    return Dataset(X, match.names, notes=match.notes)


def _without_segments(X: Any, signature: Signature, settings: Settings) -> Any:
    """A model that takes columns by position, and fewer than there are, does not get those of the segments."""
    if settings.segments and isinstance(X, pd.DataFrame) and signature.names is None:
        extra = X.shape[1] - (signature.width or X.shape[1])
        named = [at for at, name in enumerate(_header(X).names) if name in settings.segment_names]
        if extra > 0:
            return X.iloc[:, [at for at in range(X.shape[1]) if at not in named[-extra:]]]
    return X


def _header(X: pd.DataFrame) -> Header:
    return Header([str(name) for name in X.columns.tolist()], "X")


def _spare(X: Any, matched: Dataset, signature: Signature) -> dict[str, Any]:
    if not isinstance(X, pd.DataFrame) or X.shape[1] == len(matched.names):
        return {}
    header = _header(X)
    return worth_keeping(X, header.spare(header.match(signature)))


def _check_width(width: int, signature: Signature) -> None:
    if signature.width not in (None, width):
        raise InputError(
            f"X has {width:,} columns, but the model takes {signature.width:,}. "
            "Give the columns that it was trained on, in the same order."
        )


def _pooled(dataset: Dataset, settings: Settings, estimator: Any) -> tuple[Dataset, slice | NDArray[np.intp]]:
    """Also gives the rows that were kept."""
    X, y = dataset.X, dataset.y
    rows = X.shape[0]
    size = pool_size(settings, X.nnz // rows if sparse.issparse(X) else X.shape[1])
    if size is None or rows <= size:
        return dataset, slice(None)
    pool = Pool(size, settings.seed, most_classes(estimator))
    held = np.empty(0, np.intp)
    single = y if y is not None and y.ndim == 1 and not y.dtype.names else None
    unit = dataset.unit if keeps_units(estimator, settings) else None
    for start in range(0, rows, _CHUNK_ROWS):
        labels, units = (
            None if each is None else each[start : start + _CHUNK_ROWS] for each in (single, unit)
        )
        offered = start + pool.offer(min(_CHUNK_ROWS, rows - start), labels, units)
        held = np.concatenate([held, offered])[pool.thin()]
    beside = {role: values[held] for role, values in dataset.beside.items()}
    X = X.iloc[held] if isinstance(X, pd.DataFrame) else X[held]
    y = None if y is None else y[held]
    return replace(dataset, X=X, y=y, beside=beside, stands_for=pool.stands_for()), held


def _refuse_huge_cells(X: pd.DataFrame) -> None:
    for at, dtype in enumerate(X.dtypes.tolist()):
        if dtype.kind in "OU" and not isinstance(dtype, pd.CategoricalDtype):
            column = X.iloc[:, at]
            if getattr(dtype, "storage", None) == "pyarrow" and column.nbytes <= limits.CELL_CHARACTERS:
                continue
            if (
                pd.api.types.infer_dtype(column) == "string"
                and (longest := column.str.len().max()) is not pd.NA
            ):
                limits.refuse_past(
                    limits.CELL_CHARACTERS, int(np.nan_to_num(longest)), "characters in a cell"
                )
