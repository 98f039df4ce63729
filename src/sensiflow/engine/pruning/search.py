"""How many features to keep: halve them while the loss holds, and then close in on the limit."""

import math
from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np

from sensiflow.engine.pruning.parameters import Mask
from sensiflow.engine.pruning.ranking import Trial
from sensiflow.engine.pruning.refitting import CannotRefit
from sensiflow.engine.pruning.trials import Trials
from sensiflow.errors import listed
from sensiflow.progress import tell

Outcome = Literal["start", "taken", "undone", "failed"]

_LARGEST_STEP = 0.75
_SMALLEST_STEP = 0.2
_FEW = 15
_MANY = 50
# Few rows make the noise wide, and that is no reason to give up more of the loss than this.
_MOST_NOISE = 0.01
# The rise since the start that a step's interval has to rule out. So few rows drop few features.
_MOST_DOUBT = 0.03


@dataclass(frozen=True)
class Step:
    features: int
    outcome: Outcome
    loss: float = np.nan
    change: float = np.nan
    """Since the start."""
    change_low: float = np.nan
    change_high: float = np.nan
    kept: tuple[str, ...] = ()


class Search:
    def __init__(self, trials: Trials, keep: Mask, tolerance: float) -> None:
        self._trials, self._pinned, self._tolerance = trials, keep.copy(), tolerance
        self._too_few = 0
        self.steps: list[Step] = []
        self.notes: list[str] = []
        self._current = self._try(np.ones((len(trials.folds), len(keep)), bool))
        self._start = self._best = self._current.scored
        self._record(self._current, "start")

    def run(self) -> Mask:
        """The features to keep."""
        while (size := self._next_size(self._current)) < self._current.size:
            self._step_to(size)
        return self._current.agreed()

    def _next_size(self, trial: Trial) -> int:
        size = trial.size
        if not self._too_few:
            count = max(size // 2, min(trial.idle(), int(_LARGEST_STEP * size)))
        else:
            count = size - max(round(math.sqrt(size * self._too_few)), self._too_few + 1)
            if size > _FEW and count < _SMALLEST_STEP * size:
                # Before giving up on all features, a step for those that the model does not use.
                count = min(count, trial.unused()) if trial.held.all() else 0
        return max(size - count, int(self._pinned.sum()))

    def _step_to(self, size: int) -> None:
        held = self._current.cut_to(size, self._pinned)
        try:
            trial = self._try(held)
        except CannotRefit as error:
            self.steps.append(Step(size, "failed"))
            self._learn_from(error, held)
            return
        if not (self._judge(trial, self._holds(trial)) or self._gains_beyond(trial)):
            self._too_few = size

    def _holds(self, trial: Trial) -> bool:
        """Against the best so far and not the last, so that small losses cannot add up."""
        change, in_all = trial.scored.since(self._best), trial.scored.since(self._start)
        is_near = round(change.value, 9) <= self._tolerance + min(change.error, _MOST_NOISE)
        return is_near and in_all.high <= self._tolerance + _MOST_DOUBT

    def _gains_beyond(self, trial: Trial) -> bool:
        """Among hundreds of useless features, the gain from dropping them shows only once most are gone."""
        if self._too_few or trial.size < _MANY:
            return False
        while trial.scored.since(self._best).low <= 0 and (size := self._next_size(trial)) < trial.size:
            try:
                trial = self._try(trial.cut_to(size, self._pinned))
            except CannotRefit:
                return False
            if self._judge(trial, trial.scored.since(self._best).high < 0):
                return True
        return False

    def _judge(self, trial: Trial, is_taken: bool) -> bool:
        self._record(trial, "taken" if is_taken else "undone")
        if is_taken:
            self._current, self._best = trial, min(self._best, trial.scored, key=lambda each: each.loss)
        return is_taken

    def _try(self, held: Mask) -> Trial:
        tell(f"refit on {held[0].sum():,} features")
        return self._trials.run(held)

    def _record(self, trial: Trial, outcome: Outcome) -> None:
        change, kept = trial.scored.since(self._start), self._names(trial.agreed())
        self.steps.append(
            Step(trial.size, outcome, trial.scored.loss, change.value, change.low, change.high, kept)
        )

    def _learn_from(self, error: CannotRefit, held: Mask) -> None:
        needed = np.zeros_like(self._pinned)
        needed[self._trials.indispensable(np.flatnonzero(~held.all(axis=0)))] = True
        # One that an earlier step did without is needed only on the few rows of the probe.
        needed &= self._current.held.all(axis=0)
        if needed.any():
            self._pinned |= needed
            self.notes.append(
                f"The model cannot be fitted without {listed(self._names(needed))}, whatever their use."
            )
        else:
            self._too_few = int(held[0].sum())
            self.notes.append(f"The step to {self._too_few:,} features failed. {error}")

    def _names(self, chosen: Mask) -> tuple[str, ...]:
        return tuple(feature.name for feature in compress(self._trials.features, chosen))
