"""What an audit and a gate return, and the steps that end a run."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from sensiflow.drift.check import Check
from sensiflow.monitoring.alerts import Alert
from sensiflow.monitoring.monitor import Outcome
from sensiflow.options.request import RunOptions
from sensiflow.periods import Window
from sensiflow.result import Result
from sensiflow.runs.steps import Steps
from sensiflow.store.runs import Run


@dataclass(frozen=True)
class Revisited:
    """A window whose labels were due."""

    window: Window
    state: Literal["labelled", "waiting", "failed", "given up"]
    message: str
    run: Run | None = field(default=None, repr=False)
    """The one with the labels."""

    @property
    def is_trouble(self) -> bool:
        return self.state in ("failed", "given up")

    def __str__(self) -> str:
        return f"{self.window}: {self.message}"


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
    revisited: tuple[Revisited, ...] = ()
    """With a delay: what became of each window whose labels were due."""

    @classmethod
    def after_alerting(
        cls, options: RunOptions, steps: Steps, outcome: Outcome, result: Result | None
    ) -> Self:
        delivery = steps.alert(options)
        steps.publish(outcome, result)
        run = outcome.run
        return cls(run.run_id, result, outcome.check, run, outcome.new, delivery.alerts, delivery.problems)

    def followed_by(self, revisited: Sequence[Revisited], options: RunOptions, steps: Steps) -> Self:
        """Nothing more is published, so that a monitor's artifacts stay those of its latest window."""
        if not revisited:
            return self
        delivery = steps.alert(options)
        alerts, problems = self.alerts + delivery.alerts, dict.fromkeys(self.problems + delivery.problems)
        return replace(self, revisited=tuple(revisited), alerts=alerts, problems=tuple(problems))


class Gated(Audited):
    """True where the model was accepted."""

    @property
    def accepted(self) -> bool:
        return self.run.verdict == "accepted"

    def __bool__(self) -> bool:
        return self.accepted
