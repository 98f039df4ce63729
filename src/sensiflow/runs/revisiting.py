"""Find an earlier window's model and rows again, and join its labels."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from sensiflow.data.dataset import data_fingerprint
from sensiflow.data.joining import NoKeyMatches
from sensiflow.errors import InputError
from sensiflow.models.adapting import adapt
from sensiflow.models.fingerprint import digest, model_fingerprint
from sensiflow.models.loading import LoadedModel
from sensiflow.monitoring.late_labels import Ledger
from sensiflow.options.reading import uses_bounds
from sensiflow.options.references import resolve
from sensiflow.options.request import Request, RunRequest, Span
from sensiflow.passing import may_pass
from sensiflow.periods import Window
from sensiflow.result import Result
from sensiflow.result_parts import LEAST_LABELS
from sensiflow.runs.inputs import Inputs, loaded_model, read_rows, source_of, undelayed, with_labels
from sensiflow.runs.records import audience_of
from sensiflow.store.history import History
from sensiflow.store.runs import Run


@dataclass(frozen=True)
class Lost:
    """What was measured cannot be had again, so no later try would help."""

    title: str
    why: str


@dataclass(frozen=True)
class NotYet:
    """The labels may still come."""

    why: str


def open_ledger(request: RunRequest) -> Ledger:
    options, reading = request.options, request.reading

    source = str(
        digest((source_of(reading.labels), reading.labels_query, reading.labels_key, reading.target))
    )[:8]
    return Ledger(History(resolve(options.db)).database, options.name, audience_of(options), source)


def find_waiting(request: RunRequest) -> list[Run]:
    """The runs whose labels are due, oldest first."""
    assert request.reading.delay is not None
    return open_ledger(request).waiting(datetime.now(UTC) - request.reading.delay)


def recall_labelled(request: RunRequest, inputs: Inputs) -> Result | None:
    """The same model and rows with their labels, whose place an audit without them must not take."""
    run = open_ledger(request).labelled(inputs.window) if inputs.window else None
    if run is None or not _has_rows_of(run, inputs) or not _is_model_of(run, inputs.estimator):
        return None
    return History(resolve(request.options.db)).load(run.run_id)


def window_of(run: Run, request: Request) -> Window:
    """In the zone of the request's own window, in which times that carry none are read."""
    own = request.span.window()
    assert own and run.window_start and run.window_end
    return Window(run.window_start.astimezone(own.start.tzinfo), run.window_end.astimezone(own.start.tzinfo))


def load_again(request: RunRequest, run: Run, is_last_try: bool) -> Inputs | Lost | NotYet:
    """The first few labels may be all that has come so far, so they are taken only at the last try."""
    if isinstance(model := _served_model(request, run), Lost):
        return model
    window = window_of(run, request)
    span = Span(start=window.start, end=window.end, zone=request.span.zone)
    if isinstance(rows := _served_rows(undelayed(replace(request, model=model, span=span)), run), Lost):
        return rows
    try:
        inputs = with_labels(rows, request.reading)
    except NoKeyMatches as error:
        return NotYet(str(error))
    labelled = inputs.needed().labelled_rows
    if labelled < (1 if is_last_try else min(LEAST_LABELS, inputs.rows)):
        return NotYet(f"{labelled:,} of {inputs.rows:,} rows have a label.")
    return inputs


def _served_model(request: RunRequest, run: Run) -> Any:
    """Only the fingerprint says which model this is. A newer one may have been trained on these very labels."""
    title = "a window's model is gone, so its labels go unused"
    if run.model_fingerprint is None:
        return Lost(title, f"The model of run {run.run_id} has no fingerprint, so it cannot be recognized.")
    for place in (*open_ledger(request).model_sources(run), request.model):
        try:
            model = loaded_model(place)
        except InputError as error:
            if may_pass(error):
                raise
            continue
        if _is_model_of(run, model.model if isinstance(model, LoadedModel) else model):
            return model
    found = f"{run.model_source} no longer gives it" if run.model_source else "it was audited in memory"
    return Lost(
        title,
        f"The labels need the model that run {run.run_id} measured, but {found}. "
        "Keep each model under a name of its own, or in a registry, until its last window has had its labels.",
    )


def _served_rows(request: Request, run: Run) -> Inputs | Lost:
    """Each day's rows may lie in a file of their own, so the run's own source goes first."""
    if run.data_source not in (None, source_of(request.data)):
        try:
            if _may_be_of(run, inputs := read_rows(replace(request, data=run.data_source)), request):
                return inputs
        except InputError as error:
            if may_pass(error):
                raise
    if _may_be_of(run, inputs := read_rows(request), request):
        return inputs
    return Lost(
        "a window's rows are gone, so its labels go unused",
        f"The labels need the rows that run {run.run_id} measured, but {run.data_source or 'the table'} no "
        "longer holds them. Keep each window's rows until its labels have come.",
    )


def _may_be_of(run: Run, inputs: Inputs, request: Request) -> bool:
    """Rows that a time chooses are the window's, though more have come. Any others must be the very same."""
    by_time = request.reading.time is not None or uses_bounds(request.reading.query)
    return inputs.measurable if by_time else _has_rows_of(run, inputs)


def _has_rows_of(run: Run, inputs: Inputs) -> bool:
    return inputs.dataset is not None and data_fingerprint(inputs.dataset) == run.data_fingerprint


def _is_model_of(run: Run, model: Any) -> bool:
    return model_fingerprint(adapt(model)) == run.model_fingerprint
