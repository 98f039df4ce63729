"""What a measurement returns. It holds statistics only, never data rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from sensiflow.errors import InputError
from sensiflow.options.settings import Cutting, Settings
from sensiflow.pair_curve import PairCurve
from sensiflow.result_parts import Curve, Finding, Plan, Profile, Scores, Summary

if TYPE_CHECKING:
    from altair import TopLevelMixin

Task = Literal["classification", "regression", "multilabel classification", "anomaly detection"]

COLUMNS = (
    *("share", "share_low", "share_high", "sensitivity", "sensitivity_low", "sensitivity_high"),
    *("rank", "stage", "share_se", "sensitivity_se"),
)
LABEL_COLUMNS = (
    *("importance", "importance_std", "importance_low", "importance_high"),
    *("ratio", "ratio_std", "importance_se"),
)
SEGMENT_COLUMNS = ("column", "value", "rows", "part", "feature", "share", "share_low", "share_high", "stage")
SEGMENT_LABEL_COLUMNS = (
    "importance",
    "importance_low",
    "importance_high",
    "score",
    "score_low",
    "score_high",
)
OF_A_SEGMENT = ("column", "value", "rows", "part", "score", "score_low", "score_high")
"""The columns that are the same for all of a segment's features."""
_SHORT = "{:.3g}".format


@dataclass(frozen=True, eq=False)
class Figures:
    """What one metric gives, in the form that `Result` has it."""

    metric: str
    """Its own name, whatever the caller named it."""
    table: pd.DataFrame
    scores: Scores
    importances: pd.DataFrame | None


def by_repeat(values: Any, features: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(values, features, pd.RangeIndex(len(values[0]), name="repeat"), dtype=float)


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
    """In plain values: the first metric by its name, and an imputer by its description."""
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
    lacks_metric: bool = False
    """No metric was named, and none is known to fit the model. So there are no importances, even with labels."""

    importances: pd.DataFrame | None = None
    """Features by repeats, in the table's order; a row's mean is its `importance`. None without labels."""
    metric_alias: str | None = None
    """The first metric's key in `metrics`, where that is not `settings.metric`."""
    further_metrics: dict[str, Figures] = field(default_factory=dict)
    """Those after the first."""
    segments: pd.DataFrame | None = None
    """A row per segment and feature: `SEGMENT_COLUMNS`, and with labels `SEGMENT_LABEL_COLUMNS`. None unless
    `segments` was set."""
    cuts: dict[str, Cutting] = field(default_factory=dict)
    """How each column was cut into segments. Pass it as `segments` to cut other rows alike."""
    interactions: pd.DataFrame | None = None
    """A row per pair of leaders, strongest first: first, second, strength, strength_low and strength_high. None
    unless `interactions` was set."""
    interaction_scale: str | None = None
    """A strength is in percent of the variance of this, such as log-odds."""
    pair_curves: tuple[PairCurve, ...] = ()
    """Of the strongest pairs."""

    @property
    def segment_scores(self) -> pd.DataFrame | None:
        """A row per segment, with its size and, with labels, its score."""
        if self.segments is None:
            return None
        return self.segments.filter(OF_A_SEGMENT).iloc[:: len(self.table)].reset_index(drop=True)

    @property
    def by_metric(self) -> dict[str, Figures]:
        """Each metric's table, scores and importances by repeat."""
        first = Figures(str(self.settings.metric), self.table, self.scores, self.importances)
        return {self.metric_alias or first.metric: first, **self.further_metrics}

    @property
    def metrics(self) -> dict[str, pd.DataFrame]:
        """A table for each metric, by name. The first is `table`."""
        return {name: figures.table for name, figures in self.by_metric.items()}

    def plot(self) -> "TopLevelMixin":
        """The leading shares as an Altair chart; `.save("shares.png")` writes PNG or SVG."""
        from sensiflow.drawing.charts import share_chart

        return share_chart(self)

    def plot_segments(self) -> "TopLevelMixin":
        """The leading shares in each segment, in a chart for each column."""
        from sensiflow.drawing.legend import one_under_another
        from sensiflow.drawing.segment_charts import segment_chart

        if self.segments is None or self.segments.empty:
            raise InputError("The result has no segments. Name their columns, as in segments=['region'].")
        return one_under_another(
            [segment_chart(self.segments, column) for column in self.segments["column"].unique()]
        )

    def plot_interactions(self) -> "TopLevelMixin":
        """The two-way curves of the strongest pairs."""
        from sensiflow.drawing.legend import one_under_another
        from sensiflow.drawing.pair_charts import pair_chart

        if not self.pair_curves:
            raise InputError(
                "The result has no two-way curves. They need interactions=N, curves=True, and a pair that interacts."
            )
        return one_under_another([pair_chart(curve) for curve in self.pair_curves])

    def _repr_html_(self) -> str:
        from sensiflow.drawing.notebook import notebook_html

        tables = (
            each.to_html(float_format=_SHORT, classes="tex2jax_ignore mathjax_ignore")
            for each in self._analyses()
        )
        return notebook_html(self) + "".join(tables)

    def __repr__(self) -> str:
        shown = self.table.filter(["share", "share_low", "share_high", "stage", "importance", "ratio"])
        more = [f"and {len(shown) - 10:,} more features"] if len(shown) > 10 else []
        messages = [finding.message for finding in self.findings]
        tables = [shown.head(10).to_string(float_format=_SHORT), *more]
        tables += [f"\n{each.to_string(float_format=_SHORT)}" for each in self._analyses()]
        return "\n".join([*tables, *messages, *self.notes])

    def _analyses(self) -> Iterator[pd.DataFrame]:
        """The segments and the interactions in brief."""
        if self.segments is not None and len(self.segments):
            segments = self.segments.groupby(["column", "value"], sort=False)
            yield (
                segments.first()
                .filter(["rows", "score"])
                .assign(leaders=[leaders_in(each) for _, each in segments])
            )
        if self.interactions is not None and len(self.interactions):
            yield self.interactions.set_index(["first", "second"]).head()


def leaders_in(segment: pd.DataFrame) -> str:
    """The first three of one segment's rows, in words."""
    leaders = segment[segment["share"] >= 0.5].head(3)
    return ", ".join(
        f"{name} {share:.0f}%" for name, share in zip(leaders["feature"], leaders["share"], strict=True)
    )
