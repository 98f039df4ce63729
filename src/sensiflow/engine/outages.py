"""What it does to a model when a column, or a group of columns, stops arriving."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sensiflow.data.checks import admit
from sensiflow.data.dataset import Dataset
from sensiflow.engine.analyses.intervals import estimate_of
from sensiflow.engine.analyses.predictions import output_name, readable_outputs
from sensiflow.engine.arrays import Floats
from sensiflow.engine.columns.features import Feature, find_column
from sensiflow.engine.columns.table import Edit
from sensiflow.engine.execution.job import Job, calibrate
from sensiflow.engine.execution.local import THIS_MACHINE
from sensiflow.engine.metrics.metric import Output
from sensiflow.engine.metrics.scoring import Predicted
from sensiflow.engine.model import decide
from sensiflow.engine.perturbations.fills import fill_values
from sensiflow.engine.sampling.sample import Sample, subsample
from sensiflow.errors import InputError
from sensiflow.options.settings import Settings

_COLUMNS_A_PROBE = 256
_ROWS_A_COLUMN = 2
_RISE = "rise in loss"


@dataclass(frozen=True, eq=False, repr=False)
class Outages:
    table: pd.DataFrame
    """A row for each feature, the worst first. See docs/review.md for its columns."""
    metric: str
    score: float | None
    """With every column in place."""

    def __repr__(self) -> str:
        shown = self.table.filter(["fails", "score", "score_change", "prediction_shift", "move", "flipped"])
        whole = [] if self.score is None else [f"With every column, {self.metric} is {self.score:.3g}."]
        more = [f"and {len(shown) - 10:,} more features"] if len(shown) > 10 else []
        return "\n".join([*whole, shown.head(10).to_string(float_format="{:.3g}".format), *more])


def outages(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    unit: Any = None,
    offset: Any = None,
    exposure: Any = None,
    **options: Any,
) -> Outages:
    """Empty each feature of `X` in turn, and see what becomes of the score, the predictions and the decisions.

    Where the model cannot predict with an empty column, the table says so, and the column's mean or commonest
    value stands in. `groups` names columns that are lost together, and `fill` what your own system would put in
    their place. The arguments are those of `sensiflow.measure`.
    """
    settings = Settings(perturbation="missing", **options)
    beside: dict[str, Any] = {
        "sample_weight": sample_weight,
        "unit": unit,
        "offset": offset,
        "exposure": exposure,
    }
    return measure_outages(*admit(model, X, y, settings=settings, **beside), settings)


def measure_outages(estimator: Any, dataset: Dataset, settings: Settings) -> Outages:
    settings = replace(settings, perturbation="missing")
    first = subsample(estimator, dataset, settings)
    names, unfilled = first.table.names, _without_a_fill(first)
    refused = _refusing(first, unfilled, "nan")
    fills = {names[column]: "nan" for column in unfilled if column not in refused}
    # Whole numbers may be codes, whose mean is none of them.
    fills |= {names[column]: "mode" for column in _refusing(first, sorted(refused), "mean")}
    if fills:
        settings = replace(settings, fill={**(settings.fill or {}), **fills})
    sample = subsample(estimator, dataset, settings, first, first.drawn)
    also: list[Output] = ["finest"] if sample.model.classes is None else ["finest", "classes"]
    job = calibrate(sample, also=also)
    labels = job.references(len(sample.table)).labels
    parts = THIS_MACHINE.deal(job, sample.features, job.draws * len(sample.table))
    table = pd.concat(THIS_MACHINE.map(_lose, job, parts)).loc[[each.name for each in sample.features]]
    sample.confirm_model()
    table.insert(0, "fails", [not refused.isdisjoint(each.columns) for each in sample.features])
    # Rounded, so that features which tie keep their order on every route.
    harm = table.filter([_RISE, "move"]).round(12).reset_index(drop=True)
    order = harm.sort_values(list(harm), ascending=False, kind="stable").index
    score = sample.metric.score(float(labels.before.value.mean())) if labels else np.nan
    return Outages(
        table.iloc[order].drop(columns=_RISE, errors="ignore"),
        sample.metric.name,
        float(score) if np.isfinite(score) else None,
    )


def _without_a_fill(sample: Sample) -> list[int]:
    fill, position = sample.settings.fill, {name: at for at, name in enumerate(sample.table.names)}
    if fill is not None and not isinstance(fill, Mapping):
        return []
    filled = {find_column(name, position, "fill") for name in fill or ()}
    return sorted({column for each in sample.features for column in each.columns} - filled)


def _refusing(sample: Sample, columns: Sequence[int], fill: str) -> set[int]:
    """The columns in which this fill leaves the model without a prediction."""
    table, size = sample.table, _ROWS_A_COLUMN
    values = fill_values(table, sample.design.weight, fill, columns)

    def predicts(some: Sequence[int]) -> bool:
        edits = [
            Edit(column, slice(at * size, (at + 1) * size), values[column].repeat(size))
            for at, column in enumerate(some)
        ]
        try:
            sample.model.predict(table.build(np.arange(size * len(some)) % len(table), edits))
        except InputError:
            return False
        return True

    def among(some: Sequence[int]) -> set[int]:
        return set() if predicts(some) else {column for column in some if not predicts([column])}

    starts = range(0, len(columns), _COLUMNS_A_PROBE)
    return {column for start in starts for column in among(columns[start : start + _COLUMNS_A_PROBE])}


def _lose(job: Job, features: Sequence[Feature]) -> pd.DataFrame:
    references, tables = job.references(len(job.sample.table)), []
    for batch in job.batches(features, job.draws * len(references.rows)):
        changes = job.changes([each.columns for each in batch], references.rows)
        predicted, _ = job.predict_outputs(job.routes, references.rows, changes)
        columns = _score(job, predicted) | _moves(job, predicted.finest) | _flipped(job, predicted)
        tables.append(pd.DataFrame(columns, pd.Index([each.name for each in batch], name="feature")))
    return pd.concat(tables)


def _score(job: Job, predicted: Predicted) -> dict[str, Any]:
    metric, labels = job.sample.metric, job.references(len(job.sample.table)).labels
    if labels is None:
        return {}
    outputs = predicted.read_by(metric)
    rise = labels.rise(outputs, [None] * len(outputs))
    change = estimate_of(rise)
    whole, score, *ends = (
        np.array([metric.score(loss) for loss in rise.before + each])
        for each in (0, change.value, *change.reported_interval())
    )
    return {
        "score": score,
        "score_change": score - whole,
        "score_change_low": np.minimum(*ends) - whole,
        "score_change_high": np.maximum(*ends) - whole,
        _RISE: change.value,
    }


def _moves(job: Job, outputs: Floats) -> dict[str, Any]:
    """Of two classes, the positive one's. Of more outputs, the one whose mean moves most."""
    sample, finest = job.sample, job.finest
    before = readable_outputs(finest, finest.route.baseline[:, np.newaxis])
    moves = np.stack([(readable_outputs(finest, each) - before).mean(axis=1) for each in outputs])
    shifts, sizes = moves @ sample.design.weight, np.abs(moves) @ sample.design.weight
    at = np.abs(shifts).round(12).argmax(axis=1)
    if sample.model.classes is not None and len(before) == 2:
        at[:] = sample.metric.positive
    return {
        "output": [output_name(finest, each) for each in at],
        "prediction_shift": shifts[np.arange(len(at)), at],
        "move": sizes[np.arange(len(at)), at],
    }


def _flipped(job: Job, predicted: Predicted) -> dict[str, Any]:
    model = job.sample.model
    if model.cut is not None:
        before = model.flagged(job.routes["finest"].baseline[:, np.newaxis])
        differ = (model.flagged(predicted.finest) != before).any(axis=1)
    elif model.classes is not None:
        route = job.routes["classes"]
        differ = predicted.classes != decide(route.baseline[:, np.newaxis], route.response)
    else:
        return {}
    return {"flipped": differ.mean(axis=1) @ job.sample.design.weight}
