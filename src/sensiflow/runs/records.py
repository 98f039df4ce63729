"""Read the monitor's baseline, and record a run with its verdict."""

from dataclasses import replace
from functools import partial

from sensiflow.drift.impact import weigh
from sensiflow.engine.execution.job import Job
from sensiflow.models.fingerprint import model_fingerprint
from sensiflow.monitoring.alerts import Audience
from sensiflow.monitoring.baselines import Baseline
from sensiflow.monitoring.monitor import Monitor, Outcome
from sensiflow.monitoring.serving import ModelId
from sensiflow.monitoring.unrecorded import Unrecorded
from sensiflow.options.references import failure_urls, resolve
from sensiflow.options.request import RunOptions
from sensiflow.result import Result
from sensiflow.runs.inputs import Inputs
from sensiflow.store.history import History
from sensiflow.store.runs import Origin, RunKind


def open_monitor(options: RunOptions) -> Monitor:
    """With the failures recorded that came while its history was down, ahead of any later run."""
    monitor = Monitor(History(resolve(options.db)), options.name, audience_of(options), options)
    if unrecorded := Unrecorded(options.name, options.db):
        unrecorded.record(monitor, failure_urls(options.destinations()))
    return monitor


def audience_of(options: RunOptions) -> Audience:
    asked = {verdict for each in options.destinations() for verdict in each.verdicts}
    return Audience(options.alert_on_shift or "shifted" in asked, "digest" in asked, options.dashboard)


def origin_of(kind: RunKind, options: RunOptions, inputs: Inputs) -> Origin:
    return Origin(
        kind=kind,
        key=options.key,
        window=inputs.window,
        version=version_of(options, inputs),
        model_source=inputs.model_source,
        data_source=inputs.data_source,
    )


def recall(options: RunOptions) -> tuple[Outcome, Result] | None:
    """The run that an earlier start of this attempt recorded."""
    history = History(resolve(options.db))
    outcome = Monitor(history, options.name).recorded(options.key) if options.key else None
    return (outcome, history.load(outcome.run.run_id)) if outcome else None


def read_baseline(options: RunOptions, inputs: Inputs) -> Baseline | None:
    return held_to(open_monitor(options), options, inputs)


def held_to(monitor: Monitor, options: RunOptions, inputs: Inputs) -> Baseline | None:
    """A fingerprint takes time, and matters only once the gate has moved the baseline."""
    monitor.require_active()
    baseline = monitor.baseline()
    if baseline and baseline.run.kind == "gate":
        baseline = monitor.held_to(ModelId(model_fingerprint(inputs.estimator), version_of(options, inputs)))
    return baseline and replace(baseline, cuts=monitor.cuts())


def version_of(options: RunOptions, inputs: Inputs) -> str | None:
    version = inputs.version if options.version is None else options.version
    return None if version is None else str(version)


def record(options: RunOptions, inputs: Inputs, result: Result | None, job: Job | None) -> Outcome:
    """One transaction keeps the run, checks it for drift and raises its alerts."""
    monitor, origin = open_monitor(options), origin_of("audit", options, inputs)
    if result is None or job is None:
        return monitor.record_empty(origin, rows=inputs.rows)
    return monitor.record(result, origin, weigh=partial(weigh, job))
