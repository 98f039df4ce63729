"""The ways in which a model is trained again, well or badly. The gate has no say in them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

import sensiflow

from .families import Family, Settings
from .rows import Rows, Split

T = TypeVar("T")

HARMLESS = ("another seed", "other rows", "more rows", "other settings")
LEAKS = ("leak in a new column", "leak over a column")
BETTER = ("old one underfitted", "old one lacks a feature")
SCRAMBLED = "scrambled"
USUAL_PART = 0.8


@dataclass(frozen=True, eq=False)
class Model:
    estimator: Any
    columns: list[str]


@dataclass(frozen=True, eq=False)
class Retrain:
    kind: str
    variant: str
    old: Model
    new: Model
    gate_columns: dict[str, np.ndarray] = field(default_factory=dict)
    other_columns: dict[str, np.ndarray] = field(default_factory=dict)
    """A leak is in the gate's rows and in the others too."""
    share: float = np.nan
    importance_errors: float = np.nan
    """Of a scrambled feature under the old model: its share, and its importance in standard errors."""


class Trainer:
    """A sound model of one split, and its retrains. Each fault's strength is drawn, from mild to gross."""

    def __init__(self, split: Split, family: Family, random: np.random.Generator) -> None:
        self.split, self.family, self.random = split, family, random
        self.first_rows = self.sample()
        self.sound = self.fit(self.first_rows)
        rows = split.gate
        self.features = sensiflow.measure(
            self.sound.estimator, rows.X, rows.y, unit=rows.unit, workers=1, curves=False
        ).table
        self.leaders = list(self.features.index[:3])
        self.numbers = [name for name in self.features.index if rows.X[name].dtype != "category"]

    def retrains(self) -> list[Retrain]:
        groups = (self.harmless, self.misfitted, self.mislabelled, self.misfed, self.leaks, self.better)
        return [retrain for group in groups for retrain in group()]

    def harmless(self) -> Iterator[Retrain]:
        yield self.retrain("another seed", "", self.first_rows)
        for part in (0.8, 0.9):
            yield self.retrain("other rows", f"{part:.0%}", self.sample(part))
        yield self.retrain("more rows", "100%", self.split.training)
        yield self.with_settings("other settings", self.family.nearby)

    def misfitted(self) -> Iterator[Retrain]:
        yield self.with_settings("underfitted", self.family.underfitted)
        yield self.with_settings("overfitted", self.family.overfitted)
        part = self.pick([0.05, 0.1, 0.2])
        yield self.retrain("too few rows", f"{part:.0%}", self.sample(part))
        if self.first_rows.has_classes:
            rarer = np.unique(self.first_rows.y[self.first_rows.y != _commonest(self.first_rows.y)]).tolist()
            weights = ["balanced", *(dict.fromkeys(rarer, weight) for weight in (2, 5))]
            yield self.with_settings("class weights", [{"class_weight": each} for each in weights])

    def mislabelled(self) -> Iterator[Retrain]:
        rows, part = self.sample(), self.pick([0.2, 0.35, 0.5])
        # Even draws of a class move the mean prediction, and shuffled labels do not.
        even = rows.has_classes and self.pick([True, False])
        noise = self.random.choice(np.unique(rows.y), len(rows)) if even else self.random.permutation(rows.y)
        variant = f"{part:.0%} {'drawn evenly' if even else 'shuffled'}"
        yield self.retrain("noisy labels", variant, self.relabelled(rows, part, noise))

        rows, part = self.sample(), self.pick([0.2, 0.35, 0.5, 0.7])
        default = _commonest(rows.y) if rows.has_classes else 0.0
        yield self.retrain("lost labels", f"{part:.0%}", self.relabelled(rows, part, default))

        if not rows.has_classes:
            rows, factor = self.sample(), self.pick([0.001, 0.8, 1.2, 2.2])
            yield self.retrain("target in another unit", f"x {factor}", replace(rows, y=factor * rows.y))

    def misfed(self) -> Iterator[Retrain]:
        rows, name, factor = self.sample(), self.pick(self.numbers[:2]), self.pick([0.01, 0.45, 2.2, 100.0])
        rescaled = rows.with_columns({name: factor * rows.X[name]})
        yield self.retrain("feature in another unit", f"{name} x {factor}", rescaled)
        for name in self.leaders:
            rows, feature = self.sample(), self.features.loc[name]
            scrambled = rows.with_columns({name: rows.X[name].array[self.random.permutation(len(rows))]})
            errors = feature["importance"] / feature["importance_se"]
            yield replace(
                self.retrain(SCRAMBLED, name, scrambled), share=feature["share"], importance_errors=errors
            )

    def leaks(self) -> Iterator[Retrain]:
        """The target under noise of half its spread: as a new column, and written over the weakest number."""
        spread = self.split.training.y.std()
        for kind, name in zip(LEAKS, ["leak", self.numbers[-1]], strict=True):
            rows = self.sample()
            training, gate, other = (
                {name: each.y / spread + self.random.normal(0, 0.5, len(each))}
                for each in (rows, self.split.gate, self.split.other)
            )
            yield Retrain(kind, name, self.sound, self.fit(rows.with_columns(training)), gate, other)

    def better(self) -> Iterator[Retrain]:
        changes = self.pick(self.family.underfitted)
        yield Retrain(BETTER[0], str(changes), self.fit(self.sample(), **changes), self.sound)
        rows, name = self.sample(), self.leaders[0]
        yield Retrain(BETTER[1], name, self.fit(replace(rows, X=rows.X.drop(columns=name))), self.sound)

    def retrain(self, kind: str, variant: str, rows: Rows, **changes: Any) -> Retrain:
        return Retrain(kind, variant, self.sound, self.fit(rows, **changes))

    def with_settings(self, kind: str, among: list[Settings]) -> Retrain:
        changes = self.pick(among)
        return self.retrain(kind, str(changes), self.sample(), **changes)

    def relabelled(self, rows: Rows, part: float, labels: Any) -> Rows:
        return replace(rows, y=np.where(self.random.random(len(rows)) < part, labels, rows.y))

    def fit(self, rows: Rows, **changes: Any) -> Model:
        return Model(self.family.fit(rows, int(self.random.integers(2**31)), changes), list(rows.X))

    def sample(self, part: float = USUAL_PART) -> Rows:
        """With every class in it, since a model that lacks one is a fault of another kind."""
        training = self.split.training
        while True:
            (rows,) = training.deal([part * len(training)], self.random)
            if not rows.has_classes or set(rows.y) == set(training.y):
                return rows

    def pick(self, among: Sequence[T]) -> T:
        return among[self.random.integers(len(among))]


def _commonest(labels: np.ndarray) -> Any:
    return pd.Series(labels).mode()[0]
