"""A bounded sample of a table of any length, which is the same however the table is cut into chunks."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sensiflow.models.wrappers import objective_of
from sensiflow.options.settings import Settings

_ROWS = 50_000
_CELLS = 10_000_000
_ROWS_OF_A_CLASS = 500


def pool_size(settings: Settings, width: int) -> int | None:
    """The most rows that are kept whole."""
    if settings.rows is None:
        return None
    return max(settings.rows, min(max(_ROWS, 4 * settings.rows), _CELLS // max(width, 1)))


def keeps_units(estimator: Any, settings: Settings) -> bool:
    """A ranking is scored within queries, so those are kept or left whole."""
    named = (choice for _, choice in settings.metric_choices if isinstance(choice, str))
    return any(name.startswith("ndcg") for name in named) or objective_of(estimator).kind == "ranking"


class Pool:
    """Each row draws a random key by its position. The rows with the lowest keys stay, overall and by class.

    Labels count as classes until there are more than `most_classes` of them.
    """

    def __init__(self, size: int | None, seed: int, most_classes: int) -> None:
        self.seen = 0
        self._size, self._seed = size, seed
        self._most_classes = most_classes
        self._random = np.random.default_rng([seed, 0x706F6F6C])
        self._codes: dict[Any, int] = {}
        self._counts = np.zeros(1, np.int64)
        self._keys: list[NDArray[np.float64]] = []
        self._classes: list[NDArray[np.intp]] = []
        self._bar = 1.0
        self._class_bars = np.ones(1)

    @property
    def crowded(self) -> bool:
        """Whether enough rows have come since the last thinning to pay for another."""
        return self._size is not None and sum(map(len, self._keys[1:])) > self._size // 2

    def offer(self, count: int, labels: Any = None, units: Any = None) -> NDArray[np.intp]:
        """The positions, among the next `count` rows, of those to hold on to. A unit's rows share one key."""
        keys = self._random.random(count) if units is None else self._keys_of(units)
        classes = self._classify(count, labels if units is None else None)
        self.seen += count
        held = np.flatnonzero(keys <= np.maximum(self._class_bars, self._bar)[classes])
        self._keys.append(keys[held])
        self._classes.append(classes[held])
        return held

    def thin(self) -> NDArray[np.intp]:
        """The positions, among the rows held so far, of those that stay."""
        keys, classes = np.concatenate(self._keys), np.concatenate(self._classes)
        if self._size is None or self.seen <= self._size:
            self._keys, self._classes = [keys], [classes]
            return np.arange(len(keys))
        self._bar = np.partition(keys, self._size - 1)[self._size - 1]
        self._class_bars = self._lowest_by_class(keys, classes, self._size)
        stay = np.flatnonzero(keys <= np.maximum(self._class_bars, self._bar)[classes])
        self._keys, self._classes = [keys[stay]], [classes[stay]]
        return stay

    def stands_for(self) -> NDArray[np.float64] | None:
        """After thinning: how many of the table's rows each held row stands for."""
        classes = np.concatenate(self._classes)
        if len(classes) == self.seen:
            return None
        if not self._most_classes:
            return np.full(len(classes), self.seen / len(classes))
        return self._counts[classes] / np.bincount(classes)[classes]

    def _keys_of(self, units: Any) -> NDArray[np.float64]:
        codes, distinct = pd.factorize(units, use_na_sentinel=False)
        words = np.array([f"{self._seed} {each}" for each in distinct.tolist()], object)
        return (pd.util.hash_array(words) / 2.0**64)[codes]

    def _classify(self, count: int, labels: Any) -> NDArray[np.intp]:
        """A code for each row's class, with 0 for a missing label."""
        if labels is not None and self._most_classes:
            codes, distinct = pd.factorize(labels)
            known = [
                self._codes.setdefault(each, len(self._codes) + 1)
                for each in distinct[: self._most_classes + 1]
            ]
            if len(self._codes) <= self._most_classes:
                classes = np.array([*known, 0], np.intp)[codes]
                more = len(self._codes) + 1 - len(self._counts)
                self._counts = np.pad(self._counts, (0, more)) + np.bincount(
                    classes, minlength=len(self._codes) + 1
                )
                self._class_bars = np.pad(self._class_bars, (0, more), constant_values=1.0)
                return classes
        self._most_classes = 0
        self._class_bars = np.zeros_like(self._class_bars)
        return np.zeros(count, np.intp)

    def _lowest_by_class(self, keys: NDArray[np.float64], classes: NDArray[np.intp], size: int) -> Any:
        if not self._most_classes:
            return self._class_bars
        quota = max(1, min(_ROWS_OF_A_CLASS, size // len(self._counts)))
        bars = np.ones(len(self._counts))
        common = np.bincount(classes[keys <= self._bar], minlength=len(bars)) >= quota
        bars[common] = self._bar
        rare = ~common[classes]
        ranked = pd.Series(keys[rare]).sort_values()
        last = ranked.groupby(classes[rare][ranked.index]).nth(quota - 1)
        bars[classes[rare][last.index]] = last.to_numpy()
        return bars
