"""One split of a table with all of its models, fitted once and then read from the cache."""

import pickle
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .families import FAMILIES, TURNS
from .retrains import Retrain, Trainer
from .rows import Rows, Split
from .tables import TABLES
from .truth import Truth, truth_of


@dataclass(frozen=True, eq=False)
class Round:
    table: str
    number: int
    family: str
    split: Split
    truths: dict[Retrain, Truth]


def load(table: str, number: int, data: Path, cache: Path) -> Round:
    path = cache / f"gate-{table}-{number}.pickle"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_bytes(pickle.dumps(_fit(table, number, data)))
        path.with_suffix(".part").replace(path)
    return pickle.loads(path.read_bytes())


def _fit(table: str, number: int, data: Path) -> Round:
    random = np.random.default_rng([zlib.crc32(table.encode()), number])
    # Each table starts at another turn, so that even one round of all tables has every family.
    family = TURNS[(list(TABLES).index(table) + number) % len(TURNS)]
    split = Split.of(Rows.of(*TABLES[table](data)), random)
    truths = {each: truth_of(each, split) for each in Trainer(split, FAMILIES[family], random).retrains()}
    # Another seed gives a linear model back as it was, which would be a pass for nothing.
    changed = {retrain: truth for retrain, truth in truths.items() if truth.harm_se > 0}
    return Round(table, number, family, split, changed)
