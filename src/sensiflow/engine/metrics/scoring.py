"""From perturbed predictions to each feature's rise in loss, and each block's part in that rise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.design import Design
from sensiflow.engine.metrics.jackknife import BLOCKS, Jackknife
from sensiflow.engine.metrics.metric import Loss, Metric, Output, divide
from sensiflow.engine.model import Response, decide


@dataclass(frozen=True, eq=False)
class Rise:
    """By feature, against one truth."""

    before: Floats
    draws: Floats
    """Shaped (features, draws): the loss after, less the loss before."""
    blocks: Floats
    """Shaped (features, blocks): each block's part in the error of the mean rise. The sum of their squares is
    its variance, and sums of products give its covariance with other features'."""

    @staticmethod
    def join(rises: Sequence["Rise"], at: Sequence[int]) -> "Rise":
        """Some of the features of all these."""
        return Rise(
            *(np.concatenate([getattr(rise, each.name) for rise in rises])[at] for each in fields(Rise))
        )


class Predicted:
    """The model's outputs of each kind, shaped (changes, outputs, draws, rows)."""

    def __init__(self, outputs: Mapping[Output, tuple[Floats, Response]]) -> None:
        self._outputs = outputs

    @property
    def finest(self) -> Floats:
        return self._outputs["finest"][0]

    @cached_property
    def classes(self) -> NDArray[np.int16]:
        return decide(*self._outputs["classes"])

    def read_by(self, metric: Metric) -> NDArray[Any]:
        if metric.reads == "label":
            return self.classes
        parts = [
            self.classes[:, np.newaxis] if output == "classes" else self._outputs[output][0]
            for output in metric.outputs
        ]
        return np.concatenate(parts, axis=1) if metric.also else parts[0]

    def as_truth(self, metric: Metric) -> NDArray[Any]:
        """The first draw, in the form in which the metric takes labels."""
        outputs, response = self._outputs["classes" if "classes" in metric.outputs else metric.outputs[0]]
        return outputs[0, :, 0] if metric.soft or response == "value" else decide(outputs, response)[0, 0]


