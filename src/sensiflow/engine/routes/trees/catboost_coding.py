"""A table's values as CatBoost's trees see them: a number's rank among the borders, and a category's hash."""

import json
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sensiflow.engine.arrays import Column, Positions
from sensiflow.engine.routes.coding import Coding
from sensiflow.engine.routes.route import Unsupported
from sensiflow.engine.routes.trees.catboost_file import CatBoostFile

_NUMBERS = Coding()


def exported(booster: Any, form: str, pool: Any = None) -> bytes:
    with TemporaryDirectory() as folder:  # it is exported to files only
        path = Path(folder, "model")
        booster.save_model(str(path), format=form, pool=pool)
        return path.read_bytes()


class CatBoostCoding:
    def __init__(self, file: CatBoostFile) -> None:
        self._file = file
        self._hashes: dict[str, int] = {}
        self._asking = threading.Lock()

    def encode(self, columns: Sequence[int], values: Sequence[Column]) -> NDArray[np.int32]:
        coded = np.zeros((len(columns), len(values[0])), np.int32)
        named = {}
        for at, column in enumerate(columns):
            if column in self._file.categories:
                named[at] = _names(values[at])
            elif column in self._file.borders:
                numbers = _NUMBERS.encode([column], [values[at]])[0]
                coded[at] = self._file.borders[column].searchsorted(numbers)
                if column not in self._file.high_nan:
                    coded[at, np.isnan(numbers)] = 0
        self._learn({name for _, names in named.values() for name in names})
        for at, (codes, names) in named.items():
            coded[at] = np.array([self._hashes[name] for name in names], np.uint32).view(np.int32)[codes]
        return coded

    def _learn(self, names: set[str]) -> None:
        """CatBoost tells hashes only in an export, and there one name for each hash."""
        from catboost import Pool

        with self._asking:
            while new := names.difference(self._hashes):
                pool = Pool(np.array(list(new), object)[:, np.newaxis], cat_features=[0], thread_count=1)
                told = json.loads(exported(_stub(), "json", pool))["features_info"]["cat_features_hash"]
                self._hashes.update((each["value"], each["hash"]) for each in told)
                if new.isdisjoint(self._hashes):
                    raise Unsupported("CatBoost does not tell the hashes of some categories")


@cache
def _stub() -> Any:
    """Hashes do not depend on the model, and one of a single split is quick to export."""
    from catboost import CatBoostRegressor

    stub = CatBoostRegressor(iterations=1, depth=1, thread_count=1, silent=True, allow_writing_files=False)
    return stub.fit([["a"], ["b"]], [0, 1], cat_features=[0])


def _names(values: Column) -> tuple[Positions, list[str]]:
    """Each value's position among the distinct ones, and those as CatBoost spells them."""
    codes, distinct = pd.factorize(values)
    if (codes < 0).any():
        raise Unsupported("a column of categories has missing values")
    return codes, [_name(each) for each in distinct.tolist()]


def _name(label: Any) -> str:
    if isinstance(label, str):
        return str(label)
    if isinstance(label, int | np.integer | np.bool_) and abs(int(label)) < 2**63:
        return str(int(label))
    raise Unsupported("a column of categories holds values that are neither text nor whole numbers")
