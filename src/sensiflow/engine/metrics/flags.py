"""Metrics of a model whose outputs each score a yes or a no: a detector, or a multilabel classifier."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats
from sensiflow.engine.metrics import rowwise
from sensiflow.engine.metrics.metric import Loss, Metric
from sensiflow.engine.metrics.ranking import Ranking, precision_area, roc_area
from sensiflow.engine.metrics.rowwise import by_r2
from sensiflow.engine.model import Model
from sensiflow.errors import InputError

_AREAS = {"roc_auc": roc_area, "average_precision": precision_area}


@dataclass(frozen=True, eq=False, kw_only=True)
class EachFlag(Metric):
    """The mean of a metric of two classes, over the flags that are set in some rows and not in others."""

    of: Metric
    model: Model

    def loss(self, truth: NDArray[Any], predicted: NDArray[Any], weight: Floats) -> Loss:
        scores = self.model.leanings(predicted)
        mixed = np.flatnonzero(np.ptp(truth[:, weight > 0], axis=1)).tolist() or [0]
        losses = [self.of.loss(truth[at].astype(np.int16), scores[:, [at]], weight) for at in mixed]
        influence: Any = sum(each.influence for each in losses if each.influence is not None)
        return Loss(np.mean([each.value for each in losses], axis=0), influence / len(mixed))


def gives_probabilities(model: Model) -> bool:
    """A flag itself counts as one."""
    return model.objective.kind == "multilabel" and model.cut == 0.5


def flag_metric(name: object, model: Model) -> Metric | None:
    """None for one that must be called."""
    if name == "brier" and not gives_probabilities(model):
        raise InputError(
            "The metric brier needs probabilities, which the model does not give. Choose roc_auc."
        )
    if name == "brier":
        return rowwise.Mean(
            name="brier", reads="value", best=0.0, rises_with_loss=True, of=rowwise.squared_error
        )
    if not isinstance(name, str) or name not in _AREAS:
        return None
    area = Ranking(name=name, reads="score", area=_AREAS[name])
    return EachFlag(name=name, reads="value", of=area, model=model, moves=by_r2())
