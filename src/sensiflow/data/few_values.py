"""Spells the values of a column that has few, alike from whichever source they came."""

import re
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

MOST_VALUES = 100
LONGEST_VALUE = 100
FIRST_ROWS = 1000
"""How many rows are looked at to rule a column out cheaply."""

_WHOLE = re.compile(r"(0|-?[1-9]\d*)\.0+")
_TIME = re.compile(r"(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([T ]\d\d?:.*)?|\d\d?:\d\d:\d\d.*")
# A database stores neither a zero byte nor half of a surrogate pair.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def few_values(column: Any) -> pd.Categorical | None:
    """A NumPy or pandas array as sorted categories of text, in which 3, 3.0 and '3.0' are all '3'.

    None if it has no values or too many, or holds times, bytes, nested values or long text.
    """
    if column.ndim != 1 or column.dtype.kind in "mMcSV":
        return None
    try:
        if len(column) > FIRST_ROWS and len(pd.unique(column[:FIRST_ROWS])) > MOST_VALUES + 1:
            return None
        codes, distinct = pd.factorize(column)
    except (TypeError, ValueError, NotImplementedError):  # Nested values have no hash.
        return None
    if len(distinct) > MOST_VALUES:
        return None
    words = [_spelled(value) for value in np.asarray(distinct, _plain_type(distinct))]
    categories = sorted({word for word in words if word})
    if None in words or all(map(_TIME.fullmatch, categories)):
        return None
    places = np.array([*(categories.index(word) if word else -1 for word in words), -1], np.int8)
    return pd.Categorical.from_codes(places[codes], pd.Index(categories, dtype=object), validate=False)


def _plain_type(values: Any) -> Any:
    """As a Python number, a float32 of 0.1 would be spelled 0.10000000149."""
    dtype = getattr(values.dtype, "categories", values).dtype
    return getattr(dtype, "numpy_dtype", None) if dtype.kind == "f" else object


def _spelled(value: Any) -> str | None:
    """Empty for a blank, which a text file cannot tell from a missing value. None for what is unfit."""
    if isinstance(value, str):
        return _spelled_text(str(value))
    if isinstance(value, int | np.integer | np.bool_):
        return str(value)
    if isinstance(value, Decimal):
        return _spelled(float(value))
    if isinstance(value, float | np.floating):
        return str(int(value)) if float(value).is_integer() and abs(float(value)) < 2**63 else str(value)
    return None


def _spelled_text(text: str) -> str | None:
    if len(text) > LONGEST_VALUE or _UNSTORABLE.search(text):
        return None
    if text.lower() in ("true", "false"):
        return text.capitalize()
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else text
