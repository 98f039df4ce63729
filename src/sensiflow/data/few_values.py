"""Spells the values of a column that has few, alike from whichever source they came."""

import re
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MOST_VALUES = 100
LONGEST_VALUE = 100
FIRST_ROWS = 1000
"""How many of a table's rows are looked at to choose the columns that are worth reading."""
UNFIT = "?" * (LONGEST_VALUE + 1)
"""The spelling of every value that cannot be named. No other is as long."""

_ROWS_FOR_A_VALUE = 4
_WHOLE = re.compile(r"(0|-?[1-9]\d*)\.0+")
_TIME = re.compile(r"(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([T ]\d\d?:.*)?|\d\d?:\d\d:\d\d.*")
# A database stores neither a zero byte nor half of a surrogate pair.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def few_values(column: Any) -> pd.Categorical | None:
    """A NumPy or pandas array as sorted categories of text, in which 3, 3.0 and '3.0' are all '3'.

    None if it has no values or too many, or holds times, bytes, nested values or long text.
    """
    # One more than the limit, for a blank.
    if (found := factorized(column, MOST_VALUES + 1)) is None:
        return None
    codes, distinct = found
    words = [spelled(value) for value in distinct]
    categories = sorted(set(words) - {""})
    if not 0 < len(categories) <= MOST_VALUES or UNFIT in categories or all(map(_TIME.fullmatch, categories)):
        return None
    places = np.array([*(categories.index(word) if word else -1 for word in words), -1], np.int8)
    return pd.Categorical.from_codes(places[codes], pd.Index(categories, dtype=object), validate=False)


def factorized(column: Any, most: int) -> tuple[NDArray[np.intp], NDArray[Any]] | None:
    """Each row's code, with -1 for a gap, and the distinct values. None for over `most`, or an unfit type."""
    if column.ndim != 1 or column.dtype.kind in "mMcSV":
        return None
    glance = _ROWS_FOR_A_VALUE * most
    try:
        if len(column) > 2 * glance and len(pd.factorize(column[:glance])[1]) > most:
            return None
        codes, distinct = pd.factorize(column)
        return (codes, np.asarray(distinct, _plain_type(distinct))) if len(distinct) <= most else None
    except Exception:  # Nested values, undecodable text and a library's own types each fail in their own way.
        return None


def spelled(value: Any) -> str:
    """Empty for a blank, which a text file cannot tell from a missing value."""
    if isinstance(value, str):
        return _spelled_text(str(value))
    if isinstance(value, Decimal):
        value = float(value)
    if isinstance(value, float | np.floating):
        return str(int(value)) if float(value).is_integer() and abs(float(value)) < 2**63 else str(value)
    return str(value) if isinstance(value, int | np.integer | np.bool_) else UNFIT


def _spelled_text(text: str) -> str:
    if len(text) > LONGEST_VALUE or _UNSTORABLE.search(text):
        return UNFIT
    if text.lower() in ("true", "false"):
        return text.capitalize()
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else text


def _plain_type(values: Any) -> Any:
    """As a Python number, a float32 of 0.1 would be spelled 0.10000000149."""
    dtype = getattr(values.dtype, "categories", values).dtype
    return getattr(dtype, "numpy_dtype", None) if dtype.kind == "f" else object
