"""Reads a Parquet file's other columns apart from the model's, so that no fault in them stops the read."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from sensiflow.data.few_values import LONGEST_VALUE
from sensiflow.data.others import MOST_CARRIED, unreadable

_BATCH_ROWS = 1 << 15
_BUFFER_BYTES = 1 << 16
_DICTIONARY_BYTES = 1 << 17


class OtherColumns:
    """`keys` are the values that the file's folders give to all its rows."""

    def __init__(self, opened: Any, keys: dict[str, Any], names: list[str]) -> None:
        self._keys = keys
        metadata = pq.read_metadata(opened)
        leaves = {metadata.schema.column(at).path: at for at in range(metadata.num_columns)}
        self._leaves = {name: leaves[name] for name in names if name in leaves}
        self._file = pq.ParquetFile(
            opened,
            metadata=metadata,
            read_dictionary=list(self._leaves),
            buffer_size=_BUFFER_BYTES,
            pre_buffer=False,
            page_checksum_verification=True,
        )
        self._present = set(self._file.schema_arrow.names)
        self._batches: dict[str, Iterator[Any]] = {}
        self._held: dict[str, list[Any]] = {}

    def take(self, name: str, rows: int) -> Any:
        """The column's next rows, as a pandas array."""
        if name in self._keys or name not in self._present:
            return pd.Categorical([self._keys.get(name)]).repeat(rows)
        try:
            return self._next(name, rows).to_pandas().array
        except Exception:  # The run does not need this column, whatever is wrong with it.
            self._let_go(name)
            return unreadable(rows)

    def first(self, name: str, rows: int) -> Any:
        """The column's first rows and no more, so that the pages of a wide file do not pile up."""
        values = self.take(name, rows)
        self._let_go(name)
        return values

    def _let_go(self, name: str) -> None:
        self._batches[name], self._held[name] = iter(()), []

    def _next(self, name: str, rows: int) -> Any:
        """Batches of a dictionary end with each row group, so they do not line up with the model's."""
        if name not in self._batches:
            self._batches[name], self._held[name] = self._read(name, min(rows, _BATCH_ROWS)), []
        held = self._held[name]
        while sum(map(len, held)) < rows:
            held.append(next(self._batches[name]))
        whole = pa.chunked_array(held)
        self._held[name] = whole.slice(rows).chunks
        return whole.slice(0, rows)

    def _read(self, name: str, rows: int) -> Iterator[Any]:
        """Ends early where the column is nested or shows many values."""
        if name not in self._leaves or self._has_large_dictionary(name):
            return
        for batch in self._file.iter_batches(rows, columns=[name], use_threads=False):
            column = batch.column(name)
            if pa.types.is_dictionary(column.type) and _is_large(column.dictionary):
                return
            yield column

    def _has_large_dictionary(self, name: str) -> bool:
        """The footer tells this, which spares a wide file a page read for each column of measurements."""
        first = self._file.metadata.row_group(0).column(self._leaves[name])
        start = first.dictionary_page_offset
        return bool(start and first.data_page_offset - start > _DICTIONARY_BYTES)


def _is_large(dictionary: Any) -> bool:
    return len(dictionary) > MOST_CARRIED or dictionary.nbytes > MOST_CARRIED * LONGEST_VALUE
