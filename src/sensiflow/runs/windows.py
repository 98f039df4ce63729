"""A backfill's windows. Each is measured and recorded in one step, as there may be thousands."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from sensiflow.drift.impact import weigh
from sensiflow.engine.chain import Chain
from sensiflow.engine.execution.executor import Executor
from sensiflow.errors import InputError
from sensiflow.monitoring.monitor import Outcome
from sensiflow.options.request import Request, RunRequest
from sensiflow.passing import may_pass
from sensiflow.periods import Period
from sensiflow.progress import tell, unwatched
from sensiflow.runs.inputs import Inputs, read_by_window
from sensiflow.runs.measuring import measure_like
from sensiflow.runs.records import held_to, open_monitor, origin_of


def load_windows(request: Request, every: Period) -> Iterator[Inputs]:
    """Asking for the first window reads the whole table, so that part is done here, where it is retried."""
    windows = read_by_window(request, every)
    if (first := next(windows, None)) is None:
        raise InputError(f"No whole {every} of the table lies between start and end.")
    return chain([first], windows)


def audit_window(request: RunRequest, inputs: Inputs, executor: Executor, proven: bool) -> Outcome:
    """The past pages nobody. Once a window has `proven` the request sound, a bad one is recorded as failed."""
    tell(str(inputs.window))
    monitor, origin = open_monitor(request.options), origin_of("backfill", request.options, inputs)
    key = f"{request.options.key} {inputs.window}"
    if not inputs.measurable:
        return monitor.record_empty(replace(origin, key=key), rows=inputs.rows, alert=False)
    if earlier := monitor.recorded(key):
        return earlier
    try:
        with unwatched():
            result, job = measure_like(
                held_to(monitor, request.options, inputs), inputs, request.settings, Chain(), executor
            )
    except InputError as error:
        if may_pass(error) or not proven:
            raise
        # Keyed by the window alone, so that running the backfill again does not list the failure again.
        return monitor.record_failure(error, replace(origin, key=f"backfill {inputs.window}"), alert=False)
    return monitor.record(result, replace(origin, key=key), alert=False, weigh=partial(weigh, job))
