"""What pruning returns."""

from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from sensiflow.engine.analyses.paired import Change
from sensiflow.errors import listed

Verdict = Literal["unchanged", "better", "no worse", "worse"]


@dataclass(frozen=True, eq=False, repr=False)
class Pruned:
    model: Any
    """A clone that was fitted to all training rows, and takes the kept columns only."""
    kept: list[str]
    """Columns, in the order in which the model takes them."""
    dropped: list[str]
    positions: list[int]
    """Of the kept columns among the original model's, for an array."""
    steps: pd.DataFrame
    """A row for each set of features that was tried, on rows held out of the training set."""
    change: Change
    """Of the loss on the test rows, as a part of the original model's, with its 95% interval."""
    metric: str
    loss_before: float
    loss_after: float
    score_before: float
    score_after: float
    test_rows: int
    notes: tuple[str, ...]

    @property
    def verdict(self) -> Verdict:
        if not self.dropped:
            return "unchanged"
        return "worse" if self.change.low > 0 else "better" if self.change.high < 0 else "no worse"

    @property
    def summary(self) -> str:
        """The outcome and its proof, in plain sentences."""
        if not self.dropped:
            return f"No column could be dropped, so the model keeps all {len(self.kept):,}."
        judged = {
            "worse": "is worse than the original",
            "better": "is better than the original",
            "no worse": "is no worse than the original beyond noise",
        }[self.verdict]
        change = self.change
        return (
            f"The pruned model keeps {len(self.kept):,} of {len(self.kept) + len(self.dropped):,} columns, and "
            f"{judged}. On {self.test_rows:,} test rows its loss ({self.metric}) goes from {self.loss_before:.4g} "
            f"to {self.loss_after:.4g}: {change.value:+.1%} (95% interval {change.low:+.1%} to {change.high:+.1%})."
        )

    def __repr__(self) -> str:
        columns = [f"Kept: {listed(self.kept, 25)}.", f"Dropped: {listed(self.dropped, 10)}."]
        return "\n".join([self.summary, *(columns if self.dropped else []), *self.notes])
