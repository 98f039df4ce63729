"""Which rows are measured, what each weighs, and which row lends its values to which."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sensiflow.engine.arrays import Floats, Positions

Purpose = Literal["sample", "blocks", "donors", "uniform", "neighbours"]
_PURPOSES = ("sample", "blocks", "donors", "uniform", "neighbours")
_MOST_TOPPED_UP = 250
_FEWEST_UNITS = 20


def stream(seed: int, purpose: Purpose, *key: int) -> np.random.Generator:
    """Draws are keyed by what they are for, never by the order of the work."""
    return np.random.default_rng([seed, _PURPOSES.index(purpose), *key])


@dataclass(frozen=True, eq=False)
class Design:
    weight: Floats
    """Sums to 1."""
    stratum: Positions
    drawn: Floats
    """By stratum, the part of the table's rows that was drawn."""
    block: Positions
    """Rows fall into independent blocks, a unit's rows into the same one. Noise is judged between blocks."""
    order: Positions
    """The rows by stratum, and at random within each."""
    whole: Positions | None = None
    """Each row's unit, where no unit may be parted. The order is then unit by unit."""

    @property
    def blocks(self) -> int:
        return int(self.block.max()) + 1

    def subset(self, size: int) -> Positions:
        """At most so many ascending rows, spread over the strata as the sample is."""
        rows = len(self.order)
        if self.whole is not None:
            return first_units(self.order, self.whole, size)
        return np.sort(
            self.order[(2 * np.arange(size) + 1) * rows // (2 * size)] if size < rows else self.order
        )

    @property
    def is_even(self) -> bool:
        return bool(self.weight.max() < 1.05 * self.weight.min())

    def representative(self) -> Positions:
        """As many rows as there are, drawn by their weights, for statistics that take none. Some may come twice."""
        size = len(self.weight)
        if self.is_even:
            return np.arange(size)
        return np.sort(self.order[at_fractions(self.weight[self.order], (np.arange(size) + 0.5) / size)])

    def donors(self, seed: int, repeats: int) -> Positions:
        """For each repeat and row, another row, drawn by its weight: with even weights, a permutation.

        All features share them. That makes differences between features less noisy, and costs one shuffle
        where one for each feature would take longer than a fast route does.
        """
        rows = len(self.weight)
        # The shuffled rows stand in a ring, and each looks this far round it. Half a turn would make pairs
        # that swap, and so tell the same thing twice.
        across = ((np.arange(rows) + 0.5) / rows + 0.382) % 1
        donors = np.empty((repeats, rows), np.intp)
        for repeat in range(repeats):
            ring = stream(seed, "donors", repeat).permutation(rows)
            donors[repeat, ring] = ring[at_fractions(self.weight[ring], across)]
        return donors


def fewest_rows(size: int, strata: int) -> float:
    """How far a rare stratum is topped up."""
    return min(size / (4 * strata), _MOST_TOPPED_UP)


def stratified(
    stratum: Positions, stands_for: Floats, size: int, top_up: bool, seed: int
) -> tuple[Positions, Floats]:
    """`size` ascending rows, with each stratum in its proportion or topped up, and each one's chance."""
    counts = np.bincount(stratum)
    least = fewest_rows(size, int(np.count_nonzero(counts))) * top_up / counts[stratum]
    low, high = 0.0, 1 / stands_for.min()
    for _ in range(50):
        rate = (low + high) / 2
        chance = np.minimum(1, np.maximum(rate * stands_for, least))
        low, high = (rate, high) if chance.sum() < size else (low, rate)
    order = by_stratum(stratum, seed)
    start = stream(seed, "sample", 1).uniform(0.001, 0.999)
    rows = np.unique(order[at_fractions(chance[order], (np.arange(size) + start) / size)])
    return rows, chance[rows]


def by_stratum(stratum: Positions, seed: int) -> Positions:
    shuffled = stream(seed, "sample", 0).permutation(len(stratum))
    return shuffled[np.argsort(stratum[shuffled], kind="stable")]


def by_unit(unit: Positions, seed: int) -> Positions:
    return np.argsort(stream(seed, "sample", 2).permutation(int(unit.max()) + 1)[unit], kind="stable")


def first_units(order: Positions, unit: Positions, size: int) -> Positions:
    """The ascending rows of as many whole units as fit the size, but of enough for an interval."""
    ends = np.append(np.flatnonzero(np.diff(unit[order])) + 1, len(order))
    count = np.clip(np.searchsorted(ends, size, side="right"), min(_FEWEST_UNITS, len(ends)), len(ends))
    return np.sort(order[: ends[count - 1]])


def in_blocks(unit: Positions, most: int, seed: int) -> Positions:
    return stream(seed, "blocks").permutation(int(unit.max()) + 1)[unit] % most


def at_fractions(weight: Floats, fractions: Floats) -> Positions:
    reach = np.cumsum(weight)
    return np.searchsorted(reach, fractions * reach[-1])
