"""The main job."""

from sensiflow.options.request import RunRequest
from sensiflow.runs.attempt import Attempt
from sensiflow.runs.checkpoints import with_checkpoints
from sensiflow.runs.measuring import executor_for, measure_like
from sensiflow.runs.outcomes import Audited


def audit(request: RunRequest, attempt: Attempt) -> Audited:
    """Measure what a model leans on, record the run, and check it for drift."""
    options, steps = request.options, attempt.steps
    if attempt.may_be_recorded(options) and (earlier := steps.recall(options)):
        return Audited.after_alerting(options, steps, *earlier)
    inputs = steps.load(request)
    baseline = steps.read_baseline(options, inputs)
    result = job = None
    if inputs.measurable:
        with executor_for(options) as executor:
            chain = with_checkpoints(steps.chain, options)
            result, job = measure_like(baseline, inputs, request.settings, chain, executor)
    outcome = steps.record(options, inputs, result, job)
    return Audited.after_alerting(options, steps, outcome, result)
