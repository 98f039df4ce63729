"""LightGBM."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.extras import require
from sensiflow.models.adapters import Adapter, Classifier
from sensiflow.models.library import Library, Loader, has_learned, header_of
from sensiflow.models.signature import Signature


class LightGBM(Library):
    title, packages = "LightGBM", ("lightgbm",)
    standard = has_threads = True

    def states(self) -> Mapping[str, Callable[[Any], Any]]:
        return {
            "Booster": _state,
            "LGBMModel": lambda model: (model.booster_, getattr(model, "classes_", None)),
        }

    def loader(self, content: bytes, location: str) -> Loader | None:
        return _load if content.startswith((b"tree\n", b"tree\r\n")) else None

    def is_fitted(self, model: Any) -> bool:
        return has_learned(model)

    def adapt(self, model: Any) -> Any:
        if hasattr(model, "fit"):
            return model
        # Only the model's text has the objective under one name, whichever alias it was trained with.
        head = model.model_to_string(num_iteration=1).partition("Tree=")[0]
        objective = head.partition("\nobjective=")[2].split(maxsplit=1)[:1]
        if objective in (["binary"], ["multiclass"], ["multiclassova"]):
            return LightGBMClassifier(
                model, self.header(model), range(max(2, model.num_model_per_iteration()))
            )
        return LightGBMRegressor(model, self.header(model))

    def header(self, model: Any) -> Signature:
        return header_of(getattr(model, "booster_", model).feature_name(), made_up="Column_{}", renames=True)

    def learn(self, signature: Signature, model: Any, columns: list[int]) -> None:
        booster = getattr(model, "booster_", model)
        lists = booster.pandas_categorical or []
        marked = booster.params.get("categorical_column") or booster.params.get("categorical_feature") or []
        if lists and (len(marked) != len(lists) or not all(isinstance(at, int) for at in marked)):
            signature.unplaced = lists  # Ordered categories count as numbers, so nothing marks their columns.
            return
        for at, known in zip(sorted(marked) if lists else (), lists, strict=True):
            signature.categories[columns[at]] = [*known, np.nan]
            signature.coded.add(columns[at])
        signature.numbers.update(columns)


class LightGBMRegressor(Adapter):
    def predict(self, X: Any) -> NDArray[Any]:
        return self.wrapped.predict(X)


class LightGBMClassifier(Classifier):
    def _probabilities(self, X: Any) -> Any:
        return self.wrapped.predict(X)


def _load(content: bytes) -> Any:
    # LightGBM's parser can end the process on a file that stops in the middle of a tree.
    if b"end of parameters" not in content:
        raise EOFError
    text = content.decode().replace("\r\n", "\n")
    return require("lightgbm", "lightgbm", "A LightGBM model").Booster(model_str=text)


def _state(booster: Any) -> Any:
    """Writing out every tree takes longer than measuring it. The last tree was fitted to what the others left."""
    last = (booster.best_iteration if booster.best_iteration > 0 else booster.current_iteration()) - 1
    ends = [booster.model_to_string(1, start).partition("end of trees")[0] for start in (0, last)]
    totals = booster.feature_importance("split"), booster.lower_bound(), booster.upper_bound()
    return ends, totals, booster.pandas_categorical or None


LIBRARY = LightGBM()
