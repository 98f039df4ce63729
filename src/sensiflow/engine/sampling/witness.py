"""A model's first predictions, kept to see that it still gives them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats
from sensiflow.engine.columns.table import Table
from sensiflow.engine.model import Model, rounding_of
from sensiflow.errors import InputError

_CALLS = 12
# A model that varies at random, but stays the same, passes this ratio to its variance once in 10,000 times.
_BEYOND_NOISE = 60
# A class may flip in a row or two by chance.
_FEWEST_ROWS = 3


@dataclass(frozen=True, eq=False, repr=False)
class Witness:
    caller: Model
    """The model as it was first called, before its outputs were understood."""
    model: Model
    batch: Table
    given: NDArray[Any]

    def confirm(self) -> None:
        first = self.model.outputs(self.given)
        tolerance = 10 * rounding_of(first)
        calls = [self._again()]
        if calls[0].shape == first.shape:
            if not (np.abs(calls[0] - first) > tolerance).any():
                return
            calls += [self._again() for _ in range(_CALLS - 1)]
            if not self._has_moved(np.array(calls, np.float64) - first, tolerance):
                return
        raise InputError(
            "The model no longer gives the predictions that it gave at the start of the run, so the figures "
            "would be wrong. Look for a spent quota, a model that was replaced, or state that grows with each call."
        )

    def _again(self) -> Floats:
        return self.model.outputs(self.caller.call(self.batch.build(np.arange(len(self.batch)))))

    def _has_moved(self, gaps: Floats, tolerance: Floats) -> bool:
        """From gaps shaped (calls, outputs, rows)."""
        noise = _noise(gaps)
        usual = noise.mean(axis=1, keepdims=True)
        shift = gaps.mean(axis=0)
        far = np.square(shift) > _BEYOND_NOISE * np.maximum(noise, usual) + np.square(tolerance)
        if far.any(axis=0).sum() >= min(_FEWEST_ROWS, len(self.batch)):
            return True
        # A shift that each row's noise hides shows in their mean.
        common = np.maximum(_noise(gaps.mean(axis=2, keepdims=True)), usual / len(self.batch))
        far = np.square(shift.mean(axis=1, keepdims=True)) > _BEYOND_NOISE * common + np.square(tolerance)
        return self.model.response != "label" and bool((far & (usual > 0)).any())


def _noise(calls: Floats) -> Floats:
    """The variance from call to call, by their steps, so that a steady creep does not pass for noise."""
    return np.square(np.diff(calls, axis=0)).mean(axis=0) / 2
