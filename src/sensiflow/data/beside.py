"""The values that go with the rows but not to the model: labels, weights, units and offsets."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from sensiflow.data.arrow import is_arrow_like
from sensiflow.data.dataset import Dataset
from sensiflow.data.label_spelling import label_array
from sensiflow.errors import InputError

FURTHER_TARGET = "target "
"""With a number, the role of a column of labels after the first."""


def per_row(values: Any, rows: int, argument: str, what: str, wide: bool = False) -> NDArray[Any]:
    if isinstance(values, str):
        raise InputError(f"{argument} is a name, but must be the {what} themselves, one for each row of X.")
    if is_arrow_like(values):
        values = values.to_pandas()
    if sparse.issparse(values):
        values = values.toarray()
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    array = label_array(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if not 1 <= array.ndim <= 1 + wide:
        raise InputError(
            f"{argument} has the shape {array.shape}, but must hold one value for each row of X."
        )
    if len(array) != rows:
        raise InputError(
            f"{argument} has {len(array):,} {what}, but X has {rows:,} rows. They must have the same length."
        )
    return array


def weights(values: NDArray[Any]) -> NDArray[np.float64]:
    try:
        numbers = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("The sample weights must be numbers, but some are not.") from None
    if bad := int((~(np.isfinite(numbers) & (numbers >= 0))).sum()):
        raise InputError(
            f"Sample weights must be finite and not negative, but {bad:,} are missing or not so."
        )
    return numbers


def offsets(dataset: Dataset) -> NDArray[np.float64] | None:
    """The offset plus the logarithm of the exposure."""
    given = {role: dataset.beside[role] for role in ("offset", "exposure") if role in dataset.beside}
    parts = []
    for role, values in given.items():
        numbers = pd.to_numeric(pd.Series(values), errors="coerce").to_numpy(np.float64, na_value=np.nan)
        with np.errstate(all="ignore"):
            parts.append(np.log(numbers) if role == "exposure" else numbers)
        if bad := int((~np.isfinite(parts[-1])).sum()):
            wanted = "a number above zero" if role == "exposure" else "a finite number"
            raise InputError(f"The {role} must be {wanted}, but is missing or not so in {bad:,} rows.")
    return np.sum(parts, axis=0) if parts else None


def with_further_targets(dataset: Dataset) -> Dataset:
    """Several columns of labels travel beside the rows until those are chosen, and become one array here."""
    further = [role for role in dataset.beside if role.startswith(FURTHER_TARGET)]
    if not further or dataset.y is None:
        return dataset
    beside = {role: values for role, values in dataset.beside.items() if role not in further}
    return replace(
        dataset, y=np.column_stack([dataset.y, *(dataset.beside[role] for role in further)]), beside=beside
    )
