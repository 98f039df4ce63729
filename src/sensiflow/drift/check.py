"""What a drift check, or the gate, found."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from sensiflow.drift.fault import Fault
from sensiflow.drift.scores import Comparison, Decay, Degradation

Verdict = Literal[
    "baseline", "ok", "shifted", "degraded", "drifted", "incomparable", "too few rows", "accepted", "stopped"
]


@dataclass(frozen=True, eq=False)
class Check:
    """What a run's drift check, or the gate, found."""

    verdict: Verdict
    reasons: tuple[str, ...] = ()
    """Sentences, the cause first."""
    features: tuple[str, ...] = ()
    """Those at fault, the likeliest cause first. Features that they merely pushed are not among them."""
    notes: tuple[str, ...] = ()
    baseline_run_id: int | None = None
    ndcg: float | None = None
    table: pd.DataFrame | None = field(default=None, repr=False)
    """The comparison, a row per feature."""
    stuck: tuple[str, ...] = ()
    """At the gate: features that the model leaned on, and that hold one value in these rows."""
    pooled_run_ids: tuple[int, ...] = ()
    """Of a rolling baseline: the runs whose mean took the place of the baseline's own figures."""
    faults: tuple[Fault, ...] = ()
    """Of a run that drifted: each symptom, the weightiest first."""
    shifted: tuple[str, ...] = ()
    """Of a run that shifted: the features whose shares moved, without those that they merely pushed."""
    season_run_id: int | None = None
    """The run of a year before, whose shares the table has as `same_season`."""
    degradation: Degradation | None = None
    """Of a run that degraded, and of one that drifted and has such a loss too."""
    decay: Decay | None = None
    comparison: Comparison | None = None
    """At the gate: both models side by side."""
    promoted: bool = True
    """False where the gate was to judge without moving the baseline."""
    former_baseline_id: int | None = None
    """At the gate: the monitor's baseline before this run."""
    muted_faults: tuple[Fault, ...] = ()
    """Those of muted features. They have no say in the verdict, but are not learned as normal either."""

    @property
    def drifted(self) -> bool:
        return self.verdict == "drifted"

    @property
    def degraded(self) -> bool:
        """True also for a run whose verdict is `drifted`, if its loss is beyond the history's too."""
        return self.degradation is not None

    @property
    def impact(self) -> pd.DataFrame:
        """A row for each feature at fault, from its weightiest symptom. What could not be estimated is missing.

        `rows` is the part of the rows affected, `segment` where they lie, `prediction_shift` the change of the
        mean prediction, and `flipped` the part of all the decisions that changed.
        """
        first = {fault.feature: fault for fault in reversed(self.faults)}
        faults = [first[name] for name in self.features if name in first]
        index = pd.Index([fault.feature for fault in faults], dtype=str, name="feature")
        return pd.DataFrame(
            {
                "rows": pd.Series([fault.rows for fault in faults], index, float),
                "segment": pd.Series(
                    [fault.segment and str(fault.segment) for fault in faults], index, object
                ),
                "prediction_shift": pd.Series(
                    [each.impact and each.impact.prediction_shift for each in faults], index, float
                ),
                "flipped": pd.Series([each.impact and each.impact.flipped for each in faults], index, float),
            }
        )

    @property
    def passed(self) -> bool:
        """At the gate. A model that could not be judged has not passed."""
        return self.verdict == "accepted"

    @property
    def message(self) -> str:
        told = "\n".join(self.reasons) or _ALL_WELL.get(self.verdict, "")
        if self.passed and not self.promoted:
            return "The model passed the gate. The baseline stays, as asked."
        return f"{told}\n{self.decay}" if self.decay else told


_ALL_WELL = {
    "baseline": "This run became the baseline that later runs are compared with.",
    "ok": "No drift, and no shift from the baseline.",
    "accepted": "The model passed the gate and became the baseline.",
}
