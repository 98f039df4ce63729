"""The main job."""

from sensiflow.monitoring.monitor import Outcome
from sensiflow.options.request import RunRequest
from sensiflow.result import Result
from sensiflow.runs.attempt import Attempt
from sensiflow.runs.checkpoints import with_checkpoints
from sensiflow.runs.inputs import Inputs
from sensiflow.runs.late_labels import take_up_labels
from sensiflow.runs.measuring import executor_for, measure_like
from sensiflow.runs.outcomes import Audited
from sensiflow.runs.steps import Steps


def audit(request: RunRequest, attempt: Attempt) -> Audited:
    """Measure what a model leans on, record the run, and check it for drift."""
    options, steps = request.options, attempt.steps
    earlier = steps.recall(options) if attempt.may_be_recorded(options) else None
    if request.reading.labels_delay is None:
        return Audited.after_alerting(options, steps, *earlier or _audit(request, steps.load(request), steps))
    done = Audited.after_alerting(options, steps, *earlier or _audit_before_labels(request, steps))
    return done.followed_by(take_up_labels(request, steps, _audit), options, steps)


def _audit(request: RunRequest, inputs: Inputs, steps: Steps) -> tuple[Outcome, Result | None]:
    options = request.options
    baseline = steps.read_baseline(options, inputs)
    result = job = None
    if inputs.measurable:
        with executor_for(options) as executor:
            chain = with_checkpoints(steps.chain, options)
            result, job = measure_like(baseline, inputs, request.settings, chain, executor)
    return steps.record(options, inputs, result, job), result


def _audit_before_labels(request: RunRequest, steps: Steps) -> tuple[Outcome, Result | None]:
    """Even if they are due, so that no trouble with them costs this audit, and older windows get theirs first."""
    inputs = steps.load_unlabelled(request)
    if labelled := steps.recall_labelled(request, inputs):
        # With nothing measured, the window's run stays, and the monitor shows a sign of life.
        return steps.record(request.options, inputs, None, None), labelled
    return _audit(request, inputs, steps)
