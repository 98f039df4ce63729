"""The one definition of the options for reading a table."""

import re
from dataclasses import dataclass, field
from datetime import timedelta
from os import PathLike
from typing import Any, Literal

from sensiflow.errors import InputError
from sensiflow.periods import duration

ROLES = ("target", "time", "weight", "unit", "offset", "exposure")
"""The options that name a column. Those after the first two go with the rows, in `Dataset.beside`."""
LABEL_OPTIONS = ("labels", "labels_key", "labels_query", "labels_delay")
"""Those that bring labels from outside the table."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a table. Most files need only the target."""

    target: str | None = None
    """The column of labels, or several with commas between. In a file with no header, its position: 0 is the
    first, -1 the last. With --labels-key, it is a column of --labels."""

    weight: str | None = None
    """The column of sample weights."""

    unit: str | None = None
    """The column of ids (customer, household), where rows are not independent. For a ranker, the queries."""

    offset: str | None = None
    """The column of offsets that the model was trained with, as in init_score or base_margin."""

    exposure: str | None = None
    """The column of exposures, such as years insured, by which a model of counts is multiplied."""

    time: str | None = None
    """The column of times that places each row in a window."""

    query: str | None = None
    """A SQL query, where the data is a database URL. It may use :start and :end, the window's bounds."""

    labels: Any = field(default=None, repr=False)
    """Labels from outside the table. With --labels-key: a file, a folder, a URL, a database or env:VARIABLE.
    Without: a file with a label on each line."""

    labels_key: list[str] | None = None
    """The column, or the columns, that the table and --labels both have, and on which they are joined."""

    labels_query: str | None = None
    """A SQL query, where --labels is a database. It may use :start and :end, the window's bounds."""

    labels_delay: str | None = None
    """How long after a window's end its labels are due, such as 30d or 36h. Until then it is measured without.
    Each audit also audits again the earlier windows whose labels have come due."""

    classes: list[str] | None = None
    """The labels as the table spells them, in the order of the model's classes."""

    drop: list[str] | None = None
    """Columns to leave out, for a model that does not know its columns by name.
    It also keeps a column from being used to say where a fault lies."""

    header: bool | None = None
    """Whether the file has a line of column names. By default it must have one."""

    columns: list[str] | None = None
    """A name for each column of a file that has no header."""

    separator: str | None = None
    """The character between fields, or tab or space. By default, the one that fits."""

    decimal: Literal[".", ","] | None = None
    """The decimal mark. By default, the one that the numbers show."""

    missing: list[str] | None = None
    """More words that stand for a missing value."""

    date_order: Literal["day-first", "month-first"] | None = None
    """How to read a date such as 01/02/2025. By default, the order that the other dates show."""

    encoding: str = "utf-8"
    """The text file's encoding."""

    sheet: str | None = None
    """The workbook's sheet. By default, the first with the model's columns."""

    new_categories: bool = False
    """Measure even if a column holds none of the categories that the model knows."""

    def __post_init__(self) -> None:
        for name in ("classes", "drop", "columns", "missing", "labels_key"):
            if (words := getattr(self, name)) is not None:
                words = [words] if isinstance(words, str) else [str(word) for word in words]
                object.__setattr__(self, name, words[0].split(",") if len(words) == 1 else words)
        for name, choices in {"decimal": (".", ","), "date_order": ("day-first", "month-first")}.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"{name} is {value!r}, but must be '{choices[0]}' or '{choices[1]}'.")
        if self.labels_key:
            self._check_joined_labels()
        else:
            self._check_labels_in_order()

    @property
    def are_defaults(self) -> bool:
        # A frame of labels cannot be compared.
        return self.labels is None and self == ReadOptions()

    @property
    def delay(self) -> timedelta | None:
        return duration(self.labels_delay)

    def _check_joined_labels(self) -> None:
        if self.labels is None:
            raise InputError(
                "--labels-key is given, but no labels to join. Say where they are with --labels."
            )
        if self.labels_delay is not None and self.delay is None:
            raise InputError(
                f"labels_delay is {self.labels_delay!r}, but must be a duration such as '90m', '36h' or '30d'."
            )

    def _check_labels_in_order(self) -> None:
        is_file = isinstance(self.labels, str | PathLike | None)
        if self.labels_query is not None or self.labels_delay is not None or not is_file:
            raise InputError(
                "Labels from a query or a frame, or with a delay, are joined to the rows on a key. "
                "Give --labels, and name the column that both tables have with --labels-key."
            )
        if self.target is not None and self.labels is not None:
            raise InputError(
                "Both --target and --labels are given. Take the labels from one of them, "
                "or name the column to join the two tables on with --labels-key."
            )


def uses_bounds(query: str | None) -> bool:
    return re.search(r"(?<![:\w]):(start|end)\b", query or "") is not None