class Reference:
    """A truth to score against, on some of the sample's rows: the labels, or the model's own predictions."""

    def __init__(
        self,
        metric: Metric,
        design: Design,
        rows: Positions,
        truth: NDArray[Any],
        unperturbed: NDArray[Any],
        counted: NDArray[np.bool_] | bool = True,
    ) -> None:
        if not metric.has_influence:
            design = replace(design, block=design.block % BLOCKS)
        self.metric, self.design, self.rows, self.truth = metric, design, rows, truth
        self.unperturbed = unperturbed
        weight = design.weight[rows] * counted
        self.weight = divide(weight, weight.sum())
        self.is_empty = not weight.any()
        self.before = self.loss(unperturbed)
        self._influence_before = (
            None if self.before.influence is None else self.before.influence.mean(axis=1, keepdims=True)
        )
        self._last_summing: tuple[Positions | None, Any] | None = None
        self._last_jackknife: tuple[object, Jackknife] | None = None
        # The strata's sizes were set by the whole table, so they are less noisy than the sample's size suggests.
        shape = len(design.drawn), design.blocks
        spread = np.bincount(design.stratum * shape[1] + design.block, minlength=shape[0] * shape[1]).reshape(
            shape
        )
        self._settled = spread * ((1 - np.sqrt(design.drawn)) / spread.sum(axis=1))[:, np.newaxis]

    def loss(self, predicted: NDArray[Any]) -> Loss:
        if self.is_empty:
            shape = (len(predicted), *predicted.shape[-2:])
            return Loss(np.full(shape[:2], np.nan), np.zeros(shape))
        return self.metric.loss(self.truth, predicted, self.weight)

    def rise(self, predicted: NDArray[Any], donors: Sequence[Positions | None]) -> Rise:
        after, before = self.loss(predicted), float(self.before.value.mean())
        draws = after.value - before
        if after.influence is None or self._influence_before is None:
            means = after.value.mean(axis=1)
            blocks = np.stack([self._resampled(*each) for each in zip(predicted, donors, means, strict=True)])
        else:
            blocks = self._project(
                np.subtract(after.influence, self._influence_before, out=after.influence), donors
            )
        # The same sum taken in another order differs in its last digit, and an ignored feature must get 0.
        rounding = 1e-13 * (abs(before) + (self.metric.best != 0))
        draws[np.abs(draws) <= rounding] = 0
        blocks[np.abs(blocks).max(axis=1) <= rounding] = 0
        return Rise(np.full(len(draws), before), draws, blocks)

    @cached_property
    def blocks_before(self) -> Floats:
        """Each block's part in the error of the loss on unperturbed rows."""
        if self._influence_before is None:
            jackknife = self._jackknife(self.unperturbed.shape[-2], None, None)
            return jackknife.parts(self.unperturbed[0], float(self.before.value.mean()))
        return self._project(self._influence_before.copy(), [None])[0]

    def _project(self, influence: Floats, donors: Sequence[Positions | None]) -> Floats:
        """A row moves the estimate twice: as the row perturbed, and as the donor of other rows' new values."""
        weight = np.tile(self.weight / influence.shape[1], influence.shape[1])
        influence = influence.reshape(len(influence), -1)
        influence -= (influence @ weight)[:, np.newaxis]
        sums, start = [], 0
        for _, sharing in groupby(donors, id):
            picks, *others = sharing
            sums.append((self._summing(picks, weight) @ influence[start : start + 1 + len(others)].T).T)
            start += 1 + len(others)
        blocks, strata = np.split(np.concatenate(sums), [self.design.blocks], axis=1)
        blocks = blocks - strata @ self._settled
        twice = (np.square(influence, out=influence) @ weight**2) * [picks is not None for picks in donors]
        # Each pair's own noise was counted with its row and again with its donor. In simulations, taking
        # all of the second count back covered too little for small samples, and none of it too much.
        kept = np.maximum(1 - divide(twice / 2, np.square(blocks).sum(axis=1)), 0.75)
        return blocks * np.sqrt(kept * self.design.blocks / max(self.design.blocks - 1, 1))[:, np.newaxis]

    def _summing(self, picks: Positions | None, weight: Floats) -> Any:
        """The matrix that adds each cell to the block and the stratum of its row, and to those of its donor."""
        known = self._last_summing
        if known is None or known[0] is not picks or known[1].shape[1] != len(weight):
            design = self.design
            groups = [design.block, design.blocks + design.stratum] if self._settled.any() else [design.block]
            cells = [np.resize(self.rows, len(weight)), *([] if picks is None else [picks.ravel()])]
            at = np.column_stack([group[rows] for group in groups for rows in cells])
            parts = weight.repeat(at.shape[1]), at.ravel(), np.arange(len(at) + 1) * at.shape[1]
            shape = design.blocks + len(design.drawn), len(weight)
            known = self._last_summing = picks, sparse.csc_array(parts, shape=shape)
        return known[1]

    def _resampled(self, predicted: NDArray[Any], donors: Positions | None, loss: float) -> Floats:
        if (predicted == self.unperturbed[0, ..., :1, :]).all():
            return np.zeros(self.design.blocks)
        draws, known = predicted.shape[-2], self._last_jackknife
        key = draws, None if donors is None else donors.tobytes()
        if known is None or known[0] != key:
            before = self.unperturbed[0].take(np.arange(draws) % self.unperturbed.shape[-2], axis=-2)
            paired = (before, float(self.before.value.mean())) if self.before.value.any() else None
            known = self._last_jackknife = key, self._jackknife(draws, donors, paired)
        return known[1].parts(predicted, loss)

    def _jackknife(
        self, draws: int, donors: Positions | None, before: tuple[NDArray[Any], float] | None
    ) -> Jackknife:
        block = self.design.block
        own, lent = np.tile(block[self.rows], (draws, 1)), None if donors is None else block[donors]
        return Jackknife(self.metric, self.truth, self.weight, own, lent, self.design.blocks, before)
