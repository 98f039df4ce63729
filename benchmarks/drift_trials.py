"""Plant faults in public data and measure them. `drift_rates.py` judges the results."""

import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor

from sensiflow import Result, measure

WINDOW_ROWS = 2000
CLEAN_WINDOWS = 10
MOST_TRAINING_ROWS = 8000
LEADING_SHARE = 25


@dataclass(frozen=True)
class Trial:
    kind: str
    feature: str | None
    """Where the fault was planted."""
    before: Result
    after: Result
    variant: str = ""


def costa_rica(folder: Path) -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(folder / "costa_rica/train.csv", index_col="idhogar").drop(columns="Id")
    for column in ("dependency", "edjefe", "edjefa"):
        table[column] = pd.to_numeric(table[column].replace({"yes": "1", "no": "0"}))
    return table.drop(columns="Target").astype(float), table["Target"] <= 2


def adult(folder: Path) -> tuple[pd.DataFrame, pd.Series]:
    names = (
        "age workclass fnlwgt education education-num marital-status occupation relationship race sex "
        "capital-gain capital-loss hours-per-week native-country income"
    )
    table = pd.read_csv(folder / "adult/adult.data", names=names.split(), skipinitialspace=True)
    return table.drop(columns="income"), table["income"] == ">50K"


def california(folder: Path) -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(folder / "california/housing.csv")
    return table.drop(columns="median_house_value"), table["median_house_value"]


def telco(folder: Path) -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(folder / "telco/Telco-Customer-Churn.csv", na_values=" ")
    return table.drop(columns=["customerID", "Churn"]), table["Churn"] == "Yes"


def bank(folder: Path) -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(folder / "bank/bank.csv", sep=";")
    return table.drop(columns="y"), table["y"] == "yes"


DATA: dict[str, Callable[[Path], tuple[pd.DataFrame, pd.Series]]] = {
    each.__name__: each for each in (costa_rica, adult, california, telco, bank)
}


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
        self.model = self.fit(self.X)
        self.windows = [self.window() for _ in range(CLEAN_WINDOWS)]
        self.clean = [self.measure(self.model, self.X, rows) for rows in self.windows]
        self.top_five = list(self.clean[0].table.index[:5])

    def trials(self) -> Iterator[Trial]:
        for at, after in enumerate(self.clean):
            yield Trial("no fault", None, self.clean[at - 1], after)
        numbers = [name for name in self.top_five if self.X[name].dtype != "category"]
        for at in range(2):
            yield self.data_fault("stuck", self.top_five, self.stuck, self.clean[at])
            yield self.data_fault("another unit", numbers, self.another_unit, self.clean[2 + at])
            yield self.data_fault("half defaulted", self.top_five, self.half_defaulted, self.clean[4 + at])
            yield self.retrain("harmless retrain", None, self.X, self.X, at)
        yield from self.leaks()
        shares = self.clean[0].table["share"]
        again = list(shares.index[shares >= LEADING_SHARE][:1]) * 2
        for at, name in enumerate([*self.top_five, *again], start=3):
            scrambled = self.X.assign(**{name: self.X[name].array[self.random.permutation(len(self.X))]})
            yield self.retrain("scrambled", name, scrambled, self.X, at)

    def data_fault(self, kind: str, among: list[str], spoil: Callable[..., Any], before: Result) -> Trial:
        name, rows = str(self.random.choice(among)), self.window()
        values, variant = spoil(self.X[name])
        return Trial(
            kind, name, before, self.measure(self.model, self.X.assign(**{name: values}), rows), variant
        )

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

    def leaks(self) -> Iterator[Trial]:
        """The target under noise of half its spread: as a new column, and written over the weakest number."""
        noisy = self.y / self.y.std() + self.random.normal(0, 0.5, len(self.y))
        added = self.X.assign(leak=noisy)
        yield self.retrain("leak", "leak", added, added, 2)
        name = next(each for each in self.clean[0].table.index[::-1] if self.X[each].dtype != "category")
        overwritten, rows = self.X.assign(**{name: noisy}), self.window()
        before, after = (
            self.measure(each, overwritten, rows) for each in (self.model, self.fit(overwritten))
        )
        yield Trial("leak", name, before, after)

    def retrain(self, kind: str, name: str | None, train: pd.DataFrame, test: pd.DataFrame, at: int) -> Trial:
        return Trial(kind, name, self.clean[at], self.measure(self.fit(train), test, self.windows[at]))

    def fit(self, X: pd.DataFrame) -> Any:
        rows = self.random.choice(self.training, int(0.8 * len(self.training)), replace=False)
        kind = LGBMClassifier if self.y.dtype == bool else LGBMRegressor
        return kind(random_state=self.seed(), n_jobs=1, verbose=-1).fit(X.iloc[rows], self.y[rows])

    def window(self) -> np.ndarray:
        """Drawn with replacement, which makes any two windows independent samples of the held-out rows."""
        return self.random.choice(self.held_out, WINDOW_ROWS)

    def measure(self, model: Any, X: pd.DataFrame, rows: np.ndarray) -> Result:
        return measure(model, X.iloc[rows].reset_index(drop=True), self.y[rows], workers=1, curves=False)

    def seed(self) -> int:
        return int(self.random.integers(2**31))


def trials(name: str, number: int, data: Path, cache: Path) -> list[Trial]:
    """One round's trials, measured once and then read from the cache."""
    path = cache / f"{name}-{number}.pickle"
    if not path.exists():
        measured = list(Round(*DATA[name](data), seed=[list(DATA).index(name), number]).trials())
        cache.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_bytes(pickle.dumps(measured))
        path.with_suffix(".part").replace(path)
    return pickle.loads(path.read_bytes())
