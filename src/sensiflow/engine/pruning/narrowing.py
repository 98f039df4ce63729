"""From a fitted model to an unfitted clone that takes only some of its columns."""

from collections.abc import Iterator
from copy import copy, deepcopy
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.pipeline import FeatureUnion, Pipeline

from sensiflow.engine.pruning.boosters import as_it_was_fitted
from sensiflow.engine.pruning.parameters import Mask, Staying, for_fewer_columns
from sensiflow.errors import InputError
from sensiflow.models.columns import positions_taken, signature_of
from sensiflow.models.libraries import library_for
from sensiflow.models.wrappers import inner, is_one_of


def narrowed(fitted: Any, staying: Staying) -> Any:
    """A search gives way to the best model that it found, so that a refit does not search again."""
    if fitted is None or isinstance(fitted, str):
        return fitted
    if is_one_of(fitted, {"FrozenEstimator"}):
        raise InputError(
            "The model holds a FrozenEstimator, which cannot be refitted. Prune the estimator inside it."
        )
    if hasattr(fitted, "best_estimator_"):
        return narrowed(fitted.best_estimator_, staying)
    if isinstance(fitted, Pipeline):
        steps = [(name, narrowed(step, inputs)) for name, step, inputs in _along(fitted, staying)]
        return _clone_with(fitted, steps=steps)
    if isinstance(fitted, ColumnTransformer):
        return _splitter(fitted, staying)
    if isinstance(fitted, FeatureUnion):
        parts = [(name, narrowed(part, staying)) for name, part in fitted.transformer_list]
        return _clone_with(fitted, transformer_list=parts)
    if hasattr(fitted, "named_estimators_"):
        members = [(name, narrowed(each, staying)) for name, each in fitted.named_estimators_.items()]
        return _clone_with(fitted, estimators=members)
    if (within := _wrapped(fitted)) is not None:
        name = "regressor" if hasattr(fitted, "regressor_") else "estimator"
        return _clone_with(fitted, **{name: narrowed(within, staying)})
    return _single(fitted, staying)


def _wrapped(fitted: Any) -> Any:
    if type(fitted).__name__.startswith(("OneVs", "MultiOutput")):
        # A label that never varies gets a stand-in.
        return next((each for each in fitted.estimators_ if type(each) is type(fitted.estimator)), None)
    return inner(fitted)


def _clone_with(fitted: Any, **parameters: Any) -> Any:
    """The parameters are clones already, and `clone` refuses a CatBoost model that holds a list."""
    shell = copy(fitted)
    vars(shell).update(dict.fromkeys(parameters))
    fresh = clone(shell)
    vars(fresh).update(parameters)
    return fresh


def _single(fitted: Any, staying: Staying) -> Any:
    own, changes = fitted.get_params(deep=False), as_it_was_fitted(fitted)
    changes |= for_fewer_columns(own | changes, staying)
    if library_for(fitted).title not in ("LightGBM", "XGBoost", "CatBoost"):
        return clone(fitted).set_params(**changes)
    # Their `set_params` cannot take a parameter away.
    given = {name: value for name, value in (own | changes).items() if value is not None}
    return type(fitted)(**deepcopy(given))


def _splitter(fitted: ColumnTransformer, staying: Staying) -> Any:
    branches, remainder = [], fitted.remainder
    declared = {name: (step, chosen) for name, step, chosen in fitted.transformers}
    for name, step, chosen in fitted.transformers_:
        taken, inputs = _branch(fitted, chosen, staying)
        given, selector = declared.get(name, (fitted.remainder, None))
        if not (left := staying.of(taken)):
            continue
        step = given if isinstance(given, str) else narrowed(step, inputs)
        if name not in declared:
            remainder = step
        elif isinstance(selector, make_column_selector):
            branches.append((name, step, selector))
        else:
            # One column that is not in a list reaches its step as a vector, as a text's must.
            branches.append((name, step, left[0] if np.isscalar(chosen) else left))
    return _clone_with(fitted, transformers=branches, remainder=remainder)


def _branch(splitter: ColumnTransformer, chosen: Any, staying: Staying) -> tuple[list[Any], Staying]:
    """The columns that a branch takes, by name if it names them, and which of them stay."""
    positions = positions_taken(splitter, chosen)
    keys = [chosen.start, chosen.stop] if isinstance(chosen, slice) else np.atleast_1d(chosen)
    by_name = any(isinstance(key, str) for key in keys)
    taken = splitter.feature_names_in_[positions].tolist() if by_name else positions
    return taken, Staying(staying.traced()[positions], staying.gone)


def _along(pipeline: Pipeline, staying: Staying) -> Iterator[tuple[str, Any, Staying]]:
    """Each step, with what stays of its inputs."""
    previous = None
    for name, step in pipeline.steps:
        if step is not None and not isinstance(step, str):
            staying = staying if previous is None else _handed_on(previous, staying, step)
            previous = step
        yield name, step, staying


def _handed_on(step: Any, staying: Staying, following: Any) -> Staying:
    expected = signature_of(following)
    width = expected.width or (None if staying.mask is None else len(staying.mask))
    mask = _outputs(step, staying, width)
    if expected.names is None:
        return Staying(mask, staying.gone)
    names = np.array(expected.names)
    by_name = ~np.isin(names, list(staying.gone))
    # A step of the user's own may add columns to a frame, or reorder them.
    if mask is None or mask.sum() == by_name.sum():
        mask = by_name
    return Staying(mask, staying.gone | set(names[~mask].tolist()))


def _outputs(step: Any, staying: Staying, width: int | None) -> Mask | None:
    """Which of a step's outputs stay, where that can be told."""
    if staying.mask is None or width is None:
        return None
    if isinstance(step, Pipeline):
        _, last, inputs = list(_along(step, staying))[-1]
        return _outputs(last, inputs, width)
    if isinstance(step, ColumnTransformer):
        return _joined_outputs(step, staying)
    if staying.mask.all() or not staying.mask.any():
        return np.full(width, staying.mask.all())
    if hasattr(step, "_n_features_outs"):  # A one-hot encoder's, for each input
        return staying.mask.repeat(step._n_features_outs)
    return staying.mask if len(staying.mask) == width else None


def _joined_outputs(splitter: ColumnTransformer, staying: Staying) -> Mask | None:
    mask = np.zeros(max(part.stop for part in splitter.output_indices_.values()), bool)
    for name, step, chosen in splitter.transformers_:
        part = splitter.output_indices_[name]
        if width := part.stop - part.start:
            if (outputs := _outputs(step, _branch(splitter, chosen, staying)[1], width)) is None:
                return None
            mask[part] = outputs
    return mask
