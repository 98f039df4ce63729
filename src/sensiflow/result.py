"""What a measurement returns. It holds statistics only, never data rows."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import pandas as pd

from sensiflow.options.settings import Settings
from sensiflow.result_parts import Curve, Finding, Plan, Profile, Scores, Summary

if TYPE_CHECKING:
    from altair import TopLevelMixin

Task = Literal["classification", "regression"]

COLUMNS = (
    *("share", "share_low", "share_high", "sensitivity", "sensitivity_low", "sensitivity_high"),
    *("rank", "stage", "share_se", "sensitivity_se"),
)
LABEL_COLUMNS = (
    *("importance", "importance_std", "importance_low", "importance_high"),
    *("ratio", "ratio_std", "importance_se"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    table: pd.DataFrame
    """A row per feature, best first: `COLUMNS`, and with labels `LABEL_COLUMNS`."""
    train: pd.DataFrame | None
    scores: Scores
    train_scores: Scores | None
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    """Sentences on what was left out, and on why a figure is missing."""
    curves: dict[str, Curve]
    groups: dict[str, tuple[str, ...]]
    """The columns of each feature that is a group."""
    summaries: dict[str, Summary]
    """By column."""
    task: Task
    settings: Settings
    """In plain values: the metric that was used by its name, and an imputer by its description."""
    plan: Plan
    timings: dict[str, float]
    """Seconds by step."""
    model_fingerprint: str | None
    """None for a model that cannot be told from another."""
    data_fingerprint: str
    """Of the rows alone, so that it outlasts the late arrival of their labels."""
    identity: str | None = None
    """The same for the same model, rows, labels, weights, units and settings. None where that cannot be told."""
    profile: Profile | None = None
    """Only an audit, a backfill and the gate take one."""

    def plot(self) -> "TopLevelMixin":
        """The leading shares as an Altair chart; `.save("shares.png")` writes PNG or SVG."""
        from sensiflow.drawing.charts import share_chart

        return share_chart(self)

    def _repr_html_(self) -> str:
        from sensiflow.drawing.notebook import notebook_html

        return notebook_html(self)

    def __repr__(self) -> str:
        shown = self.table.filter(["share", "share_low", "share_high", "stage", "importance", "ratio"])
        more = [f"and {len(shown) - 10:,} more features"] if len(shown) > 10 else []
        messages = [finding.message for finding in self.findings]
        return "\n".join(
            [shown.head(10).to_string(float_format="{:.3g}".format), *more, *messages, *self.notes]
        )
