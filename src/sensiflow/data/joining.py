"""Gives each row the label that has its key.

The rows are pooled first. So they are the same with labels as without, and only the pool's labels are held.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sensiflow.data.dataset import KEY, Dataset
from sensiflow.data.keys import loosely
from sensiflow.data.label_spelling import classes_of, label_array, number, respell
from sensiflow.errors import InputError, listed
from sensiflow.options.reading import ReadOptions

_SPELLING = "differ only in leading zeros, letter case or punctuation"


class NoKeyMatches(InputError):
    """The source has labels, but of other rows. These rows' own may be yet to come."""


@dataclass(frozen=True, eq=False, repr=False)
class _Found:
    labels: pd.DataFrame
    """By key, for the keys that were asked for."""
    source_rows: int
    near: set[str]
    """The loose spellings of the source's other keys that resemble one of those."""


def join_labels(
    dataset: Dataset, chunks: Iterable[pd.DataFrame], estimator: Any, options: ReadOptions
) -> Dataset:
    """`dataset` has its keys beside it, and `chunks` are a `LabelTable`'s."""
    keys, named = pd.Series(dataset.beside[KEY], dtype="string[pyarrow]"), listed(options.labels_key or ())
    found = _find(keys.dropna(), chunks, named)
    places = found.labels.index.get_indexer(pd.Index(keys))
    misspelled = int(loosely(keys[places < 0]).isin(found.near).sum())
    if found.labels.empty and misspelled:
        raise InputError(
            f"No row's key {named} is among the labels, but those of {misspelled:,} rows {_SPELLING} from "
            "one that is. Such keys are never taken for each other: save them alike in both tables."
        )
    if found.labels.empty and found.source_rows:
        raise NoKeyMatches(
            f"None of the {found.source_rows:,} labels has the key {named} of any of these {len(keys):,} rows. "
            "Check that the labels cover these rows, and that both tables hold the same kind of key."
        )
    y = _as_the_models(found.labels.reset_index(drop=True).reindex(places), estimator, options)
    y, notes = number(y, estimator, dataset.X)
    if misspelled:
        notes.append(f"{misspelled:,} rows got no label, as their keys {_SPELLING} from a label's.")
    if dataset.unit is None and (shared := int(keys[places >= 0].duplicated(keep=False).sum())):
        notes.append(
            f"{shared:,} rows share their key {named}, and so their label, with another row. "
            "Unless --unit says which rows belong together, the intervals are too narrow."
        )
    return replace(without_keys(dataset, *notes), y=y)


def without_keys(dataset: Dataset, *notes: str) -> Dataset:
    beside = {role: values for role, values in dataset.beside.items() if role != KEY}
    return replace(dataset, beside=beside, notes=(*dataset.notes, *notes))


def _find(keys: pd.Series, chunks: Iterable[pd.DataFrame], named: str) -> _Found:
    exact, loose = (pa.array(each.drop_duplicates()) for each in (keys, loosely(keys)))
    pieces: list[pd.DataFrame] = []
    near: set[str] = set()
    counts = pd.Series(dtype=np.int64)
    rows = 0
    for chunk in chunks:
        rows += len(chunk)
        wanted = _among(chunk["key"], exact)
        rest = loosely(chunk["key"][~wanted])
        near.update(rest[_among(rest, loose)].unique())
        if not wanted.any():
            continue
        counts = counts.add(chunk["key"][wanted].value_counts(), fill_value=0)
        # Past the first duplicate only the count matters, and a wrong key may match millions of labels.
        if counts.max() == 1:
            pieces.append(chunk[wanted].set_index("key"))
    if len(repeated := counts[counts > 1]):
        raise InputError(
            f"The labels have duplicate keys: {len(repeated):,} of these rows' values of {named} "
            f"{'has' if len(repeated) == 1 else 'have'} more than one label, {int(repeated.sum()):,} in all. "
            "Keep one label for each key, such as the latest, or name more columns with --labels-key."
        )
    if len({tuple(piece.dtypes) for piece in pieces}) > 1:
        pieces = [piece.astype(object) for piece in pieces]
    return _Found(pd.concat(pieces) if pieces else pd.DataFrame({"label": []}, dtype=float), rows, near)


def _among(keys: pd.Series, wanted: pa.Array) -> NDArray[np.bool_]:
    """pandas would convert each wanted key again for each chunk."""
    return np.asarray(pc.is_in(pa.array(keys), wanted), bool)


def _as_the_models(labels: pd.DataFrame, estimator: Any, options: ReadOptions) -> NDArray[Any]:
    if labels.shape[1] > 1:
        return np.column_stack([label_array(column.infer_objects()) for _, column in labels.items()])
    y, classes = label_array(labels.iloc[:, 0].infer_objects()), classes_of(estimator)
    return y if classes is None else respell(y, classes, options.classes)
