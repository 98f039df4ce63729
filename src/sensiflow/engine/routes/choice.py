"""The fast routes, tried in turn."""

from collections.abc import Callable, Sequence

from sensiflow.engine.arrays import Positions
from sensiflow.engine.model import Model
from sensiflow.engine.routes.seam import Change, Route, Terms, Unsupported
from sensiflow.engine.table import Table

Features = Sequence[tuple[int, ...]]
Probe = Callable[[Positions, Features], list[Change]]
"""The run's own changes for some rows and features, to check a route with."""


def fast_route(model: Model, table: Table, terms: Terms, features: Features, probe: Probe) -> Route:
    raise Unsupported(f"there is no fast route for {type(model.estimator).__name__}")
