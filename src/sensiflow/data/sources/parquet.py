"""Parquet files and folders, read a batch at a time and only in the chosen columns."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from glob import escape
from itertools import product
from pathlib import PurePosixPath
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from fsspec.implementations.local import LocalFileSystem

from sensiflow.data.few_values import FIRST_ROWS
from sensiflow.data.sources.parquet_others import OtherColumns
from sensiflow.data.sources.source import Selection, Source, chunk_rows
from sensiflow.errors import InputError
from sensiflow.locations import raise_if_unreachable
from sensiflow.privacy import describe_error

_BUFFER_BYTES = 1 << 18
_BUFFERS_BYTES = 64 << 20
_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}


class Parquet(Source):
    def __init__(self, system: Any, path: str, name: str) -> None:
        super().__init__(name)
        with self._reading():
            self._dataset = ds.dataset(
                path,
                filesystem=None if isinstance(system, LocalFileSystem) else system,
                format="parquet",
                partitioning=ds.HivePartitioning.discover(infer_dictionary=True),
            )
            if system.isdir(path):
                _refuse_versioned(system, path, self._dataset.files, name)
        if not self._dataset.files:
            raise InputError(f"The folder {name} holds no Parquet files.")
        self.columns = tuple(
            name for name in self._dataset.schema.names if not name.startswith("__index_level_")
        )

    def chunks(self, request: Selection) -> Iterator[pd.DataFrame]:
        names, positions = [self.columns[at] for at in request.positions], pd.Index(request.positions)
        exact = {label: self.columns[at] for label, at in request.key_labels.items()}
        read = list(dict.fromkeys([*names, *exact.values()]))
        with self._reading():
            for fragment in self._fragments():
                keys = ds.get_partition_keys(fragment.partition_expression)
                with self._others(fragment, request.others) as others:
                    for batch in self._batches(fragment, [name for name in read if name not in keys]):
                        frame = _as_frame(batch, read)
                        for name in set(read) - set(frame.columns):
                            frame[name] = self._partition_column(name, keys, len(frame), fragment.path)
                        more: dict[Any, Any] = {
                            label: _with_all_digits(batch, frame, name) for label, name in exact.items()
                        }
                        frame = frame if frame.columns.tolist() == names else frame[names]
                        frame.columns = positions
                        more |= {at: others.take(self.columns[at], len(frame)) for at in request.others}
                        yield pd.concat([frame, pd.DataFrame(more, frame.index)], axis=1) if more else frame
        pa.default_memory_pool().release_unused()

    @contextmanager
    def first_rows(self, positions: list[int]) -> Iterator[Callable[[int], Any]]:
        with self._reading():
            fragments = self._fragments()
            fragment = next((each for each in fragments if each.metadata.num_rows), fragments[0])
            rows = min(FIRST_ROWS, fragment.metadata.num_rows)
            with self._others(fragment, positions) as others:
                yield lambda at: others.first(self.columns[at], rows)

    def _fragments(self) -> list[Any]:
        return sorted(self._dataset.get_fragments(), key=lambda each: each.path)

    @contextmanager
    def _others(self, fragment: Any, positions: Sequence[int]) -> Iterator[Any]:
        """None where no column is asked for, which spares opening the file again."""
        if not positions:
            yield None
            return
        keys = ds.get_partition_keys(fragment.partition_expression)
        with self._dataset.filesystem.open_input_file(fragment.path) as opened:
            yield OtherColumns(opened, keys, [self.columns[at] for at in positions])

    def _batches(self, fragment: Any, names: list[str]) -> Iterator[pa.RecordBatch]:
        # Without a buffer size, Arrow loads a whole row group, which may be the whole table.
        buffer = min(_BUFFER_BYTES, _BUFFERS_BYTES // max(len(names), 1))
        with self._dataset.filesystem.open_input_file(fragment.path) as opened:
            file = pq.ParquetFile(
                opened, buffer_size=buffer, pre_buffer=False, page_checksum_verification=True
            )
            physical = (file.schema.column(at) for at in range(len(file.schema)))
            self.instants = {each.path for each in physical if each.physical_type == "INT96"}
            present = set(file.schema_arrow.names)
            yield from file.iter_batches(
                chunk_rows(len(names)), columns=[name for name in names if name in present]
            )

    def _partition_column(self, name: str, keys: dict[str, Any], rows: int, path: str) -> Any:
        partitioning = self._dataset.partitioning
        if name not in partitioning.schema.names or not pa.types.is_dictionary(
            partitioning.schema.field(name).type
        ):
            raise InputError(
                f"{path.rpartition('/')[2]} in {self.name} has no column '{name}', as the other files do."
            )
        known = partitioning.dictionaries[partitioning.schema.get_field_index(name)].to_pylist()
        return pd.Categorical([keys.get(name)], categories=known).repeat(rows)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise_if_unreachable(error, self.name)
            raise InputError(
                f"{self.name} cannot be read as Parquet. It is cut short or damaged, or holds something else "
                f"({describe_error(error)}). Copy or write it again."
            ) from None


def _as_frame(batch: pa.RecordBatch, names: list[str]) -> pd.DataFrame:
    frame: pd.DataFrame = batch.to_pandas(split_blocks=True)
    index = [name for name in frame.index.names if name in names and name not in frame.columns]
    return frame.reset_index(index) if index else frame


def _with_all_digits(batch: pa.RecordBatch, frame: pd.DataFrame, name: str) -> Any:
    """pandas makes floats of whole numbers with a gap."""
    in_file = name in batch.schema.names
    return (batch[name].to_pandas(integer_object_nulls=True) if in_file else frame[name]).array


def _refuse_versioned(system: Any, path: str, files: list[str], name: str) -> None:
    """Such a table's log says which files count. The folder may be the table, a part of it, or lie above it."""
    folders = {
        folder for file in [f"{path}/_", *files[:1], *files[-1:]] for folder in PurePosixPath(file).parents
    }
    for folder, (log, kind) in product(sorted(folder for folder in folders if folder.name), _LOGS.items()):
        with suppress(OSError):  # A folder above may be closed to us.
            if system.glob(f"{escape(str(folder))}/{log}"):
                raise InputError(
                    f"{name} holds files of a {kind} table, where removed rows lie beside the live ones. Read it "
                    "with that format's library and pass the frame, query it with --query, or export it to Parquet."
                )
