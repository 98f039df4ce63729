"""Changes in what the model leans on: shares, their total, and importances."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sensiflow.drift.variation import Prior, RunSeries, Shift, angle
from sensiflow.engine.arrays import Flags, Floats
from sensiflow.engine.metrics.metric import divide

LEAST_POINTS = 1.0
MAJORITY = 50
_LEAST_ANGLE = 0.5
_SHARE = Prior(rows=0.1, windows=0.5, retrain=0.45)
_TOTAL = Prior(rows=0.05, windows=0.25, retrain=0.15)
_TOTAL_FACTOR = 1.5
_IMPORTANCE = Prior(rows=0.05, windows=0.2, retrain=0.1)
_IMPORTANCE_KEPT = 0.25
_IMPORTANCE_PART = 0.05
_IMPORTANCE_PART_SAME_ROWS = 0.01
_PROVEN_ERRORS = 4
# A broken feature changes how the model uses the others, so one more cause needs stronger evidence.
_FURTHER_CAUSE = 2


class Shares:
    def __init__(self, series: RunSeries, features: Sequence[str]) -> None:
        self.series = series
        self.values = series.figure("share", features, absent=0)
        self.errors = series.figure("share_se", features, absent=0)
        self.sensitivities = series.figure("sensitivity", features, absent=0)
        self.before, self.after = series.before(self.values), self.values[-1]

    def moved(self, among: Flags, slack: float = 1) -> Flags:
        """Whose part of what these features hold together has moved beyond noise, and far enough to matter."""
        shift = self._shift(among)
        large = (np.abs(shift.change) >= slack * _LEAST_ANGLE) & (
            np.abs(self.after - self.before) >= LEAST_POINTS
        )
        return among & large & shift.beyond(slack)

    def causes(self, moved: Flags, among: Flags, broken: Flags) -> list[int]:
        """The broken features, then each mover that still moves once those before it are set aside.

        Shares sum to 100, so one feature's fall lifts all the others, but leaves their proportions alone.
        """
        # Two features that trade shares move equally far. The cause is the one whose own sensitivity moved.
        total = max(np.nansum(self.series.before(self.sensitivities)), np.nansum(self.sensitivities[-1]))
        roots = np.sqrt(divide(self.sensitivities.clip(min=0), np.asarray(total)))
        own = 10 * np.abs(roots[-1] - self.series.before(roots))
        size = np.nan_to_num(np.abs(self._shift(np.ones_like(among)).change) + own)
        order = np.argsort(-size, kind="stable")
        causes, rest = order[broken[order]].tolist(), among & ~broken
        slack = _FURTHER_CAUSE if broken.any() else 1
        while (left := moved & self.moved(rest, slack)).any():
            first = int(left[order].argmax())
            # A feature that moved further, though within its own noise, may have pushed this one.
            if rest[order[:first]].any():
                rest[order[:first]] = False
            else:
                causes.append(int(order[first]))
                rest[causes[-1]] = False
        # When a model loses a feature, a related one takes over, and may move further than the one at fault.
        takes_over = (self.after > self.before) & (self.after < MAJORITY) & ~broken
        return sorted(causes, key=lambda at: (not broken[at], takes_over[at]))

    def _shift(self, among: Flags) -> Shift:
        whole = np.nansum(self.values[:, among], axis=1, keepdims=True)
        part, error = divide(self.values, whole), divide(self.errors, whole)
        spread = (angle(part + error) - angle(part - error)) / 2
        return self.series.shift(angle(part), spread, _SHARE, len(among))


@dataclass(frozen=True)
class Total:
    before: float
    after: float
    moved: bool


def total_sensitivity(series: RunSeries) -> Total:
    scores = [(run.scores.total_sensitivity, run.scores.total_sensitivity_se) for run in series.runs]
    totals, errors = np.hsplit(np.array(scores, float), 2)
    # A total of zero has no logarithm, and is as far from any other as a thousandth of it.
    floored = np.maximum(totals, max(np.nan_to_num(totals).max() / 1000, np.finfo(float).tiny))
    shift = series.shift(np.log(floored), np.minimum(errors / floored, 1), _TOTAL, tests=1)
    moved = shift.beyond() & (np.abs(shift.change) >= np.log(_TOTAL_FACTOR))
    return Total(series.before(totals).item(), totals[-1].item(), moved.item())


@dataclass(frozen=True, eq=False)
class Importances:
    before: Floats
    after: Floats
    collapsed: Flags
    jumped: Flags


def importances(series: RunSeries, features: Sequence[str]) -> Importances:
    """All missing unless both sides have labels."""
    values, errors = series.figure("importance", features), series.figure("importance_se", features)
    before, after = series.before(values), values[-1]
    larger = np.maximum(before, after)
    whole = max(np.nansum(before.clip(min=0)), np.nansum(after.clip(min=0)))
    least = _IMPORTANCE_PART_SAME_ROWS if series.same_rows else _IMPORTANCE_PART
    matters = (larger > 0) & (larger >= least * whole)
    unit = np.where(matters, larger, np.nan)
    beyond = series.shift(values / unit, errors / unit, _IMPORTANCE, len(features)).beyond()
    collapsed = beyond
    if series.same_rows and series.model_changed:
        # Both models met the same luck of the draw, so it is enough that the importance was real.
        collapsed = matters & (before > _PROVEN_ERRORS * series.before(errors))
    return Importances(
        before,
        after,
        collapsed & (after < _IMPORTANCE_KEPT * before),
        beyond & (before < _IMPORTANCE_KEPT * after),
    )
