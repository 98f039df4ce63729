"""The second step: bind a sample to this machine, with a route and a batch size. A job predicts."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.execution.routing import route_for, routes_for
from sensiflow.engine.metrics.called import Called
from sensiflow.engine.metrics.metric import Metric, Output
from sensiflow.engine.metrics.scoring import Predicted, Reference
from sensiflow.engine.metrics.stand_in import Scorer
from sensiflow.engine.model import are_probabilities
from sensiflow.engine.routes.calibration import budget_for
from sensiflow.engine.routes.route import Answer, Budget, Change, Route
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
    def __init__(self, sample: Sample, routes: dict[Output, Route], budget: Budget) -> None:
        """`routes` has one for each output that a metric reads, and one route may serve several."""
        self.sample, self.routes, self.budget = sample, routes, budget
        self._distinct = list(dict.fromkeys(routes.values()))
        self.route = self._distinct[0]
        self.varies = any(route.varies for route in self._distinct)
        self.whole_tables = any(route.whole_tables for route in self._distinct)
        self.draws = sample.settings.repeats if self.varies else sample.perturbation.draws
        self._references: dict[tuple[int, Metric], References] = {}
        self._unperturbed = {route: self._unperturbed_by(route) for route in self._distinct}

    @cached_property
    def cells_that_fit(self) -> int:
        """How many predictions may be held and scored at once, by all workers together."""
        floats = 3 * sum(len(route.baseline) for route in self._distinct) + 8
        if self.sample.perturbation.makes_values:
            floats += 4 * (max(len(feature.columns) for feature in self.sample.features) - 1)
        return int(self.budget.room * _SCORING_PART / (8 * floats))

    @property
    def workers(self) -> int:
        """Each holds at least one feature's predictions. Threads and processes do not mix."""
        most = min(
            each.workers if each.in_processes == self.route.in_processes else 1 for each in self._distinct
        )
        return max(1, min(most, self.cells_that_fit // (self.draws * len(self.sample.table))))

    @cached_property
    def finest(self) -> "Job":
        """The job with probabilities for outputs, even where the metric asked the model for less."""
        if self.route.response == self.sample.model.response:
            return self
        budget = replace(self.budget, room=self.budget.room // 2, workers=self.workers)
        return Job(
            self.sample,
            {"finest": self.routes.get("finest") or route_for(self.sample, "finest", budget)},
            budget,
        )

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
        return self._ask(self.route, rows, changes)

    def predict_for(
        self, metrics: Collection[Metric], rows: Positions, changes: Sequence[Change]
    ) -> tuple[Predicted, int]:
        """All that these metrics read, with each route asked once; and how many rows were predicted for it."""
        return self.predict_outputs([each for metric in metrics for each in metric.outputs], rows, changes)

    def predict_outputs(
        self, outputs: Collection[Output], rows: Positions, changes: Sequence[Change]
    ) -> tuple[Predicted, int]:
        routes = dict.fromkeys(self.routes[output] for output in outputs)
        answers = {route: self._ask(route, rows, changes) for route in routes}
        predicted = self._by_output({route: answer.outputs for route, answer in answers.items()})
        return predicted, sum(answer.predicted_rows for answer in answers.values())

    def rows(self, size: int) -> Positions:
        """About so many rows, or all of them for a model that must see the whole table."""
        return self.sample.design.subset(len(self.sample.table) if self.whole_tables else size)

    def batches(self, items: Sequence[Item], cells: int, workers: int = 1) -> list[Sequence[Item]]:
        """Items of so many predictions each, in batches that fit the route and the memory; as many for each worker."""
        call_cells = min(route.call_cells for route in self._distinct)
        size = max(1, min(call_cells, self.cells_that_fit // self.workers) // cells)
        count = min(len(items), workers * math.ceil(len(items) / size / workers))
        return [items[start::count] for start in range(count)]

    def references(self, size: int, metric: Metric | None = None) -> References:
        """By default, the first metric's."""
        sample, metric = self.sample, metric or self.sample.metric
        if (size, metric) not in self._references:
            rows, moves = self.rows(size), metric.moves or metric
            unperturbed = self._by_output(
                {route: outputs.take(rows, axis=-1) for route, outputs in self._unperturbed.items()}
            )
            baseline = self._by_output(
                {route: _as_one_draw(route).take(rows, axis=-1) for route in self._distinct}
            )
            own = Reference(moves, sample.design, rows, baseline.as_truth(moves), unperturbed.read_by(moves))
            labels = None
            if sample.labels:
                truth, known = self._truth(rows, metric), sample.labels.known[rows]
                labels = Reference(metric, sample.design, rows, truth, unperturbed.read_by(metric), known)
            self._references[size, metric] = References(rows, own, labels)
        return self._references[size, metric]

    def width(self, metric: Metric) -> int:
        """How many numbers a row has in the first output that the metric reads."""
        return len(self.routes[metric.outputs[0]].baseline)

    def reduced(self, times: int) -> "Job":
        """The same job with smaller batches, after its workers have run out of memory so many times."""
        if not times:
            return self
        budget = replace(self.budget, room=self.budget.room // 2)
        smaller = {route: route.with_smaller_batches() for route in self._distinct}
        routes = {output: smaller[route] for output, route in self.routes.items()}
        return Job(self.sample, routes, budget).reduced(times - 1)

    def _ask(self, route: Route, rows: Positions, changes: Sequence[Change]) -> Answer:
        answer = route.predict(rows, changes)
        if route.reason:  # The model itself was called, and perhaps a worker's own copy of it.
            self.sample.confirm_model()
        return answer

    def _by_output(self, by_route: dict[Route, Floats]) -> Predicted:
        return Predicted(
            {
                output: (by_route[route], route.response)
                for output, route in self.routes.items()
                if route in by_route
            }
        )

    def _unperturbed_by(self, route: Route) -> Floats:
        if not self.varies:
            return _as_one_draw(route)
        # A model that varies differs from its own baseline anyway, and that is no feature's doing.
        rows = np.arange(len(self.sample.table))
        return route.predict(rows, [Change((0,), np.tile(rows, (self.draws, 1)))]).outputs

    def _truth(self, rows: Positions, metric: Metric) -> NDArray[Any]:
        assert self.sample.labels
        truth, outputs = self.sample.labels.truth.take(rows, axis=-1), self.width(metric)
        if metric.soft:
            return (np.arange(outputs)[:, np.newaxis] == truth).astype(np.float64)
        if self.sample.model.classes is None and not metric.fits(len(truth), outputs):
            raise InputError(
                f"The model predicts {outputs} numbers for a row, but a row has {len(truth)} labels. "
                f"If that is meant, name another metric than {metric.name}."
            )
        truth = metric.truth_from(truth, self.sample.unit[rows])
        return truth if truth.ndim == 2 else truth.astype(np.int16)


def calibrate(
    sample: Sample, cores: int | None = None, room: int | None = None, also: Collection[Output] = ()
) -> Job:
    """`cores` and `room` bound a job that shares its machine with others, as on a cluster's worker.

    `also` are outputs to predict beside those that the metrics read.
    """
    table = sample.table
    budget = budget_for(sample.settings, len(sample.features) * sample.perturbation.draws * len(table))
    budget = replace(
        budget,
        workers=min(budget.workers, cores or budget.workers),
        room=min(budget.room, room or budget.room),
    )
    for_routes = replace(budget, room=int(budget.room * (1 - _SCORING_PART)))
    job = Job(sample, routes_for(sample, for_routes, also), budget)
    if job.cells_that_fit < job.draws * len(table):
        raise InputError(
            f"The memory budget is too small to score {len(table):,} rows {job.draws} times. "
            "Raise `memory`, lower `rows` or `repeats`, or make the groups smaller."
        )
    for metric in sample.metrics.values():
        _check(job, metric)
    return job


def _check(job: Job, metric: Metric) -> None:
    """Refuse a metric that the real rows show not to fit."""
    table = job.sample.table
    if metric.reads == "probability" and not are_probabilities(job.routes["finest"].baseline):
        raise InputError(
            f"The metric {metric.name} needs probabilities, but some of the model's lie outside 0 to 1. "
            "Choose one that reads scores or classes, such as roc_auc or accuracy."
        )
    if not isinstance(metric, Called):
        return
    references = job.references(len(table), metric)
    if metric.refusal and references.labels and np.isnan(references.labels.before.value).all():
        raise InputError(metric.refusal)
    scored = references.labels or references.own
    if isinstance(scored.metric, Scorer) and not job.varies:
        scored.metric.confirm(table.build(scored.rows), scored.truth, scored.unperturbed[0, ..., 0, :])


def _as_one_draw(route: Route) -> Floats:
    return route.baseline[np.newaxis, :, np.newaxis]
