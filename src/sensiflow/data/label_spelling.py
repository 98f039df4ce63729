"""Brings labels to the type and spelling of the model's classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sensiflow import limits
from sensiflow.data.parsing.spelling import NO_VALUE, by_meaning, meaning, plain
from sensiflow.errors import InputError, listed
from sensiflow.models.predictions import try_predicting
from sensiflow.models.wrappers import objective_of

_CLASSES_OF_A_FUNCTION = 20
_ROWS_TO_CONFIRM = 200


def classes_of(estimator: Any) -> NDArray[Any] | None:
    classes = getattr(getattr(estimator, "__self__", estimator), "classes_", None)
    if (
        classes is None
        or not len(classes)
        or np.ndim(classes[0])
        or objective_of(estimator).kind == "multilabel"
    ):
        return None
    return np.asarray(classes)


def most_classes(estimator: Any) -> int:
    """Up to how many distinct labels count as classes. A function does not say what it predicts."""
    if classes_of(estimator) is not None or objective_of(estimator).kind in ("anomaly", "clusters"):
        return limits.CLASSES
    return 0 if hasattr(estimator, "predict") else _CLASSES_OF_A_FUNCTION


def label_array(labels: Any) -> NDArray[Any]:
    """Labels in NumPy's own types, with NaN or None for the missing."""
    if isinstance(labels, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        labels = pd.Series(labels, copy=False)
        if isinstance(labels.dtype, np.dtype):
            return np.asarray(labels)
        if not pd.isna(labels).any():
            return np.asarray(labels.to_numpy())
        if labels.dtype.kind in "iuf":
            return labels.to_numpy(float, na_value=np.nan)
        return labels.astype(object).to_numpy(na_value=None)
    if isinstance(labels, list | tuple) and labels and not np.ndim(labels[0]):
        return label_array(pd.Series(labels))  # NumPy would turn a NaN among words into 'nan'.
    return np.asarray(labels)


def respell(
    labels: NDArray[Any], classes: NDArray[Any], spelled: Sequence[str] | None = None
) -> NDArray[Any]:
    """Each label as the class that it spells, such as True for 'TRUE' and 1 for '1.0'. Others stay."""
    if spelled is None and labels.dtype.kind in "biuf" and labels.dtype.kind == classes.dtype.kind:
        return labels
    if spelled is not None and len(spelled) != len(classes):
        raise InputError(f"--classes gives {len(spelled)} labels, but the model has {len(classes)} classes.")
    known = classes.tolist()
    exact = dict(zip(spelled or known, known, strict=True))
    loose = by_meaning(exact.items())
    codes, distinct = pd.factorize(labels)
    found = [exact.get(each, loose.get(meaning(each), each)) for each in distinct.tolist()]
    found = [
        None if isinstance(each, str) and each not in known and plain(each) in NO_VALUE else each
        for each in found
    ]
    if (codes < 0).any():
        found.append(None)
    return label_array(pd.Series(found, dtype=None if found else object))[codes]


def number(labels: NDArray[Any], estimator: Any, X: Any) -> tuple[NDArray[Any], list[str]]:
    """For a model whose classes are 0, 1, ...: number other labels in sorted order, if its predictions agree.

    Booster files keep no class names, and most were trained on labels that were numbered so.
    """
    classes = classes_of(estimator)
    if classes is None or labels.ndim > 1 or classes.tolist() != list(range(len(classes))):
        return labels, []
    found = {each for each in pd.unique(labels).tolist() if not pd.isna(each)}
    if found <= set(classes.tolist()) or found > set(classes.tolist()):
        return labels, []
    codes, distinct = pd.factorize(labels, sort=True)
    if len(distinct) == len(classes) and _predictions_agree(codes, estimator, X):
        note = f"The labels {listed(distinct)} were taken as the model's classes {listed(classes)}."
        return (codes if (codes >= 0).all() else np.where(codes < 0, np.nan, codes)), [note]
    raise InputError(
        f"The labels are not the model's classes, which are {listed(classes)}. Number them as in training, "
        "or give the table's labels in the order of the model's classes with --classes."
    )


def _predictions_agree(codes: NDArray[np.intp], estimator: Any, X: Any) -> bool:
    from scipy.optimize import linear_sum_assignment

    count = codes.max() + 1
    rows = np.concatenate([np.flatnonzero(codes == code)[:_ROWS_TO_CONFIRM] for code in range(count)])
    outputs = try_predicting(estimator, X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows])
    if outputs is None:
        return False
    chances = outputs if outputs.ndim == 2 else np.eye(count)[outputs.astype(int)]
    _, best = linear_sum_assignment(pd.DataFrame(chances).groupby(codes[rows]).mean(), maximize=True)
    return bool((best == np.arange(count)).all())
