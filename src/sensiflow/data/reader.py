"""What reading a table takes, whether it lies in a file, in a database or in memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import pandas as pd
from numpy.typing import NDArray

from sensiflow.data.beside import weights
from sensiflow.data.dataset import KEY, Dataset
from sensiflow.data.keys import spelled_keys
from sensiflow.data.label_spelling import label_array
from sensiflow.data.parsing.times import TimeReader
from sensiflow.data.roles import Roles
from sensiflow.errors import InputError

T = TypeVar("T")


class Reader:
    name: str
    """What messages call the table."""
    roles: Roles

    def read(self, consume: Callable[[Iterator[pd.DataFrame]], T]) -> T:
        """Pass chunks to `consume`. Their index counts the table's rows, and their columns are labelled by position."""
        raise NotImplementedError

    def times(self, position: int) -> TimeReader:
        raise NotImplementedError

    def rows(self, chunks: Iterable[pd.DataFrame], strict: bool) -> tuple[Any, Dataset | None]:
        """What the engine calls, and the checked rows of these chunks, or None where they hold none.

        `strict` refuses a file's column of which the model knows no category.
        """
        raise NotImplementedError

    def close(self) -> None:
        """Let go of a connection."""

    def _beside(self, column: Callable[[int], pd.Series]) -> dict[str, NDArray[Any]]:
        found = {role: label_array(column(at)) for role, at in self.roles.beside.items()}
        return found | {"weight": weights(found["weight"])} if "weight" in found else found

    def _keys(self, columns: list[tuple[str, pd.Series]]) -> dict[str, NDArray[Any]]:
        return {KEY: spelled_keys(columns, self.name).to_numpy(object, na_value=None)} if columns else {}

    def _check_count(self, labels: pd.Series | None, rows: int) -> None:
        if labels is not None and len(labels) != rows:
            raise InputError(f"--labels holds {len(labels):,} labels, but {self.name} has {rows:,} rows.")
