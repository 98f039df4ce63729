"""Which training rows are held out to judge a step."""

import numpy as np
import pandas as pd

from sensiflow.data.dataset import Dataset
from sensiflow.engine.arrays import Positions
from sensiflow.engine.columns.design import by_stratum
from sensiflow.engine.columns.table import factorize
from sensiflow.errors import InputError

FOLDS = 3
_ENOUGH_ROWS = 4000
_FEWEST_UNITS = 10 * FOLDS
_QUANTILE_BINS = 10


def held_out(train: Dataset, by_class: bool, seed: int) -> list[Positions]:
    """Thirds of the units, stratified; only two of them where those hold rows enough."""
    count = train.X.shape[0]
    unit = np.arange(count) if train.unit is None else factorize(train.unit)
    units = int(unit.max()) + 1
    if units < _FEWEST_UNITS:
        raise InputError(
            f"The training set has {units} {'rows' if train.unit is None else 'units'}, but pruning needs "
            f"at least {_FEWEST_UNITS}, since it holds some out."
        )
    stratum = np.full(units, count)
    np.minimum.at(stratum, unit, _strata(train, by_class))
    fold = np.empty(units, np.intp)
    fold[by_stratum(stratum, seed)] = np.arange(units) % FOLDS
    if by_class:  # Every refit has to meet every class.
        fold[np.bincount(stratum)[stratum] < FOLDS] = -1
    needed = 2 if 2 * count / FOLDS >= _ENOUGH_ROWS else FOLDS
    return [np.flatnonzero(fold[unit] == each) for each in range(needed)]


def _strata(train: Dataset, by_class: bool) -> Positions:
    """Classes count from the rarest, so that a unit goes by the rarest that it holds."""
    first = pd.DataFrame(train.y).iloc[:, 0]
    if not by_class:
        return (first.rank(pct=True).to_numpy() * (_QUANTILE_BINS - 1e-9)).astype(np.intp)
    codes = pd.factorize(first)[0]
    return np.argsort(np.argsort(np.bincount(codes), kind="stable"))[codes]
