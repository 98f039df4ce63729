"""What an audit and a gate return, and the steps that end a run."""

from dataclasses import dataclass, field
from typing import Self

from sensiflow.drift.check import Check
from sensiflow.monitoring.alerts import Alert
from sensiflow.monitoring.monitor import Outcome
from sensiflow.options.request import RunOptions
from sensiflow.result import Result
from sensiflow.runs.steps import Steps
from sensiflow.store.runs import Run


@dataclass(frozen=True, eq=False)
class Audited:
    run_id: int
    result: Result | None
    """None for a window with no rows to measure."""
    drift: Check | None
    """The verdict, with its reasons and the features at fault. None where there is no result."""
    run: Run = field(repr=False)
    new: bool
    """False where the history had the run already."""
    alerts: tuple[Alert, ...]
    problems: tuple[str, ...]
    """A sentence for each destination that did not take its alerts."""

    @classmethod
    def after_alerting(
        cls, options: RunOptions, steps: Steps, outcome: Outcome, result: Result | None
    ) -> Self:
        delivery = steps.alert(options)
        steps.publish(outcome, result)
        run = outcome.run
        return cls(run.run_id, result, outcome.check, run, outcome.new, delivery.alerts, delivery.problems)


class Gated(Audited):
    """True where the model was accepted."""

    @property
    def accepted(self) -> bool:
        return self.run.verdict == "accepted"

    def __bool__(self) -> bool:
        return self.accepted
