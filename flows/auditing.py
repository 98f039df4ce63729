"""The main job."""

from sensiflow.flows.measuring import measure
from sensiflow.flows.runtime.monitor_flow import monitor_flow
from sensiflow.options.request import Request, RunOptions
from sensiflow.runs.outcomes import Audited
from sensiflow.tasks.history import read_baseline, record
from sensiflow.tasks.loading import load


@monitor_flow
def audit(request: Request, options: RunOptions) -> Audited:
    """Measure what a model leans on, record the run, and check it for drift."""
    if earlier := Audited.from_earlier_start(options):
        return earlier
    inputs = load(request)
    baseline = read_baseline(options)
    result = measure(inputs, request.settings, options, baseline)[0] if inputs.measurable else None
    outcome = record(options, inputs, result)
    return Audited.after_telling(options, outcome, result)
