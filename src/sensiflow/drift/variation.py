"""How far a figure may move for no reason: sampling noise, and the variation that a monitor finds ordinary."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.special import ndtri, stdtrit

from sensiflow.engine.arrays import Flags, Floats
from sensiflow.result import Result

FALSE_ALARMS = 0.002
"""For one kind of figure, over all features together."""
# Losses are skewed, so a standard error rests on far fewer rows than the run has.
_ROWS_A_DEGREE = 5
# How many steps the prior is worth against a history that varies more, and against one that varies less.
_PRIOR_STEPS = (4, 30)
_LARGEST_STEP = 3
_SWING_MARGIN = 1.5
_SHIFT_DEVIATIONS = 2


@dataclass(frozen=True)
class Prior:
    """The standard deviation of a harmless change, beyond sampling noise, until the history knows better."""

    rows: float
    """Between two samples."""
    windows: float
    """Between two stretches of time, which differ by weather, holidays and the like."""
    retrain: float = 0.0
    """What another model adds."""


@dataclass(frozen=True, eq=False)
class Shift:
    """A figure for each feature or column. Where one is missing, nothing has moved."""

    before: Floats
    after: Floats
    tolerance: Floats

    @property
    def change(self) -> Floats:
        return self.after - self.before

    def beyond(self, slack: float = 1) -> Flags:
        return np.abs(self.change) > slack * self.tolerance


@dataclass(frozen=True, eq=False)
class RunSeries:
    """The runs of one comparison. A figure is a matrix with a row for each of `runs`."""

    ordinary: Sequence[Result]
    """Oldest first."""
    baseline: Sequence[Result]
    """Several are pooled."""
    after: Result
    dated: bool = False
    paired: bool = False
    """The runs are known to be of the same rows, though their models may read different columns."""
    on_trial: bool = False
    """A change stops a model, so the world gets the benefit of the doubt. A shift pages nobody, and does not."""

    @cached_property
    def runs(self) -> list[Result]:
        return [*self.ordinary, *self.baseline, self.after]

    @cached_property
    def model_changed(self) -> bool:
        return not all(same_model(run, self.after) for run in self.baseline)

    @cached_property
    def same_rows(self) -> bool:
        return self.paired or all(
            run.data_fingerprint == self.after.data_fingerprint for run in self.baseline
        )

    @cached_property
    def rows(self) -> Floats:
        return np.array([[run.scores.rows] for run in self.runs], float)

    def figure(self, column: str, features: Sequence[str], absent: float = np.nan) -> Floats:
        matrix = np.full((len(self.runs), len(features)), np.nan)
        for row, run in zip(matrix, self.runs, strict=True):
            if column in run.table:
                row[:] = np.append(run.table[column].to_numpy(), absent)[
                    run.table.index.get_indexer(features)
                ]
        return matrix

    def before(self, values: Floats) -> Floats:
        pooled = values[len(self.ordinary) : -1]
        with np.errstate(invalid="ignore"):
            return np.nansum(pooled, axis=0) / np.isfinite(pooled).sum(axis=0)

    def shift(self, values: Floats, errors: Floats, prior: Prior, tests: int) -> Shift:
        """`errors` are the values' standard errors, and `tests` is how many such figures are looked at."""
        noise = np.where(np.isnan(values), np.nan, np.nan_to_num(errors) ** 2)
        between_rows, between_models, swing = self._learn(values, noise, prior)
        tail = FALSE_ALARMS / 2 / max(tests, 1)
        freedom = max(self.rows[len(self.ordinary) :].min() / _ROWS_A_DEGREE, 2)
        deviations = _SHIFT_DEVIATIONS if self.dated and not self.on_trial else ndtri(tail)
        ordinary = deviations**2 * between_rows * (not self.same_rows)
        ordinary = ordinary + ndtri(tail) ** 2 * between_models * self.model_changed
        tolerance = np.sqrt(stdtrit(freedom, tail) ** 2 * self._sampling(noise) + ordinary)
        if self.on_trial and not self.same_rows:
            tolerance = np.maximum(tolerance, _SWING_MARGIN * swing)
        return Shift(self.before(values), values[-1], tolerance)

    def _sampling(self, noise: Floats) -> Floats:
        """The variance of a change, taking a row to be as noisy on both sides as on the noisier.

        A window that lacks the rare rows on which a feature acts finds a share of 0, and no error in it.
        """
        a_row = np.maximum(self.before(noise * self.rows), (noise * self.rows)[-1])
        pooled = np.isfinite(noise[len(self.ordinary) : -1]).sum(axis=0).clip(min=1)
        return a_row * (self.before(1 / self.rows + 0 * noise) / pooled + 1 / self.rows[-1])

    def _learn(self, values: Floats, noise: Floats, prior: Prior) -> tuple[Floats, Floats, Floats]:
        """The variance that other rows add to a change, what another model adds, and the widest swing.

        The variances come from the steps between neighbouring runs, never from their distance to the
        baseline: a slide has small steps, so it cannot widen its own tolerance. A swing is a move that was
        later undone, which a season is and a slide is not.
        """
        width = values.shape[1]
        start = np.square([[prior.windows if self.dated else prior.rows], [prior.retrain]])
        sums, counts = np.zeros((2, 2, width))
        path = [np.zeros(width)]
        for at, (one, other) in enumerate(pairwise(self.ordinary)):
            retrained = not same_model(one, other) and prior.retrain > 0
            other_rows = one.data_fingerprint != other.data_fingerprint
            if not (retrained or other_rows):
                continue
            source, learned = int(retrained), _blend(start, sums, counts)
            explained = noise[at] + noise[at + 1] + learned[0] * (retrained and other_rows)
            # A larger step is a new level that someone accepted, and says little of the ordinary.
            largest = _LARGEST_STEP * np.sqrt(explained + learned[source])
            step = np.clip(values[at + 1] - values[at], -largest, largest)
            known = np.isfinite(step)
            sums[source] += np.where(known, step**2 - explained, 0)
            counts[source] += known
            if self.model_changed or not retrained:
                path.append(path[-1] + np.where(known, step, 0))
        rise = (path - np.minimum.accumulate(path)).max(axis=0)
        fall = (np.maximum.accumulate(path) - path).max(axis=0)
        between_rows, between_models = _blend(start, sums, counts)
        return between_rows, between_models, np.minimum(rise, fall)


def _blend(prior: Floats, sums: Floats, counts: Floats) -> Floats:
    """A few large steps prove that a figure varies, but a calm stretch may be the flat of a season."""
    quick, slow = ((steps * prior + sums.clip(min=0)) / (steps + counts) for steps in _PRIOR_STEPS)
    return np.maximum(quick, slow)


def same_model(one: Result, other: Result) -> bool:
    return one.model_fingerprint is not None and one.model_fingerprint == other.model_fingerprint


def angle(part: Floats) -> Floats:
    """A scale on which parts of a whole vary about equally. For small parts, it is the root of the percentage."""
    return 10 * np.arcsin(np.sqrt(np.clip(part, 0, 1)))
