"""What a verdict keeps of how well a model did: beside another model, or beside its own past."""

from dataclasses import dataclass
from typing import Literal

from sensiflow.drift.fault import Segment
from sensiflow.drift.wording import figure
from sensiflow.engine.analyses.paired import Change
from sensiflow.options.gating import MAX_LOSS_INCREASE
from sensiflow.result_parts import Performance

Worse = Literal["ranking", "scale", "both"]
"""What got worse. `scale` means that the rows keep their order, so recalibrating the model would mend it."""


@dataclass(frozen=True)
class WorseSegment:
    segment: Segment
    rows: float
    """The part of the rows that lie in it."""
    change: float
    """How much larger the error is there, as a part of the earlier one."""


@dataclass(frozen=True)
class Side:
    """One of the gate's two models. What needs labels is None without them."""

    run_id: int | None
    """The stored run that stands for it; None for the candidate."""
    version: str | None
    score: float | None
    loss: float | None
    constant_loss: float | None
    performance: Performance | None
    """None for a run that 0.1.0 stored."""


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The model in service and the candidate, side by side."""

    metric: str
    in_service: Side
    candidate: Side
    same_rows: bool
    """False where the model in service is gone, and its figures are those of a stored run on other rows."""
    max_loss_increase: float = MAX_LOSS_INCREASE
    loss_change: Change | None = None
    """With its paired interval. It needs labels and the same rows."""
    mean_shift: Change | None = None
    """How far the mean prediction moved, in deviations of the predictions of the model in service."""
    distance: float | None = None
    """How far a row's prediction typically moved (the root mean square), in the same deviations."""
    flipped: float | None = None
    """The part of the decisions that differ. None for a model without classes."""
    worse: Worse | None = None
    """Only where the loss is higher beyond noise."""
    segments: tuple[WorseSegment, ...] = ()
    """Where the candidate does worse than it does elsewhere, beyond noise; the weightiest first."""
    error_to_recover: float | None = None
    """The part of the candidate's error that blending in the model in service would remove."""


@dataclass(frozen=True)
class LostImportance:
    feature: str
    usual: float
    now: float


@dataclass(frozen=True, kw_only=True)
class Degradation:
    """A loss that is clearly beyond the monitor's history."""

    metric: str
    loss: float
    usual_loss: float
    """The median of the latest sound runs."""
    worst_loss: float
    """Of all the sound runs that it was held to."""
    constant_loss: float | None
    usual_ranking: float | None = None
    worse: Worse | None = None
    features: tuple[LostImportance, ...] = ()
    segments: tuple[WorseSegment, ...] = ()
    """Empty where the loss rose everywhere alike, or no segment is known."""
    news: bool = True
    """False where its episode has already shown about as high a loss."""


@dataclass(frozen=True)
class Decay:
    """A loss that has risen by steps too small to alert."""

    first_loss: float
    """The median of the model's first runs."""
    recent_loss: float

    def __str__(self) -> str:
        return (
            f"Little by little, the loss has risen from {figure(self.first_loss)} in this model's first runs to "
            f"{figure(self.recent_loss)} in its latest."
        )
