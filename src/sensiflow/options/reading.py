"""The one definition of the options for reading a table."""

from dataclasses import dataclass
from typing import Literal

from sensiflow.errors import InputError

ROLES = ("target", "time", "weight", "unit")
"""The options that name a column. Those after the first two go with the rows, in `Dataset.beside`."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a table. Most files need only the target."""

    target: str | None = None
    """The column of labels. In a file with no header, its position: 0 is the first, -1 the last."""

    weight: str | None = None
    """The column of sample weights."""

    unit: str | None = None
    """The column of ids (customer, household), where rows are not independent."""

    time: str | None = None
    """The column of times that places each row in a window."""

    query: str | None = None
    """A SQL query, where the data is a database URL. It may use :start and :end, the window's bounds."""

    labels: str | None = None
    """A file with a label on each line, where the table has no column of labels."""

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
        for name in ("classes", "drop", "columns", "missing"):
            if (words := getattr(self, name)) is not None:
                words = [words] if isinstance(words, str) else [str(word) for word in words]
                object.__setattr__(self, name, words[0].split(",") if len(words) == 1 else words)
        for name, choices in {"decimal": (".", ","), "date_order": ("day-first", "month-first")}.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"{name} is {value!r}, but must be '{choices[0]}' or '{choices[1]}'.")
        if self.target is not None and self.labels is not None:
            raise InputError("Both --target and --labels are given. Take the labels from one of them.")
