"""How well a model predicts, in statistics that each rest on at least ten units."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import isotonic_regression

from sensiflow.engine.analyses.predictions import Labelled, Predictions
from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.disclosure import LEAST_UNITS, Numbers, rows_for_ten_units, units_by_value
from sensiflow.engine.columns.segments import Split
from sensiflow.engine.metrics.metric import divide
from sensiflow.models.fingerprint import digest
from sensiflow.result_parts import Performance

_BANDS = 10
_ROWS_A_BAND = 40
_STORED_BLOCKS = 32
_NEARLY_ALL = 0.98


def performance(
    predictions: Predictions, unit: Positions, splits: Sequence[Split], rows: Positions
) -> Performance:
    """`rows` stand for the sample without weights, and the splits are of these."""
    names, labelled = predictions.names if predictions.have_a_scale else (), predictions.labelled
    moments = [_moments(predictions, each[rows], unit[rows]) for each in predictions.outputs[: len(names)]]
    found = Performance(
        means=_named(names, [mean for mean, _ in moments]),
        deviations=_named(names, [deviation for _, deviation in moments]),
    )
    if labelled is None or (units := len(np.unique(unit[labelled.weight > 0]))) < LEAST_UNITS:
        return found
    found = replace(
        found,
        labels_digest=digest((labelled.truth, labelled.weight, predictions.block)),
        loss_blocks=_merged(labelled.loss_blocks, units),
    )
    if labelled.errors is None:
        return found
    known = labelled.weight[rows] > 0
    error = float(labelled.errors @ labelled.weight)
    ranking, ranking_se = (
        _ranking(predictions, labelled, units) if predictions.are_like_labels else (None, None)
    )
    found = replace(
        found,
        error=error,
        error_deviation=_rounded(np.sqrt(np.square(labelled.errors - error) @ labelled.weight)),
        ranking=ranking,
        ranking_se=ranking_se,
        segment_errors=tuple(
            each for split in splits for each in _by_segment(split, labelled.errors[rows], known, unit[rows])
        ),
    )
    if predictions.response == "decision" or not predictions.are_like_labels:
        return found
    rows = rows[known]
    means = [_moments(predictions, each[rows], unit[rows])[0] for each in labelled.truth]
    found = replace(found, label_means=_named(names, means))
    if not predictions.estimates_labels:
        return found
    return replace(
        found,
        calibration_error=max(0.0, 1 - float(divide(_recalibrated_error(predictions, labelled), error, 1.0))),
        calibration=_bands(predictions, labelled, rows, unit[rows]),
    )


def _moments(predictions: Predictions, values: Floats, unit: Positions) -> tuple[float, float]:
    """A label that is an amount is a cell, which must not show, and a prediction may copy one."""
    if len(np.unique(unit)) < LEAST_UNITS:
        return np.nan, np.nan
    if predictions.response != "value":
        return float(values.mean()), float(values.std())
    safe = Numbers.of(values[np.newaxis], np.sort(values)[np.newaxis], unit)
    mean, deviation = safe.moments()
    return (mean.item(), deviation.item()) if safe.count[0] >= _NEARLY_ALL * len(values) else (np.nan, np.nan)


def _named(names: Sequence[str], figures: Sequence[float]) -> dict[str, float]:
    return {name: figure for name, figure in zip(names, figures, strict=True) if np.isfinite(figure)}


def _rounded(figure: float) -> float:
    return float(f"{figure:.3g}")


def _ranking(predictions: Predictions, labelled: Labelled, units: int) -> tuple[float | None, float | None]:
    """With the standard error that it has where predictions and labels are unrelated."""
    weight = labelled.weight
    ranks = np.array([_ranks(each, weight) for each in predictions.outputs])
    truth = labelled.truth
    if predictions.response == "value":
        truth = np.array([_ranks(each, weight) for each in truth])
    truth = truth - (truth @ weight)[:, np.newaxis]
    variance = np.square(truth) @ weight
    if variance.sum() < 1e-12:
        return None, None
    if predictions.response == "value":
        scale, chance = np.sqrt(variance.sum() * (np.square(ranks) @ weight).sum()), 0.0
    else:
        scale, chance = variance.sum(), 0.5
    # Even ranks have a variance of 1/12.
    noise = np.sqrt((np.square(truth) @ np.square(weight)).sum() / 12 * np.count_nonzero(weight) / units)
    ranking = chance + float(divide(((truth * ranks) @ weight).sum(), scale))
    return ranking, float(divide(noise, scale, units**-0.5))


def _ranks(values: Floats, weight: Floats) -> Floats:
    """From -0.5 to 0.5, by weight. Values that tie on one route tie on all."""
    level = np.unique(values.astype(np.float32), return_inverse=True)[1]
    mass = np.bincount(level, weight)
    return (np.cumsum(mass) - mass / 2 - 0.5)[level]


def _recalibrated_error(predictions: Predictions, labelled: Labelled) -> float:
    """After the best map of each output that keeps its order."""
    known, error = labelled.weight > 0, 0.0
    weight = labelled.weight[known]
    for output, truth in zip(predictions.outputs[:, known], labelled.truth[:, known], strict=True):
        level = np.unique(output.astype(np.float32), return_inverse=True)[1]
        mass = np.bincount(level, weight)
        mapped = isotonic_regression(np.bincount(level, weight * truth) / mass, weights=mass).x
        error += float(np.square(mapped[level] - truth) @ weight)
    return error


def _bands(
    predictions: Predictions, labelled: Labelled, rows: Positions, unit: Positions
) -> tuple[tuple[float, float], ...]:
    outputs, truth = predictions.outputs[:, rows], labelled.truth[:, rows]
    count = min(_BANDS, len(rows) // max(_ROWS_A_BAND, rows_for_ten_units(unit)))
    if count < 2 or (predictions.response == "value" and len(outputs) > 1):
        return ()
    likeliest = outputs.argmax(axis=0), np.arange(len(rows))
    predicted, observed = outputs[likeliest], truth[likeliest]
    # By value, so that rows with one prediction share a band.
    edges = np.quantile(predicted, np.arange(1, count) / count, method="lower")
    band = np.searchsorted(edges, predicted)
    points = [
        [_moments(predictions, each[inside], unit[inside])[0] for each in (predicted, observed)]
        for inside in (band == each for each in np.unique(band))
    ]
    return tuple((_rounded(x), _rounded(y)) for x, y in points if np.isfinite(x + y))


def _by_segment(split: Split, errors: Floats, known: np.ndarray, unit: Positions) -> list[float | None]:
    count = len(split.values)
    codes = np.where(known, split.codes, count)
    means = divide(np.bincount(codes, errors, count), np.bincount(codes, minlength=count))
    units = np.pad(units_by_value(codes, unit), (0, count))
    return [_rounded(means[at]) if units[at] >= LEAST_UNITS else None for at in range(count)]


def _merged(blocks: Floats, units: int) -> tuple[float, ...]:
    count = min(_STORED_BLOCKS, len(blocks), units // (2 * LEAST_UNITS))
    if count < 2 or not np.isfinite(blocks).all():
        return ()
    return tuple(float(f"{each:.5g}") for each in np.bincount(np.arange(len(blocks)) % count, blocks))
