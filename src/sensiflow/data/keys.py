"""Spells the keys that join labels to rows, alike from whichever source they came."""

from collections.abc import Sequence
from functools import partial, reduce
from unicodedata import normalize

import numpy as np
import pandas as pd

from sensiflow.errors import InputError

_TEXT = "string[pyarrow]"
_BETWEEN_COLUMNS = "\x1f"
# Three zeros after a mark may be thousands.
_WHOLE = r"^(-?\d+)[.,](?:00?|0{4,})$"
_ROUNDED = r"-?\d(?:[.,]\d+)?[eE]\+\d+"
_COMPOSED = partial(normalize, "NFC")
_TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d.*"


def spelled_keys(columns: Sequence[tuple[str, pd.Series]], table: str) -> pd.Series:
    """One text for each row, from the named columns of its key. It is missing where any part is."""
    parts = (_spelled(column, name, table) for name, column in columns)
    return reduce(lambda key, part: key + _BETWEEN_COLUMNS + part, parts)


def loosely(keys: pd.Series) -> pd.Series:
    """The same for keys that differ in case, leading zeros or punctuation. It only ever explains a mismatch."""
    bare = keys.str.lower().str.replace(r"[-_.,' ]", "", regex=True)
    return bare.str.replace(f"(^|{_BETWEEN_COLUMNS})0+", r"\1", regex=True)


def _spelled(column: pd.Series, name: str, table: str) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    if column.dtype.kind == "f":
        numbers = column.to_numpy(getattr(column.dtype, "numpy_dtype", column.dtype), na_value=np.nan)
        if (np.abs(numbers) >= 2.0 ** (np.finfo(numbers.dtype).nmant + 1)).any():
            raise _digits_lost(name, table)
        column = pd.Series(numbers.astype(np.float64), column.index)
    words = column.astype(_TEXT).str.strip()
    if column.dtype.kind in "iu":
        return words
    if words.str.fullmatch(_ROUNDED).any():
        raise _digits_lost(name, table)
    words = words.str.replace(_WHOLE, r"\1", regex=True)
    if (accented := words.str.contains(r"[^ -~]").fillna(False).to_numpy(bool)).any():
        words = words.mask(accented, words.where(accented).map(_COMPOSED, na_action="ignore"))
    if (timed := words.str.fullmatch(_TIME).fillna(False).to_numpy(bool)).any():
        words = words.mask(timed, _as_times(words.where(timed)))
    return words.mask(words.fillna("") == "")


def _as_times(words: pd.Series) -> pd.Series:
    """In UTC, with a midnight as its bare date, since a day is saved in both ways."""
    times = pd.to_datetime(words, format="ISO8601", utc=True, errors="coerce").dt.tz_localize(None)
    spelled = times.dt.as_unit("us").astype(_TEXT)
    return spelled.str.replace(r"(?: 00:00:00)?(?:\.0+)?$|(\.\d*[1-9])0+$", r"\1", regex=True).fillna(words)


def _digits_lost(name: str, table: str) -> InputError:
    return InputError(
        f"The key '{name}' of {table} holds numbers that were rounded, as a spreadsheet or a floating-point "
        "column does to long ids. Save the key as text or as whole numbers."
    )
