"""What text files and sheets share: gaps spelled as words, and rows that are no data."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pandas as pd

from sensiflow.data.parsing.layout import Layout, Rows
from sensiflow.data.parsing.spelling import plain
from sensiflow.data.sources.source import Selection, Source
from sensiflow.options.reading import ReadOptions

PANDAS_GAPS = {
    *("", "NA", "N/A", "n/a", "<NA>", "#NA", "#N/A", "#N/A N/A", "NULL", "null", "None"),
    *("NaN", "nan", "-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"),
}
"""The words that `pandas.read_csv` takes for missing, as its documentation lists them."""
_FOOTER = re.compile(r"(?:grand )?(?:totals?|sum):?|```|\(\d+ rows?(?: affected)?\)|\x1a")
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")


class Untyped(Source):
    typed = False

    @contextmanager
    def first_rows(self, positions: list[int]) -> Iterator[Callable[[int], Any]]:
        rows = self._first_rows()
        yield lambda at: np.array([self.meant(row[at]) for row in rows if at < len(row)], object)

    def meant(self, text: str) -> str:
        if text in PANDAS_GAPS or text in (self._options.missing or ()):
            return ""
        return text.replace(",", ".") if self.decimal == "," and _DECIMAL_COMMA.fullmatch(text) else text

    def _first_rows(self) -> Rows:
        return self._layout.body

    def _settle(self, layout: Layout, options: ReadOptions) -> None:
        self._layout, self._options = layout, options
        self.columns = layout.names
        self.named = options.header is not False or bool(options.columns)
        self.notes |= dict.fromkeys(layout.notes)

    def _missing_words(self, request: Selection) -> set[str] | dict[int, set[str]]:
        more = {"", *(self._options.missing or ())}
        usual = PANDAS_GAPS | more
        own = {at: (usual - set(known)) | more for at, known in request.texts.items()}
        if all(words == usual for words in own.values()):
            return usual
        return dict.fromkeys(range(len(self.columns)), usual) | own

    def _with_keys(self, chunk: pd.DataFrame, cells: pd.DataFrame, request: Selection) -> pd.DataFrame:
        """`cells` are the same rows, read once more as text, so that the keys change nothing in the rest."""
        keys = pd.DataFrame({label: cells[at] for label, at in request.key_labels.items()})
        gaps = keys.isin(PANDAS_GAPS | set(self._options.missing or ()))
        return pd.concat([chunk, keys.mask(gaps).reindex(chunk.index)], axis=1)

    def _tidy(self, chunks: Iterable[pd.DataFrame], request: Selection) -> Iterator[pd.DataFrame]:
        """Without the empty rows and a row of totals at the end."""
        filled = (
            each
            for each in (self._without(chunk, self._empty_rows(chunk, request), request) for chunk in chunks)
            if len(each)
        )
        for chunk, following in pairwise(chain(filled, [None])):
            assert chunk is not None
            if following is None and self._ends_in_footer(chunk):
                self.notes["The last row was left out, as it holds totals or a closing line."] = None
                chunk = self._without(chunk, np.arange(len(chunk)) == len(chunk) - 1, request)
            yield chunk[request.labels]

    def _ends_in_footer(self, chunk: pd.DataFrame) -> bool:
        first = chunk.iloc[:, 0]
        word = plain(first.iat[-1])
        seen_above = any(plain(row[0]) == word for row in self._layout.body[:-1])
        return bool(_FOOTER.fullmatch(word)) and not seen_above and (first == first.iat[-1]).sum() == 1

    def _without(self, chunk: pd.DataFrame, junk: Any, request: Selection) -> pd.DataFrame:
        """Drop rows, and give each column the type that it would have had without them."""
        if not junk.any():
            return chunk
        dropped, chunk = chunk[junk], chunk[~junk].copy(deep=False)
        for at in set(request.positions) - set(request.texts):
            column = chunk[at].infer_objects()
            if column.dtype.kind == "O" and dropped[at].map(type).eq(str).any():
                with suppress(ValueError, TypeError):
                    column = pd.to_numeric(
                        column.str.replace(self.decimal or ".", ".") if hasattr(column, "str") else column
                    )
            if column.dtype.kind == "f" and (column % 1 == 0).all() and column.abs().max() < 2**53:
                cells = [row[at] for row in self._layout.body[: len(chunk)] if at < len(row)]
                column = (
                    column if any(re.search("[.,eE]", cell) for cell in cells) else column.astype(np.int64)
                )
            chunk[at] = column
        return chunk

    def _empty_rows(self, chunk: pd.DataFrame, request: Selection) -> Any:
        empty = np.ones(len(chunk), bool)
        for label, column in chunk.items():
            if label in request.key_labels:
                continue
            empty[empty] = self._is_blank(column[empty], request)
            if not empty.any():
                break
        return empty

    def _is_blank(self, column: pd.Series, request: Selection) -> Any:
        return is_blank(column)


def is_blank(column: pd.Series) -> Any:
    if column.dtype.kind == "S" or (len(column) and isinstance(column.iat[0], bytes)):
        return np.isin(column.to_numpy().astype("S1"), (b"", b" "))
    return column.isna().to_numpy()
