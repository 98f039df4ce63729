"""The fifth step: from tallies to one fold's table of shares, sensitivities and importances."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sensiflow.engine.analyses.intervals import Estimate, columns_of, estimate_of, shares
from sensiflow.engine.analyses.segments import InSegment, measure_segments, segment_notes, segment_table
from sensiflow.engine.analyses.sensitivity import Tally
from sensiflow.engine.arrays import Positions
from sensiflow.engine.execution.job import Job
from sensiflow.engine.metrics.metric import Metric, divide
from sensiflow.engine.metrics.scoring import Reference, Rise
from sensiflow.result import COLUMNS, LABEL_COLUMNS, Figures, by_repeat
from sensiflow.result_parts import Scores


@dataclass(frozen=True, eq=False)
class Fold:
    by_metric: dict[str, Figures]
    still: frozenset[str]
    """The features that moved no prediction."""
    lead_error: float
    """The standard error of the model's lead over a constant guess."""
    predicted_rows: int
    notes: tuple[str, ...]
    identity: str | None
    segments: tuple[InSegment, ...] = ()
    segment_table: pd.DataFrame | None = None

    @property
    def first(self) -> Figures:
        return next(iter(self.by_metric.values()))

    @property
    def table(self) -> pd.DataFrame:
        return self.first.table

    @property
    def scores(self) -> Scores:
        return self.first.scores

    @property
    def refined(self) -> list[str]:
        return list(self.table.index[self.table["stage"] == 2])


def normalize(job: Job, screened: Tally | None, refined: Tally) -> Fold:
    sample = job.sample
    tally = Tally.join([screened, refined]) if screened else refined
    position, in_full = {feature: at for at, feature in enumerate(tally.features)}, set(refined.features)
    at = [position[feature.columns] for feature in sample.features]
    names = np.array([feature.name for feature in sample.features], object)
    stage = np.array([2 if feature.columns in in_full else 1 for feature in sample.features])
    by_metric, lead_errors, notes = {}, [], []
    for name, metric in sample.metrics.items():
        sensitivity = estimate_of(Rise.join([tally.sensitivities[name]], at))
        importance = Rise.join([tally.importances[name]], at) if tally.importances else None
        table, importances = _tables(names, stage, sensitivity, importance, job.varies)
        scores, lead_error = _scores(job, metric, sensitivity)
        by_metric[name] = Figures(metric.name, table, scores, importances)
        lead_errors.append(lead_error)
        notes += _notes(job, metric, scores)
    still = frozenset(names[~tally.moved[at]])
    fold = Fold(by_metric, still, lead_errors[0], tally.predicted_rows, tuple(notes), job.identity)
    if not sample.cuts:
        return fold
    segments = measure_segments(job, tally, at)
    table, notes = segment_table(sample, segments, names, stage), notes + segment_notes(sample, segments)
    return replace(fold, notes=tuple(notes), segments=segments, segment_table=table)


