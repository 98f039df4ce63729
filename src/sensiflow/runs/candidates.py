"""Find the baseline model again, and judge a retrained model against it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sensiflow.drift.check import Check
from sensiflow.errors import InputError
from sensiflow.models.fingerprint import model_fingerprint
from sensiflow.monitoring.baselines import Baseline
from sensiflow.monitoring.monitor import Outcome
from sensiflow.options.request import Request, RunOptions
from sensiflow.passing import may_pass
from sensiflow.result import Result
from sensiflow.runs.inputs import Inputs, read_inputs
from sensiflow.runs.records import open_monitor, origin_of

OVERRULED = "Accepted by hand, against the gate's verdict."


@dataclass(frozen=True)
class Gone:
    """The baseline model cannot be measured, so its stored run stands in."""

    why: str


def require_baseline(options: RunOptions, accept: bool) -> Baseline | None:
    """A mistyped name, or a job that starts with an empty history, must not wave every model through."""
    baseline = open_monitor(options).baseline()
    if baseline is None and not accept:
        raise InputError(
            f"The history has no baseline for '{options.name}', so there is nothing to hold the model to. "
            "Check the name and the database, audit the present model first, "
            "or make this one the baseline with --accept."
        )
    return baseline


def load_baseline_model(request: Request, baseline: Baseline, given: Any) -> Inputs | Gone:
    """Retraining often overwrites the old file, so only the fingerprint says which model this is."""
    run = baseline.run
    if run.model_fingerprint is None:
        return Gone("The baseline model has no fingerprint, so it cannot be recognized.")
    if given is None and run.model_source is None:
        return Gone(
            "The baseline model was audited in memory. To measure it again, pass it as baseline_model."
        )
    try:
        inputs = read_inputs(replace(request, model=run.model_source if given is None else given, train=None))
    except InputError as error:
        if given is not None or may_pass(error):
            raise
        return Gone(f"The baseline model could not be measured again. {error}")
    if model_fingerprint(inputs.estimator) == run.model_fingerprint:
        return inputs
    if given is not None:
        raise InputError(
            f"The baseline model that was given is not the one of run {run.run_id}, the baseline."
        )
    return Gone(
        f"{run.model_source} no longer gives the model of run {run.run_id}, the baseline. "
        "It has been overwritten, or its library has changed."
    )


def judge(options: RunOptions, candidate: Result, before: Result | Gone | None, accept: bool) -> Check:
    check = open_monitor(options).judge(candidate, before if isinstance(before, Result) else None)
    notes: Sequence[str] = [before.why] if isinstance(before, Gone) else []
    check = replace(check, notes=(*notes, *check.notes))
    if accept and not check.passed:
        return replace(check, verdict="accepted", reasons=(OVERRULED, *check.reasons))
    return check


def record_verdict(
    options: RunOptions, inputs: Inputs, candidate: Result, check: Check, accept: bool
) -> Outcome:
    """Accepting the model moves the baseline, and stopping it raises an alert."""
    options = replace(options, key=f"{options.key} by hand") if accept else options
    return open_monitor(options).record_gate(candidate, check, origin_of("gate", options, inputs))
