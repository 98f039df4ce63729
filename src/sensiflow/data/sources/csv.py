"""CSV files and their relatives: pandas reads them, once the table in them is found."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import IO, Any

import pandas as pd

from sensiflow import limits
from sensiflow.data.few_values import FIRST_ROWS
from sensiflow.data.parsing.layout import HEAD_ROWS, Rows, expected_names, find_layout, fit
from sensiflow.data.parsing.numerals import decimal_marks
from sensiflow.data.parsing.spelling import plain_name
from sensiflow.data.sources.source import Selection, chunk_rows
from sensiflow.data.sources.untyped import Untyped, is_blank
from sensiflow.errors import InputError
from sensiflow.locations import raise_if_unreachable
from sensiflow.models.signature import Signature
from sensiflow.options.reading import ReadOptions
from sensiflow.privacy import describe_error

_SEPARATORS = (",", ";", "\t", "|", " ")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_CELLS_TO_VOTE = 20_000
_HEAD_CHARACTERS = 2_000_000
_CHUNK_CHARACTERS = 40_000_000
# A column that nobody needs is cut to one byte a cell. Unlike `usecols`, that still finds a row too long.
_UNREAD = "S1"


class TextFile(Untyped):
    def __init__(self, system: Any, path: str, name: str, signature: Signature, options: ReadOptions) -> None:
        super().__init__(name)
        self._system, self._path, self._options = system, path, options
        lines = self._head()
        self._line_length = sum(map(len, lines)) // max(len(lines), 1) + 1
        declared = _SEPARATOR_LINE.fullmatch(lines[0]) if lines else None
        given = _SEPARATOR_NAMES.get(options.separator or "", options.separator) or (declared and declared[1])
        if given and len(given) != 1:
            raise InputError(f"--separator is '{given}', but must be one character, tab or space.")
        if declared:
            lines[0] = "\n"
        expected = expected_names(signature, options)
        splits = {each: _split(lines, each, skip_spaces=True) for each in ([given] if given else _SEPARATORS)}
        self._separator = max(splits, key=lambda each: _rank(splits[each][0], expected, each))
        rows, ends = splits[self._separator]
        layout = find_layout(rows, signature, options, name)
        self._skipped_lines = [0, *ends][layout.start]
        # A space that only some cells begin with is theirs, as pandas has it.
        raw = _split(lines[self._skipped_lines :], self._separator, skip_spaces=False)[0]
        cells = [cell for row in raw[:10] for cell in row[1:] if cell]
        self._skip_spaces = self._separator == " " or 2 * sum(cell[0] == " " for cell in cells) > len(cells)
        self._settle(layout, options)
        self.decimal = options.decimal or self._decimal(signature)

    def chunks(self, request: Selection) -> Iterator[pd.DataFrame]:
        return self._tidy(self._read(request), request)

    def _read(self, request: Selection) -> Iterator[pd.DataFrame]:
        width = len(self.columns)
        spare = max([width + 1, *map(len, self._layout.body)])
        unread = set(range(1, spare)) - set(request.positions)
        # The first column is always read, since it names a row of totals.
        types = dict.fromkeys(unread, _UNREAD) | dict.fromkeys(request.texts, str)
        # Not as categories, where pandas may take 007 for 7, and is slow to sort any free text.
        types |= dict.fromkeys(request.others, "object")
        keys = self._parsed(
            spare,
            dtype=dict.fromkeys(range(spare), _UNREAD) | dict.fromkeys(request.keys, str),
            na_filter=False,
        )
        for chunk in self._parsed(spare, dtype=types, na_values=self._gaps(request), keep_default_na=False):
            for at in range(width, spare):
                if not (blank := is_blank(chunk[at])).all():
                    raise self._too_long(chunk.index[blank.argmin()] + 1)
            yield self._with_keys(chunk, next(keys), request) if request.keys else chunk

    def _parsed(self, fields: int, **how: Any) -> Iterator[pd.DataFrame]:
        with self._open() as file:
            for _ in range(self._skipped_lines):
                file.readline()
            yield from pd.read_csv(
                file,
                sep=r"\s+" if self._separator == " " else self._separator,
                skipinitialspace=self._skip_spaces,
                decimal=self.decimal or ".",
                header=None,
                names=range(fields),
                index_col=False,
                low_memory=False,
                chunksize=max(1, min(chunk_rows(len(self.columns)), _CHUNK_CHARACTERS // self._line_length)),
                **how,
            )

    def _gaps(self, request: Selection) -> set[str] | dict[int, set[str]]:
        """Other columns keep their words for a gap, since a row that holds only such a word is not empty."""
        words = self._missing_words(request)
        if not request.others:
            return words
        read = {0, *request.positions}
        if isinstance(words, dict):
            return {at: words[at] for at in read}
        return dict.fromkeys(read, words | _whole_spellings(words))

    def _is_blank(self, column: pd.Series, request: Selection) -> Any:
        """By its first character, as if it were unread, so that reading a column leaves the same rows."""
        if column.name in request.others and column.name != 0:
            return column.fillna("").str[:1].isin(("", " ")).to_numpy()
        return is_blank(column)

    def _first_rows(self) -> Rows:
        with suppress(InputError, csv.Error):  # It is for the read itself to refuse a file.
            lines = self._head(self._skipped_lines + FIRST_ROWS)[self._skipped_lines :]
            return _split(lines, self._separator, self._skip_spaces)[0]
        return super()._first_rows()

    @contextmanager
    def _open(self) -> Iterator[IO[str]]:
        encoding = self._options.encoding
        encoding = "utf-8-sig" if encoding.lower() in ("utf-8", "utf8") else encoding
        try:
            with self._system.open(
                self._path, "rt", compression="infer", encoding=encoding, newline=""
            ) as file:
                yield file
        except (InputError, MemoryError):
            raise
        except UnicodeError:
            raise InputError(
                f"{self.name} is not {self._options.encoding} text. Give its encoding with --encoding, "
                "such as cp1252 or utf-16 for a file from Excel."
            ) from None
        except Exception as error:
            raise_if_unreachable(error, self.name)
            if found := re.search(r"Expected \d+ fields in line (\d+)", str(error)):
                raise self._too_long(int(found[1])) from None
            cause = "a quote is never closed" if "EOF inside string" in str(error) else describe_error(error)
            raise InputError(f"{self.name} cannot be read ({cause}). Copy or export it again.") from None

    def _too_long(self, row: int) -> InputError:
        return InputError(
            f"Data row {row:,} of {self.name} has more than the table's {len(self.columns):,} fields. Put quotes "
            f"around any cell that holds {self._separator!r}, or give the right separator with --separator."
        )

    def _head(self, most: int = HEAD_ROWS) -> list[str]:
        lines: list[str] = []
        size = 0
        with self._open() as file:
            while len(lines) < 3 or (len(lines) < most and size < _HEAD_CHARACTERS):
                if not (line := file.readline(limits.LINE_CHARACTERS + 1)):
                    break
                limits.refuse_past(limits.LINE_CHARACTERS, len(line), "characters in a line")
                lines.append(line)
                size += len(line)
        if lines and lines[0].count("\0") > 2:
            raise InputError(f"{self.name} is not a text file. If it is UTF-16 text, give --encoding utf-16.")
        return lines

    def _decimal(self, signature: Signature) -> str | None:
        """None where the first rows do not tell."""
        worded = signature.texts | set(signature.categories) | signature.hashed
        worded_names = {plain_name(name) for at, name in enumerate(signature.names or ()) if at in worded}
        places = [at for at, name in enumerate(self.columns) if plain_name(name) not in worded_names]
        cells = (row[at] for row in self._layout.body for at in places if at < len(row))
        votes = decimal_marks(islice(cells, _CELLS_TO_VOTE))
        if self._separator == ",":
            return "," if votes[","] and not (votes["."] or votes["?."]) else "."
        if votes[","] or votes["."]:
            return "," if votes[","] > votes["."] else "."
        if votes["?,"] or (votes["?."] and self._separator == ";"):
            form = "1,234" if votes["?,"] else "1.234"
            raise InputError(
                f"{self.name} has numbers like {form}, where the mark may be a decimal or a thousands mark. "
                "Give the decimal mark with --decimal , or --decimal ."
            )
        return "." if votes["?."] else None


def _whole_spellings(words: set[str]) -> set[str]:
    """pandas takes -9 and -9.0 for each other in one set of missing words, but not in a set for each column."""
    found: set[str] = set()
    for word in words:
        with suppress(ValueError):
            if (number := float(word)).is_integer():
                found |= {f"{int(number)}", f"{int(number)}.0"}
    return found


def _split(lines: list[str], separator: str, skip_spaces: bool) -> tuple[list[list[str]], list[int]]:
    """The rows, and the line on which each ends."""
    csv.field_size_limit(max(csv.field_size_limit(), 3 * limits.LINE_CHARACTERS))
    lines = [f"{line.strip()}\n" for line in lines] if separator == " " else lines
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=skip_spaces)
    pairs = [(row, reader.line_num) for row in reader]
    return [row for row, _ in pairs], [end for _, end in pairs]


def _rank(rows: Rows, expected: set[str], separator: str) -> tuple[int, float, bool]:
    found, even = fit(rows, expected)
    if separator == " ":
        # Words split at their spaces too, but seldom as evenly as their header does.
        return found, even - 0.3 if len({len(row) for row in rows if any(row)}) == 1 else -1, False
    # With decimal commas, every row may split evenly at its commas too.
    return found, even, even > 0 and separator != ","
