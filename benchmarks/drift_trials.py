"""Plant faults in public data and measure them. `drift_rates.py` judges the results."""

import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from gate.tables import MAIN
from lightgbm import LGBMClassifier, LGBMRegressor

from sensiflow import Result, measure

WINDOW_ROWS = 2000
CLEAN_WINDOWS = 10
MOST_TRAINING_ROWS = 8000


@dataclass(frozen=True)
class Trial:
    kind: str
    feature: str | None
    """Where the fault was planted."""
    before: Result
    after: Result
    variant: str = ""


class Round:
    """One split of a data set, one baseline model, and every kind of trial on them."""

    def __init__(self, X: pd.DataFrame, y: pd.Series, seed: list[int]) -> None:
        self.random = np.random.default_rng(seed)
        # Costa Rica's index is the household, whose people must stay on one side of the split.
        units = pd.factorize(X.index)[0]
        part = min(0.5, MOST_TRAINING_ROWS / len(X))
        trains = (self.random.random(units.max() + 1) < part)[units]
        self.training, self.held_out = np.flatnonzero(trains), np.flatnonzero(~trains)
        text = X.select_dtypes(exclude="number").columns
        self.X = X.astype(dict.fromkeys(text, "category")).reset_index(drop=True).copy()
        self.y = y.to_numpy()
        self.model = self.fit()
        self.clean = [self.measure(self.X, self.window()) for _ in range(CLEAN_WINDOWS)]
        self.top_five = list(self.clean[0].table.index[:5])

    def trials(self) -> Iterator[Trial]:
        for at, after in enumerate(self.clean):
            yield Trial("no fault", None, self.clean[at - 1], after)
        numbers = [name for name in self.top_five if self.X[name].dtype != "category"]
        for at in range(2):
            yield self.data_fault("stuck", self.top_five, self.stuck, self.clean[at])
            yield self.data_fault("another unit", numbers, self.another_unit, self.clean[2 + at])
            yield self.data_fault("half defaulted", self.top_five, self.half_defaulted, self.clean[4 + at])

    def data_fault(self, kind: str, among: list[str], spoil: Callable[..., Any], before: Result) -> Trial:
        name, rows = str(self.random.choice(among)), self.window()
        values, variant = spoil(self.X[name])
        return Trial(kind, name, before, self.measure(self.X.assign(**{name: values}), rows), variant)

    def stuck(self, values: pd.Series) -> tuple[pd.Series, str]:
        return values.mask(values.index >= 0, self.random.choice(values.dropna())), ""

    def another_unit(self, values: pd.Series) -> tuple[pd.Series, str]:
        return values * 100, ""

    def half_defaulted(self, values: pd.Series) -> tuple[pd.Series, str]:
        if values.dtype == "category":
            defaults = {"zero": values.cat.categories[0], "typical": values.mode()[0], "missing": np.nan}
        else:
            defaults = {"zero": 0, "typical": values.median(), "missing": np.nan}
        variant = str(self.random.choice(list(defaults)))
        return values.mask(self.random.random(len(values)) < 0.5, defaults[variant]), variant

    def fit(self) -> Any:
        rows = self.random.choice(self.training, int(0.8 * len(self.training)), replace=False)
        kind = LGBMClassifier if self.y.dtype == bool else LGBMRegressor
        return kind(random_state=self.seed(), n_jobs=1, verbose=-1).fit(self.X.iloc[rows], self.y[rows])

    def window(self) -> np.ndarray:
        """Drawn with replacement, which makes any two windows independent samples of the held-out rows."""
        return self.random.choice(self.held_out, WINDOW_ROWS)

    def measure(self, X: pd.DataFrame, rows: np.ndarray) -> Result:
        return measure(self.model, X.iloc[rows].reset_index(drop=True), self.y[rows], workers=1, curves=False)

    def seed(self) -> int:
        return int(self.random.integers(2**31))


def trials(name: str, number: int, data: Path, cache: Path) -> list[Trial]:
    """One round's trials, measured once and then read from the cache."""
    path = cache / f"{name}-{number}.pickle"
    if not path.exists():
        measured = list(Round(*MAIN[name](data), seed=[list(MAIN).index(name), number]).trials())
        cache.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_bytes(pickle.dumps(measured))
        path.with_suffix(".part").replace(path)
    return pickle.loads(path.read_bytes())
