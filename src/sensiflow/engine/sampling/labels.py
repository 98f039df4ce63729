"""The user's labels as the metrics read them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sensiflow import limits
from sensiflow.data.label_spelling import respell
from sensiflow.engine.metrics.form import PLAIN, Form
from sensiflow.engine.model import Model
from sensiflow.errors import InputError, listed


@dataclass(frozen=True, eq=False)
class Labels:
    truth: NDArray[Any]
    """A class position for each row, or values shaped (targets, rows). Arbitrary where a label is missing."""
    known: NDArray[np.bool_]
    classes: NDArray[Any] | None
    """The model's classes, and then those that only the labels hold."""
    form: Form = PLAIN

    def take(self, rows: NDArray[np.intp]) -> "Labels":
        return Labels(self.truth[..., rows], self.known[rows], self.classes, self.form)


def read_labels(y: NDArray[Any], model: Model, pos_label: Any = None) -> Labels:
    if model.objective.kind == "anomaly":
        return _anomalies(y, pos_label)
    if model.classes is None:
        return _numbers(y, model)
    if y.ndim > 1 and not (is_one_hot(y) and y.shape[1] == len(model.classes)):
        raise InputError(
            f"A classifier needs one label for each row, but the labels have {y.shape[1]} columns. Several will do "
            f"only if they are one-hot: a column for each of its {len(model.classes)} classes, and one 1 in a row."
        )
    if y.ndim > 1:
        hot = _planes(y)
        return Labels(
            np.nan_to_num(hot).argmax(axis=0),
            hot.sum(axis=0) == 1,
            model.classes,
            Form(np.eye(len(hot), dtype=int)),
        )
    if model.objective.kind == "clusters":
        # A cluster's number names no label, so the labels are only told apart.
        codes, values = pd.factorize(y)
        limits.refuse_past(limits.CLASSES, len(values), "classes")
        return Labels(
            codes.clip(0), np.asarray(codes >= 0), np.arange(max(len(values), len(model.classes) + 1))
        )
    return _classes(y, model.classes)


def are_flags(y: NDArray[Any]) -> bool:
    return bool((pd.DataFrame(y).isin([0, 1]) | pd.DataFrame(y).isna()).all(axis=None))


def is_one_hot(y: NDArray[Any]) -> bool:
    """A row whose label is missing holds NaN."""
    return are_flags(y) and bool((np.nan_to_num(_planes(y).sum(axis=0), nan=1) == 1).all())


def _planes(y: NDArray[Any]) -> NDArray[np.float64]:
    try:
        return pd.DataFrame(y).to_numpy(dtype=np.float64, na_value=np.nan).T
    except (TypeError, ValueError):
        raise InputError("The model predicts numbers, but the labels are not numbers.") from None


def _numbers(y: NDArray[Any], model: Model) -> Labels:
    values, kind = _planes(y), model.objective.kind
    if kind == "multilabel" and not are_flags(y):
        raise InputError("The model predicts several labels for a row, so each needs a column of 0 and 1.")
    # A life that has not ended may have infinity for its upper bound.
    known = np.asarray((~np.isnan(values) if kind == "survival" else np.isfinite(values)).all(axis=0))
    truth = np.where(known, values, values[:, known][:, :1] if known.any() else 0)
    dtype = y.dtype if y.dtype.names else np.dtype(int if kind == "multilabel" else float)
    return Labels(truth, known, None, Form(dtype=dtype))


def _anomalies(y: NDArray[Any], pos_label: Any) -> Labels:
    """1 for an anomaly. scikit-learn marks those with -1, and most tables with 1."""
    if y.ndim > 1 or y.dtype.names:
        raise InputError("A detector needs one label for each row, but the labels have several columns.")
    codes, values = pd.factorize(y)
    known = np.asarray(codes >= 0)
    meant = respell(np.asarray(values), np.array([0, 1, -1])).tolist()
    if pos_label is not None:
        marked = values == respell(np.array([pos_label], object), np.asarray(values))[0]
        if len(values) > 1 and not marked.any():
            raise InputError(f"pos_label is '{pos_label}', but no label is.")
    elif set(meant) <= {0, 1} or set(meant) <= {-1, 1}:
        marked = np.array(meant) == (1 if 0 in meant else -1)
    else:
        raise InputError(
            "A detector's labels must be 1 for an anomaly and else 0, or -1 for an anomaly and else 1. "
            "For other labels, name the anomalies' with pos_label."
        )
    form = Form(values[np.argsort(marked)]) if len(values) == 2 else Form(dtype=np.dtype(int))
    return Labels(np.append(marked, False)[codes][np.newaxis] * 1.0, known, None, form)


def _classes(y: NDArray[Any], own: NDArray[Any]) -> Labels:
    codes, values = pd.factorize(y)
    position = {label: at for at, label in enumerate(own.tolist())}
    foreign = np.array([value not in position for value in values.tolist()], bool)
    known = codes >= 0
    strangers = np.count_nonzero(foreign[codes[known]])
    if strangers and (strangers == known.sum() or strangers > max(2, known.sum() / 4)):
        raise InputError(
            f"{strangers:,} of {known.sum():,} labels are none of the model's classes, which are "
            f"{listed(own)}. Give the labels as the model learned them."
        )
    classes = np.concatenate([own, values[foreign]]) if strangers else own
    limits.refuse_past(limits.CLASSES, len(classes), "classes")
    position = {label: at for at, label in enumerate(classes.tolist())}
    return Labels(np.array([*(position[value] for value in values.tolist()), 0])[codes], known, classes)
