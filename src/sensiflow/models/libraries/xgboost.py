"""XGBoost."""

import json
import re
import sys
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, softmax

from sensiflow.extras import require
from sensiflow.models.adapters import Adapter, Classifier
from sensiflow.models.libraries.xgboost_names import is_garbled, recover
from sensiflow.models.library import Library, Loader, has_learned, header_of
from sensiflow.models.objective import Objective, deviance, quantiles
from sensiflow.models.signature import Signature
from sensiflow.models.versions import OtherVersion

_VERSION = re.compile(rb'version(?:": ?\[(\d+), ?(\d+), ?(\d+)\]|\[#L\x00{7}\x03i(.i.i.))', re.DOTALL)


class XGBoost(Library):
    title, packages = "XGBoost", ("xgboost",)
    standard = has_threads = True

    def states(self) -> Mapping[str, Callable[[Any], Any]]:
        return {
            "Booster": lambda booster: bytes(booster.save_raw("ubj")),
            "XGBModel": lambda model: (model.get_booster(), model.missing),
        }

    def loader(self, content: bytes, location: str) -> Loader | None:
        """JSON and UBJSON both open with a brace."""
        return _load if content.lstrip()[:1] == b"{" and b"learner" in content[:200] else None

    def version_note(self, warning: Any) -> str | None:
        if "older version of XGBoost" not in " ".join(str(warning).split()):
            return None
        return str(OtherVersion.of(self.title, "of another version", sys.modules["xgboost"].__version__))

    def is_fitted(self, model: Any) -> bool:
        return has_learned(model)

    def adapt(self, model: Any) -> Any:
        if hasattr(model, "fit"):
            return model
        learner = json.loads(model.save_config())["learner"]
        objective, shape = learner["objective"]["name"], learner["learner_model_param"]
        if objective.startswith(("binary:", "multi:")) and int(shape.get("num_target", 1)) == 1:
            return XGBoostClassifier(
                model, self.header(model), range(max(2, int(shape["num_class"]))), objective
            )
        return XGBoostRegressor(model, self.header(model))

    def header(self, model: Any) -> Signature:
        booster = model.get_booster() if hasattr(model, "get_booster") else model
        return header_of(booster.feature_names, booster.num_features(), made_up="{}")

    def learn(self, signature: Signature, model: Any, columns: list[int]) -> None:
        booster = model.get_booster() if hasattr(model, "get_booster") else model
        coded = [at for at, kind in enumerate(booster.feature_types or ()) if kind == "c"]
        signature.numbers.update(set(columns) - {columns[at] for at in coded})
        if coded and booster.feature_names:
            signature.coded.update(columns[at] for at in coded)
            signature.rigid = True
        if coded and hasattr(booster, "get_categories"):  # Kept since XGBoost 3.1.
            stored = booster.get_categories(export_to_arrow=True)
            for at, (_, known) in enumerate([] if stored.empty() else stored.to_arrow()):
                if known is None:
                    continue
                if known.type == "string" and is_garbled(pieces := known.cast("binary").to_pylist()):
                    signature.garbled[columns[at]] = pieces
                    signature.categories[columns[at]] = [*recover(pieces), np.nan]
                else:
                    signature.categories[columns[at]] = [*known.to_pylist(), np.nan]

    def objective(self, model: Any) -> Objective:
        booster = model.get_booster() if hasattr(model, "get_booster") else model
        learner = json.loads(booster.save_config())["learner"]
        if callable(getattr(model, "objective", None)) and not hasattr(model, "classes_"):
            found = Objective("unknown", "identity")
        else:
            found = _objective(learner["objective"], int(learner["learner_model_param"].get("num_target", 1)))
        # A `base_margin` takes the place of the base score, which is kept on the predictions' scale.
        base = float(np.ravel(json.loads(learner["learner_model_param"]["base_score"]))[0])
        with np.errstate(all="ignore"):
            return replace(
                found, intercept=float({"log": np.log, "logit": logit}.get(str(found.link), float)(base))
            )

    def gives_log_odds(self, model: Any) -> bool:
        return getattr(model, "objective", None) == "binary:logitraw"


class XGBoostRegressor(Adapter):
    def predict(self, X: Any) -> NDArray[Any]:
        return _predict(self.wrapped, X)


class XGBoostClassifier(Classifier):
    def __init__(self, wrapped: Any, header: Signature, classes: Any, objective: str) -> None:
        super().__init__(wrapped, header, classes)
        self.objective = objective

    def _probabilities(self, X: Any) -> Any:
        if self.objective == "multi:softmax":
            return softmax(_predict(self.wrapped, X, output_margin=True), axis=1)
        scores = _predict(self.wrapped, X)
        return expit(scores) if self.objective == "binary:logitraw" else scores


def _objective(config: dict[str, Any], targets: int) -> Objective:
    match config["name"].split(":"):
        case "rank", _:
            return Objective("ranking", "identity")
        case "survival", name:
            return Objective("survival", "log", predicts_time=name == "aft")
        case "binary", "logistic" if targets > 1:
            return Objective("multilabel")
        case _, "logistic":
            return Objective(link="logit")
        case _, "quantileerror":
            return quantiles(json.loads(config["quantile_loss_param"]["quantile_alpha"]))
        case _, "poisson" | "gamma" | "tweedie" as name:
            return deviance(name, config.get("tweedie_regression_param", {}).get("tweedie_variance_power"))
        case "reg", _:
            return Objective(link="identity")
    return Objective()


def _predict(booster: Any, X: Any, output_margin: bool = False) -> NDArray[Any]:
    """With every tree, as `Booster.predict` has it even after early stopping."""
    from xgboost import DMatrix

    matrix = DMatrix(X, enable_categorical=True, nthread=1)
    return booster.predict(matrix, output_margin=output_margin, validate_features=False)


def _load(content: bytes) -> Any:
    """A file from XGBoost's scikit-learn classes stops at the best iteration, as they do."""
    xgboost = require("xgboost", "xgboost", "An XGBoost model")
    booster = xgboost.Booster(model_file=bytearray(content))
    if found := _VERSION.search(content[-100:]):
        saved = (
            ".".join(part.decode() for part in found.groups()[:3])
            if found[1]
            else ".".join(map(str, found[4][::2]))
        )
        if not xgboost.__version__.startswith(saved):
            warnings.warn(OtherVersion.of("XGBoost", saved, xgboost.__version__), stacklevel=1)
    saved_by = booster.attr("scikit_learn") or ""
    if "classifier" not in saved_by and "regressor" not in saved_by:
        return booster
    model = xgboost.XGBClassifier() if "classifier" in saved_by else xgboost.XGBRegressor()
    model.load_model(bytearray(content))
    return model


LIBRARY = XGBoost()
