"""The second step: bind a sample to this machine, with a route and a batch size. A job tallies features."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Positions
from sensiflow.engine.metrics.called import Called
from sensiflow.engine.metrics.scoring import Reference, Rise, readable
from sensiflow.engine.model import Model, are_probabilities, decide
from sensiflow.engine.routes.blackbox import BlackBox, WholeTables, black_box
from sensiflow.engine.routes.calibration import budget_for
from sensiflow.engine.routes.choice import fast_route
from sensiflow.engine.routes.route import Budget, Change, Route, Unsupported
from sensiflow.engine.sampling.sample import Sample
from sensiflow.errors import InputError
from sensiflow.models.fingerprint import digest

# Of the room, for the outputs and their scoring; the route has the rest.
_SCORING_PART = 0.25


@dataclass(frozen=True)
class Chunk:
    """Some features to measure on so many of the sample's rows: the unit of parallel work."""

    features: tuple[tuple[int, ...], ...]
    rows: int


@dataclass(frozen=True, eq=False)
class Tally:
    """Statistics by feature. It holds no rows, so it may be stored."""

    features: tuple[tuple[int, ...], ...]
    rises: tuple[Rise, ...]
    """Against the model's own predictions, and then against the labels if there are any."""
    moved: NDArray[np.bool_]
    predicted_rows: int
    kept: frozenset[tuple[int, ...]] = frozenset()
    """Of a screen: the features to refine whatever it shows."""

    @staticmethod
    def join(tallies: Sequence["Tally"]) -> "Tally":
        """One tally in the columns' order, however the work was split. Of two for a feature, the later counts."""
        latest = {feature: at for at, feature in enumerate(f for each in tallies for f in each.features)}
        features = tuple(sorted(latest))
        at = [latest[feature] for feature in features]
        rises = (
            Rise(
                *(np.concatenate([getattr(rise, field.name) for rise in parts])[at] for field in fields(Rise))
            )
            for parts in zip(*(each.rises for each in tallies), strict=True)
        )
        moved = np.concatenate([each.moved for each in tallies])[at]
        return Tally(features, tuple(rises), moved, sum(each.predicted_rows for each in tallies))


class Job:
    def __init__(self, sample: Sample, route: Route, budget: Budget) -> None:
        self.sample, self.route, self.budget = sample, route, budget
        self.varies = isinstance(route, WholeTables) and route.varies
        self.draws = sample.settings.repeats if self.varies else sample.perturbation.draws
        self._targets: dict[int, tuple[Reference, ...]] = {}
        self.unperturbed = route.baseline[np.newaxis, :, np.newaxis]
        if self.varies:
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
    def curve_route(self) -> Route:
        """Curves show probabilities, even where the metric asked the model for classes only."""
        if self.route.response == self.sample.model.response:
            return self.route
        return _route(self.sample, self.sample.model, replace(self.budget, room=self.budget.room // 2))

    @cached_property
    def identity(self) -> str | None:
        """The same for the same model, rows, labels, weights, units and settings; None where that cannot be told.

        A model of the user's own may read files that no fingerprint sees, so its predictions count too.
        """
        sample = self.sample
        predicted = self.route.baseline.astype(np.float32) if sample.witnesses and not self.varies else None
        if sample.inputs_digest is None or (sample.model_fingerprint is None and predicted is None):
            return None
        return digest((sample.model_fingerprint, predicted, sample.inputs_digest))

    def chunks(self, features: Sequence[tuple[int, ...]], rows: int, workers: int = 1) -> list[Chunk]:
        """Chunks of the size that the route likes, and as many for each worker."""
        cells = self.draws * min(rows, len(self.sample.table))
        size = max(1, min(self.route.call_cells, self.cells_that_fit // self.workers) // cells)
        count = min(len(features), workers * math.ceil(len(features) / size / workers))
        return [Chunk(tuple(features[start::count]), rows) for start in range(count)]

    def tally(self, chunk: Chunk) -> Tally:
        if len(smaller := self.chunks(chunk.features, chunk.rows)) > 1:
            return Tally.join([self.tally(each) for each in smaller])
        targets = self.targets(chunk.rows)
        changes = self.sample.perturbation.changes(chunk.features, targets[0].rows)
        changes = [
            change
            if len(change.picks) == self.draws
            else replace(change, picks=change.picks.repeat(self.draws, 0))
            for change in changes
        ]
        answer = self.route.predict(targets[0].rows, changes)
        if self.route.reason:  # The model itself was called, and perhaps a worker's own copy of it.
            self.sample.confirm_model()
        predicted = readable(self.sample.metric, answer.outputs, self.route.response)
        donors = [change.picks if change.values is None else None for change in changes]
        rises = tuple(target.rise(predicted, donors) for target in targets)
        moved = np.count_nonzero(np.nan_to_num(rises[0].draws), axis=1) > 0
        for position in np.flatnonzero(~moved):
            moved[position] = (predicted[position] != targets[0].unperturbed[0]).any()
        return Tally(chunk.features, rises, moved, answer.predicted_rows)

    def targets(self, size: int) -> tuple[Reference, ...]:
        """What to score against on so many rows: the model's own predictions, and any labels."""
        if size not in self._targets:
            sample, metric = self.sample, self.sample.metric
            rows = sample.design.subset(size)
            unperturbed = readable(metric, self.unperturbed.take(rows, axis=-1), self.route.response)
            own: NDArray[Any] = self.route.baseline.take(rows, axis=1)
            moves = metric.moves or metric
            if sample.model.classes is not None and not moves.soft:
                own = decide(own[:, np.newaxis], self.route.response)[0]
            targets = [Reference(moves, sample.design, rows, own, unperturbed)]
            if sample.labels:
                targets.append(
                    Reference(
                        metric, sample.design, rows, self._truth(rows), unperturbed, sample.labels.known[rows]
                    )
                )
            self._targets[size] = tuple(targets)
        return self._targets[size]

    def lighter(self) -> "Job":
        """The same job with smaller batches, after a worker ran out of memory."""
        route = self.route.lighter() if isinstance(self.route, BlackBox) else self.route
        return Job(self.sample, route, replace(self.budget, room=self.budget.room // 2))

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
    if unproven and sample.labels and np.isnan(job.targets(len(table))[1].before.value).all():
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
