"""Which kind of source a location is."""

from pathlib import PurePath
from typing import Any

from sensiflow.data.sources.csv import TextFile
from sensiflow.data.sources.excel import Workbook
from sensiflow.data.sources.source import Source
from sensiflow.errors import InputError
from sensiflow.locations import locate, raise_if_unreachable, shown
from sensiflow.models.signature import Signature
from sensiflow.options.reading import ReadOptions
from sensiflow.periods import Window

_OTHER_FORMATS = (".xls", ".ods", ".json", ".jsonl", ".npy", ".npz", ".feather", ".joblib", ".pkl", ".pickle")


def open_source(location: str, signature: Signature, options: ReadOptions, window: Window | None) -> Source:
    if options.query is not None:
        from sensiflow.data.sources.sql import Query

        return Query(location, options.query, window)
    system, path = locate(location)
    name = shown(location)
    suffix = PurePath(path).suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        return Workbook(system, path, name, signature, options)
    if suffix in (".db", ".sqlite", ".sqlite3"):
        raise InputError(f"{name} is a database. Say what to read from it with --query.")
    if suffix in _OTHER_FORMATS:
        raise InputError(
            f"{name} is not a table that Sensiflow reads. Give a CSV, TSV, Parquet or xlsx file."
        )
    if suffix in (".parquet", ".pq", ".parq") or (
        suffix not in (".csv", ".tsv") and _is_parquet(system, path, name)
    ):
        from sensiflow.data.sources.parquet import Parquet

        return Parquet(system, path, name)
    return TextFile(system, path, name, signature, options)


def _is_parquet(system: Any, path: str, name: str) -> bool:
    try:
        return bool(system.isdir(path) or system.cat_file(path, start=0, end=4)[:4] == b"PAR1")
    except OSError as error:
        raise_if_unreachable(error, name)
        return False
