"""Fits clones of the user's model on some of the training rows and columns."""

from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from io import StringIO
from typing import Any

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

from sensiflow.data.dataset import Dataset
from sensiflow.engine.arrays import Positions
from sensiflow.engine.pruning.boosters import fit_keywords
from sensiflow.engine.pruning.narrowing import narrowed
from sensiflow.engine.pruning.parameters import Staying
from sensiflow.errors import InputError
from sensiflow.models.adapters import Converting
from sensiflow.models.columns import signature_of
from sensiflow.models.wrappers import objective_of
from sensiflow.privacy import describe_error

Columns = tuple[int, ...]


class CannotRefit(InputError):
    """With these columns, at least."""


def part_of(dataset: Dataset, columns: Columns, rows: Positions | slice = slice(None)) -> Dataset:
    """A copy, since a step of the user's may write to what it is given."""
    X, at = dataset.X, list(columns)
    return Dataset(
        X.iloc[rows].take(at, axis=1).copy() if isinstance(X, pd.DataFrame) else X[rows][:, at],
        tuple(dataset.names[column] for column in columns),
        None if dataset.y is None else dataset.y[rows],
        {role: values[rows] for role, values in dataset.beside.items()},
    )


class Refitter:
    def __init__(self, estimator: Any, train: Dataset, seed: int) -> None:
        self._estimator, self._train, self._seed = estimator, train, seed
        self.model = estimator.wrapped if isinstance(estimator, Converting) else estimator
        _refuse_what_cannot_learn(self.model, train)
        signature = signature_of(estimator)
        self._inputs = signature.by_name(train.names)
        self._width = signature.width or len(train.names)
        self._names = signature.names or ()

    def fit(self, columns: Columns, rows: Positions | None = None) -> Any:
        """Without `rows`, the model to hand over: on all of them, and as strict as the user's own."""
        data = part_of(self._train, columns, slice(None) if rows is None else rows)
        X = self._estimator.convert(data.X) if isinstance(self._estimator, Converting) else data.X
        try:
            model = narrowed(self.model, self._staying(data.names))
            for part in _parts(model):
                if getattr(part, "random_state", 0) is None:
                    part.set_params(random_state=self._seed)
                if rows is not None:
                    _let_new_categories_pass(part)
            with redirect_stdout(StringIO()):  # The boosters print a line for each tree.
                model.fit(X, data.y, **_keywords(model, data))
        except MemoryError:
            raise
        except InputError as error:
            raise CannotRefit(str(error)) from None
        except Exception as error:
            given = "X, y" if data.weight is None else "X, y, sample_weight"
            raise CannotRefit(
                f"A clone of the {type(self.model).__name__} could not be fitted: "
                f"{describe_error(error, self._train.names)}. Pruning needs clone(model).fit({given}) to work."
            ) from None
        return model

    def for_engine(self, model: Any) -> Any:
        """A refitted model, fed as the user's is."""
        if not isinstance(self._estimator, Converting):
            return model
        fed = object.__new__(type(self._estimator))
        vars(fed).update(vars(self._estimator), wrapped=model)
        return fed

    def _staying(self, names: Sequence[str]) -> Staying:
        kept = set(names)
        mask = np.array([self._inputs.get(at) in kept for at in range(self._width)])
        gone = {name for name, stays in zip(self._names, mask, strict=False) if not stays}
        return Staying(mask, frozenset(gone | set(self._train.names) - kept))


def with_labels_only(train: Dataset) -> Dataset:
    labelled = np.flatnonzero(pd.DataFrame(train.y).notna().all(axis=1))
    if len(labelled) == train.X.shape[0]:
        return train
    note = f"{train.X.shape[0] - len(labelled):,} training rows have no label, and were left out."
    return replace(part_of(train, tuple(range(len(train.names))), labelled), notes=(*train.notes, note))


def _refuse_what_cannot_learn(model: Any, train: Dataset) -> None:
    if train.channels:
        raise InputError("X holds sequences, but pruning drops the columns of a table. Give a flat table.")
    if not (hasattr(model, "fit") and hasattr(model, "get_params")):
        kind = type(getattr(model, "wrapped", model)).__name__
        raise InputError(
            f"Pruning refits the model, but this {kind} cannot be cloned and fitted again. Give an estimator or a "
            "pipeline with scikit-learn's fit and get_params, such as an LGBMClassifier in place of its Booster."
        )
    objective = objective_of(model)
    if objective.kind == "ranking":
        raise InputError(
            "Pruning cannot refit a ranker, whose fit needs its queries. Use measure to rank features."
        )
    if objective.has_offset or {"offset", "exposure"} & set(train.beside):
        raise InputError(
            "Pruning cannot refit a model with an offset or an exposure. "
            "Train it on rates, and give the exposure as their weight."
        )


def _parts(model: Any) -> list[Any]:
    return [model, *(each for each in model.get_params().values() if hasattr(each, "get_params"))]


def _let_new_categories_pass(part: Any) -> None:
    """A rare category may lie in the held-out rows alone."""
    if isinstance(part, OneHotEncoder) and part.handle_unknown == "error":
        part.set_params(handle_unknown="ignore")
    elif isinstance(part, OrdinalEncoder) and part.handle_unknown == "error":
        part.set_params(handle_unknown="use_encoded_value", unknown_value=-2)


def _keywords(model: Any, data: Dataset) -> dict[str, Any]:
    weight = {} if data.weight is None else {"sample_weight": data.weight}
    if get_config()["enable_metadata_routing"]:
        return weight
    path = ""
    while isinstance(model, Pipeline) or hasattr(model, "regressor"):
        if isinstance(model, Pipeline):
            path, model = f"{path}{model.steps[-1][0]}__", model.steps[-1][1]
        else:
            model = model.regressor
    return {path + name: value for name, value in (weight | fit_keywords(model)).items()}
