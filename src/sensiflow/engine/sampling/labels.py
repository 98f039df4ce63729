"""The user's labels as the metrics read them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sensiflow import limits
from sensiflow.engine.model import Model
from sensiflow.errors import InputError, listed


@dataclass(frozen=True, eq=False)
class Labels:
    truth: NDArray[Any]
    """A class position for each row, or values shaped (targets, rows). Arbitrary where a label is missing."""
    known: NDArray[np.bool_]
    classes: NDArray[Any] | None
    """The model's classes, and then those that only the labels hold."""

    def take(self, rows: NDArray[np.intp]) -> "Labels":
        return Labels(self.truth[..., rows], self.known[rows], self.classes)


def read_labels(y: NDArray[Any], model: Model) -> Labels:
    if model.classes is None:
        try:
            values = pd.DataFrame(y).to_numpy(dtype=np.float64, na_value=np.nan).T
        except (TypeError, ValueError):
            raise InputError("The model predicts numbers, but the labels are not numbers.") from None
        known = np.isfinite(values).all(axis=0)
        return Labels(np.where(known, values, values[:, known][:, :1] if known.any() else 0), known, None)
    if y.ndim > 1:
        raise InputError(
            f"A classifier needs one label for each row, but the labels have {y.shape[1]} columns."
        )
    codes, values = pd.factorize(y)
    position = {label: at for at, label in enumerate(model.classes.tolist())}
    foreign = np.array([value not in position for value in values.tolist()], bool)
    known = codes >= 0
    strangers = np.count_nonzero(foreign[codes[known]])
    if strangers and (strangers == known.sum() or strangers > max(2, known.sum() / 4)):
        raise InputError(
            f"{strangers:,} of {known.sum():,} labels are none of the model's classes, which are "
            f"{listed(model.classes)}. Give the labels as the model learned them."
        )
    classes = np.concatenate([model.classes, values[foreign]]) if strangers else model.classes
    limits.refuse_past(limits.CLASSES, len(classes), "classes")
    position = {label: at for at, label in enumerate(classes.tolist())}
    return Labels(np.array([*(position[value] for value in values.tolist()), 0])[codes], known, classes)
