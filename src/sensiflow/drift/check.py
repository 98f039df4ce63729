"""What a drift check, or the gate, found."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

Verdict = Literal["baseline", "ok", "drifted", "incomparable", "too few rows", "accepted", "stopped"]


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

    @property
    def drifted(self) -> bool:
        return self.verdict == "drifted"

    @property
    def passed(self) -> bool:
        """At the gate. A model that could not be judged has not passed."""
        return self.verdict == "accepted"

    @property
    def message(self) -> str:
        return "\n".join(self.reasons) or _ALL_WELL.get(self.verdict, "")


_ALL_WELL = {
    "baseline": "This run became the baseline that later runs are compared with.",
    "ok": "No drift from the baseline.",
    "accepted": "The model passed the gate and became the baseline.",
}
