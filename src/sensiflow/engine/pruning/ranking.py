"""What a trial shows: which features each fold should keep next, and which the folds agree on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sensiflow.engine.arrays import Floats
from sensiflow.engine.pruning.parameters import Mask
from sensiflow.engine.pruning.scoring import Scored
from sensiflow.engine.pruning.twins import Twins, minding_twins


@dataclass(frozen=True, eq=False)
class Trial:
    """The rises are shaped (folds, features and then sets of twins), with 0 for what a fold's model lacks."""

    held: Mask
    """Shaped (folds, features): those that each fold's model takes, as many for each."""
    scored: Scored
    twins: Sequence[Twins]
    sensitivity: Floats
    importance: Floats
    error: Floats
    """The importance's standard error."""

    @property
    def size(self) -> int:
        return int(self.held[0].sum())

    def cut_to(self, size: int, pinned: Mask) -> Mask:
        """Each fold's best features, chosen without the importances on the rows that will judge them.

        Features that were chosen on those rows would flatter the smaller model, often by more than it loses.
        """
        elsewhere = (self.importance.sum(axis=0) - self.importance) / (len(self.held) - 1)
        return np.array(
            [
                _best(size, minding_twins(rises, self.twins, held), held, pinned)
                for rises, held in zip(self.sensitivity + elsewhere, self.held, strict=True)
            ]
        )

    def agreed(self) -> Mask:
        """As many features as each fold has: those that all have, and the best of the rest."""
        folds, rises = self.held.sum(axis=0), (self.sensitivity + self.importance).mean(axis=0)
        return _best(
            self.size, minding_twins(rises, self.twins, folds > 0), folds > 0, folds == len(self.held)
        )

    def idle(self) -> int:
        """How many features have an importance of at most its standard error."""
        return self._count(self.importance.sum(axis=0) <= np.linalg.norm(self.error, axis=0))

    def unused(self) -> int:
        """How many features move no fold's predictions."""
        return self._count(np.count_nonzero(self.sensitivity, axis=0) == 0)

    def _count(self, flags: Mask) -> int:
        return int(np.count_nonzero(flags[: self.held.shape[1]] & self.agreed()))


def _best(size: int, worth: Floats, among: Mask, first: Mask) -> Mask:
    chosen = np.zeros(len(worth), bool)
    chosen[np.lexsort((-worth, ~first, ~among))[:size]] = True
    return chosen
