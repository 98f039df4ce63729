"""scikit-learn's boosters out of Treelite's checkpoint format, version 4.

Treelite's accessors give one array of one tree a call, which takes as long as importing the model.
"""

from struct import Struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Positions
from sensiflow.engine.model import Model
from sensiflow.engine.routes.coding import Coding
from sensiflow.engine.routes.route import Unsupported
from sensiflow.engine.routes.trees.importing import Ensemble, Trees, link_for, with_categories

_ON_CATEGORIES = 2
_COUNT = Struct("=Q")
_START = Struct("=i8xBBQ")
_FLOATS = {2: "f4", 3: "f8"}
# The bytes of the scalars before each of the header's arrays, and of an item in it.
_HEADER = ((10, 4), (0, 4), (0, 4), (0, 4), (0, 1), (8, 8), (0, 1))
_AFTER_HEADER, _BEFORE_TREE, _AFTER_TREE = 4, 5, 8


def from_treelite(booster: Any, model: Model, coding: Coding, columns: Positions | None = None) -> Ensemble:
    """`columns` are the table's, in the trees' order."""
    from treelite.sklearn import import_model

    imported = import_model(booster)
    header: Any = imported.get_header_accessor().get_field
    serialized = _Serialized(imported.serialize_bytes())
    joined = serialized.joined
    column = joined("split_index", np.int64)
    trees = Trees(
        serialized.sizes,
        np.maximum(header("class_id"), 0).astype(np.int64),
        joined("cleft", np.int64),
        joined("cright", np.int64),
        column if columns is None else columns[column],
        joined("threshold", np.float64),
        joined("default_left", np.uint8),
        joined("leaf_value", np.float64)[:, np.newaxis],
    )
    link = link_for(header("postprocessor"), model, header("base_scores").astype(np.float64))
    splits = np.flatnonzero(joined("node_type", np.int8) == _ON_CATEGORIES)
    counts = joined("category_list_end", np.int64) - joined("category_list_begin", np.int64)
    named = joined("category_list", np.int64), np.repeat(np.arange(len(splits)), counts[splits])
    go_right = joined("category_list_right_child", np.uint8)[splits]
    return with_categories(Ensemble([trees], link, coding), splits, *named, go_right)


class _Serialized:
    def __init__(self, data: bytes) -> None:
        version, threshold, leaf, trees = _START.unpack_from(data)
        if version != 4:
            raise Unsupported(f"Treelite's format {version} is newer than this release")
        kinds = {
            "node_type": "i1", "cleft": "i4", "cright": "i4", "split_index": "i4", "default_left": "u1",
            "leaf_value": _FLOATS[leaf], "threshold": _FLOATS[threshold], "cmp": "i1",
            "category_list_right_child": "u1", "leaf_vector": _FLOATS[leaf], "leaf_vector_begin": "u8",
            "leaf_vector_end": "u8", "category_list": "u4", "category_list_begin": "u8", "category_list_end": "u8",
            "data_count": "u8", "data_count_present": "u1", "sum_hess": "f8", "sum_hess_present": "u1",
            "gain": "f8", "gain_present": "u1",
        }  # fmt: skip
        self._data, self._kinds = data, kinds
        at = _START.size
        for scalars, size in _HEADER:
            at += scalars + 8 + size * _COUNT.unpack_from(data, at + scalars)[0]
        at += _AFTER_HEADER
        self._spans: dict[str, list[tuple[int, int]]] = {name: [] for name in kinds}
        fields = [(self._spans[name], np.dtype(kind).itemsize) for name, kind in kinds.items()]
        for _ in range(trees):
            at += _BEFORE_TREE
            for spans, size in fields:
                start, at = at + 8, at + 8 + size * _COUNT.unpack_from(data, at)[0]
                spans.append((start, at))
            at += _AFTER_TREE
        if at != len(data):
            raise Unsupported("Treelite's format has fields that are newer than this release")
        self.sizes = np.array([stop - start for start, stop in self._spans["node_type"]])

    def joined(self, name: str, dtype: Any) -> NDArray[Any]:
        """A field of all the trees, end to end."""
        parts = [self._data[start:stop] for start, stop in self._spans[name]]
        return np.frombuffer(b"".join(parts), self._kinds[name]).astype(dtype)
