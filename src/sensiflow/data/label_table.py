"""Reads a table of keys and labels, from any source that rows may come from."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from os import PathLike, fspath
from typing import Any

import pandas as pd

from sensiflow.data.arrow import is_arrow_like, to_arrow
from sensiflow.data.conform import is_text
from sensiflow.data.header import NAMELESS, Header
from sensiflow.data.keys import spelled_keys
from sensiflow.data.label_spelling import classes_of, most_classes
from sensiflow.data.parsing.numerals import as_numbers
from sensiflow.data.roles import target_names
from sensiflow.data.sources.opening import open_source
from sensiflow.data.sources.source import Selection, Source
from sensiflow.errors import InputError, listed
from sensiflow.models.signature import Signature
from sensiflow.options.reading import ReadOptions
from sensiflow.options.references import resolve
from sensiflow.periods import Window


class UnreadableLabels(InputError):
    """The source as a whole is at fault, so no other window would fare better."""


class _Frame(Source):
    def __init__(self, table: Any, key: list[str]) -> None:
        super().__init__("the table of labels")
        if is_arrow_like(table):
            table = to_arrow(table).to_pandas(integer_object_nulls=True)
        if not isinstance(table, pd.DataFrame | pd.Series):
            raise InputError(
                f"labels is a {type(table).__name__}, but must be a frame with the key and the label, "
                "or a location. Give labels that are in the order of the rows as y."
            )
        frame = pd.DataFrame(table)
        in_index = [name for name in frame.index.names if name in key and name not in frame]
        self._frame = frame.reset_index(in_index) if in_index else frame
        self.columns = tuple(map(str, self._frame.columns))

    def chunks(self, request: Selection) -> Iterator[pd.DataFrame]:
        places = [*request.positions, *request.keys]
        yield self._frame.iloc[:, places].set_axis(request.labels, axis=1)


@dataclass(frozen=True, eq=False, repr=False)
class LabelTable:
    options: ReadOptions
    estimator: Any

    def chunks(self, window: Window | None) -> Iterator[pd.DataFrame]:
        """Frames with the column `key`, and then the labels'. A query gets the window's bounds."""
        try:
            with closing(self._open(window)) as table:
                yield from self._read(table)
        except InputError as error:
            # The readers are the data's, and name its option.
            cause = str(error).replace("--query, the data", "--query, --labels")
            raise UnreadableLabels(
                f"The labels cannot be read. {cause.replace('--query', '--labels-query')}"
            ) from None

    def _open(self, window: Window | None) -> Source:
        given, key = self.options, self.options.labels_key or []
        location = resolve(given.labels)
        if not isinstance(location, str | PathLike):
            return _Frame(location, key)
        # The data's separator, header and sheet say nothing of another file.
        options = ReadOptions(
            target=given.target,
            query=given.labels_query,
            header=True,
            encoding=given.encoding,
            decimal=given.decimal,
            missing=given.missing,
        )
        signature = Signature(names=tuple(key), texts=set(range(len(key))))
        return open_source(fspath(location), signature, options, window)

    def _read(self, table: Source) -> Iterator[pd.DataFrame]:
        header = Header(table.columns, table.name)
        keys = [_key_position(header, name, table.typed) for name in self.options.labels_key or ()]
        targets = self._target_positions(header, keys)
        classes = classes_of(self.estimator) if len(targets) == 1 else None
        known = [] if classes is None else self.options.classes or classes.tolist()
        worded = any(isinstance(each, str) for each in known)
        are_numbers = len(targets) > 1 or not most_classes(self.estimator)
        request, count = Selection(targets, {targets[0]: known} if worded else {}, keys=keys), 0
        for chunk in table.chunks(request):
            chunk.index = pd.RangeIndex(count, count := count + len(chunk))
            columns = [(table.columns[at], chunk[label]) for label, at in request.key_labels.items()]
            found = {"key": spelled_keys(columns, table.name)}
            for at in targets:
                labels = chunk[at]
                if is_text(labels.dtype) and are_numbers:
                    labels = labels.mask(labels.isin(self.options.missing or ()))
                    labels = as_numbers(labels, table.columns[at], table.name, table.decimal)[0]
                found[f"label {at}"] = labels
            yield pd.DataFrame(found)

    def _target_positions(self, header: Header, keys: list[int]) -> list[int]:
        if targets := [header.require(name, "--target") for name in target_names(header, self.options)]:
            if set(targets) & set(keys):
                raise InputError("--target and --labels-key name the same column. Name the label's column.")
            return targets
        rest = {at: name for at, name in enumerate(header.names) if not NAMELESS.fullmatch(name)}
        rest = {at: name for at, name in rest.items() if at not in keys}
        if len(rest) != 1:
            found = f"the columns {listed(rest.values(), 8)}" if rest else "no column"
            raise InputError(
                f"Beside the key, {header.table} has {found}. It must have a column of labels: "
                "name that with --target."
            )
        return list(rest)


def _key_position(header: Header, name: str, typed: bool) -> int:
    if (position := header.find(name)) is not None:
        return position
    # What passes for a text file's header may be a row of keys.
    hint = f"It has {listed(header.names, 8)}." if typed else "It needs a header that names the key."
    raise InputError(f"{header.table} has no column '{name}', which --labels-key names. {hint}")
