"""Load the model and read its rows."""

from collections.abc import Iterator
from itertools import chain

from sensiflow.errors import InputError
from sensiflow.options.request import Request
from sensiflow.periods import Period
from sensiflow.runs.inputs import Inputs, read_by_window, read_inputs
from sensiflow.tasks.step import step


@step
def load(request: Request) -> Inputs:
    return read_inputs(request)


@step
def load_windows(request: Request, every: Period) -> Iterator[Inputs]:
    """Asking for the first window reads the whole table, so that part is done here, where it is retried."""
    windows = read_by_window(request, every)
    if (first := next(windows, None)) is None:
        raise InputError(f"No whole {every} of the table lies between start and end.")
    return chain([first], windows)
