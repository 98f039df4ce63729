"""A retrained model against the model in service."""

from dataclasses import replace
from typing import Any

from sensiflow.drift.side_by_side import Answers, row_by_row
from sensiflow.engine.analyses.profile import segments_of
from sensiflow.errors import InputError
from sensiflow.monitoring.gating import Trial
from sensiflow.options.gating import MAX_LOSS_INCREASE, GateOptions
from sensiflow.options.request import RunRequest
from sensiflow.passing import may_pass
from sensiflow.runs.attempt import Attempt
from sensiflow.runs.candidates import Gone
from sensiflow.runs.checkpoints import with_checkpoints
from sensiflow.runs.inputs import Inputs
from sensiflow.runs.measuring import executor_for, measure_like, settled_by
from sensiflow.runs.outcomes import Gated
from sensiflow.runs.records import version_of


def gate(
    request: RunRequest,
    attempt: Attempt,
    *,
    baseline_model: Any = None,
    max_loss_increase: float = MAX_LOSS_INCREASE,
    promote: bool = True,
    accept: bool = False,
) -> Gated:
    """Measure a retrained model and the model in service on the same rows, and accept the new one or stop it."""
    asked = GateOptions(max_loss_increase=max_loss_increase, promote=promote, accept=accept)
    options, steps = request.options, attempt.steps
    baseline = steps.require_baseline(options, accept)
    request = settled_by(baseline, request)
    inputs = steps.load(request)
    with executor_for(options) as executor:
        chain = with_checkpoints(steps.chain, options)
        candidate, job = measure_like(baseline, inputs, request.settings, chain, executor)
        new, drawn, splits = Answers.of(candidate, job), job.sample.drawn, segments_of(job.sample, candidate)
        del job  # Its route may fill the memory budget, which the other model needs next.

        def on_the_same_rows(old: Inputs | Gone) -> Answers | Gone:
            if isinstance(old, Gone):
                return old
            settings = replace(request.settings, curves=False, segments=None, interactions=None)
            try:
                return Answers.of(*measure_like(baseline, old, settings, chain, executor, drawn))
            except InputError as error:
                if may_pass(error):
                    raise
                return Gone(f"The model in service could not be measured on these rows. {error}")

        old = None
        if baseline:
            old = on_the_same_rows(steps.load_baseline_model(request, baseline, baseline_model))
    comparison = row_by_row(old, new, splits) if isinstance(old, Answers) else None
    trial = Trial(comparison, version_of(options, inputs), float(max_loss_increase))
    check = steps.judge(options, candidate, old.result if isinstance(old, Answers) else old, trial, asked)
    outcome = steps.record_verdict(options, inputs, candidate, check, asked)
    return Gated.after_alerting(options, steps, outcome, candidate)
