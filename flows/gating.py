"""A retrained model against the baseline model."""

from dataclasses import replace
from typing import Any

from sensiflow.engine.sampling.sample import Sample
from sensiflow.errors import InputError
from sensiflow.flows.measuring import measure
from sensiflow.flows.runtime.monitor_flow import monitor_flow
from sensiflow.monitoring.baselines import Baseline
from sensiflow.options.request import Request, RunOptions
from sensiflow.passing import may_pass
from sensiflow.result import Result
from sensiflow.runs.outcomes import Gated
from sensiflow.tasks.gating import Gone, judge, load_baseline_model, record_verdict, require_baseline
from sensiflow.tasks.loading import load


@monitor_flow
def gate(request: Request, options: RunOptions, *, baseline_model: Any = None, accept: bool = False) -> Gated:
    """Measure a retrained model and the baseline model on the same rows, and accept the new one or stop it."""
    inputs = load(request)
    baseline = require_baseline(options, accept)
    candidate, rows = measure(inputs, request.settings, options, baseline)
    before = _measure_baseline_model(request, options, baseline, baseline_model, rows) if baseline else None
    check = judge(options, candidate, before, accept)
    outcome = record_verdict(options, inputs, candidate, check, accept)
    return Gated.after_telling(options, outcome, candidate)


def _measure_baseline_model(
    request: Request, options: RunOptions, baseline: Baseline, given: Any, rows: Sample
) -> Result | Gone:
    inputs = load_baseline_model(request, baseline, given)
    if isinstance(inputs, Gone):
        return inputs
    try:
        return measure(inputs, replace(request.settings, curves=False), options, baseline, rows)[0]
    except InputError as error:
        if may_pass(error):
            raise
        return Gone(f"The baseline model could not be measured on these rows. {error}")
