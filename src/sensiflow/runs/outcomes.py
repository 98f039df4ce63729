"""What the flows return, and the steps that end a run."""

from dataclasses import dataclass, field
from typing import Self

from prefect.runtime import flow_run

from sensiflow.monitoring.alerts import Alert
from sensiflow.monitoring.monitor import Outcome
from sensiflow.monitoring.verdicts import Check
from sensiflow.options.request import RunOptions
from sensiflow.result import Result
from sensiflow.store.runs import Run
from sensiflow.tasks.alerting import alert
from sensiflow.tasks.history import recall
from sensiflow.tasks.publishing import publish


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
    def after_telling(cls, options: RunOptions, outcome: Outcome, result: Result | None) -> Self:
        delivery = alert(options)
        publish(outcome, result)
        run = outcome.run
        return cls(run.run_id, result, outcome.check, run, outcome.new, delivery.alerts, delivery.problems)

    @classmethod
    def from_earlier_start(cls, options: RunOptions) -> Self | None:
        """A first start that names no key cannot have been recorded, and leaves the history unopened."""
        if options.key == flow_run.id and flow_run.run_count <= 1:
            return None
        earlier = recall(options)
        return cls.after_telling(options, *earlier) if earlier else None


class Gated(Audited):
    """True where the model was accepted."""

    @property
    def accepted(self) -> bool:
        return self.run.verdict == "accepted"

    def __bool__(self) -> bool:
        return self.accepted
