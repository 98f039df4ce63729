"""Where models and tables lie, and the one definition of the options for reading a table."""

from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Literal

from sensiflow.errors import InputError, closest
from sensiflow.files import absolute_path
from sensiflow.passing import Unreachable, is_outage
from sensiflow.privacy import quote_error, scrub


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
    """Columns to leave out, for a model that does not know its columns by name."""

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


class OtherVersion(UserWarning):
    """The model was saved under another version of its library."""

    @classmethod
    def of(cls, library: str, saved: str, current: str) -> "OtherVersion":
        return cls(
            f"The model was saved with {library} {saved}, but {current} is installed. It may predict otherwise."
        )


def absolute(location: str | PathLike[str]) -> str:
    """A location that means the same in another working folder. A URL stays as it is."""
    text = fspath(location)
    return text if "://" in text else str(absolute_path(text))


def shown(location: str) -> str:
    """A location for messages."""
    return scrub(location) if "://" in location else Path(location).name


def locate(location: str) -> tuple[Any, str]:
    """The fsspec file system and the path of a file or folder that exists."""
    from fsspec.core import url_to_fs
    from fsspec.implementations.local import LocalFileSystem

    if "://" not in location:
        path = Path(absolute(location))
        if not path.exists():
            beside = [each.name for each in path.parent.glob(f"*{path.suffix}")]
            raise InputError(f"There is no file {location}.{closest(path.name, beside)}")
        return LocalFileSystem(), str(path)
    if location.lower().startswith(("http://", "https://")):
        from sensiflow.inputs.download import Download

        return (download := Download(location)), download.path
    try:
        system, inner = url_to_fs(location)
        system.info(inner)
    except ImportError as error:
        raise InputError(f"{scrub(location)} needs another package. {quote_error(error)}.") from None
    except ValueError as error:
        raise InputError(
            f"{scrub(location)} is not the URL of a file ({quote_error(error)}). "
            "If it is a database, say what to read with --query."
        ) from None
    except Exception as error:
        # Some file systems call a server that is down a missing file, and chain the real cause.
        if isinstance(error, FileNotFoundError | PermissionError) and not is_outage(error):
            raise InputError(f"There is no file {scrub(location)}, or it may not be read.") from None
        reason = quote_error(error.__cause__ or error)
        raise Unreachable(f"{scrub(location)} cannot be reached ({reason}).") from None
    return system, inner
