"""Scores predictions within each segment, as if its rows were the table. New values still come from any row."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import stdtrit

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.disclosure import LEAST_UNITS
from sensiflow.engine.metrics.metric import Metric, divide
from sensiflow.engine.metrics.rowwise import Mean, Pinball, Unexplained, squared_error
from sensiflow.engine.metrics.scoring import Reference
from sensiflow.engine.sampling.sample import Sample

BLOCKS = 64
"""Fewer than the table has, since each is kept for each segment and feature."""
SQUARED_ERROR = Mean(name="the mean squared error", reads="value", best=0.0, of=squared_error)

Donors = Sequence[Positions | None]
Figures = tuple[Floats, Floats]
"""Values shaped (changes, segments), and each block's part in their errors, shaped (changes, segments, blocks)."""


def without_spread(whole: Reference) -> Metric:
    """R² divides by the spread within a segment, which may be none, and makes a narrow segment look bad."""
    metric = whole.metric
    is_r2 = isinstance(metric, Unexplained) and not metric.centred and len(whole.truth) == 1
    return SQUARED_ERROR if is_r2 else metric


def scorer(
    sample: Sample, whole: Reference, metric: Metric, rows: Positions, within: Sequence[Positions]
) -> "Scorer":
    """For predictions of these `rows`, among which each segment has those `within` it. `whole` is of all rows."""
    is_mean = isinstance(metric, Pinball) or (isinstance(metric, Mean) and not metric.root)
    kind = _AllAtOnce if is_mean or without_spread(whole) is SQUARED_ERROR else _OneByOne
    return kind(sample, whole, metric, rows, within)


class Scorer:
    def __init__(
        self, sample: Sample, whole: Reference, metric: Metric, rows: Positions, within: Sequence[Positions]
    ) -> None:
        self._design = replace(sample.design, block=sample.design.block % BLOCKS)
        self._places = [np.searchsorted(rows, each) for each in within]
        self._weights = [
            whole.weight[each]
            * (np.count_nonzero(np.bincount(sample.unit[each], whole.weight[each])) >= LEAST_UNITS)
            for each in within
        ]
        self.evidence = np.array([_evidence(whole, metric, each, sample.unit) for each in within])
        """By segment, about how many units its figures rest on."""
        # An interval takes every block for a piece of evidence, but a small segment leaves most of them empty.
        units = np.maximum(self.evidence, 2)
        student = np.maximum(stdtrit(units - 1, 0.975) / stdtrit(BLOCKS - 1, 0.975), 1)
        self._widening = (student * np.sqrt(units / (units - 1)))[:, np.newaxis]

    def rises(self, predicted: NDArray[Any], donors: Donors) -> Figures:
        """Of the loss, in the mean of the draws."""
        raise NotImplementedError

    def losses(self) -> Figures:
        """Of the unperturbed rows, as one change."""
        raise NotImplementedError


class _OneByOne(Scorer):
    """For any metric."""

    def __init__(
        self, sample: Sample, whole: Reference, metric: Metric, rows: Positions, within: Sequence[Positions]
    ) -> None:
        super().__init__(sample, whole, metric, rows, within)
        self._references = [
            Reference(
                metric, self._design, own, whole.truth[..., own], whole.unperturbed[..., own], weight > 0
            )
            for own, weight in zip(within, self._weights, strict=True)
        ]

    def rises(self, predicted: NDArray[Any], donors: Donors) -> Figures:
        rises = []
        for reference, at in zip(self._references, self._places, strict=True):
            # A reference does its sums once for the changes that share one array of donors.
            taken = {id(each): each.take(at, axis=1) for each in donors if each is not None}
            rises.append(
                reference.rise(predicted.take(at, axis=-1), [taken.get(id(each)) for each in donors])
            )
        blocks = np.stack([each.blocks for each in rises], axis=1)
        return np.column_stack([each.draws.mean(axis=1) for each in rises]), blocks * self._widening

    def losses(self) -> Figures:
        blocks = np.array([[each.blocks_before for each in self._references]])
        return np.array([[each.before.value.mean() for each in self._references]]), blocks * self._widening


