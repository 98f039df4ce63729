"""From a request to a model and checked rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike, fspath
from typing import Any

import pandas as pd

from sensiflow.data.checks import admit
from sensiflow.data.dataset import Dataset
from sensiflow.data.in_memory import InMemory
from sensiflow.data.joining import join_labels, without_keys
from sensiflow.data.label_table import LabelTable
from sensiflow.data.pairing import order_by_index
from sensiflow.data.read import read_dataset, read_windows
from sensiflow.data.windowing import WindowRows
from sensiflow.errors import InputError
from sensiflow.locations import absolute
from sensiflow.models.loading import LoadedModel, load_model
from sensiflow.options.reading import LABEL_OPTIONS, ReadOptions
from sensiflow.options.references import is_reference, resolve
from sensiflow.options.request import Request, RunRequest
from sensiflow.periods import EmptyWindow, Period, Window
from sensiflow.privacy import scrub
from sensiflow.runs.labelling import is_due, label_each, note_on_delay

_GIVEN_BESIDE = {
    "target": "y",
    "weight": "sample_weight",
    "unit": "unit",
    "offset": "offset",
    "exposure": "exposure",
}
"""By role, the argument that may hold its values."""


@dataclass(frozen=True, eq=False, repr=False)
class Inputs:
    estimator: Any
    dataset: Dataset | None
    """None for a window without rows."""
    train: Dataset | None = None
    window: Window | None = None
    version: str | None = None
    model_source: str | None = None
    data_source: str | None = None

    @property
    def rows(self) -> int:
        return 0 if self.dataset is None else self.dataset.X.shape[0]

    @property
    def measurable(self) -> bool:
        """A window may hold too few rows to perturb. A whole table that does is bad input."""
        return self.window is None or self.rows > 1

    def needed(self) -> Dataset:
        if self.dataset is None:
            assert self.window
            raise EmptyWindow(self.window)
        return self.dataset


def read_inputs(request: Request) -> Inputs:
    """With a delay, labels are joined only if the window's are due."""
    if not is_due(request.span.window(), request.reading):
        return read_unlabelled(request)
    return with_labels(read_rows(undelayed(request)), request.reading)


def read_unlabelled(request: Request) -> Inputs:
    """For a request whose labels have a delay."""
    note = note_on_delay(request.span.window(), request.reading)
    inputs = read_rows(request)
    return replace(inputs, dataset=inputs.dataset and without_keys(inputs.dataset, note))


def undelayed(request: Request) -> Request:
    return replace(request, reading=replace(request.reading, labels_delay=None))


def with_labels(inputs: Inputs, reading: ReadOptions) -> Inputs:
    if inputs.dataset is None or not reading.labels_key:
        return inputs
    chunks = LabelTable(reading, inputs.estimator).chunks(inputs.window)
    return replace(inputs, dataset=join_labels(inputs.dataset, chunks, inputs.estimator, reading))


def read_rows(request: Request) -> Inputs:
    """Labels that are joined on a key are left to `with_labels`."""
    window = request.span.window()
    inputs, notes = _with_model(request)
    model, dataset = inputs.estimator, None
    try:
        estimator, dataset = _rows(model, request, window)
    except EmptyWindow:
        return replace(inputs, window=window)
    dataset, train = _completed(dataset, notes, request), _training_rows(model, request)
    return replace(inputs, estimator=estimator, dataset=dataset, train=train, window=window)


def read_by_window(request: Request, every: Period) -> Iterator[Inputs]:
    """The whole windows that lie between the request's start and end."""
    if request.train is not None:
        raise InputError("A backfill measures no training set. Leave out train, or give it to an audit.")
    start, end = request.span.bounds
    inputs, notes = _with_model(request)
    table, reading = _as_one_table(inputs.estimator, undelayed(request))
    settings, clock, others = request.settings, request.span.clock, _needs_others(request)
    windows: Iterator[WindowRows] = (
        each
        for each in read_windows(table, inputs.estimator, reading, settings, every, clock, others=others)
        if (start is None or start <= each.window.utc[0]) and (end is None or each.window.utc[1] <= end)
    )
    for each in label_each(windows, request.reading) if reading.labels_key else windows:
        dataset = each.dataset and _completed(each.dataset, notes, request)
        yield replace(inputs, estimator=each.estimator, dataset=dataset, window=each.window)


