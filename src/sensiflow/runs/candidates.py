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
from sensiflow.store.runs import Run

OVERRULED = "Accepted by hand, against the gate's verdict."
_HAND_IT_OVER = "To measure it again, pass it as baseline_model."


@dataclass(frozen=True)
class Gone:
    """The model in service cannot be measured, so its stored run stands in."""

    why: str


def require_baseline(options: RunOptions, accept: bool) -> Baseline | None:
    """A mistyped name, or a job that starts with an empty history, must not wave every model through."""
    monitor = open_monitor(options)
    monitor.require_active()
    baseline = monitor.in_service()
    if baseline is None and not accept:
        raise InputError(
            f"The history has no baseline for '{options.name}', so there is nothing to hold the model to. "
            "Check the name and the database, audit the present model first, "
            "or make this one the baseline with --accept."
        )
    return baseline


def load_baseline_model(request: RunRequest, baseline: Baseline, given: Any) -> Inputs | Gone:
    """Retraining often overwrites the old file, so only the fingerprint says which model this is."""
    monitor, run = open_monitor(request.options), baseline.run
    if given is not None:
        inputs = read_inputs(replace(request, model=given, train=None))
        if monitor.run_of(ModelId(model_fingerprint(inputs.estimator))) is None:
            raise InputError(
                f"The baseline model that was given is not the one of run {run.run_id}, which is in service, nor "
                "any other that this monitor has audited or accepted."
            )
        return inputs
    if run.model_fingerprint is None:
        return Gone(f"The model in service has no fingerprint. {_HAND_IT_OVER}")
    gone = []
    for source in monitor.sources(ModelId.of(run)):
        if isinstance(found := _at(source, request, monitor, run), Inputs):
            return found
        gone.append(found)
    return gone[0] if gone else Gone(f"The model in service was audited in memory. {_HAND_IT_OVER}")


def _at(source: str, request: RunRequest, monitor: Monitor, run: Run) -> Inputs | Gone:
    try:
        inputs = read_inputs(replace(request, model=source, train=None))
    except InputError as error:
        if may_pass(error):
            raise
        return Gone(f"The model in service could not be measured again. {error}")
    if (fingerprint := model_fingerprint(inputs.estimator)) == run.model_fingerprint:
        return inputs
    # An accepted model in the place of the audited one has shipped, though no audit has seen it yet.
    successor = monitor.run_of(ModelId(fingerprint)) if fingerprint else None
    if successor and successor.run.kind == "gate" and successor.run.run_id > run.run_id:
        return inputs
    return Gone(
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
