"""The first step: draw the stratified subsample, and settle all that does not depend on the machine."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sensiflow.data.dataset import Dataset, data_fingerprint
from sensiflow.engine import memory
from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.association import find_groups
from sensiflow.engine.columns.bands import Cut, cut
from sensiflow.engine.columns.design import Design, by_stratum, by_unit, in_blocks
from sensiflow.engine.columns.features import Feature, choose_features, group_name, with_channels
from sensiflow.engine.columns.summary import summarize
from sensiflow.engine.columns.table import Table, factorize
from sensiflow.engine.metrics.called import Called
from sensiflow.engine.metrics.catalog import choose_metrics
from sensiflow.engine.metrics.form import PLAIN
from sensiflow.engine.metrics.metric import Metric
from sensiflow.engine.metrics.subject import Subject
from sensiflow.engine.model import Model
from sensiflow.engine.perturbations.kinds import PERTURBATIONS, Perturbation, PerturbationInputs
from sensiflow.engine.sampling.labels import Labels, read_labels
from sensiflow.engine.sampling.needs import lacks_metric, offset_for, what_is_lacking
from sensiflow.engine.sampling.notes import label_notes, metric_notes, model_notes
from sensiflow.engine.sampling.probing import understand
from sensiflow.engine.sampling.strata import Drawn, draw, draw_units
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
    target: str | None
    unit: Positions
    offset: Floats | None
    lacks_metric: bool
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
    cuts: tuple[Cut, ...] = ()
    """The columns that `segments` names. A training set has none."""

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
    if (offset := offset_for(model, dataset)) is not None:
        # Its own classes would be without the offset. A training set needs its offsets too.
        model = replace(model, decides=False, objective=replace(model.objective, has_offset=True))
    has_no_metric = lacks_metric(model, dataset, settings)
    labels = None if dataset.y is None or has_no_metric else read_labels(dataset.y, model, settings.pos_label)
    metrics = _metrics(settings, _subject(model, labels, pool, settings), dataset, labels is not None)
    lacking = None if dataset.y is None else what_is_lacking(model, dataset, settings, metrics.values())
    labels = None if lacking else labels
    name, metric = next(iter(metrics.items()))
    if like:  # The training set is shown by the first metric only.
        metrics = {name: metric}
    notes = [
        *dataset.notes,
        *filter(None, [lacking]),
        *model_notes(model, settings),
        *(note for each in metrics.values() for note in metric_notes(each, model)),
        *label_notes(labels, model, stands_for),
    ]
    labels = labels if labels and (labels.known & (weight > 0)).any() else None

    top_up = model.task in ("classification", "anomaly detection") and metric.takes_weights
    in_units = dataset.unit is not None and any(each.within_units for each in metrics.values())
    if drawn is None or drawn.out_of != len(pool):
        drawn = (
            draw_units(factorize(dataset.unit), stands_for, np.flatnonzero(weight), settings)
            if in_units
            else draw(model, pool, labels, stands_for, np.flatnonzero(weight), top_up, settings)
        )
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
        order=by_unit(unit, settings.seed) if in_units else by_stratum(stratum, settings.seed),
        whole=unit if in_units else None,
    )
    if design.blocks < 2:
        notes.append("The rows hold one unit only, so there are no intervals.")
    features = like.features if like else _features(table, design, settings, dataset)
    named = [(feature.name, feature.columns) for feature in features]
    rows_fingerprint = data_fingerprint(dataset, lambda: pool.columns)
    cuts = cut(dataset, rows, table, design, unit, settings) if settings.segments and not like else ()
    given = PerturbationInputs(table, design, settings, pool, weight * stands_for)
    return Sample(
        model=model,
        witnesses=witnesses,
        metrics=metrics,
        settings=settings,
        drawn=drawn,
        table=table,
        labels=labels and labels.take(rows),
        target=dataset.target,
        unit=unit,
        offset=None if offset is None else offset[rows],
        lacks_metric=has_no_metric,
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
                *((each.column, each.split and each.split.codes) for each in cuts),
            )
        ),
        notes=tuple(notes),
        cuts=cuts,
    )


def _shaping(settings: Settings) -> dict[str, Any]:
    """The settings that shape the figures. Features, groups and segments count as they were found."""
    idle = ["memory", "workers", "fast", "features", "groups", "segments"]
    if not settings.interactions:  # Stored runs keep their identity.
        idle.append("interactions")
    return {name: value for name, value in vars(settings).items() if name not in idle}


def _subject(model: Model, labels: Labels | None, pool: Table, settings: Settings) -> Subject:
    columns, form = len(pool.names), labels.form if labels else PLAIN
    if model.classes is not None:
        return Subject(
            model, labels.classes if labels else model.classes, len(model.classes), columns, form=form
        )
    outputs = targets = len(labels.truth) if labels else 1
    if any(callable(choice) or model.objective.kind == "multilabel" for _, choice in settings.metric_choices):
        # A called metric is tried on made-up predictions, which must be as many as the real ones.
        outputs = len(model.outputs(model.call(pool.build(np.arange(4) % len(pool)))))
    if labels is None:
        return Subject(model, None, outputs, columns, 1 if model.objective.kind == "quantile" else outputs)
    events = tuple(np.flatnonzero(np.isin(labels.truth, (0, 1)).all(axis=1)).tolist())
    return Subject(model, None, outputs, columns, targets, events, form)


def _metrics(settings: Settings, subject: Subject, dataset: Dataset, has_labels: bool) -> dict[str, Metric]:
    metrics = choose_metrics(settings.metric_choices, subject, settings.pos_label)
    for metric in metrics.values():
        if dataset.weight is not None and not metric.takes_weights:
            raise InputError(
                f"There are sample weights, but the metric {metric.name} takes no `sample_weight`."
            )
        if not has_labels and isinstance(metric, Called) and metric.refusal and not metric.example:
            raise InputError(metric.refusal)
    return metrics


def _features(table: Table, design: Design, settings: Settings, dataset: Dataset) -> tuple[Feature, ...]:
    groups: Any = settings.groups or {}
    if channels := dataset.channels:
        groups = with_channels({} if groups == "auto" else groups, channels)
    elif groups == "auto":
        found = [
            [table.names[column] for column in each]
            for each in find_groups(table, design.subset(5000), settings.memory)
        ]
        groups = {group_name(names): names for names in found}
    return choose_features(table.names, settings.features, groups)
