"""A history from one dated table."""

from sensiflow.flows.runtime.monitor_flow import monitor_flow
from sensiflow.monitoring.monitor import Outcome
from sensiflow.options.request import Request, RunOptions
from sensiflow.periods import Period
from sensiflow.tasks.loading import load_windows
from sensiflow.tasks.measuring import spreading
from sensiflow.tasks.publishing import publish_windows
from sensiflow.tasks.windows import audit_window


@monitor_flow
def backfill(request: Request, options: RunOptions, *, every: Period = "month") -> list[Outcome]:
    """Audit each window of a dated table, oldest first. Running it again adds no duplicates."""
    outcomes: list[Outcome] = []
    proven = False
    with spreading(options.dask) as spread:
        for inputs in load_windows(request, every):
            outcomes.append(audit_window(options, inputs, request.settings, spread, proven))
            proven = proven or inputs.measurable
    publish_windows(outcomes)
    return outcomes
