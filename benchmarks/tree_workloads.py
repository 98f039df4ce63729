"""The speed benchmark's workloads for CatBoost with categories."""

from pathlib import Path
from typing import Any

import pandas as pd
from workloads import Data, Workload, adult


def bank(data: Path) -> Data:
    table = pd.read_csv(data / "bank/bank.csv", sep=";")
    return table.drop(columns="y"), (table["y"] == "yes").astype(int)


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
    # No code was tuned to this one.
    "bank-catboost": Workload("Bank, CatBoost of 300 with categories", bank, lambda: catboost_with(_BANK)),
}
