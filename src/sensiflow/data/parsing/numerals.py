"""Reads numbers as people and spreadsheets write them, in a column that the model needs as numbers."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from sensiflow.data.parsing.spelling import NO_VALUE, TRUTH, plain
from sensiflow.errors import InputError

_OTHER_MARK = {".": ",", ",": "."}
_DIGITS = re.compile(r"[-+(]?(\d[\d.,' ]*\d)[-)]?")
_WRITTEN = re.compile(
    r"(?P<open>\()?(?P<sign>[-+])? ?(?P<prefix>[$€£¥₹]|[a-z]{3} )? ?(?P<inner>-)?"
    r"(?P<digits>\d(?:[\d.,' ]*\d)?|[.,]\d+)(?P<power>e[-+]?\d+)? ?(?P<unit>[^\d\s()-][^\s()-]{0,11})?(?P<close>[-)])?"
)
# These change the number's size, and only the training code knows whether 12% was 12 or 0.12.
_SCALES = ("%", "‰", "k", "m", "mn", "b", "bn")


def _grouped(mark: str) -> re.Pattern[str]:
    group = f"[{_OTHER_MARK[mark]}' ]"
    return re.compile(rf"(?:\d*|[1-9]\d{{0,2}}(?:{group}\d\d)*(?:{group}\d{{3}})+)(?:[{mark}]\d+)?")


_GROUPED = {mark: _grouped(mark) for mark in _OTHER_MARK}


def decimal_marks(cells: Iterable[str]) -> Counter[str]:
    """How many cells can be read with one decimal mark only. Those like 1,234 count as '?,' or '?.'."""
    votes: Counter[str] = Counter()
    for cell in cells:
        if ("," in cell or "." in cell) and (found := _DIGITS.fullmatch(plain(cell))):
            fits = [mark for mark, pattern in _GROUPED.items() if pattern.fullmatch(found[1])]
            if fits:
                votes[fits[0] if len(fits) == 1 else "?," if "," in cell else "?."] += 1
    return votes


def read_number(word: str, decimal: str) -> tuple[float, str] | None:
    """A plainly spelled word's value and unit."""
    found = _WRITTEN.fullmatch(
        word.replace("\N{MINUS SIGN}", "-").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    )
    if not found or not _GROUPED[decimal].fullmatch(found["digits"]):
        return (float(word), "") if word.lstrip("+-") in ("inf", "infinity") else None
    if bool(found["open"]) != (found["close"] == ")"):
        return None
    digits = re.sub(f"[{_OTHER_MARK[decimal]}' ]", "", found["digits"]).replace(",", ".")
    negative = found["close"] or "-" in (found["sign"], found["inner"])
    value = float(digits + (found["power"] or ""))
    return -value if negative else value, (found["prefix"] or found["unit"] or "").strip()


def as_numbers(column: pd.Series, name: str, table: str, decimal: str | None) -> tuple[pd.Series, list[str]]:
    """The column as numbers, with notes on what was not plainly one. Its index counts the table's rows."""
    codes, distinct = pd.factorize(column)
    if pd.api.types.infer_dtype(distinct) in ("boolean", "decimal", "empty"):
        return column.astype(float), []
    words = pd.Series(distinct).astype(str)
    plainly = words.str.replace(".", "|").str.replace(",", ".") if decimal == "," else words
    values = pd.to_numeric(plainly, errors="coerce").to_numpy(float, na_value=np.nan, copy=True)
    odd = {int(at): plain(words.iat[at]) for at in np.flatnonzero(np.isnan(values))}
    mark = decimal or ("," if decimal_marks(words).keys() & {",", "."} == {","} else ".")
    if mark == "," and decimal is None:
        return as_numbers(column, name, table, mark)
    notes: set[str] = set()
    units: set[str] = set()
    for at, word in odd.items():
        if word in NO_VALUE:
            notes.add(f"In '{name}', cells that are blank or mark a missing value were read as missing.")
        elif word in TRUTH:
            values[at] = TRUTH[word]
            notes.add(f"In '{name}', yes or true was read as 1, and no or false as 0.")
        elif (
            (number := read_number(word, mark))
            and number[1] not in _SCALES
            and len({*units, number[1]} - {""}) <= 1
        ):
            values[at] = number[0]
            units.add(number[1])
        else:
            raise _not_a_number(name, table, int(column.index[np.argmax(codes == at)]) + 1, word)
    if units - {""}:
        notes.add(f"In '{name}', the unit beside the numbers was left off.")
    whole = (
        (codes >= 0).all() and np.isfinite(values).all() and not words.str.contains(mark, regex=False).any()
    )
    numbers = np.append(values, np.nan)[codes]
    whole = whole and (values % 1 == 0).all() and np.abs(values).max() < 2**53
    return pd.Series(numbers.astype(np.int64) if whole else numbers, column.index), sorted(notes)


def _not_a_number(name: str, table: str, row: int, word: str) -> InputError:
    start = f"Column '{name}' of {table} must hold numbers, but data row {row:,} holds"
    if _DIGITS.fullmatch(word):
        return InputError(f"{start} one with another decimal mark. Give the file's mark with --decimal.")
    if any(read_number(word, mark) for mark in _GROUPED):
        return InputError(
            f"{start} one with a unit or scale of its own. Write them as the model was trained."
        )
    return InputError(
        f"{start} text. Correct the cell, or name the word with --missing if it stands for no value. "
        "If training turned such text into numbers, make that step part of the model."
    )
