"""The parts of a result. They hold statistics only, never data rows."""

from dataclasses import dataclass, field
from typing import Literal

SUMMARY_LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
LEVELS = (0.01, *(at / 20 for at in range(1, 20)), 0.99)
PILES = 8
LEAST_LABELS = 30
"""A verdict on a loss needs so many rows with labels."""


@dataclass(frozen=True)
class Finding:
    kind: Literal["weak_model", "overfit", "leakage", "correlated", "unused", "constant", "segment"]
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

    @property
    def can_be_judged(self) -> bool:
        return self.loss is not None and self.labelled_rows >= LEAST_LABELS


@dataclass(frozen=True)
class Line:
    """One output's partial dependence, with the 10th and 90th percentile of the rows at each point."""

    output: str
    """The class, or `prediction`."""
    mean: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]
    shape: Literal["rises", "falls", "mixed", "flat"]
    if_missing: float | None = None
    """The mean where the feature has no value. None unless many rows have none."""


@dataclass(frozen=True)
class Curve:
    feature: str
    kind: Literal["number", "category", "time"]
    grid: tuple[float | str, ...]
    """Numbers, category names, or ISO times."""
    density: tuple[float, ...]
    """The part of the rows that lies nearest to each point."""
    lines: tuple[Line, ...]
    missing: float = 0.0
    """The part of the rows without a value, if they are many."""
    along: str | None = None
    """Of a group: the column whose values the grid holds. The others take values that go with them."""
    response: Literal["value", "probability", "decision", "label"] | None = None
    """What the lines are means of. For `label`, they are the part of the rows that get the class."""
    target: str | None = None
    """The name of what the model predicts, where the labels had one."""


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
    """At `SUMMARY_LEVELS`, rounded so that none is a row's identifier."""
    categories: dict[str, float] = field(default_factory=dict)
    """The part of the rows in each category that many rows share."""


@dataclass(frozen=True)
class Sketch:
    """A leading column in more detail than its summary. Parts are of all the rows."""

    quantiles: tuple[float, ...] = ()
    """At `LEVELS`."""
    piles: tuple[tuple[float, float], ...] = ()
    """The commonest numbers that many rows share, each with its part. They have 32 bits, however they came."""
    step: float | None = None
    """How far apart neighbouring values lie, if they lie on a grid: 1 for whole numbers."""
    phase: float | None = None
    """Where that grid stands, as a part of a step past zero."""
    unknown: float | None = None
    """The part in categories that the model has never seen."""
    by_segment: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """For each of the profile's segments, in percent: its rows that are `missing`, `unknown` or on its
    `commonest` value, their mean `rank` in the column, and by `pile_name` those on the column's largest piles.
    A figure that is 0 throughout is left out."""


def pile_name(value: float | str) -> str:
    return f"={value}"


@dataclass(frozen=True, kw_only=True)
class Performance:
    """A model's predictions in brief and, with labels, how they err. What cannot be had is empty or None.

    The error of a row is its squared error, of probabilities too, and a mistake for a model that has none.
    """

    means: dict[str, float]
    """The mean of each output, by a name such as `prediction` or `probability of 'yes'`."""
    deviations: dict[str, float]
    label_means: dict[str, float] = field(default_factory=dict)
    """What each mean would be if the model were right on average."""
    error: float | None = None
    calibration_error: float | None = None
    """The part of the error that recalibrating would remove, from 0 to 1. Lower is better."""
    calibration: tuple[tuple[float, float], ...] = ()
    """The mean prediction and the mean label in bands of the predictions, lowest first. Of three or more
    classes, the likeliest one's probability and how often it is right."""
    ranking: float | None = None
    """How well the predictions order the rows: the AUC for classes, else the rank correlation."""
    ranking_se: float | None = None
    segment_errors: tuple[float | None, ...] = ()
    """The mean error in each of the profile's segments."""
    error_deviation: float | None = None
    """Between rows."""
    labels_digest: str | None = None
    """The same for the same labels, weights and units in the same order."""
    loss_blocks: tuple[float, ...] = ()
    """What a few random parts of the rows add to the loss's error. They pair two runs of the same rows."""


@dataclass(frozen=True)
class Profile:
    """What a monitor keeps of a run's rows, to tell a fault from the weather and to say where it lies."""

    sketches: dict[str, Sketch]
    segments: tuple[tuple[str, str, float], ...]
    """A column with few values, one of them, and the part of the rows that hold it."""
    axes: tuple[tuple[str, str], ...]
    """A column, and one of its categories or a wave over its ranks."""
    correlations: tuple[int, ...]
    """Between the axes, in hundredths: the matrix above its diagonal, by row."""
    performance: Performance | None = None
