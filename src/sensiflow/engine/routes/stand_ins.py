"""A wrapper's own code, run with stand-ins for its members that give answers worked out beforehand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from numpy.typing import NDArray

from sensiflow.engine.arrays import Positions
from sensiflow.models.wrappers import copy_with, is_one_of

Answers = Callable[[int, str], NDArray[Any]]
"""What the member of this number gives by the method of this name."""

_METHODS = {"predict", "predict_proba", "predict_log_proba", "decision_function"}


@dataclass(frozen=True, eq=False)
class Wrapper:
    name: str
    members: Sequence[Any]
    holding: Callable[[list[Any]], Any]
    """A copy of the wrapper with other members."""
    alike: bool = True
    """Its members are fits of one model."""
    likeliest: bool = False
    """Its `predict` gives the class of the highest probability."""
    cuts: bool = False
    """Its `predict` compares a score with a threshold, which the score may equal."""
    columns: Sequence[Positions] | None = None
    """For each member, the columns that it gets, as an array. None: each gets the table as it is."""
    reads_table: bool = False
    last_step: Any = None
    """A model or transformer of the user's choice, through which it passes the members' answers."""

    def answering(self, answers: Answers) -> Any:
        """The wrapper, whose members now ignore their input. Unless it `reads_table`, any one column will do."""
        return self.holding([_StandIn(each, partial(answers, at)) for at, each in enumerate(self.members)])


def wrapper_of(model: Any) -> Wrapper | None:
    if is_one_of(model, {"CalibratedClassifierCV"}):
        members = [fold.estimator for fold in model.calibrated_classifiers_]
        return Wrapper("calibrated", members, partial(_with_folds, model), likeliest=True)
    if is_one_of(model, {"FixedThresholdClassifier", "TunedThresholdClassifierCV"}):
        members = [getattr(model, "estimator_", model.estimator)]
        return Wrapper("threshold", members, lambda new: copy_with(model, estimator_=new[0]), cuts=True)
    if is_one_of(model, {"TransformedTargetRegressor"}):
        return Wrapper(
            "transformed target",
            [model.regressor_],
            lambda new: copy_with(model, regressor_=new[0]),
            last_step=model.transformer_,
        )
    listing = partial(_with_members, model)
    if is_one_of(model, {"VotingClassifier", "VotingRegressor"}):
        return Wrapper("voting", model.estimators_, listing, alike=False, likeliest=True)
    if is_one_of(model, {"StackingClassifier", "StackingRegressor"}):
        return Wrapper(
            "stacking",
            model.estimators_,
            listing,
            alike=False,
            reads_table=model.passthrough,
            last_step=model.final_estimator_,
        )
    if is_one_of(model, {"BaggingClassifier", "BaggingRegressor"}):
        columns = model.estimators_features_
        return Wrapper(
            "bagging", model.estimators_, partial(_with_bag, model), likeliest=True, columns=columns
        )
    if is_one_of(model, {"OneVsRestClassifier"}):
        return Wrapper("one-vs-rest", model.estimators_, listing)
    if is_one_of(model, {"MultiOutputClassifier", "MultiOutputRegressor"}):
        return Wrapper("multi-output", model.estimators_, listing)
    return None


class _StandIn:
    """It has the member's methods and no others, since a wrapper chooses among them by what it finds."""

    def __init__(self, member: Any, answer: Callable[[str], NDArray[Any]]) -> None:
        self._member, self._answer = member, answer

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._member, name)
        if name not in _METHODS:
            return found

        def method(_: Any) -> NDArray[Any]:
            return self._answer(name)

        method.__name__ = name
        return method


def _with_members(model: Any, members: list[Any]) -> Any:
    return copy_with(model, estimators_=members, n_jobs=1, verbose=0)


def _with_folds(model: Any, members: list[Any]) -> Any:
    folds = zip(model.calibrated_classifiers_, members, strict=True)
    return copy_with(
        model, calibrated_classifiers_=[copy_with(fold, estimator=member) for fold, member in folds]
    )


def _with_bag(model: Any, members: list[Any]) -> Any:
    bag = _with_members(model, members)
    return copy_with(bag, estimators_features_=[slice(0)] * len(members), n_features_in_=1)
