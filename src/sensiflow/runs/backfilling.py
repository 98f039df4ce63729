"""A history from one dated table."""

from sensiflow.monitoring.monitor import Outcome
from sensiflow.options.request import RunRequest
from sensiflow.periods import Period
from sensiflow.runs.attempt import Attempt
from sensiflow.runs.measuring import executor_for


def backfill(request: RunRequest, attempt: Attempt, *, every: Period = "month") -> list[Outcome]:
    """Audit each window of a dated table, oldest first. Running it again adds no duplicates."""
    steps, proven = attempt.steps, False
    outcomes: list[Outcome] = []
    with executor_for(request.options) as executor:
        for inputs in steps.load_windows(request, every):
            outcomes.append(steps.audit_window(request, inputs, executor, proven))
            proven = proven or inputs.measurable
    steps.publish_windows(outcomes)
    return outcomes
