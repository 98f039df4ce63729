"""Which of a model's methods is read, and whether a route computes it."""

from collections.abc import Sequence
from dataclasses import replace
from inspect import ismethod

from sensiflow.engine.model import Model, Response
from sensiflow.engine.routes.route import Unsupported

CLASS_METHODS: dict[Response, str] = {"probability": "predict_proba", "decision": "decision_function"}


def unbound(model: Model) -> Model:
    """A model's own method, given as a function, as that model and the method's name."""
    function = model.estimator
    if model.method is None and ismethod(function):
        owner, name = function.__self__, function.__name__
        if getattr(owner, name, None) == function:
            return replace(model, estimator=owner, method=name, decides=False)
    return model


def require_method(model: Model, route: str, value_methods: Sequence[str] = ("predict",)) -> None:
    """A route gives a classifier's probabilities or decision values, and another model's `value_methods`."""
    if len(getattr(model.estimator, "classes_", ())):
        served = model.classes is not None and model.method == CLASS_METHODS.get(model.response)
    else:
        served = model.response == "value" and model.method in value_methods
    if not served:
        raise Unsupported(f"the {route} route does not compute {model.method} as a {model.response}")
