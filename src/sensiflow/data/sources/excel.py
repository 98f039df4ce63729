"""Excel workbooks, of which one sheet is read whole."""

from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from typing import Any

import pandas as pd

from sensiflow.data.parsing.layout import HEAD_ROWS, Rows, expected_names, find_layout, fit
from sensiflow.data.sources.source import Selection
from sensiflow.data.sources.untyped import Untyped
from sensiflow.errors import InputError, listed
from sensiflow.extras import require
from sensiflow.locations import raise_if_unreachable
from sensiflow.models.signature import Signature
from sensiflow.options.reading import ReadOptions
from sensiflow.privacy import describe_error


class Workbook(Untyped):
    def __init__(self, system: Any, path: str, name: str, signature: Signature, options: ReadOptions) -> None:
        super().__init__(name)
        require("openpyxl", "excel", "An Excel workbook")
        try:
            self._book = pd.ExcelFile(BytesIO(system.cat_file(path)), engine="openpyxl")
            sheets = [sheet for sheet in self._book.sheet_names if options.sheet in (None, sheet)]
            heads = {sheet: self._head(sheet) for sheet in sheets}
        except Exception as error:
            raise_if_unreachable(error, name)
            raise InputError(
                f"{name} cannot be read as a workbook ({describe_error(error)}). Save it again."
            ) from None
        if not heads:
            raise InputError(
                f"{name} has no sheet '{options.sheet}'. It has {listed(self._book.sheet_names)}."
            )
        expected = expected_names(signature, options)
        self._sheet = max(heads, key=lambda sheet: fit(heads[sheet], expected))
        if len(heads) > 1:
            self.notes[f"Read the sheet '{self._sheet}'; --sheet chooses another."] = None
        self._settle(find_layout(heads[self._sheet], signature, options, name), options)
        self.decimal = options.decimal

    def chunks(self, request: Selection) -> Iterator[pd.DataFrame]:
        frame = self._body(
            dtype=dict.fromkeys(request.texts, str) | dict.fromkeys(request.others, object),
            na_values=self._missing_words(request),
            keep_default_na=False,
        )
        if request.keys:
            frame = self._with_keys(frame, self._body(dtype=str, na_filter=False), request)
        return self._tidy([frame], request)

    def close(self) -> None:
        self._book.close()

    def _body(self, **how: Any) -> pd.DataFrame:
        frame: pd.DataFrame = pd.read_excel(
            self._book, self._sheet, header=None, skiprows=self._layout.start, **how
        )
        return frame.reindex(columns=range(len(self.columns)))

    def _head(self, sheet: str) -> Rows:
        cells = pd.read_excel(self._book, sheet, header=None, nrows=HEAD_ROWS, dtype=object, na_filter=False)
        return [[str(cell) for cell in row] for row in islice(cells.to_numpy(), HEAD_ROWS)]
