"""The speed benchmark's workloads for CatBoost with categories, isolation forests and other objectives."""

from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.ensemble import IsolationForest
from workloads import Data, Workload, adult, california, costa_rica, xgboost


def bank(data: Path) -> Data:
    table = pd.read_csv(data / "bank/bank.csv", sep=";")
    return table.drop(columns="y"), (table["y"] == "yes").astype(int)


def madelon(data: Path) -> Data:
    table = pd.read_csv(data / "madelon/madelon_train.data", sep=r"\s+", header=None).add_prefix("c")
    return table, (pd.read_csv(data / "madelon/madelon_train.names", header=None)[0] > 0).astype(int)


def median_booster() -> Any:
    from lightgbm import LGBMRegressor

    return LGBMRegressor(n_estimators=300, objective="quantile", alpha=0.5, random_state=0, verbose=-1)


def catboost_with(categories: list[str]) -> Any:
    from catboost import CatBoostClassifier

    return CatBoostClassifier(
        iterations=300, cat_features=categories, random_seed=0, verbose=False, allow_writing_files=False
    )


_ADULT = [f"c{column}" for column in (1, 3, 5, 6, 7, 8, 9, 13)]
_BANK = ["job", "marital", "education", "default", "housing", "loan", "contact", "month", "poutcome"]

TREE_WORKLOADS = {
    "adult-catboost": Workload(
        "Adult, CatBoost of 300 with categories",
        adult,
        lambda: catboost_with(_ADULT),
        rows=5000,
        route_target=15,
    ),
    "costa-isolation": Workload(
        "Costa Rica, isolation forest of 100", costa_rica, lambda: IsolationForest(random_state=0)
    ),
    # No code was tuned to the rest.
    "bank-catboost": Workload("Bank, CatBoost of 300 with categories", bank, lambda: catboost_with(_BANK)),
    "madelon-xgboost": Workload("Madelon, 500 columns, XGBoost of 300", madelon, xgboost, rows=600),
    "california-quantile": Workload(
        "California, LightGBM of 300 for the median", california, median_booster, rows=5000
    ),
}
