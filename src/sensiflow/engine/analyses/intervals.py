"""Intervals from each block's part in an estimate's error."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from sensiflow.engine.arrays import Floats
from sensiflow.engine.metrics.metric import divide


@dataclass(frozen=True, eq=False)
class Estimate:
    value: Floats
    blocks: Floats
    """Shaped (features, blocks)."""

    @property
    def error(self) -> Floats:
        blocks = self.blocks.shape[1]
        return np.where(np.isnan(self.value) | (blocks < 2), np.nan, np.linalg.norm(self.blocks, axis=1))

    def interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """Student's interval, stretched towards the side of the largest blocks.

        Losses are skewed. A sample that lacks the rare large ones has both a low mean and a low standard
        error, so the truth lies above a symmetric interval far more often than below it.
        """
        error = self.error
        unit = divide(self.blocks, error[:, np.newaxis])
        squares = unit * unit
        skew, peak = (squares * unit).sum(axis=1), (squares * squares).sum(axis=1)
        blocks = max(self.blocks.shape[1], 2)
        # The variance rests on few blocks when a few are large: Satterthwaite's degrees of freedom.
        freedom = np.clip(divide(2, np.maximum(peak - 1 / blocks, 0), np.inf), 1, blocks - 1)
        tail = (1 + level) / 2
        short, long = stdtrit(blocks - 1, tail), stdtrit(freedom, tail)
        # Cornish and Fisher's term, enlarged where the skew is great, since such samples understate it.
        stretch = np.minimum(np.abs(skew) * (1 + 4 * np.abs(skew)), 2) * (2 * short**2 + 1) / 6
        below = np.where(skew < 0, long + stretch, short)
        above = np.where(skew > 0, long + stretch, short)
        return self.value - below * error, self.value + above * error


def shares(sensitivity: Estimate) -> Estimate:
    """Sensitivities scaled to a sum of 100, with their errors by the delta method."""
    value = np.maximum(sensitivity.value, 0)
    total = np.nansum(value)
    part = divide(value, total) + 0 * value
    blocks = sensitivity.blocks - part[:, np.newaxis] * np.nansum(sensitivity.blocks, axis=0)
    return Estimate(100 * part, 100 * divide(blocks, total))
