"""The models that are watched."""

from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import is_classifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def lightgbm(X: pd.DataFrame, y: pd.Series) -> Any:
    booster = LGBMClassifier if y.nunique() == 2 else LGBMRegressor
    return booster(num_leaves=15, n_estimators=100, n_jobs=1, verbose=-1).fit(X, y)


def logistic(X: pd.DataFrame, y: pd.Series) -> Any:
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    text = make_pipeline(SimpleImputer(strategy="most_frequent"), one_hot)
    columns = make_column_transformer(
        (numbers, list(X.select_dtypes("number"))), (text, list(X.select_dtypes("category")))
    )
    return make_pipeline(columns, LogisticRegression(max_iter=1000)).fit(X, y)


def forest(X: pd.DataFrame, y: pd.Series) -> Any:
    return RandomForestClassifier(50, min_samples_leaf=10, random_state=0).fit(X, y)


def histogram_booster(X: pd.DataFrame, y: pd.Series) -> Any:
    return HistGradientBoostingRegressor(max_iter=60, random_state=0).fit(X, y)


def predict(model: Any, X: pd.DataFrame) -> np.ndarray:
    """Of two classes, the probability of the positive one."""
    return model.predict_proba(X)[:, 1] if is_classifier(model) else model.predict(X)
