"""Intervals from each block's part in an estimate's error."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from sensiflow.engine.arrays import Floats
from sensiflow.engine.metrics.metric import divide
from sensiflow.engine.metrics.scoring import Rise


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

    def reported_interval(self) -> tuple[Floats, Floats]:
        """The 95% interval, with more room where a few blocks of either sign stand far out from the rest.

        Such a sample is likely to have missed rows that lie further out still, and the skew does not tell where
        they would pull: in a ratio, a large row of the denominator lowers both the value and its error.
        """
        low, high = self.interval()
        error, blocks = self.error, max(self.blocks.shape[1], 2)
        sizes = np.abs(divide(self.blocks, error[:, np.newaxis]))
        cubes = (sizes * sizes * sizes).sum(axis=1)
        # Normal blocks give 1.6 over the root of their number. The other constants come from simulations.
        room = np.clip(24 * (cubes - 1.6 / np.sqrt(blocks) - 0.1), 0, 3)
        usual, (down, up) = stdtrit(blocks - 1, 0.975), self._leanings()
        return (
            np.minimum(low, self.value - (usual + down * room) * error),
            np.maximum(high, self.value + (usual + up * room) * error),
        )

    def _leanings(self) -> tuple[Floats | float, Floats | float]:
        """The part of that room which each end gets. A missed row most often adds to a loss."""
        return 0, 1


class _Shares(Estimate):
    def _leanings(self) -> tuple[Floats, Floats]:
        """A missed row raises its own feature's share, and lowers the others' by their size."""
        part = self.value / 100
        return part / 2, (1 - part) / 2


def shares(sensitivity: Estimate) -> Estimate:
    """Sensitivities scaled to a sum of 100, with their errors by the delta method."""
    value = np.maximum(sensitivity.value, 0)
    total = np.nansum(value)
    part = divide(value, total) + 0 * value
    blocks = sensitivity.blocks - part[:, np.newaxis] * np.nansum(sensitivity.blocks, axis=0)
    return _Shares(100 * part, 100 * divide(blocks, total))


def estimate_of(rise: Rise) -> Estimate:
    return Estimate(rise.draws.mean(axis=1), rise.blocks)


def columns_of(
    name: str, estimate: Estimate, least: Any = -np.inf, most: float = np.inf
) -> dict[str, Floats]:
    low, high = estimate.reported_interval()
    return {
        name: estimate.value,
        f"{name}_low": np.maximum(low, least),
        f"{name}_high": np.minimum(high, most),
        f"{name}_se": estimate.error,
    }
