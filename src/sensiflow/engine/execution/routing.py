"""A route for each output that a sample's metrics read."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from sensiflow.engine.arrays import Positions
from sensiflow.engine.metrics.metric import Output
from sensiflow.engine.model import Model
from sensiflow.engine.routes.blackbox import black_box
from sensiflow.engine.routes.choice import fast_route
from sensiflow.engine.routes.offset import WithOffset
from sensiflow.engine.routes.route import Budget, Change, Route, Unsupported
from sensiflow.engine.sampling.sample import Sample


def routes_for(sample: Sample, budget: Budget, also: Collection[Output] = ()) -> dict[Output, Route]:
    """Outputs that come to the same share a route, as when a route's classes are its likeliest ones."""
    outputs = dict.fromkeys([*(each for metric in sample.metrics.values() for each in metric.outputs), *also])
    budget = replace(budget, room=budget.room // len(outputs))
    by_response: dict[str, Route] = {}
    routes = {}
    for output in outputs:
        known = None if output == "classes" else by_response.get(_asked(sample, output).response)
        route = known or route_for(sample, output, budget)
        routes[output] = by_response.setdefault(route.response, route)
    return routes


def _asked(sample: Sample, output: Output) -> Model:
    """For classes it is the whole model, since a fast route may tell them from the probabilities."""
    return sample.model.for_decisions() if output == "decisions" else sample.model


def route_for(sample: Sample, output: Output, budget: Budget) -> Route:
    if (offset := sample.offset) is None:
        return _without_offset(sample, output, replace(budget, labels=output == "classes"))
    route = _without_offset(sample, output, replace(budget, labels=False))
    return WithOffset(route, offset, sample.model.objective.link or "log")


def _without_offset(sample: Sample, output: Output, budget: Budget) -> Route:
    model = _asked(sample, output)

    def probe(rows: Positions, features: Sequence[tuple[int, ...]]) -> list[Change]:
        return sample.perturbation.changes(features, rows)

    try:
        if not sample.settings.fast:
            raise Unsupported("fast routes are turned off")
        return fast_route(model, sample.table, budget, [each.columns for each in sample.features], probe)
    except Unsupported as refusal:
        return black_box(model.for_labels() if budget.labels else model, sample.table, budget, str(refusal))