def _tables(
    names: NDArray[Any], stage: Positions, sensitivity: Estimate, rise: Rise | None, varies: bool
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """One metric's table, and its importances by repeat."""
    columns: dict[str, NDArray[Any]] = {
        **columns_of("share", shares(sensitivity), 0, 100),
        **columns_of("sensitivity", sensitivity, -np.inf if varies else np.minimum(sensitivity.value, 0)),
        "stage": stage,
    }
    if rise:
        ratios = 1 + divide(rise.draws, rise.before[:, np.newaxis].round(14), np.nan)
        columns |= columns_of("importance", estimate_of(rise))
        columns |= {
            "importance_std": rise.draws.std(axis=1),
            "ratio": ratios.mean(axis=1),
            "ratio_std": ratios.std(axis=1),
        }
    # Rounded, so that features which tie keep their order on every route.
    order = np.argsort(-np.round(columns["share"], 9), kind="stable")
    columns["rank"] = np.argsort(order) + 1
    index = pd.Index(list(names[order]), name="feature")
    table = {name: columns[name][order] for name in (*COLUMNS, *LABEL_COLUMNS) if name in columns}
    return pd.DataFrame(table, index), by_repeat(rise.draws[order], index) if rise else None


def _scores(job: Job, metric: Metric, sensitivity: Estimate) -> tuple[Scores, float]:
    sample = job.sample
    total = Estimate(sensitivity.value.sum(keepdims=True), sensitivity.blocks.sum(axis=0, keepdims=True))
    labelled_rows = int(sample.labels.known.sum()) if sample.labels else 0
    figures = [total.value[0], total.error[0]]
    lead_error = np.nan
    if labels := job.references(len(sample.table), metric).labels:
        loss = float(labels.before.value.mean())
        guesses = _constant_guesses(job, labels)
        best = int(np.nan_to_num(labels.loss(guesses).value[:, 0], nan=np.inf).argmin())
        lead = labels.rise(guesses[best : best + 1], [None])
        lead_error = float(np.linalg.norm(lead.blocks))
        figures += [
            metric.score(loss),
            loss,
            np.nan if np.isnan(loss) else np.linalg.norm(labels.blocks_before),
            loss + lead.draws.item(),
        ]
    known = [float(figure) if np.isfinite(figure) else None for figure in figures]
    return Scores(len(sample.table), sample.table_rows, labelled_rows, *known), lead_error


def _constant_guesses(job: Job, labels: Reference) -> NDArray[Any]:
    """The guesses that some metric would choose: the mean or median, the classes' rates, or a common class."""
    metric, truth, weight, shape = labels.metric, labels.truth, labels.weight, (1, len(labels.rows))
    if metric.reads == "label":
        common = np.argsort(-np.bincount(truth, weight), kind="stable")[:2].astype(truth.dtype)
        return np.broadcast_to(common[:, np.newaxis, np.newaxis], (len(common), *shape))
    outputs = job.width(metric)
    levels = getattr(metric, "levels", job.sample.model.objective.quantiles)
    if metric.of_order or (truth.ndim == 2 and len(truth) not in (1, outputs)):
        return np.zeros((1, outputs, *shape))
    guesses = [truth @ weight if truth.ndim == 2 else np.bincount(truth, weight, outputs)[:outputs]]
    if job.sample.model.classes is None and weight.any():
        guesses.append(np.quantile(truth, 0.5, axis=1, weights=weight, method="inverted_cdf"))
        if levels and len(levels) * len(truth) == outputs:
            guesses.append(np.quantile(truth, levels, axis=1, weights=weight, method="inverted_cdf").ravel())
    full = np.array([np.broadcast_to(each, outputs) for each in guesses])
    completed = metric.completed(full[..., np.newaxis, np.newaxis])
    return np.broadcast_to(completed, (*completed.shape[:2], *shape))


def _notes(job: Job, metric: Metric, scores: Scores) -> list[str]:
    notes = []
    if scores.total_sensitivity is None:
        notes.append(
            f"The metric {metric.name} is undefined on the model's predictions for these rows, as when they are "
            "all alike, so sensitivities are missing."
        )
    elif scores.total_sensitivity <= 0:
        coarse = job.sample.model.response == "probability" and not metric.soft
        hint = " The default metric sees smaller moves." if coarse else ""
        notes.append(f"No feature moved the metric {metric.name} on these rows, so every share is 0.{hint}")
    if job.sample.labels and scores.loss is None:
        notes.append(
            f"The metric {metric.name} is undefined on these labels, as when they are all alike, "
            "so importances are missing."
        )
    elif scores.loss is not None and round(scores.loss, 14) == 0:
        by = f" by {metric.name}" if len(job.sample.metrics) > 1 else ""
        notes.append(f"The model's loss{by} on these rows is 0, so the ratios are missing.")
    return notes
