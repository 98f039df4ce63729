"""What a measurement returns. It holds statistics only, never data rows."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import pandas as pd

from sensiflow.options.settings import Settings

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


@dataclass(frozen=True)
class Finding:
    kind: Literal["weak_model", "overfit", "leakage", "correlated", "unused", "constant"]
    features: tuple[str, ...]
    message: str


@dataclass(frozen=True)
class Plan:
    """How the predictions were made."""

    route: str
    reason: str
    """Why the black box ran; empty for a fast route."""
    workers: int
    batch_rows: int
    predicted_rows: int
    """By screening and refinement together."""


@dataclass(frozen=True)
class Scores:
    """One fold's figures for the model as a whole. What cannot be had is None."""

    rows: int
    """Rows measured."""
    table_rows: int
    """Rows in the table that they were drawn from."""
    labelled_rows: int
    total_sensitivity: float | None
    total_sensitivity_se: float | None
    score: float | None = None
    """The metric on unperturbed rows, as scikit-learn or the user's function gives it."""
    loss: float | None = None
    loss_se: float | None = None
    constant_loss: float | None = None
    """The loss of the best constant guess."""


@dataclass(frozen=True)
class Line:
    """One output's partial dependence, with the 10th and 90th percentile of the rows at each point."""

    output: str
    """The class, or `prediction`."""
    mean: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]
    shape: Literal["rises", "falls", "mixed", "flat"]


@dataclass(frozen=True)
class Curve:
    feature: str
    kind: Literal["number", "category", "time"]
    grid: tuple[float | str, ...]
    """Numbers, category names, or ISO times."""
    density: tuple[float, ...]
    """The part of the rows that lies nearest to each point."""
    lines: tuple[Line, ...]


@dataclass(frozen=True)
class Summary:
    """A column in brief, to say why its share moved."""

    kind: Literal["number", "category", "time"]
    missing: float
    """The part of the rows without a value."""
    distinct: int
    """How many values there are; missing counts as one."""
    commonest: float
    """The part of the rows that hold the most frequent value, which may be missing."""
    mean: float | None = None
    std: float | None = None
    quantiles: tuple[float, ...] = ()
    """At 5, 25, 50, 75 and 95%, rounded so that none is a row's identifier."""
    categories: dict[str, float] = field(default_factory=dict)
    """The part of the rows in each category that many rows share."""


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

    def plot(self) -> "TopLevelMixin":
        """The leading shares as an Altair chart; `.save("shares.png")` writes PNG or SVG."""
        from sensiflow.report.charts import share_chart

        return share_chart(self)

    def _repr_html_(self) -> str:
        from sensiflow.report.notebook import notebook_html

        return notebook_html(self)

    def __repr__(self) -> str:
        shown = self.table.filter(["share", "share_low", "share_high", "stage", "importance", "ratio"])
        more = [f"and {len(shown) - 10:,} more features"] if len(shown) > 10 else []
        messages = [finding.message for finding in self.findings]
        return "\n".join(
            [shown.head(10).to_string(float_format="{:.3g}".format), *more, *messages, *self.notes]
        )
