"""Rows that are sequences: an array of rows, steps and channels as a table with a group for each channel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow import limits
from sensiflow.data.dataset import Dataset
from sensiflow.models.adapters import Folding, FoldingFunction


def unfolded(estimator: Any, X: NDArray[Any]) -> tuple[Any, Dataset]:
    """Also gives the model of that table."""
    rows, steps, channels = X.shape
    limits.refuse_past(limits.COLUMNS, steps * channels, "values in a sequence")
    names = tuple(f"x{channel}[{step}]" for step, channel in np.ndindex(steps, channels))
    groups = {f"x{channel}": names[channel::channels] for channel in range(channels)}
    folding = (FoldingFunction if callable(estimator) else Folding)(estimator, (steps, channels))
    return folding, Dataset(X.reshape(rows, -1), names, channels=groups)
