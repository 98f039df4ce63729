"""The families of models, each with the settings that make it a little different, underfitted or overfitted."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

from .rows import Rows

Settings = dict[str, Any]


@dataclass(frozen=True)
class Family:
    build: Callable[[Rows, Settings], Any]
    sound: Settings
    nearby: list[Settings]
    underfitted: list[Settings]
    overfitted: list[Settings]

    def fit(self, rows: Rows, seed: int, changes: Settings) -> Any:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return self.build(rows, self.sound | changes | {"random_state": seed}).fit(rows.X, rows.y)


def _lightgbm(rows: Rows, settings: Settings) -> Any:
    booster = LGBMClassifier if rows.has_classes else LGBMRegressor
    # Without sampling, the seed would change nothing.
    return booster(subsample=0.8, subsample_freq=1, n_jobs=1, verbose=-1, **settings)


def _forest(rows: Rows, settings: Settings) -> Any:
    forest = RandomForestClassifier if rows.has_classes else RandomForestRegressor
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-1)
    return make_pipeline(_columns(rows, _filled(), codes), forest(max_features=0.4, n_jobs=1, **settings))


def _linear(rows: Rows, settings: Settings) -> Any:
    others = dict(settings)
    penalty = others.pop("penalty_per_row") * len(rows)
    model = LogisticRegression(C=1 / penalty, max_iter=300, **others) if rows.has_classes else Ridge(penalty)
    one_hot = OneHotEncoder(handle_unknown="ignore", max_categories=20, sparse_output=False)
    return make_pipeline(_columns(rows, make_pipeline(_filled(), StandardScaler()), one_hot), model)


def _filled() -> SimpleImputer:
    return SimpleImputer(strategy="median", keep_empty_features=True)


def _columns(rows: Rows, numbers: Any, text: Any) -> ColumnTransformer:
    return make_column_transformer(
        (numbers, list(rows.X.select_dtypes("number"))), (text, list(rows.X.select_dtypes("category")))
    )


FAMILIES = {
    "lightgbm": Family(
        _lightgbm,
        sound={"n_estimators": 60, "num_leaves": 15},
        nearby=[
            {"n_estimators": 75},
            {"num_leaves": 12},
            {"num_leaves": 20},
            {"n_estimators": 75, "learning_rate": 0.08},
            {"min_child_samples": 30, "colsample_bytree": 0.8},
        ],
        underfitted=[{"n_estimators": 3}, {"n_estimators": 8}, {"n_estimators": 20, "num_leaves": 2}],
        overfitted=[
            {"num_leaves": 63, "learning_rate": 0.3, "min_child_samples": 2},
            {"num_leaves": 127, "learning_rate": 0.5, "min_child_samples": 2},
        ],
    ),
    "forest": Family(
        _forest,
        sound={"n_estimators": 25, "min_samples_leaf": 10},
        nearby=[{"n_estimators": 35}, {"min_samples_leaf": 8}, {"min_samples_leaf": 12}],
        underfitted=[{"max_depth": 1}, {"max_depth": 2}, {"max_depth": 3}],
        overfitted=[{"n_estimators": 3, "min_samples_leaf": 1}, {"n_estimators": 8, "min_samples_leaf": 1}],
    ),
    "linear": Family(
        _linear,
        sound={"penalty_per_row": 0.002},
        nearby=[{"penalty_per_row": 0.001}, {"penalty_per_row": 0.004}],
        underfitted=[{"penalty_per_row": 0.3}, {"penalty_per_row": 1}, {"penalty_per_row": 3}],
        overfitted=[{"penalty_per_row": 1e-8}],
    ),
}
TURNS = ("lightgbm", "lightgbm", "forest", "lightgbm", "linear")
