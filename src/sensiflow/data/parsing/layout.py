"""Finds the table in the first rows of a text file or a sheet. The model's columns tell the header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from sensiflow import limits
from sensiflow.data.parsing.spelling import NO_VALUE, plain, plain_name
from sensiflow.errors import InputError
from sensiflow.models.signature import Signature
from sensiflow.options.reading import ROLES, ReadOptions

HEAD_ROWS = 100
Rows = Sequence[Sequence[str]]
# In a row of units, a dash stands for a number without one.
_GAPS = NO_VALUE - {"-"}
_NUMBER = re.compile(r"\s*[-+]?(?:\d[\d.,]*|[.,]\d+)(?:[eE][-+]?\d+)?\s*")


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]
    start: int
    """How many rows lie above the first row of data."""
    body: Rows
    """The first rows of data."""
    notes: tuple[str, ...] = ()


def expected_names(signature: Signature, options: ReadOptions) -> set[str]:
    named = (
        *(signature.names or ()),
        *(getattr(options, role) for role in ROLES),
        *str(options.target or "").split(","),
        *(options.labels_key or ()),
    )
    return {plain_name(name) for name in named if name and not re.fullmatch(r"-?\d+", name)}


def fit(rows: Rows, expected: set[str]) -> tuple[int, float]:
    """How well a way of splitting the file does: the names found on one row, then the rows of one width."""
    width, count = _usual_width(rows)
    found, fields = max(((_found(row, expected), len(row)) for row in _candidates(rows)), default=(0, 0))
    splits = width > 1 and (fields > 1 or not found)
    return found, round(count / sum(map(_filled, rows)), 1) if splits else 0


def find_layout(rows: Rows, signature: Signature, options: ReadOptions, table: str) -> Layout:
    width, _ = _usual_width(rows)
    if not width:
        raise InputError(f"{table} is empty. It must hold a table: export it again.")
    limits.refuse_past(limits.COLUMNS, width, "columns")
    if options.header is False or (options.columns and not options.header):
        return _headless(rows, width, options, table)
    at = _header_row(rows, width, expected_names(signature, options))
    body = [row for row in rows[at + 1 :] if _filled(row)]
    named = _found(rows[at], expected_names(signature, options)) > 0
    if not options.header and not named and _is_data(rows[at], body):
        raise InputError(
            f"{table} seems to have no header: its first row looks like data. Give --no-header if it has the "
            "model's columns in order, or name its columns with --columns. If it has one, give --header."
        )
    header = list(options.columns or rows[at])
    if body and len(header) > 1 and all(len(row) == len(header) + 1 and row[-1].strip() for row in body):
        header.insert(0, "")  # R writes row names without a name of their own.
    notes = ["The text above the header was left out."] if any(map(_filled, rows[:at])) else []
    if any(len(row) < len(header) - (not header[-1]) for row in body[:-1]):
        notes.append("Some rows have fewer fields than the header. Their last columns were read as missing.")
    start = at + 1
    if len(body) > 3 and start < len(rows) and _is_units(rows[start], body[1:]):
        start, body = start + 1, body[1:]
        notes.append("The row below the header was left out, as it holds no numbers, like a row of units.")
    names = [name if name.strip() else f"Unnamed: {at}" for at, name in enumerate(header)]
    return Layout(_numbered(names, signature), start, body, tuple(notes))


def _headless(rows: Rows, width: int, options: ReadOptions, table: str) -> Layout:
    start = next(at for at, row in enumerate(rows) if len(row) == width and _filled(row))
    start = start if all(sum(map(bool, row)) <= 1 for row in rows[:start]) else 0
    body = [row for row in rows[start:] if _filled(row)]
    trailing = not any(row[-1].strip() for row in body)
    if options.columns and len(options.columns) not in (width, width - trailing):
        raise InputError(
            f"--columns gives {len(options.columns):,} names, but {table} has {width - trailing:,} columns."
        )
    names = options.columns or [f"x{at}" for at in range(width - trailing)]
    if options.columns and [plain(cell) for cell in rows[start][: len(names)]] == [
        plain(name) for name in names
    ]:
        start, body = start + 1, body[1:]
    return Layout(tuple(names), start, body)


def _filled(row: Sequence[str]) -> bool:
    return any(cell.strip() for cell in row)


def _usual_width(rows: Rows) -> tuple[int, int]:
    widths = Counter(len(row) for row in rows if _filled(row))
    return max(widths.items(), key=lambda pair: (pair[1] * min(pair[0], 3), pair[0]), default=(0, 0))


def _candidates(rows: Rows) -> Rows:
    """The rows down to the first that is mostly numbers, since a header lies above those."""
    above = len(list(takewhile(lambda row: 2 * _numbers(row) <= max(len(row), 4), rows)))
    return rows[: above + 1]


def _found(row: Sequence[str], expected: set[str]) -> int:
    return len(expected.intersection(map(plain_name, row))) if expected else 0


def _numbers(row: Sequence[str]) -> int:
    return sum(1 for cell in row if _NUMBER.fullmatch(cell))


def _header_row(rows: Rows, width: int, expected: set[str]) -> int:
    used = {at for row in rows if len(row) >= width - 1 for at, cell in enumerate(row) if cell.strip()}
    # Only a saved index may lack its name.
    full = [
        len(row) >= width - 1 and all(row[at].strip() for at in used if 0 < at < len(row)) and _filled(row)
        for row in rows
    ]
    full = [is_full and (len(row) > 1 or width == 1) for is_full, row in zip(full, rows, strict=True)]
    found = [_found(row, expected) for row in _candidates(rows)]
    if any(found):
        return max(range(len(found)), key=lambda at: (found[at], full[at]))
    first = next(at for at, row in enumerate(rows) if _filled(row))
    at = full.index(True) if any(full) else first
    if _is_data(rows[at], rows[at + 1 :]):
        wide = [above for above in range(at) if len(rows[above]) == width and _filled(rows[above])]
        return wide[-1] if wide else at
    is_group_row = len(set(rows[at])) < len(rows[at]) and full[at + 1 : at + 2] == [True]
    return at + 1 if is_group_row and not _is_data(rows[at + 1], rows[at + 2 :]) else at


def _is_data(row: Sequence[str], below: Rows) -> bool:
    named = [cell.strip() for cell in row if cell.strip()]
    counted = list(takewhile(lambda pair: pair[1] == str(pair[0]), enumerate(named)))
    if len(counted) >= max(2, len(named) - 1):
        return False  # As pandas names the columns of an array.
    again = any(
        cell.strip() and cell == other for each in below for cell, other in zip(row, each, strict=False)
    )
    return again or 2 * _numbers(row) > len(named)


def _is_units(row: Sequence[str], below: Rows) -> bool:
    if _numbers(row):
        return False
    columns = [[each[at] for each in below if at < len(each) and each[at].strip()] for at in range(len(row))]
    numeric = [bool(cells) and _numbers(cells) == len(cells) for cells in columns]
    worded = any(
        is_numeric and plain(cell) not in _GAPS for cell, is_numeric in zip(row, numeric, strict=True)
    )
    return worded and not any(cell in cells for cell, cells in zip(row, columns, strict=True))


def _numbered(names: list[str], signature: Signature) -> tuple[str, ...]:
    """A repeated name as pandas numbers it, if the model was trained so."""
    known, seen = set(signature.names or ()), Counter[str]()
    numbered = []
    for name in names:
        numbered.append(f"{name}.{seen[name]}" if seen[name] and f"{name}.{seen[name]}" in known else name)
        seen[name] += 1
    return tuple(numbered)
