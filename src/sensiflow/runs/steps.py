"""The steps that runs are made of. Here they are plain functions; a flow gives Prefect tasks in their place."""

import logging
import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import wraps
from typing import Any, TypeVar

from sensiflow.drift.check import Check
from sensiflow.engine.chain import Chain
from sensiflow.engine.execution.executor import Executor
from sensiflow.engine.execution.job import Job
from sensiflow.monitoring.baselines import Baseline
from sensiflow.monitoring.delivery import Delivery
from sensiflow.monitoring.gating import Trial
from sensiflow.monitoring.monitor import Outcome
from sensiflow.options.gating import GateOptions
from sensiflow.options.request import Request, RunOptions, RunRequest
from sensiflow.passing import may_pass
from sensiflow.periods import Period
from sensiflow.privacy import fit_to_log
from sensiflow.progress import tell
from sensiflow.result import Result
from sensiflow.runs import alerting, candidates, inputs, records, revisiting, windows
from sensiflow.runs.candidates import Gone
from sensiflow.runs.inputs import Inputs
from sensiflow.runs.revisiting import Lost, NotYet
from sensiflow.store.runs import Run

R = TypeVar("R")

RETRY_SECONDS = (1.0, 4.0, 15.0)


def _nothing(*given: object) -> None:
    pass


def _log_problems(monitor: str, delivery: Delivery) -> None:
    for problem in delivery.problems:
        logging.getLogger("sensiflow").warning("%s: %s", monitor, problem)


@dataclass(frozen=True, kw_only=True)
class Steps:
    chain: Chain = field(default_factory=Chain)
    check_alerts: Callable[[RunOptions], None] = alerting.check_alerts
    recall: Callable[[RunOptions], tuple[Outcome, Result] | None] = records.recall
    load: Callable[[Request], Inputs] = inputs.read_inputs
    read_baseline: Callable[[RunOptions, Inputs], Baseline | None] = records.read_baseline
    record: Callable[[RunOptions, Inputs, Result | None, Job | None], Outcome] = records.record
    alert: Callable[[RunOptions], Delivery] = alerting.alert
    publish: Callable[[Outcome, Result | None], None] = _nothing
    load_unlabelled: Callable[[Request], Inputs] = inputs.read_unlabelled
    recall_labelled: Callable[[RunRequest, Inputs], Result | None] = revisiting.recall_labelled
    find_waiting: Callable[[RunRequest], list[Run]] = revisiting.find_waiting
    load_again: Callable[[RunRequest, Run, bool], Inputs | Lost | NotYet] = revisiting.load_again
    require_baseline: Callable[[RunOptions, bool], Baseline | None] = candidates.require_baseline
    load_baseline_model: Callable[[RunRequest, Baseline, Any], Inputs | Gone] = candidates.load_baseline_model
    judge: Callable[[RunOptions, Result, Result | Gone | None, Trial, GateOptions], Check] = candidates.judge
    record_verdict: Callable[[RunOptions, Inputs, Result, Check, GateOptions], Outcome] = (
        candidates.record_verdict
    )
    load_windows: Callable[[Request, Period], Iterator[Inputs]] = windows.load_windows
    audit_window: Callable[[RunRequest, Inputs, Executor, bool], Outcome] = windows.audit_window
    publish_windows: Callable[[Sequence[Outcome]], None] = _nothing
    announce_failure: Callable[[str, Delivery], None] = _log_problems
    """Told the monitor, and what became of the alert on a run that has failed."""


def retry_seconds() -> list[float]:
    """Prefect's variable counts without Prefect too, so that every way to run waits alike."""
    given = os.environ.get("PREFECT_TASKS_DEFAULT_RETRY_DELAY_SECONDS", "").strip("[] ")
    waits = [float(each) for each in given.split(",")] if given else RETRY_SECONDS
    return [waits[min(attempt, len(waits) - 1)] for attempt in range(len(RETRY_SECONDS))]


def retrying(steps: R) -> R:
    """The same `Steps`, or `Chain`, with each step tried again after an error that may pass."""
    given: Any = steps
    members = {each.name: getattr(given, each.name) for each in fields(given)}
    return replace(
        given,
        **{
            name: _retried(name, each) if callable(each) else retrying(each) for name, each in members.items()
        },
    )


def _retried(name: str, step: Callable[..., R]) -> Callable[..., R]:
    @wraps(step)
    def run(*given: Any) -> R:
        label, waits = name.replace("_", " "), iter(retry_seconds())
        tell(label)
        while True:
            try:
                with fit_to_log():
                    return step(*given)
            except Exception as error:
                if not may_pass(error) or (wait := next(waits, None)) is None:
                    raise
            time.sleep(wait)
            tell(f"{label}, once more")

    return run


PLAIN = retrying(Steps())
