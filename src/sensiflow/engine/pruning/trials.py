"""Tries some features: refits on some training rows, and measures on the others."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from sensiflow.data.dataset import Dataset
from sensiflow.engine.analyses.sensitivity import tally
from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.design import stream
from sensiflow.engine.columns.features import Feature
from sensiflow.engine.execution.job import calibrate
from sensiflow.engine.execution.local import THIS_MACHINE
from sensiflow.engine.pruning.parameters import Mask
from sensiflow.engine.pruning.ranking import Trial
from sensiflow.engine.pruning.refitting import CannotRefit, Columns, Refitter, part_of
from sensiflow.engine.pruning.scoring import Scored
from sensiflow.engine.pruning.twins import Twins, find_twins
from sensiflow.engine.sampling.sample import subsample
from sensiflow.engine.sampling.strata import Drawn
from sensiflow.options.settings import Settings
from sensiflow.progress import unwatched

_REPEATS = 3
_SHUFFLED_ROWS = 6000
_PROBED_ROWS = 300


class Trials:
    """It is given the training rows only."""

    def __init__(
        self,
        refitter: Refitter,
        train: Dataset,
        features: Sequence[Feature],
        folds: list[Positions],
        settings: Settings,
    ) -> None:
        self._refitter, self._train, self.features, self.folds = refitter, train, features, folds
        rows = settings.rows and max(settings.rows // len(folds), 2)
        self._settings = replace(settings, rows=rows, repeats=_REPEATS, groups=None)
        self._drawn: dict[int, Drawn] = {}
        self._twins: list[Twins] | None = None

    def columns(self, chosen: Mask) -> Columns:
        return tuple(sorted({column for each in compress(self.features, chosen) for column in each.columns}))

    def run(self, held: Mask) -> Trial:
        """`held` has the features of each fold's model."""
        if self._twins is None:
            self._twins = find_twins(self._train, self.features, held.sum(axis=0) > 0, self._settings.seed)
        twins = self._twins or []
        scored, rises = zip(*(self._on_fold(fold, own, twins) for fold, own in enumerate(held)), strict=True)
        return Trial(held, Scored.mean(scored), twins, *np.stack(rises, axis=1))

    def indispensable(self, suspects: Positions) -> list[int]:
        """Those without which the model cannot even be fitted, as when a step of the user's reads them by name."""
        shuffled = stream(self._settings.seed, "sample", 4).permutation(self._train.X.shape[0])
        rows, every = np.sort(shuffled[:_PROBED_ROWS]), np.arange(len(self.features))

        def fits_without(some: Positions) -> bool:
            try:
                self._refitter.fit(self.columns(~np.isin(every, some)), rows)
            except CannotRefit:
                return False
            return True

        def among(some: Positions) -> list[int]:
            if fits_without(some):
                return []
            half = len(some) // 2
            return [*among(some[:half]), *among(some[half:])] if half else some.tolist()

        return among(suspects) if fits_without(every[:0]) else []

    def _on_fold(self, fold: int, held: Mask, twins: Sequence[Twins]) -> tuple[Scored, Floats]:
        """The loss, and this fold's part of a `Trial`'s sensitivity, importance and error."""
        rows, columns = self.folds[fold], self.columns(held)
        model = self._refitter.fit(columns, np.setdiff1d(np.arange(self._train.X.shape[0]), rows))
        data = part_of(self._train, columns, rows)
        # Every trial is scored on the rows that were drawn for the first, so that their losses are paired.
        sample = subsample(
            self._refitter.for_engine(model), data, self._settings, drawn=self._drawn.get(fold)
        )
        self._drawn[fold] = sample.drawn
        shuffled = self._to_shuffle(held, twins)
        distinct = [each for each in dict.fromkeys(shuffled) if each]
        job = calibrate(replace(sample, features=tuple(Feature(str(each), each) for each in distinct)))
        size = min(len(sample.table), _SHUFFLED_ROWS // len(self.folds))
        with unwatched():
            found = tally(job, distinct, size, THIS_MACHINE, "prune")
        scored = Scored.of(job, found, "the rows held out of the training set")
        (importance,) = found.importances.values()
        means = (rise.draws.mean(axis=1) for rise in (found.sensitivity, importance))
        figures = np.nan_to_num(np.column_stack([*means, np.linalg.norm(importance.blocks, axis=1)]))
        by_columns = {(): np.zeros(3)} | dict(zip(found.features, figures, strict=True))
        return scored, np.array([by_columns[each] for each in shuffled]).T

    def _to_shuffle(self, held: Mask, twins: Sequence[Twins]) -> list[Columns]:
        """Each feature and then each set of twins, by their places among the columns that the model takes."""
        place = {column: at for at, column in enumerate(self.columns(held))}
        single = [
            tuple(place[column] for column in feature.columns) if is_held else ()
            for feature, is_held in zip(self.features, held, strict=True)
        ]
        return [*single, *(sum((single[at] for at in each.members), ()) for each in twins)]
