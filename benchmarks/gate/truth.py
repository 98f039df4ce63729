"""What a retrain really did, reckoned from the two models' predictions and without Sensiflow."""

from dataclasses import dataclass

import numpy as np

from .retrains import Model, Retrain
from .rows import Rows, Split


@dataclass(frozen=True)
class Truth:
    harm: float
    """The relative rise of the Brier score or the squared error on the other rows."""
    harm_se: float
    """The other rows are a sample too. It treats them as independent."""
    move: float
    """Of the mean prediction on the other rows, in deviations of the old model's. Of classes, the largest."""
    seen_harm: float
    t: float
    """The last two are from the gate's rows: the rise of the loss, and a plain paired test's statistic."""


def truth_of(retrain: Retrain, split: Split) -> Truth:
    other = split.other.with_columns(retrain.other_columns)
    old, new = _predict(retrain.old, other), _predict(retrain.new, other)
    move = np.abs(new.mean(axis=0) - old.mean(axis=0)) / old.std(axis=0)
    seen, seen_se = _harm(retrain, split.gate.with_columns(retrain.gate_columns))
    return Truth(*_harm(retrain, other), move.max(), seen, seen / seen_se if seen_se else 0.0)


def _harm(retrain: Retrain, rows: Rows) -> tuple[float, float]:
    old, new = _losses(retrain.old, rows), _losses(retrain.new, rows)
    rise = (new - old) / old.mean()
    return rise.mean(), rise.std(ddof=1) / np.sqrt(len(rows))


def _losses(model: Model, rows: Rows) -> np.ndarray:
    actual = rows.y[:, None] == model.estimator.classes_ if rows.has_classes else rows.y[:, None]
    return np.square(_predict(model, rows) - actual).sum(axis=1)


def _predict(model: Model, rows: Rows) -> np.ndarray:
    """A column for each class, or a single one."""
    X = rows.X[model.columns]
    return model.estimator.predict_proba(X) if rows.has_classes else model.estimator.predict(X)[:, None]
