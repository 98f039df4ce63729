"""The first step: draw the stratified subsample, and settle all that does not depend on the machine."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sensiflow.data.dataset import Dataset, data_fingerprint
from sensiflow.engine import memory
from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.association import find_groups
from sensiflow.engine.columns.design import Design, by_stratum, in_blocks
from sensiflow.engine.columns.features import Feature, choose_features, group_name
from sensiflow.engine.columns.summary import summarize
from sensiflow.engine.columns.table import Table, factorize
from sensiflow.engine.metrics.called import Called
from sensiflow.engine.metrics.catalog import Subject, choose_metrics, positive_note
from sensiflow.engine.metrics.metric import Metric
from sensiflow.engine.model import Model, declared_model
from sensiflow.engine.perturbations.kinds import PERTURBATIONS, Perturbation, PerturbationInputs
from sensiflow.engine.sampling.labels import Labels, read_labels
from sensiflow.engine.sampling.probing import understand
from sensiflow.engine.sampling.strata import Drawn, draw
from sensiflow.engine.sampling.witness import Witness
from sensiflow.errors import InputError
from sensiflow.models.fingerprint import digest, model_fingerprint
from sensiflow.options.settings import Settings
from sensiflow.result_parts import Summary

_BLOCKS = 256


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """All that a worker needs. It holds rows, so it is never stored."""

    model: Model
    witnesses: tuple[Witness, ...]
    metrics: dict[str, Metric]
    """By the names that the result gives them."""
    settings: Settings
    drawn: Drawn
    table: Table
    labels: Labels | None
    unit: Positions
    others: dict[str, pd.Categorical]
    unknown: dict[str, NDArray[np.bool_]]
    design: Design
    features: tuple[Feature, ...]
    perturbation: Perturbation
    summaries: dict[str, Summary]
    table_rows: int
    model_fingerprint: str | None
    data_fingerprint: str
    inputs_digest: str | None
    """Of all that the figures come from but the model. None if a metric or an imputer hides its state."""
    notes: tuple[str, ...]

    @property
    def metric(self) -> Metric:
        """The first, which decides on the rows, the screen and the findings."""
        return next(iter(self.metrics.values()))

    def confirm_model(self) -> None:
        """Refuse to go on with a model that has changed since its first call."""
        for witness in self.witnesses:
            witness.confirm()


def subsample(
    estimator: Any,
    dataset: Dataset,
    settings: Settings,
    like: Sample | None = None,
    drawn: Drawn | None = None,
) -> Sample:
    """`like` is the test set's sample, whose model and features the training set's must share.

    `drawn` are rows that were drawn for another model. They are taken if they are of the same table.
    """
    pool = Table(dataset.X, dataset.names)
    stands_for = np.ones(len(pool)) if dataset.stands_for is None else dataset.stands_for
    weight = np.ones(len(pool)) if dataset.weight is None else dataset.weight
    # Taken before the first call, since a model's state may change with its use.
    fingerprint = like.model_fingerprint if like else model_fingerprint(estimator)
    model, witnesses = (
        (like.model, like.witnesses) if like else understand(estimator, pool, dataset.y, settings)
    )
    labels = None if dataset.y is None else read_labels(dataset.y, model)
    metrics = _metrics(settings, model, labels, dataset)
    name, metric = next(iter(metrics.items()))
    if like:  # The training set is shown by the first metric only.
        metrics = {name: metric}
    notes = [
        *dataset.notes,
        *_model_notes(model, settings),
        *(note for each in metrics.values() for note in _metric_notes(each, model)),
        *_label_notes(labels, model, stands_for),
    ]
    labels = labels if labels and (labels.known & (weight > 0)).any() else None

    top_up = model.task == "classification" and metric.takes_weights
    if drawn is None or drawn.out_of != len(pool):
        drawn = draw(model, pool, labels, stands_for, np.flatnonzero(weight), top_up, settings)
    rows, stratum, stands = drawn.rows, drawn.stratum, drawn.stands_for
    if len(rows) < len(pool) and not pool.is_sparse:
        memory.require(8 * len(rows) * len(pool.names), settings.memory, "The subsample", "lower `rows`")
    table = pool.take(rows)
    unit = np.arange(len(rows)) if dataset.unit is None else factorize(dataset.unit[rows])
    weights = weight[rows] * stands if metric.takes_weights else np.ones(len(rows))
    design = Design(
        weight=weights / weights.sum(),
        stratum=stratum,
        drawn=np.bincount(stratum) / np.bincount(stratum, stands),
        block=in_blocks(unit, _BLOCKS, settings.seed),
        order=by_stratum(stratum, settings.seed),
    )
    if design.blocks < 2:
        notes.append("The rows hold one unit only, so there are no intervals.")
    features = like.features if like else _features(table, design, settings)
    named = [(feature.name, feature.columns) for feature in features]
    rows_fingerprint = data_fingerprint(dataset)
    given = PerturbationInputs(table, design, settings, pool, weight * stands_for)
    return Sample(
        model=model,
        witnesses=witnesses,
        metrics=metrics,
        settings=settings,
        drawn=drawn,
        table=table,
        labels=labels and labels.take(rows),
        unit=unit,
        others={name: column[rows] for name, column in dataset.others.items()},
        unknown={name: flags[rows] for name, flags in dataset.unknown.items()},
        design=design,
        features=features,
        perturbation=PERTURBATIONS[settings.perturbation](given),
        summaries=summarize(table, design, unit),
        table_rows=round(stands_for.sum()),
        model_fingerprint=fingerprint,
        data_fingerprint=rows_fingerprint,
        inputs_digest=digest(
            (
                rows_fingerprint,
                dataset.y,
                {**dataset.beside, "unit": unit},
                dataset.stands_for,
                named,
                _shaping(settings),
            )
        ),
        notes=tuple(notes),
    )


def _shaping(settings: Settings) -> dict[str, Any]:
    """The settings that shape the figures. Features and groups count as they were found, not as asked for."""
    idle = ("memory", "workers", "fast", "features", "groups")
    return {name: value for name, value in vars(settings).items() if name not in idle}


def _metrics(settings: Settings, model: Model, labels: Labels | None, dataset: Dataset) -> dict[str, Metric]:
    targets = len(labels.truth) if labels else 1
    subject = Subject(
        model,
        labels=labels.classes if labels else model.classes,
        outputs=targets if model.classes is None else len(model.classes),
        columns=len(dataset.names),
    )
    metrics = choose_metrics(settings.metric_choices, subject, settings.pos_label)
    for metric in metrics.values():
        if dataset.weight is not None and not metric.takes_weights:
            raise InputError(
                f"There are sample weights, but the metric {metric.name} takes no `sample_weight`."
            )
        if labels is None and isinstance(metric, Called) and metric.refusal:
            raise InputError(metric.refusal)
    return metrics


def _model_notes(model: Model, settings: Settings) -> list[str]:
    guessed = (
        model.response == "label" and settings.metric is None and declared_model(model.estimator) is None
    )
    if guessed and model.classes is not None and model.classes.dtype.kind in "iuf" and len(model.classes) > 2:
        return [
            "The model's whole numbers were read as classes. If they are amounts, name a metric such as r2."
        ]
    return []


def _metric_notes(metric: Metric, model: Model) -> list[str]:
    notes = positive_note(metric, model)
    if isinstance(metric, Called) and metric.note:
        notes.append(metric.note)
    if metric.moves:
        notes.append(
            f"The metric {metric.name} is not at its best where predictions equal labels. So sensitivities are "
            f"by {metric.moves.name}, and ratios are rough. Importances are by {metric.name}."
        )
    return notes


def _label_notes(labels: Labels | None, model: Model, stands_for: Floats) -> list[str]:
    if labels is None:
        return []
    notes = []
    if unknown := round(stands_for[~labels.known].sum()):
        notes.append(f"{unknown:,} rows have no label: they count for sensitivity and not for importance.")
    if model.classes is not None and (foreign := round(stands_for[labels.truth >= len(model.classes)].sum())):
        notes.append(f"{foreign:,} rows have a label that is none of the model's classes.")
    return notes


def _features(table: Table, design: Design, settings: Settings) -> tuple[Feature, ...]:
    groups: Any = settings.groups or {}
    if groups == "auto":
        found = [
            [table.names[column] for column in each]
            for each in find_groups(table, design.subset(5000), settings.memory)
        ]
        groups = {group_name(names): names for names in found}
    return choose_features(table.names, settings.features, groups)
