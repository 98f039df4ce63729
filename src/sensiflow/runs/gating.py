"""A retrained model against the baseline model."""

from dataclasses import replace
from typing import Any

from sensiflow.errors import InputError
from sensiflow.options.request import RunRequest
from sensiflow.passing import may_pass
from sensiflow.result import Result
from sensiflow.runs.attempt import Attempt
from sensiflow.runs.candidates import Gone
from sensiflow.runs.checkpoints import with_checkpoints
from sensiflow.runs.inputs import Inputs
from sensiflow.runs.measuring import executor_for, measure_like
from sensiflow.runs.outcomes import Gated


def gate(request: RunRequest, attempt: Attempt, *, baseline_model: Any = None, accept: bool = False) -> Gated:
    """Measure a retrained model and the baseline model on the same rows, and accept the new one or stop it."""
    options, steps = request.options, attempt.steps
    inputs = steps.load(request)
    baseline = steps.require_baseline(options, accept)
    with executor_for(options) as executor:
        chain = with_checkpoints(steps.chain, options)
        candidate, job = measure_like(baseline, inputs, request.settings, chain, executor)
        drawn = job.sample.drawn
        del job  # Its route may fill the memory budget, which the baseline model needs next.

        def on_the_same_rows(old: Inputs | Gone) -> Result | Gone:
            if isinstance(old, Gone):
                return old
            try:
                return measure_like(
                    baseline, old, replace(request.settings, curves=False), chain, executor, drawn
                )[0]
            except InputError as error:
                if may_pass(error):
                    raise
                return Gone(f"The baseline model could not be measured on these rows. {error}")

        before = (
            on_the_same_rows(steps.load_baseline_model(request, baseline, baseline_model))
            if baseline
            else None
        )
    check = steps.judge(options, candidate, before, accept)
    outcome = steps.record_verdict(options, inputs, candidate, check, accept)
    return Gated.after_alerting(options, steps, outcome, candidate)
