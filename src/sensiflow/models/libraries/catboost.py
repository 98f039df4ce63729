"""CatBoost."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sensiflow.extras import require
from sensiflow.models.adapters import Classifier
from sensiflow.models.library import Library, Loader, header_of
from sensiflow.models.objective import Objective, deviance, quantiles
from sensiflow.models.signature import Signature

_RANKING = ("Pair", "Yeti", "Query", "Stochastic", "Lambda", "Group")
_PLAIN = ("RMSE", "MAE", "MAPE", "Huber", "Lq", "LogCosh", "MultiRMSE", "MultiRMSEWithMissingValues")


class CatBoost(Library):
    title, packages = "CatBoost", ("catboost",)
    standard = has_threads = True

    def states(self) -> Mapping[str, Callable[[Any], Any]]:
        return {"CatBoost": _state}

    def loader(self, content: bytes, location: str) -> Loader | None:
        if content.lstrip()[:1] == b"{" and (
            b'"oblivious_trees"' in content or b'"features_info"' in content
        ):
            return lambda content: _load(content, "json")
        return _load if content.startswith(b"CBM1") else None

    def is_fitted(self, model: Any) -> bool:
        return bool(model.is_fitted())

    def adapt(self, model: Any) -> Any:
        if type(model).__name__ == "CatBoost" and len(model.classes_):
            return CatBoostClassifier(model, self.header(model), model.classes_)
        return model

    def header(self, model: Any) -> Signature:
        return header_of(model.feature_names_, made_up="{}")

    def learn(self, signature: Signature, model: Any, columns: list[int]) -> None:
        signature.hashed.update(columns[at] for at in model.get_cat_feature_indices())
        signature.texts.update(columns[at] for at in model.get_text_feature_indices())
        embedded = {columns[at] for at in model.get_embedding_feature_indices()}
        signature.numbers.update(set(columns) - signature.hashed - embedded)

    def objective(self, model: Any) -> Objective:
        loss = json.loads(model.get_metadata().get("params", "{}")).get("loss_function", {})
        name, settings = loss.get("type", "RMSE"), loss.get("params", {})
        if name in ("MultiLogloss", "MultiCrossEntropy"):
            return Objective("multilabel")
        if len(model.classes_):
            return Objective(link="logit")
        if name in ("Quantile", "MultiQuantile"):
            return quantiles(settings.get("alpha", "0.5").split(","))
        # Only the regressor's class undoes the logarithm.
        if name in ("Poisson", "Tweedie") and type(model).__name__ != "CatBoost":
            return deviance(name, settings.get("variance_power"))
        if name in ("Cox", "SurvivalAft"):
            return Objective("survival", "identity", predicts_time=name == "SurvivalAft")
        return Objective(
            "plain" if name in _PLAIN else "ranking" if name.startswith(_RANKING) else "unknown", "identity"
        )


class CatBoostClassifier(Classifier):
    def _probabilities(self, X: Any) -> Any:
        return self.wrapped.predict(X, prediction_type="Probability")


def _load(content: bytes, form: str = "cbm") -> Any:
    catboost = require("catboost", "catboost", "A CatBoost model")
    with TemporaryDirectory() as folder:
        file = Path(folder, "model")
        file.write_bytes(content)
        model = catboost.CatBoost().load_model(str(file), form)
        kind = catboost.CatBoostClassifier if len(model.classes_) else catboost.CatBoostRegressor
        with suppress(catboost.CatBoostError):  # A ranker is neither.
            return kind().load_model(str(file), form)
        return model


def _state(model: Any) -> Any:
    splits = model.get_borders()
    return model.get_leaf_values(), model.get_scale_and_bias(), model.feature_names_, sorted(splits.items())


LIBRARY = CatBoost()
