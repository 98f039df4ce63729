"""The speed benchmark's workloads for wrappers, and for models that measure distances."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import RidgeCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from workloads import (
    Data,
    Workload,
    ames,
    california,
    continuous,
    costa_rica_binary,
    digits,
    forest,
    lightgbm,
    one_hot,
    telco,
    xgboost,
)


def tree_members() -> list[tuple[str, Any]]:
    return [("forest", forest()), ("lightgbm", lightgbm()), ("xgboost", xgboost())]


def scaled(model: Any) -> Any:
    return make_pipeline(StandardScaler(), model)


def california_in_logs(data: Path) -> Data:
    X, y = california(data)
    return X, np.log(y)


def ames_in_dollars(data: Path) -> Data:
    X, y = ames(data)
    return X, np.exp(y)


def stacked_prices() -> Any:
    members = [
        ("forest", ensemble.RandomForestRegressor(100, random_state=0)),
        ("booster", ensemble.GradientBoostingRegressor(n_estimators=300, random_state=0)),
    ]
    stack = one_hot(ensemble.StackingRegressor(members, RidgeCV(), cv=3))
    return TransformedTargetRegressor(stack, func=np.log, inverse_func=np.exp)


COMPOSED_WORKLOADS = {
    "costa-calibrated": Workload(
        "Costa Rica, LightGBM of 300, calibrated in three folds",
        costa_rica_binary,
        lambda: CalibratedClassifierCV(lightgbm(), cv=3),
        route_target=50,
    ),
    "costa-voting": Workload(
        "Costa Rica, soft vote of a forest, LightGBM and XGBoost",
        costa_rica_binary,
        lambda: ensemble.VotingClassifier(tree_members(), voting="soft"),
        route_target=30,
    ),
    "costa-stacking": Workload(
        "Costa Rica, stack of a forest, LightGBM and XGBoost",
        costa_rica_binary,
        lambda: ensemble.StackingClassifier(tree_members(), cv=3),
        route_target=30,
    ),
    "wide-neighbours": Workload(
        "2,000 x 200 continuous, five nearest of 5,000", continuous, KNeighborsClassifier, route_target=3
    ),
    "california-neighbours": Workload(
        "California, 8 columns, scaler and five nearest of 15,000",
        california,
        lambda: scaled(KNeighborsRegressor()),
        rows=5000,
        route_target=3,
    ),
    "wide-svm": Workload("500 x 200 continuous, RBF SVM", continuous, SVC, rows=500, route_target=10),
    "california-svm": Workload(
        "California, 8 columns, scaler and RBF SVR",
        california_in_logs,
        lambda: scaled(SVR()),
        route_target=10,
    ),
    "digits-neighbours": Workload("Digits, five nearest of 900", digits, KNeighborsClassifier, rows=900),
    # No code was tuned to the rest.
    "ames-stacking": Workload(
        "Ames, log target, one-hot pipeline and a stack of trees", ames_in_dollars, stacked_prices, rows=730
    ),
    "digits-one-vs-rest": Workload(
        "Digits, one booster against the rest for each of 10 classes",
        digits,
        lambda: OneVsRestClassifier(ensemble.HistGradientBoostingClassifier(random_state=0)),
        rows=900,
    ),
    "telco-svm": Workload(
        "Telco, one-hot pipeline and calibrated RBF SVM",
        telco,
        lambda: one_hot(CalibratedClassifierCV(SVC(), ensemble=False)),
    ),
}
