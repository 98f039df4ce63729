"""The fitted models and tables that the speed benchmark times. Each is measured on rows it was not fitted to."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_digits, make_classification
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

Data = tuple[Any, Any]


@dataclass(frozen=True)
class Workload:
    title: str
    read: Callable[[Path], Data]
    model: Callable[[], Any]
    rows: int = 2000
    route_target: float | None = None
    """The least ratio to the fastest peer that the default route should show."""
    black_box_target: float | None = 1

    def fit(self, data: Path) -> tuple[Any, Any, Any]:
        X, y = self.read(data)
        X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=self.rows, random_state=0)
        return self.model().fit(X_train, y_train), X_test, np.asarray(y_test)


def continuous(_: Path) -> Data:
    return make_classification(7000, 200, n_informative=20, random_state=0)


def digits(_: Path) -> Data:
    return load_digits(return_X_y=True)


def costa_rica(data: Path) -> Data:
    table = pd.read_csv(data / "costa_rica/train.csv").drop(columns=["Id", "idhogar"])
    for column in ("dependency", "edjefe", "edjefa"):
        table[column] = table[column].replace({"yes": "1", "no": "0"}).astype(float)
    return table.drop(columns="Target").fillna(0), table["Target"]


def costa_rica_binary(data: Path) -> Data:
    X, y = costa_rica(data)
    return X, (y < 4).astype(int)


def california(data: Path) -> Data:
    table = pd.read_csv(data / "california/housing.csv").drop(columns="ocean_proximity").dropna()
    return table.drop(columns="median_house_value"), table["median_house_value"]


def ames(data: Path) -> Data:
    table = pd.read_csv(data / "ames/train.csv").drop(columns="Id")
    return table.drop(columns="SalePrice"), np.log(table["SalePrice"])


def adult(data: Path) -> Data:
    table = pd.read_csv(data / "adult/adult.data", header=None, skipinitialspace=True).add_prefix("c")
    return table.drop(columns="c14"), (table["c14"] == ">50K").astype(int)


def telco(data: Path) -> Data:
    table = pd.read_csv(data / "telco/Telco-Customer-Churn.csv", na_values=" ").drop(columns="customerID")
    X = table.drop(columns="Churn")
    return X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category")), table["Churn"] == "Yes"


def bike(data: Path) -> Data:
    table = pd.read_csv(data / "bike/hour.csv")
    return table.drop(columns=["instant", "dteday", "casual", "registered", "cnt"]), table["cnt"]


def forest() -> Any:
    return ensemble.RandomForestClassifier(100, random_state=0)


def mlp() -> Any:
    return MLPClassifier((128, 64), max_iter=30, random_state=0)


def lightgbm() -> Any:
    from lightgbm import LGBMClassifier

    return LGBMClassifier(n_estimators=300, random_state=0, verbose=-1)


def xgboost() -> Any:
    from xgboost import XGBClassifier

    return XGBClassifier(n_estimators=300, random_state=0)


def catboost() -> Any:
    from catboost import CatBoostClassifier

    return CatBoostClassifier(iterations=300, random_seed=0, verbose=False, allow_writing_files=False)


def one_hot(model: Any) -> Any:
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            make_column_selector(dtype_exclude="number"),
        ),
    )
    return make_pipeline(columns, model)


WORKLOADS = {
    "wide-forest": Workload("2,000 x 200 continuous, forest of 100", continuous, forest, route_target=200),
    "costa-forest": Workload(
        "Costa Rica, forest of 100", costa_rica, forest, route_target=150, black_box_target=5
    ),
    "costa-lightgbm": Workload("Costa Rica, LightGBM of 300", costa_rica_binary, lightgbm, route_target=150),
    "costa-xgboost": Workload("Costa Rica, XGBoost of 300", costa_rica_binary, xgboost, route_target=60),
    "costa-mlp": Workload(
        "Costa Rica, scaler and MLP (128, 64)",
        costa_rica,
        lambda: make_pipeline(StandardScaler(), mlp()),
        black_box_target=2.5,
    ),
    "ames-booster": Workload(
        "Ames, one-hot pipeline and a booster",
        ames,
        lambda: one_hot(ensemble.HistGradientBoostingRegressor(random_state=0)),
        rows=730,
        route_target=30,
    ),
    "adult-logistic": Workload(
        "Adult, one-hot pipeline and logistic regression",
        adult,
        lambda: one_hot(LogisticRegression(max_iter=1000)),
        rows=5000,
        route_target=25,
    ),
    "california-forest": Workload(
        "California, 8 columns, forest of 100",
        california,
        lambda: ensemble.RandomForestRegressor(100, random_state=0),
        rows=5000,
        route_target=5,
    ),
    "wide-mlp": Workload("2,000 x 200 continuous, MLP (128, 64)", continuous, mlp, route_target=5),
    # No code was tuned to the rest.
    "digits-extra-trees": Workload(
        "Digits, 10 classes, extra trees of 200",
        digits,
        lambda: ensemble.ExtraTreesClassifier(200, random_state=0),
        rows=900,
    ),
    "telco-lightgbm": Workload("Telco, LightGBM of 300 with categories", telco, lightgbm),
    "bike-boosting": Workload(
        "Bike sharing, gradient boosting of 200",
        bike,
        lambda: ensemble.GradientBoostingRegressor(n_estimators=200, max_depth=5, random_state=0),
        rows=5000,
    ),
    "ames-ridge": Workload("Ames, one-hot pipeline and ridge", ames, lambda: one_hot(Ridge()), rows=730),
    "costa-catboost": Workload("Costa Rica, CatBoost of 300", costa_rica_binary, catboost),
}
