"""The first calls of a model that cannot be taken at its word: they show what its outputs are."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine import memory
from sensiflow.engine.columns.table import Table
from sensiflow.engine.metrics.catalog import metric_task
from sensiflow.engine.model import (
    Model,
    are_probabilities,
    decide,
    declared_model,
)
from sensiflow.engine.parts import gives_log_odds, is_trusted
from sensiflow.engine.routes.calibration import measure_cost
from sensiflow.engine.sampling.inference import are_logarithms, inferred_model, undeclared_model
from sensiflow.engine.sampling.witness import Witness
from sensiflow.errors import InputError, listed
from sensiflow.options.settings import Settings

_WITNESS_ROWS = 64
_AGREEMENT = 0.75
_OUTPUTS = ("predict", "decision_function", "score_samples", "transform")


def understand(
    estimator: Any, pool: Table, y: NDArray[Any] | None, settings: Settings
) -> tuple[Model, tuple[Witness, ...]]:
    if settings.output and not callable(getattr(estimator, settings.output, None)):
        methods = [name for name in dir(estimator) if name.startswith(_OUTPUTS) and hasattr(estimator, name)]
        has = f"It has {listed(methods, 8)}." if methods else "Leave output out."
        raise InputError(f"output is '{settings.output}', but the model has no such method. {has}")
    declared = declared_model(estimator, settings.output)
    if declared and is_trusted(estimator, declared.response == "probability"):
        return declared, ()
    caller = declared or undeclared_model(estimator, settings.output)
    probes = measure_cost(caller, pool, memory.room(settings.memory)).probes
    rows, given = probes[-1]
    model = (
        _as_found(declared, given, pool.build(rows)) if declared else _inferred(caller, given, y, settings)
    )
    if declared and model.method != declared.method:
        caller, probes = model, measure_cost(model, pool, memory.room(settings.memory)).probes
        rows, given = probes[-1]
    # The lowest and the highest predictions, so that a rare class is among them.
    order = np.argsort(model.outputs(given)[-1], kind="stable")
    ends = np.unique(np.concatenate([order[: _WITNESS_ROWS // 2], order[-_WITNESS_ROWS // 2 :]]))
    first, extremes = (Table(pool.build(each), pool.names) for each in (probes[0][0], rows[ends]))
    return model, (
        Witness(caller, model, first, probes[0][1]),
        Witness(caller, model, extremes, caller.call(pool.build(rows[ends]))),
    )


def _inferred(caller: Model, given: NDArray[Any], y: NDArray[Any] | None, settings: Settings) -> Model:
    metric = next((choice for _, choice in settings.metric_choices if metric_task(choice)), None)
    model = inferred_model(caller, given, y, metric_task(metric))
    if model.response == "value" and given.dtype.kind not in "iufb":
        raise InputError(f"The metric {metric} is for numbers, but the model does not predict numbers.")
    return model


def _as_found(model: Model, given: NDArray[Any], batch: Any) -> Model:
    """Some models hand out margins under the name of probabilities."""
    classes = model.classes
    if model.response != "probability" or classes is None:
        return model
    if gives_log_odds(model.estimator):
        return replace(model, log_odds=True)
    if are_probabilities(model.outputs(given)):
        return model
    if are_logarithms(given):
        return replace(model, logarithms=True)
    model = replace(model, response="decision")
    labelling = model.for_labels()
    decided = labelling.call(batch)
    if labelling.response != "label" or decided.ndim > 1 or not np.isin(decided, classes).all():
        return replace(model, decides=False)
    # Nothing declares which way margins point, so the model's own classes must show it.
    for reading in [model, replace(model, mirrored=True)] if len(classes) == 2 else [model]:
        highest = decide(reading.outputs(given)[:, np.newaxis], "decision")[0]
        if (classes[highest.clip(max=len(classes) - 1)] == decided).mean() > _AGREEMENT:
            return reading
    return labelling
