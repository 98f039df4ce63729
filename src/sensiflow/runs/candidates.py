"""Find the model in service again, and judge a retrained model against it."""

from dataclasses import dataclass, replace
from typing import Any

from sensiflow.drift.check import Check
from sensiflow.errors import InputError
from sensiflow.models.fingerprint import model_fingerprint
from sensiflow.monitoring.baselines import Baseline
from sensiflow.monitoring.gating import Trial
from sensiflow.monitoring.monitor import Monitor, Outcome
from sensiflow.monitoring.serving import ModelId
from sensiflow.options.gating import GateOptions
from sensiflow.options.request import RunOptions, RunRequest
from sensiflow.passing import may_pass
from sensiflow.result import Result
from sensiflow.runs.inputs import Inputs, read_inputs
from sensiflow.runs.records import open_monitor, origin_of

OVERRULED = "Accepted by hand, against the gate's verdict."


@dataclass(frozen=True)
class Gone:
    """The model in service cannot be measured, so its stored run stands in."""

    why: str


def require_baseline(options: RunOptions, accept: bool) -> Baseline | None:
    """A mistyped name, or a job that starts with an empty history, must not wave every model through."""
    baseline = open_monitor(options).in_service()
    if baseline is None and not accept:
        raise InputError(
            f"The history has no baseline for '{options.name}', so there is nothing to hold the model to. "
            "Check the name and the database, audit the present model first, "
            "or make this one the baseline with --accept."
        )
    return baseline


def load_baseline_model(
    request: RunRequest, baseline: Baseline, given: Any
) -> tuple[Baseline, Inputs | Gone]:
    """The model to compare with, and the run that stands for it. Only its fingerprint says which model a file holds."""
    monitor, run = open_monitor(request.options), baseline.run
    if given is not None:
        inputs = read_inputs(replace(request, model=given, train=None))
        fingerprint = model_fingerprint(inputs.estimator)
        known = baseline if fingerprint == run.model_fingerprint else monitor.run_of(ModelId(fingerprint))
        if known is None:
            raise InputError(
                f"The baseline model that was given is not the one of run {run.run_id}, which is in service, nor "
                "any other that this monitor has audited or accepted."
            )
        return known, inputs
    if run.model_fingerprint is None:
        return baseline, Gone(
            "The model in service has no fingerprint. To measure it again, pass it as baseline_model."
        )
    reasons = []
    for source in monitor.sources(ModelId.of(run)):
        known, found = _at(source, request, monitor, baseline)
        if isinstance(found, Inputs):
            return known, found
        reasons.append(found)
    in_memory = Gone(
        "The model in service was audited in memory. To measure it again, pass it as baseline_model."
    )
    return baseline, next(iter(reasons), in_memory)


def _at(
    source: str, request: RunRequest, monitor: Monitor, baseline: Baseline
) -> tuple[Baseline, Inputs | Gone]:
    try:
        inputs = read_inputs(replace(request, model=source, train=None))
    except InputError as error:
        if may_pass(error):
            raise
        return baseline, Gone(f"The model in service could not be measured again. {error}")
    run, fingerprint = baseline.run, model_fingerprint(inputs.estimator)
    if fingerprint == run.model_fingerprint:
        return baseline, inputs
    # An accepted model in the place of the audited one has shipped, though no audit has seen it yet.
    successor = monitor.run_of(ModelId(fingerprint)) if fingerprint else None
    if successor and successor.run.kind == "gate" and successor.run.run_id > run.run_id:
        return successor, inputs
    return baseline, Gone(
        f"{source} no longer gives the model in service, that of run {run.run_id}. "
        "It has been overwritten, or its library has changed."
    )


def judge(
    options: RunOptions, candidate: Result, before: Result | Gone | None, trial: Trial, asked: GateOptions
) -> Check:
    check = open_monitor(options).judge(candidate, before if isinstance(before, Result) else None, trial)
    notes = (before.why, *check.notes) if isinstance(before, Gone) else check.notes
    check = replace(check, notes=notes, promoted=asked.promote)
    if asked.accept and not check.passed:
        return replace(check, verdict="accepted", reasons=(OVERRULED, *check.reasons))
    return check


def record_verdict(
    options: RunOptions, inputs: Inputs, candidate: Result, check: Check, asked: GateOptions
) -> Outcome:
    """Accepting the model moves the baseline, and stopping it raises an alert.

    A model that is only judged pages nobody, unless this very run names who is to hear.
    """
    if asked != GateOptions():
        # The same key, asked another question, must not get the first answer.
        manner = "by hand" if asked.accept else f"{asked.max_loss_increase} {asked.promote}"
        options = replace(options, key=f"{options.key} {manner}")
    origin = origin_of("gate", options, inputs)
    return open_monitor(options).record_gate(
        candidate, check, origin, alert=asked.promote or bool(options.alert)
    )
