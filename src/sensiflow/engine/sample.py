"""The first step: draw the stratified subsample, and settle all that does not depend on the machine."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine import memory
from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.association import find_groups
from sensiflow.engine.calibration import measure_cost
from sensiflow.engine.design import Design, by_stratum, in_blocks
from sensiflow.engine.features import Feature, choose_features, group_name
from sensiflow.engine.labels import Labels, read_labels
from sensiflow.engine.metrics.base import Metric
from sensiflow.engine.metrics.choice import choose_metric, metric_task
from sensiflow.engine.model import Model, declared_model, inferred_model, undeclared_model
from sensiflow.engine.perturbations import PERTURBATIONS, Ground, Perturbation
from sensiflow.engine.strata import Drawn, draw
from sensiflow.engine.summary import summarize
from sensiflow.engine.table import Table, factorize
from sensiflow.errors import InputError
from sensiflow.inputs.dataset import Dataset
from sensiflow.inputs.fingerprint import data_fingerprint
from sensiflow.result import Summary
from sensiflow.settings import Settings

_BLOCKS = 256
_JACKKNIFE_BLOCKS = 16


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """All that a worker needs. It holds rows, so it is never stored."""

    model: Model
    metric: Metric
    settings: Settings
    drawn: Drawn
    table: Table
    labels: Labels | None
    unit: Positions
    design: Design
    features: tuple[Feature, ...]
    perturbation: Perturbation
    summaries: dict[str, Summary]
    table_rows: int
    fingerprint: str
    notes: tuple[str, ...]


def subsample(
    estimator: Any,
    dataset: Dataset,
    settings: Settings,
    like: Sample | None = None,
    rows_of: Sample | None = None,
) -> Sample:
    """`like` is the test set's sample, whose model and features the training set's must share.

    `rows_of` is another model's sample of the same table, whose rows this one takes.
    """
    pool = Table(dataset.X, dataset.names)
    stands_for = np.ones(len(pool)) if dataset.stands_for is None else dataset.stands_for
    weight = np.ones(len(pool)) if dataset.weight is None else dataset.weight
    model = (
        like.model if like else declared_model(estimator) or _inferred(estimator, pool, dataset.y, settings)
    )
    labels = None if dataset.y is None else read_labels(dataset.y, model)
    metric = _metric(settings, model, labels, weighted=dataset.weight is not None)
    notes = [*dataset.notes, *_model_notes(model, settings), *_label_notes(labels, model, stands_for)]
    labels = labels if labels and (labels.known & (weight > 0)).any() else None

    top_up = model.task == "classification" and metric.takes_weights
    if rows_of and rows_of.drawn.out_of == len(pool):
        drawn = rows_of.drawn
    else:
        drawn = draw(model, pool, labels, stands_for, np.flatnonzero(weight), top_up, settings)
    rows, stratum, stands = drawn.rows, drawn.stratum, drawn.stands_for
    table = pool.take(rows)
    unit = np.arange(len(rows)) if dataset.unit is None else factorize(dataset.unit[rows])
    weights = weight[rows] * stands if metric.takes_weights else np.ones(len(rows))
    design = Design(
        weight=weights / weights.sum(),
        stratum=stratum,
        drawn=np.bincount(stratum) / np.bincount(stratum, stands),
        block=in_blocks(unit, _BLOCKS if metric.has_pull else _JACKKNIFE_BLOCKS, settings.seed),
        order=by_stratum(stratum, settings.seed),
    )
    if design.blocks < 2:
        notes.append("The rows hold one unit only, so there are no intervals.")
    ground = Ground(table, design, settings, pool, weight * stands_for)
    return Sample(
        model=model,
        metric=metric,
        settings=settings,
        drawn=drawn,
        table=table,
        labels=labels and labels.take(rows),
        unit=unit,
        design=design,
        features=like.features if like else _features(table, design, settings),
        perturbation=PERTURBATIONS[settings.perturbation](ground),
        summaries=summarize(table, design, unit),
        table_rows=round(stands_for.sum()),
        fingerprint=data_fingerprint(dataset),
        notes=tuple(notes),
    )


def _inferred(estimator: Any, pool: Table, y: NDArray[Any] | None, settings: Settings) -> Model:
    model = undeclared_model(estimator)
    _, given = measure_cost(model, pool, memory.room(settings.memory)).probes[-1]
    model = inferred_model(model, given, y, metric_task(settings.metric))
    if model.response == "value" and given.dtype.kind not in "iufb":
        raise InputError(
            f"The metric {settings.metric} is for numbers, but the model does not predict numbers."
        )
    return model


def _metric(settings: Settings, model: Model, labels: Labels | None, weighted: bool) -> Metric:
    classes = labels.classes if labels else model.classes
    targets = len(labels.truth) if labels and classes is None else 1
    metric = choose_metric(settings.metric, model, classes, targets)
    if weighted and not metric.takes_weights:
        raise InputError(
            f"There are sample weights, but the metric {metric.name} has no `sample_weight` parameter."
        )
    return metric


def _model_notes(model: Model, settings: Settings) -> list[str]:
    guessed = (
        model.response == "label" and settings.metric is None and declared_model(model.estimator) is None
    )
    if guessed and model.classes is not None and model.classes.dtype.kind in "iuf" and len(model.classes) > 2:
        return [
            "The model's whole numbers were read as classes. If they are amounts, name a metric such as r2."
        ]
    return []


def _label_notes(labels: Labels | None, model: Model, stands_for: Floats) -> list[str]:
    if labels is None:
        return []
    unknown = round(stands_for[~labels.known].sum())
    notes = [f"{unknown:,} rows have no label: they count for sensitivity and not for importance."] * bool(
        unknown
    )
    if model.classes is not None and (foreign := round(stands_for[labels.truth >= len(model.classes)].sum())):
        notes.append(f"{foreign:,} rows have a label that is none of the model's classes.")
    return notes


def _features(table: Table, design: Design, settings: Settings) -> tuple[Feature, ...]:
    groups: Any = settings.groups or {}
    if groups == "auto":
        found = [[table.names[column] for column in each] for each in find_groups(table, design.subset(5000))]
        groups = {group_name(names): names for names in found}
    return choose_features(table.names, settings.features, groups)