class _AllAtOnce(Scorer):
    """For a mean of a loss for each row, or one over the labels' variance: one pass serves all segments.

    Unlike a reference it takes nothing off the error, for the strata or for the noise that a row and its donor
    share. Both come to little within a segment.
    """

    def __init__(
        self, sample: Sample, whole: Reference, metric: Metric, rows: Positions, within: Sequence[Positions]
    ) -> None:
        super().__init__(sample, whole, metric, rows, within)
        is_r2 = isinstance(metric, Unexplained)
        self._metric, self._truth = SQUARED_ERROR if is_r2 else metric, whole.truth.take(rows, axis=-1)
        sizes = [len(at) for at in self._places]
        segment, place = np.arange(len(sizes)).repeat(sizes), np.concatenate(self._places)
        weight = np.concatenate([divide(each, each.sum()) for each in self._weights])
        spread = np.concatenate(list(map(self._spread, self._places, self._weights))) if is_r2 else 1.0
        self._members = sparse.csc_array((weight, (segment, place)), (len(sizes), len(rows)))
        self._members.eliminate_zeros()
        self._scale = divide(1, np.bincount(segment, weight * spread), np.nan)
        own = self._design.block[rows]
        self._by_row = self._summing(own[np.newaxis])
        spreads = np.bincount(
            segment * self._design.blocks + own[place], weight * spread, self._by_row.shape[0]
        )
        self._centres = spreads.reshape(len(sizes), -1) * self._scale[:, np.newaxis]
        self._before = self._losses(whole.unperturbed.take(rows, axis=-1))[0].mean(axis=0)
        self._rounding = 1e-13 * (self._members @ np.abs(self._before))
        self._last_donors: tuple[Positions, Any, Floats] | None = None

    def rises(self, predicted: NDArray[Any], donors: Donors) -> Figures:
        after, found, start = self._losses(predicted), [], 0
        for _, sharing in groupby(donors, id):
            picks, *others = sharing
            some = after[start : start + 1 + len(others)].transpose(1, 2, 0)
            found.append(self._figures(np.subtract(some, self._before[:, np.newaxis], order="C"), picks))
            start += 1 + len(others)
        values, blocks = map(np.concatenate, zip(*found, strict=True))
        return values, blocks

    def losses(self) -> Figures:
        return self._figures(self._before[np.newaxis, :, np.newaxis], None)

    def _figures(self, cells: Floats, picks: Positions | None) -> Figures:
        """From cells shaped (draws, rows, changes). Each counts in its row's block and in its donor's."""
        draws, _, changes = cells.shape
        shape, centres = (*self._centres.shape, changes), self._centres
        sums = (self._by_row @ cells.sum(axis=0)).reshape(shape)
        means = sums.sum(axis=1) / draws
        if picks is not None:
            by_donor, lent = self._by_donor(picks)
            sums += (by_donor @ cells.reshape(-1, changes)).reshape(shape)
            centres = centres + lent
        sums /= draws
        sums -= centres[..., np.newaxis] * means[:, np.newaxis]
        # The same loss in another batch differs in its last digit, and an ignored feature must get 0.
        moved = np.maximum(np.abs(means), np.abs(sums).max(axis=1)) > self._rounding[:, np.newaxis]
        scale = self._scale[:, np.newaxis] * moved
        sums *= (scale * self._widening)[:, np.newaxis]
        return (means * scale).T, sums.transpose(2, 0, 1)

    def _by_donor(self, picks: Positions) -> tuple[Any, Floats]:
        """The sums by the donors' blocks, and the part of each segment's cells that each block lent to."""
        known = self._last_donors
        if known is None or known[0] is not picks:
            summing = self._summing(self._design.block[picks])
            known = self._last_donors = (
                picks,
                summing,
                summing.sum(axis=1).reshape(len(self._scale), -1) / len(picks),
            )
        return known[1:]

    def _summing(self, block: Positions) -> Any:
        """The matrix that adds each cell, by its weight, to this block of each segment that its row is in."""
        members, draws, count = self._members, len(block), self._design.blocks
        each = np.tile(np.diff(members.indptr), draws)
        at = np.tile(members.indices, draws) * count + block.ravel().repeat(each)
        parts = np.tile(members.data, draws), at, np.append(0, np.cumsum(each))
        return sparse.csc_array(parts, shape=(members.shape[0] * count, block.size))

    def _losses(self, predicted: NDArray[Any]) -> Floats:
        losses = self._metric.loss(self._truth, predicted, np.zeros(predicted.shape[-1])).influence
        assert losses is not None
        return losses

    def _spread(self, at: Positions, weight: Floats) -> Floats:
        truth = self._truth[0, at]
        varies = weight.any() and np.ptp(truth[weight > 0]) > 0
        return np.square(truth - np.average(truth, weights=weight)) if varies else np.zeros(len(at))


def _evidence(whole: Reference, metric: Metric, rows: Positions, unit: Positions) -> float:
    """Kish's effective number. A metric such as AUC or recall learns little from the commonest class."""
    weight, truth = whole.weight[rows], whole.truth[..., rows]
    if truth.ndim == 1 and not isinstance(metric, Mean):
        weight = weight * (truth != np.bincount(truth, weight > 0).argmax())
    by_unit = np.bincount(unit[rows], weight)
    return float(divide(by_unit.sum() ** 2, by_unit @ by_unit))
