"""A table's rows, and their split into those that train, those for the gate and those that tell the truth."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

TRAINING_PART, MOST_TRAINING_ROWS = 0.4, 8000
GATE_PART, MOST_GATE_ROWS = 0.3, 5000
MOST_OTHER_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Rows:
    X: pd.DataFrame
    y: np.ndarray
    unit: np.ndarray | None

    @classmethod
    def of(cls, X: pd.DataFrame, y: pd.Series) -> Self:
        text = X.select_dtypes(exclude="number").columns
        unit = None if X.index.is_unique else pd.factorize(X.index)[0]
        return cls(
            X.astype(dict.fromkeys(text, "category")).reset_index(drop=True).copy(), y.to_numpy(), unit
        )

    def __len__(self) -> int:
        return len(self.y)

    @property
    def has_classes(self) -> bool:
        return self.y.dtype.kind != "f"

    def with_columns(self, columns: dict[str, np.ndarray]) -> Self:
        return replace(self, X=self.X.assign(**columns))

    def deal(self, sizes: list[float], random: np.random.Generator) -> list[Self]:
        """Random samples of at most these sizes, which share no unit."""
        unit = np.arange(len(self)) if self.unit is None else pd.factorize(self.unit)[0]
        turn = random.permutation(unit.max() + 1)[unit]
        rows_in_turn, samples, first = np.bincount(turn), [], 0
        for size in sizes:
            end = first + np.searchsorted(rows_in_turn[first:].cumsum(), size, side="right")
            samples.append(self._where((turn >= first) & (turn < end)))
            first = end
        return samples

    def _where(self, chosen: np.ndarray) -> Self:
        unit = None if self.unit is None else self.unit[chosen]
        return replace(self, X=self.X[chosen].reset_index(drop=True), y=self.y[chosen], unit=unit)


@dataclass(frozen=True, eq=False)
class Split:
    training: Rows
    gate: Rows
    other: Rows

    @classmethod
    def of(cls, rows: Rows, random: np.random.Generator) -> Self:
        training = min(TRAINING_PART * len(rows), MOST_TRAINING_ROWS)
        gate = min(GATE_PART * len(rows), MOST_GATE_ROWS)
        return cls(*rows.deal([training, gate, MOST_OTHER_ROWS], random))
