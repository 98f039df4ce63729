"""The fast routes, tried in turn, and checked against the model in every run."""

from collections.abc import Callable
from dataclasses import replace

from sensiflow.engine import parts
from sensiflow.engine.columns.table import Table
from sensiflow.engine.model import Model
from sensiflow.engine.routes.linear import open_linear
from sensiflow.engine.routes.methods import unbound
from sensiflow.engine.routes.mlp import open_mlp
from sensiflow.engine.routes.neighbours import open_neighbours
from sensiflow.engine.routes.pipeline import open_pipeline
from sensiflow.engine.routes.route import Budget, Route, Unsupported
from sensiflow.engine.routes.svm import open_svm
from sensiflow.engine.routes.trees.tree_route import open_trees
from sensiflow.engine.routes.verification import Checked, Features, Probe, check
from sensiflow.engine.routes.wrapper import open_wrapper
from sensiflow.errors import InputError
from sensiflow.models.wrappers import looked_through

ROUTES: list[Callable[[Model, Table, Budget], Route | None]] = [
    open_trees,
    open_linear,
    open_mlp,
    open_neighbours,
    open_svm,
    lambda model, table, budget: open_pipeline(model, table, budget, best_route),
    lambda model, table, budget: open_wrapper(model, table, budget, best_route),
]
"""Each gives None for a model that is not of its kind, and raises `Unsupported` for one that it cannot serve."""


def best_route(model: Model, table: Table, budget: Budget) -> Route:
    model = unbound(model)
    model = replace(model, estimator=looked_through(model.estimator))
    for open_route in ROUTES:
        if route := open_route(model, table, budget):
            return route
    estimator = getattr(model.estimator, "wrapped", model.estimator)
    raise Unsupported(
        f"there is no fast route for {type(estimator).__name__ if model.method else 'a function'}"
    )


def fast_route(model: Model, table: Table, budget: Budget, features: Features, probe: Probe) -> Route:
    """Raises `Unsupported` with the reason why the black box must run."""
    try:
        route = best_route(model, table, budget)
        model = model if route.response == model.response else model.for_labels()
        with parts.steadily(model.estimator)():
            check(route, model, table, features, probe)
    except (Unsupported, ConnectionError, TimeoutError):
        raise
    except InputError:
        raise Unsupported("the model refused the rows that a fast route is checked on") from None
    except Exception as error:
        # Routes read other libraries' insides, which a release may change. Its message may quote cells.
        raise Unsupported(f"the fast route could not read the model ({type(error).__name__})") from error
    return Checked(route, model, table, budget)
