"""LightGBM."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.extras import require
from sensiflow.models.adapters import Adapter, Classifier
from sensiflow.models.library import Library, Loader, has_learned, header_of
from sensiflow.models.objective import Objective, deviance, quantiles
from sensiflow.models.signature import Signature

_CLASSIFYING = ("binary", "multiclass", "multiclassova")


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
        if _setting(model.model_to_string(num_iteration=1), "objective=") in _CLASSIFYING:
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

    def objective(self, model: Any) -> Objective:
        if hasattr(model, "classes_"):
            return Objective(link="logit")
        text = getattr(model, "booster_", model).model_to_string(num_iteration=1)
        match name := _setting(text, "objective="):
            case None:
                return Objective("unknown", "identity")
            case "lambdarank" | "rank_xendcg":
                return Objective("ranking", "identity")
            case "quantile":
                return quantiles(_setting(text, "[alpha: "))
            case "poisson" | "gamma" | "tweedie":
                found = deviance(name, _setting(text, "[tweedie_variance_power: "))
                return replace(found, has_offset=_started_from_scores(text))
        return Objective(link="logit" if name in (*_CLASSIFYING, "cross_entropy") else "identity")


class LightGBMRegressor(Adapter):
    def predict(self, X: Any) -> NDArray[Any]:
        return self.wrapped.predict(X)


class LightGBMClassifier(Classifier):
    def _probabilities(self, X: Any) -> Any:
        return self.wrapped.predict(X)


def _setting(text: str, opening: str) -> str | None:
    """Only the model's text has each under one name, whichever alias it was trained with."""
    found = re.search(rf"\n{re.escape(opening)}([^]\s]+)", text)
    return found and found[1]


def _started_from_scores(text: str) -> bool:
    """Without `init_score`, the labels' mean goes into the first tree, whose shrinkage is then set to 1."""
    starts_from_mean = (
        _setting(text, "[boost_from_average: ") == "1" and _setting(text, "[boosting: ") == "gbdt"
    )
    return starts_from_mean and _setting(text, "shrinkage=") not in ("1", None)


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
