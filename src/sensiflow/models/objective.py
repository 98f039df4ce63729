"""What a model was trained to predict, as far as it says so."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

Kind = Literal[
    "plain", "quantile", "deviance", "ranking", "survival", "anomaly", "clusters", "multilabel", "unknown"
]
"""`plain` is a class or an amount, and all that says nothing. `unknown` says that it is none of the others."""
Link = Literal["identity", "log", "logit"]

_POWERS = {"poisson": 1.0, "gamma": 2.0}


@dataclass(frozen=True)
class Objective:
    kind: Kind = "plain"
    link: Link | None = None
    """The scale on which an offset adds to the prediction."""
    quantiles: tuple[float, ...] = ()
    power: float = 0.0
    """Of the deviance: 1 for Poisson, 2 for gamma, and between them for Tweedie."""
    clusters: int = 0
    threshold: float | None = None
    """Of a detector: the score under which a row is an outlier."""
    predicts_time: bool = False
    """Of a survival model: a higher prediction means a longer life, and not a higher risk."""
    has_offset: bool = False
    """It is known to have been trained with one."""
    intercept: float = 0.0
    """On the link's scale, what the model adds only where it is given no offset."""

    @property
    def flags(self) -> bool:
        """Each output is a score for a yes or a no."""
        return self.kind in ("anomaly", "multilabel")


def deviance(name: str, power: Any = None) -> Objective:
    """By the family's name, which every library spells alike. Only Tweedie's needs a power."""
    return Objective("deviance", "log", power=_POWERS.get(name.lower()) or float(power))


def quantiles(levels: Any) -> Objective:
    return Objective("quantile", "identity", tuple(float(f"{float(each):.6g}") for each in np.ravel(levels)))


def customary(model: Any) -> Objective:
    """By scikit-learn's customs."""
    classes = getattr(model, "classes_", None)
    if classes is not None and len(classes):
        return Objective("multilabel") if _is_multilabel(model, classes) else Objective(link="logit")
    tags = getattr(model, "__sklearn_tags__", None)
    role = tags().estimator_type if tags else None
    if role == "outlier_detector" or (hasattr(model, "score_samples") and not hasattr(model, "predict")):
        offset = getattr(model, "offset_", None)
        return Objective("anomaly", threshold=None if offset is None else float(np.ravel(offset)[0]))
    if role == "clusterer" or (role == "density_estimator" and hasattr(model, "predict_proba")):
        return Objective("clusters", clusters=_clusters(model))
    return _of_regressor(model) if role == "regressor" else Objective()


def _is_multilabel(model: Any, classes: Any) -> bool:
    if np.ndim(classes[0]):
        return all(set(each.tolist()) <= {0, 1} for each in classes)
    binarizer = getattr(model, "label_binarizer_", getattr(model, "_label_binarizer", None))
    return getattr(binarizer, "y_type_", None) == "multilabel-indicator"


def _clusters(model: Any) -> int:
    for name in ("cluster_centers_", "means_"):
        if hasattr(model, name):
            return len(getattr(model, name))
    return int(np.max(getattr(model, "subcluster_labels_", getattr(model, "labels_", -1)))) + 1


def _of_regressor(model: Any) -> Objective:
    name = type(model).__name__.removesuffix("Regressor").lower()
    loss = getattr(model, "loss", getattr(model, "criterion", name))
    level, power = getattr(model, "quantile", getattr(model, "alpha", None)), getattr(model, "power", 0)
    if loss == "quantile" and level:
        return quantiles(level)
    if loss in ("poisson", "gamma") or (loss == "tweedie" and power >= 1):
        return deviance(loss, power)
    return Objective(link="identity")
