"""The parts of a result. They hold statistics only, never data rows."""

from dataclasses import dataclass, field
from typing import Literal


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
