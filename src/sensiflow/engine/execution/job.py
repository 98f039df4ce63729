"""The second step: bind a sample to this machine, with a route and a batch size. A job predicts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Positions
from sensiflow.engine.metrics.called import Called
from sensiflow.engine.metrics.scoring import Reference, readable
from sensiflow.engine.model import Model, are_probabilities, decide
from sensiflow.engine.routes.blackbox import black_box
from sensiflow.engine.routes.calibration import budget_for
from sensiflow.engine.routes.choice import fast_route
from sensiflow.engine.routes.route import Answer, Budget, Change, Route, Unsupported
from sensiflow.engine.sampling.sample import Sample
from sensiflow.errors import InputError
from sensiflow.models.fingerprint import digest

# Of the room, for the outputs and their scoring; the route has the rest.
_SCORING_PART = 0.25


Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class References:
    """What predictions on some of the sample's rows are scored against."""

    rows: Positions
    own: Reference
    """The model's own unperturbed predictions."""
    labels: Reference | None


class Job:
    def __init__(self, sample: Sample, route: Route, budget: Budget) -> None:
        self.sample, self.route, self.budget = sample, route, budget
        self.draws = sample.settings.repeats if route.varies else sample.perturbation.draws
        self._references: dict[int, References] = {}
        self.unperturbed = route.baseline[np.newaxis, :, np.newaxis]
        if route.varies:
            # A model that varies differs from its own baseline anyway, and that is no feature's doing.
            rows = np.arange(len(sample.table))
            self.unperturbed = route.predict(rows, [Change((0,), np.tile(rows, (self.draws, 1)))]).outputs

    @cached_property
    def cells_that_fit(self) -> int:
        """How many predictions may be held and scored at once, by all workers together."""
        floats = 3 * len(self.route.baseline) + 8
        if self.sample.perturbation.makes_values:
            floats += 4 * (max(len(feature.columns) for feature in self.sample.features) - 1)
        return int(self.budget.room * _SCORING_PART / (8 * floats))

    @property
    def workers(self) -> int:
        """Each holds at least one feature's predictions."""
        return max(1, min(self.route.workers, self.cells_that_fit // (self.draws * len(self.sample.table))))

    @cached_property
    def finest(self) -> "Job":
        """The job with probabilities for outputs, even where the metric asked the model for less."""
        if self.route.response == self.sample.model.response:
            return self
        budget = replace(self.budget, room=self.budget.room // 2, workers=self.workers)
        return Job(self.sample, _route(self.sample, self.sample.model, budget), budget)

    @cached_property
    def identity(self) -> str | None:
        """The same for the same model, rows, labels, weights, units and settings; None where that cannot be told.

        A model of the user's own may read files that no fingerprint sees, so its predictions count too.
        """
        sample = self.sample
        predicted = (
            self.route.baseline.astype(np.float32) if sample.witnesses and not self.route.varies else None
        )
        if sample.inputs_digest is None or (sample.model_fingerprint is None and predicted is None):
            return None
        return digest((sample.model_fingerprint, predicted, sample.inputs_digest))

    def changes(self, features: Sequence[tuple[int, ...]], rows: Positions) -> list[Change]:
        """The run's own perturbation of each feature, in these rows."""
        return [
            change
            if len(change.picks) == self.draws
            else replace(change, picks=change.picks.repeat(self.draws, 0))
            for change in self.sample.perturbation.changes(features, rows)
        ]

    def predict(self, rows: Positions, changes: Sequence[Change]) -> Answer:
        """The model's outputs under each change. Ask for one of `batches` at a time, on `rows` that ascend."""
        answer = self.route.predict(rows, changes)
        if self.route.reason:  # The model itself was called, and perhaps a worker's own copy of it.
            self.sample.confirm_model()
        return answer

    def rows(self, size: int) -> Positions:
        """About so many rows, or all of them for a model that must see the whole table."""
        return self.sample.design.subset(len(self.sample.table) if self.route.whole_tables else size)

    def batches(self, items: Sequence[Item], cells: int, workers: int = 1) -> list[Sequence[Item]]:
        """Items of so many predictions each, in batches that fit the route and the memory; as many for each worker."""
        size = max(1, min(self.route.call_cells, self.cells_that_fit // self.workers) // cells)
        count = min(len(items), workers * math.ceil(len(items) / size / workers))
        return [items[start::count] for start in range(count)]

    def references(self, size: int) -> References:
        if size not in self._references:
            sample, metric, rows = self.sample, self.sample.metric, self.rows(size)
            unperturbed = readable(metric, self.unperturbed.take(rows, axis=-1), self.route.response)
            predicted: NDArray[Any] = self.route.baseline.take(rows, axis=1)
            moves = metric.moves or metric
            if sample.model.classes is not None and not moves.soft:
                predicted = decide(predicted[:, np.newaxis], self.route.response)[0]
            own = Reference(moves, sample.design, rows, predicted, unperturbed)
            labels = None
            if sample.labels:
                labels = Reference(
                    metric, sample.design, rows, self._truth(rows), unperturbed, sample.labels.known[rows]
                )
            self._references[size] = References(rows, own, labels)
        return self._references[size]

    def reduced(self, times: int) -> "Job":
        """The same job with smaller batches, after its workers have run out of memory so many times."""
        if not times:
            return self
        budget = replace(self.budget, room=self.budget.room // 2)
        return Job(self.sample, self.route.with_smaller_batches(), budget).reduced(times - 1)

    def _truth(self, rows: Positions) -> NDArray[Any]:
        assert self.sample.labels
        truth, outputs = self.sample.labels.truth.take(rows, axis=-1), len(self.route.baseline)
        if self.sample.metric.soft:
            return (np.arange(outputs)[:, np.newaxis] == truth).astype(np.float64)
        if self.sample.model.classes is None and len(truth) != outputs:
            raise InputError(
                f"The model predicts {outputs} numbers for a row, but a row has {len(truth)} labels."
            )
        return truth if truth.ndim == 2 else truth.astype(np.int16)


def calibrate(sample: Sample, cores: int | None = None, room: int | None = None) -> Job:
    """`cores` and `room` bound a job that shares its machine with others, as on a cluster's worker."""
    table, metric = sample.table, sample.metric
    budget = budget_for(sample.settings, len(sample.features) * sample.perturbation.draws * len(table))
    budget = replace(
        budget,
        workers=min(budget.workers, cores or budget.workers),
        room=min(budget.room, room or budget.room),
    )
    for_route = replace(budget, room=int(budget.room * (1 - _SCORING_PART)), labels=metric.reads == "label")
    route = _route(
        sample, sample.model.for_decisions() if metric.prefers_decisions else sample.model, for_route
    )
    if metric.reads == "probability" and not are_probabilities(route.baseline):
        raise InputError(
            f"The metric {metric.name} needs probabilities, but some of the model's lie outside 0 to 1. "
            "Choose one that reads scores or classes, such as roc_auc or accuracy."
        )
    job = Job(sample, route, budget)
    if job.cells_that_fit < job.draws * len(table):
        raise InputError(
            f"The memory budget is too small to score {len(table):,} rows {job.draws} times. "
            "Raise `memory`, lower `rows` or `repeats`, or make the groups smaller."
        )
    unproven = isinstance(metric, Called) and metric.refusal
    if unproven and (labels := job.references(len(table)).labels) and np.isnan(labels.before.value).all():
        raise InputError(unproven)
    return job


def _route(sample: Sample, model: Model, budget: Budget) -> Route:
    def probe(rows: Positions, features: Sequence[tuple[int, ...]]) -> list[Change]:
        return sample.perturbation.changes(features, rows)

    try:
        if not sample.settings.fast:
            raise Unsupported("fast routes are turned off")
        return fast_route(model, sample.table, budget, [each.columns for each in sample.features], probe)
    except Unsupported as refusal:
        return black_box(model.for_labels() if budget.labels else model, sample.table, budget, str(refusal))
