"""When a window's labels are due, and how a backfill's windows get theirs."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

from sensiflow.data.joining import NoKeyMatches, join_labels, without_keys
from sensiflow.data.label_table import LabelTable
from sensiflow.data.windowing import Shelves, WindowRows
from sensiflow.errors import InputError
from sensiflow.options.reading import ReadOptions, uses_bounds
from sensiflow.periods import Window

_ALL_TIME = Window.ever(UTC)


def due_at(window: Window | None, reading: ReadOptions) -> datetime:
    if window is None:
        raise InputError(
            "--labels-delay counts from the end of a window, but this run has none. "
            "Give --last, or --start and --end."
        )
    assert reading.delay is not None
    return window.utc[1] + reading.delay


def is_due(window: Window | None, reading: ReadOptions) -> bool:
    return reading.delay is None or due_at(window, reading) <= datetime.now(UTC)


def note_on_delay(window: Window | None, reading: ReadOptions) -> str:
    return f"Measured without labels, which are due from {due_at(window, reading):%Y-%m-%d %H:%M} UTC."


def label_each(windows: Iterator[WindowRows], reading: ReadOptions) -> Iterator[WindowRows]:
    """Labels may cover only a part of the past. That they cover none of it is refused at the end."""
    unmatched, matched = None, False
    with closing(Shelves()) as shelves:
        for each in windows:
            if (dataset := each.dataset) is None:
                yield each
                continue
            try:
                if is_due(each.window, reading):
                    _shelve_labels(shelves, each, reading)
                    dataset = join_labels(dataset, shelves.rows(_ALL_TIME), each.estimator, reading)
                    matched = matched or bool(shelves.offsets)
                else:
                    dataset = without_keys(dataset, note_on_delay(each.window, reading))
            except NoKeyMatches as error:
                dataset, unmatched = without_keys(dataset, str(error)), error
            except InputError as error:
                raise InputError(f"{each.window}: {error}") from None
            yield replace(each, dataset=dataset)
    if unmatched and not matched:
        raise InputError(f"The windows were recorded, but none got a label. In the last: {unmatched}")


def _shelve_labels(shelves: Shelves, rows: WindowRows, reading: ReadOptions) -> None:
    """The source is read once, unless its query depends on the window."""
    if uses_bounds(reading.labels_query) or not shelves.offsets:
        chunks = LabelTable(reading, rows.estimator).chunks(rows.window)
        shelves.fill((_ALL_TIME, chunk) for chunk in chunks)