def source_of(data: Any) -> str | None:
    """What the history keeps of where rows lie."""
    return (data if is_reference(data) else scrub(absolute(data))) if _is_location(data) else None


def loaded_model(model: Any) -> Any:
    """A `LoadedModel`, unless the model was given in memory."""
    return _loaded(model) if _is_location(model) else model


def _with_model(request: Request) -> tuple[Inputs, tuple[str, ...]]:
    inputs = Inputs(request.model, None, data_source=source_of(request.data))
    loaded = loaded_model(request.model)
    if not isinstance(loaded, LoadedModel):
        return inputs, ()
    inputs = replace(inputs, estimator=loaded.model, version=loaded.version, model_source=loaded.source)
    return inputs, loaded.notes


def _loaded(reference: Any) -> LoadedModel:
    location = fspath(resolve(reference))
    loaded = load_model(location)
    # Only by its name can a location with a password be loaded again.
    return (
        replace(loaded, source=reference)
        if is_reference(reference) and scrub(location) != location
        else loaded
    )


def _rows(model: Any, request: Request, window: Window | None) -> tuple[Any, Dataset]:
    if not _is_location(request.data) and request.reading.are_defaults:
        return admit(
            model,
            request.data,
            request.y,
            sample_weight=request.sample_weight,
            unit=request.unit,
            offset=request.offset,
            exposure=request.exposure,
            settings=request.settings,
            others=_needs_others(request),
        )
    table, reading = _as_one_table(model, request)
    return read_dataset(table, model, reading, request.settings, window, others=_needs_others(request))


def _needs_others(request: Request) -> bool:
    """Only a monitor's alert names them."""
    return isinstance(request, RunRequest)


def _as_one_table(model: Any, request: Request) -> tuple[Any, ReadOptions]:
    """Values that were given beside a frame become its columns, so that they follow their rows into a window."""
    table, reading = resolve(request.data), request.reading
    if request.y is not None and reading.labels is not None:
        raise InputError("Both y and labels are given. Take the labels from one of them.")
    for role, name in _GIVEN_BESIDE.items():
        values = getattr(request, name)
        if values is None:
            continue
        if (
            not isinstance(table, pd.DataFrame)
            or isinstance(values, str)
            or getattr(reading, role) is not None
        ):
            raise InputError(
                f"With this table, leave out the values of {name}, and name their column as {role}."
            )
        column = pd.DataFrame(values)
        if len(column) != len(table) or (column.shape[1] > 1 and role != "target"):
            raise InputError(
                f"{name} has the shape {column.shape}, but must hold one value for each of the {len(table):,} rows."
            )
        added = {f"({name}{at or ''})": each.array for at, (_, each) in enumerate(column.items())}
        table = table.assign(**added)
        reading = replace(reading, **{role: ",".join(added)})  # type: ignore[arg-type]
    if order_by_index(table, request.y) is not None:
        InMemory(table, model, reading, request.settings).check_pairing(request.y, table.index)
    return table, reading


def _training_rows(model: Any, request: Request) -> Dataset | None:
    train, settings = request.train, replace(request.settings, segments=None)
    if train is None:
        return None
    if isinstance(train, tuple | list) and len(train) == 2:
        return admit(model, *train, settings=settings)[1]
    unset: dict[str, Any] = dict.fromkeys(("query", *LABEL_OPTIONS))
    reading = replace(request.reading, **unset)
    return read_dataset(resolve(train), model, reading, settings)[1]


def _completed(dataset: Dataset, notes: tuple[str, ...], request: Request) -> Dataset:
    """A column has a role too if it was given beside its own frame, as in `y=table["churn"]`."""
    given = (getattr(request, name) for name in _GIVEN_BESIDE.values())
    roles = {str(values.name) for values in given if hasattr(values, "name")}
    others = {name: values for name, values in dataset.others.items() if name not in roles}
    if request.y is not None:  # Its column in the table has a name of our own.
        name = getattr(request.y, "name", None)
        dataset = replace(dataset, target=name if isinstance(name, str) else None)
    return replace(dataset, notes=(*notes, *dataset.notes), others=others)


def _is_location(given: object) -> bool:
    return isinstance(given, str | PathLike)
