"""The ways to replace a feature's values. Each makes the change that a route is asked about."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from sensiflow.engine.arrays import Column, Floats, Positions
from sensiflow.engine.columns.design import Design, stream
from sensiflow.engine.columns.table import Table, cast, factorize
from sensiflow.engine.perturbations.fills import fill_values, imputed
from sensiflow.engine.perturbations.neighbours import Neighbours
from sensiflow.engine.routes.route import Change
from sensiflow.errors import InputError
from sensiflow.frames import values_of
from sensiflow.options.settings import FILLS, Settings

Columns = Sequence[tuple[int, ...]]


@dataclass(frozen=True, eq=False)
class PerturbationInputs:
    """What a perturbation is built from."""

    table: Table
    design: Design
    settings: Settings
    pool: Table
    """The rows that the sample was drawn from, which know a column's range and mean better."""
    pool_weight: Floats


class Perturbation(Protocol):
    draws: int
    makes_values: bool
    """Whether a change holds a new value for each of its cells, and not just a pick among values at hand."""

    def changes(self, features: Columns, rows: Positions) -> list[Change]:
        """A row gets the same new values whichever other rows and features are asked about."""
        ...


class Permute:
    makes_values = False

    def __init__(self, given: PerturbationInputs) -> None:
        self.draws = given.settings.repeats
        self.donors = given.design.donors(given.settings.seed, self.draws)

    def changes(self, features: Columns, rows: Positions) -> list[Change]:
        picks = self.donors if len(rows) == self.donors.shape[1] else self.donors.take(rows, axis=1)
        return [Change(columns, picks) for columns in features]


class Conditional:
    makes_values = False

    def __init__(self, given: PerturbationInputs) -> None:
        self.draws = given.settings.repeats
        self.neighbours = Neighbours(
            given.table, given.design, given.settings.seed, self.draws, given.settings.memory
        )

    def changes(self, features: Columns, rows: Positions) -> list[Change]:
        return [Change(columns, self.neighbours.donors(columns, rows)) for columns in features]


@dataclass(frozen=True, eq=False)
class _Possible:
    """A column's categories, or the two ends of its range."""

    values: Column
    is_range: bool = False
    whole: bool = False

    def at(self, fractions: Floats) -> Column:
        if not self.is_range:
            return self.values[(fractions * len(self.values)).astype(np.intp)]
        low, high = self.values
        if self.values.dtype.kind == "M":
            return values_of(
                pd.Series(low + pd.Index([high - low]).repeat(len(fractions)) * fractions).astype(
                    self.values.dtype
                )
            )
        width = float(high) - float(low)
        drawn = float(low) + (np.floor(fractions * (width + 1)) if self.whole else fractions * width)
        return cast(drawn, self.values.dtype)


class Uniform:
    makes_values = True

    def __init__(self, given: PerturbationInputs) -> None:
        self.draws, self.seed, self.rows = given.settings.repeats, given.settings.seed, len(given.table)
        self.possible = [_possible(given.pool, column) for column in range(len(given.pool.names))]
        self.first = self._fractions(0)

    def changes(self, features: Columns, rows: Positions) -> list[Change]:
        first = self.first.take(rows, axis=1)
        each_its_own = np.arange(first.size).reshape(first.shape)
        changes = []
        for columns in features:
            possible = [self.possible[column] for column in columns]
            if len(columns) == 1 and not possible[0].is_range:
                picks = (first * len(possible[0].values)).astype(np.intp)
                changes.append(Change(columns, picks, (possible[0].values,)))
                continue
            fractions = [first, *(self._fractions(member)[:, rows] for member in range(1, len(columns)))]
            values = tuple(each.at(at.ravel()) for each, at in zip(possible, fractions, strict=True))
            changes.append(Change(columns, each_its_own, values))
        return changes

    def _fractions(self, member: int) -> Floats:
        return np.stack(
            [stream(self.seed, "uniform", member, draw).random(self.rows) for draw in range(self.draws)]
        )


class Missing:
    draws = 1

    def __init__(self, given: PerturbationInputs) -> None:
        self.table, fill = given.table, given.settings.fill
        self.imputer = fill if hasattr(fill, "transform") else None
        self.makes_values = self.imputer is not None
        if self.imputer is None:
            if not (fill is None or np.isscalar(fill) or isinstance(fill, Mapping)):
                raise InputError(f"fill must be one of {', '.join(FILLS)}, a mapping or a fitted imputer.")
            self.fills = fill_values(given.pool, given.pool_weight, fill, range(len(self.table.names)))

    def changes(self, features: Columns, rows: Positions) -> list[Change]:
        if self.imputer is not None:
            picks = np.arange(len(rows))[np.newaxis]
            return [
                Change(columns, picks, imputed(self.table, rows, self.imputer, columns))
                for columns in features
            ]
        picks = np.zeros((1, len(rows)), np.intp)
        return [
            Change(columns, picks, tuple(self.fills[column] for column in columns)) for columns in features
        ]


PERTURBATIONS: dict[str, Callable[[PerturbationInputs], Perturbation]] = {
    "permute": Permute,
    "uniform": Uniform,
    "missing": Missing,
    "conditional": Conditional,
}


def _possible(table: Table, column: int) -> _Possible:
    values = table.column(column)
    if table.kinds[column] == "category":
        known = np.flatnonzero(~pd.isna(values))
        firsts = known[np.unique(factorize(values[known]), return_index=True)[1]]
        return _Possible(values[firsts] if len(known) else values[:1])
    numbers = table.numbers(column)
    known = np.flatnonzero(np.isfinite(numbers))
    if not len(known):
        return _Possible(values[:1])
    numbers = numbers[known]
    ends = values[known[[numbers.argmin(), numbers.argmax()]]]
    return _Possible(ends, is_range=bool(np.ptp(numbers) > 0), whole=not (numbers % 1).any())
