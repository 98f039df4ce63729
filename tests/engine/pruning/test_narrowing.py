"""A narrowed clone is the model that its maker would have written for the fewer columns."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor, early_stopping
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor, make_column_selector
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor, VotingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler
from xgboost import XGBRegressor

from sensiflow.data.checks import admit
from sensiflow.engine.pruning.refitting import CannotRefit, Refitter
from sensiflow.options.settings import Settings

_RANDOM = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "gone": _RANDOM.normal(size=300),
        "lost": _RANDOM.integers(3, size=300),
        "a": _RANDOM.normal(size=300),
        "code": _RANDOM.integers(5, size=300),
        "b": _RANDOM.normal(size=300),
    }
)
Y = np.sin(2 * X["a"]) + X["code"] % 2 + X["a"] * X["b"]


def refitted(model, table=X, y=Y):
    estimator, dataset = admit(model, table, y, settings=Settings())
    return Refitter(estimator, dataset, 0).fit(tuple(range(2, table.shape[1])))


def assert_becomes(fitted, expected, table=X, y=Y, method="predict", **keywords):
    left = table.iloc[:, 2:] if isinstance(table, pd.DataFrame) else table[:, 2:]
    found = getattr(refitted(fitted, table, y), method)(left)
    np.testing.assert_allclose(found, getattr(expected.fit(left, y, **keywords), method)(left), atol=1e-9)


def split(*branches, **options):
    return ColumnTransformer([(f"part{at}", *each) for at, each in enumerate(branches)], **options)


def ridge(*steps):
    return make_pipeline(*steps, Ridge(30))


def hist(**options):
    return HistGradientBoostingRegressor(max_iter=5, **options)


def lgbm(**options):
    return LGBMRegressor(**{"n_estimators": 5, "n_jobs": 1, "verbose": -1, "min_data_per_group": 5} | options)


def xgb(**options):
    return XGBRegressor(**{"n_estimators": 5, "n_jobs": 1} | options)


def cat(**options):
    usual = {"iterations": 5, "thread_count": 1, "random_seed": 0, "allow_writing_files": False}
    return CatBoostRegressor(**usual | options, verbose=False)


def hot():
    return OneHotEncoder(sparse_output=False)


def scaled(columns):
    return split((StandardScaler(), columns), (hot(), ["code"]))


def doubled(X):
    return X.assign(twice=2 * X["a"]).iloc[:, ::-1]


SELECTORS = {
    "names": ["gone", "b"],
    "an index": pd.Index(["gone", "b"]),
    "positions": [0, 4],
    "from the end": [-5, -1],
    "a mask": [True, False, False, False, True],
    "a slice": slice(4, None),
    "a slice of names": slice("b", "b"),
    "a function": lambda X: ["gone", "b"],
    "a pattern": make_column_selector("gone|b"),
}


@pytest.mark.parametrize("selector", SELECTORS.values(), ids=list(SELECTORS))
def test_a_column_transformer_may_select_in_any_way(selector):
    assert_becomes(ridge(scaled(selector)).fit(X, Y), ridge(scaled(["b"])))


PAIRS = {
    "a branch that empties, and a remainder": (
        ridge(split((hot(), ["lost"]), ("drop", ["gone", "b"]), remainder=StandardScaler())),
        ridge(split(("drop", ["b"]), remainder=StandardScaler())),
    ),
    "nested, by position": (
        ridge(
            split(
                (
                    make_pipeline(SimpleImputer(), split((hot(), [1, 2]), ("passthrough", [0, 3]))),
                    [0, 1, 3, 4],
                )
            )
        ),
        ridge(split((hot(), ["code"]), ("passthrough", ["b"]))),
    ),
    "behind a step that adds and reorders": (
        ridge(FunctionTransformer(doubled), split(("passthrough", [0, 1, 5]), (hot(), ["lost", "code"]))),
        ridge(FunctionTransformer(doubled), split(("passthrough", ["twice", "b"]), (hot(), ["code"]))),
    ),
    "by the names of an earlier step's outputs": (
        ridge(
            scaled(["gone", "b"]).set_output(transform="pandas"),
            split(("drop", ["part0__gone", "part1__code_0"]), remainder="passthrough"),
        ),
        ridge(scaled(["b"]), split(("drop", [1]), remainder="passthrough")),
    ),
    "an encoder's lists": (
        ridge(split((OneHotEncoder(categories=[[0, 1, 2], [0, 1, 2, 3, 4]], drop=[1, 3]), ["lost", "code"]))),
        ridge(split((OneHotEncoder(drop=[3]), ["code"]))),
    ),
    "a union": (ridge(make_union(scaled([0, 4]), PCA(1))), ridge(make_union(scaled([2]), PCA(1)))),
    "a search": (
        GridSearchCV(ridge(scaled(["gone", "b"])), {"ridge__alpha": [1e9, 1]}, cv=2),
        make_pipeline(scaled(["b"]), Ridge(1)),
    ),
    "a vote and a transformed target": (
        TransformedTargetRegressor(
            VotingRegressor([("one", ridge(scaled([0, 4]))), ("other", hist(monotonic_cst=[1, 0, -1, 0, 0]))])
        ),
        VotingRegressor([("one", ridge(scaled([2]))), ("other", hist(monotonic_cst=[-1, 0, 0]))]),
    ),
    "positions among a transformer's outputs": (
        make_pipeline(
            split((hot(), ["lost"]), (OrdinalEncoder(), ["lost", "code"]), remainder="passthrough"),
            hist(categorical_features=[3, 4], monotonic_cst=[0, 0, 0, 0, 0, 1, -1, 0]),
        ),
        make_pipeline(
            split((OrdinalEncoder(), ["code"]), remainder="passthrough"),
            hist(categorical_features=[0], monotonic_cst=[0, -1, 0]),
        ),
    ),
    "scikit-learn's booster, by name": (
        hist(categorical_features=["lost", "code"], monotonic_cst={"gone": 1, "a": -1}),
        hist(categorical_features=["code"], monotonic_cst={"a": -1}),
    ),
    "scikit-learn's booster, by mask and sets": (
        hist(
            categorical_features=[False, True, False, True, False], interaction_cst=[{0, 1}, {0, 2}, {3, 4}]
        ),
        hist(categorical_features=[1], interaction_cst=[{0}, {1, 2}]),
    ),
    "LightGBM's lists": (
        lgbm(monotone_constraints=[1, 0, -1, 0, 0], interaction_constraints=[[0, 2], [1, 3, 4]]),
        lgbm(monotone_constraints=[-1, 0, 0], interaction_constraints=[[0], [1, 2]]),
    ),
    "LightGBM's text": (
        lgbm(mc="1,0,-1,0,0", interaction_constraints="[0,2],[1,3,4]", cat_column="1,3"),
        lgbm(mc=[-1, 0, 0], interaction_constraints=[[0], [1, 2]], cat_column="1"),
    ),
    "XGBoost's names": (
        xgb(
            monotone_constraints={"gone": 1, "a": -1}, interaction_constraints=[["gone", "a"], ["code", "b"]]
        ),
        xgb(monotone_constraints={"a": -1}, interaction_constraints=[["a"], ["code", "b"]]),
    ),
    "XGBoost's text": (
        xgb(monotone_constraints="(1,0,-1)", interaction_constraints="[[0, 2], [1, 3, 4]]"),
        xgb(monotone_constraints="(-1,0,0)", interaction_constraints="[[0], [1, 2]]"),
    ),
    "CatBoost's names": (
        cat(cat_features=["lost", "code"], monotone_constraints="gone:1,a:-1"),
        cat(cat_features=["code"], monotone_constraints={"a": -1}),
    ),
    "CatBoost's positions, in a pipeline": (
        make_pipeline(
            FunctionTransformer(),
            cat(
                cat_features=[1, 3],
                ignored_features=[0, 4],
                per_float_feature_quantization=["2:border_count=2"],
            ),
        ),
        cat(cat_features=[1], ignored_features=[2], per_float_feature_quantization=["0:border_count=2"]),
    ),
}


@pytest.mark.parametrize(("model", "expected"), PAIRS.values(), ids=list(PAIRS))
def test_whatever_speaks_of_columns_follows_them(model, expected):
    assert_becomes(model.fit(X, Y), expected)


def test_positions_in_an_array():
    def model(numbers, codes):
        return ridge(split((StandardScaler(), numbers), (hot(), codes)))

    assert_becomes(model([0, 4], [1, 3]).fit(X.to_numpy(), Y), model([2], [1]), X.to_numpy())


def test_a_text_still_reaches_its_step_as_a_vector():
    table, model = X.assign(text=["red fox", "blue fox", "hen"] * 100), ridge(split((CountVectorizer(), 5)))
    assert_becomes(model.fit(table, Y), ridge(split((CountVectorizer(), "text"))), table)


def test_a_calibrated_pipeline():
    def model(columns):
        return CalibratedClassifierCV(make_pipeline(scaled(columns), LogisticRegression()), cv=2)

    assert_becomes(model(["gone", "b"]).fit(X, Y > 0), model(["b"]), y=Y > 0, method="predict_proba")


def test_categories_that_were_named_to_fit_are_remembered():
    assert_becomes(cat().fit(X, Y, cat_features=["lost", "code"]), cat(cat_features=["code"]))
    table = X.assign(sign=pd.Categorical(X["a"] > 0))
    fitted = lgbm().fit(table, Y, categorical_feature=["code", "sign"])
    assert_becomes(fitted, lgbm(), table, categorical_feature=["code", "sign"])


def test_a_booster_that_stopped_early_grows_as_many_trees():
    held = [(X, Y + 2 * X["gone"] - X["a"])]
    light = lgbm(n_estimators=99).fit(X, Y, eval_set=held, callbacks=[early_stopping(2, verbose=False)])
    extreme = xgb(n_estimators=99, early_stopping_rounds=2).fit(X, Y, eval_set=held, verbose=False)
    boosted = cat(iterations=99, learning_rate=0.5, use_best_model=True).fit(X, Y, eval_set=held)
    assert max(light.best_iteration_, extreme.best_iteration, boosted.tree_count_) < 90
    assert_becomes(light, lgbm(n_estimators=light.best_iteration_))
    assert_becomes(extreme, xgb(n_estimators=extreme.best_iteration + 1))
    assert_becomes(boosted, cat(iterations=boosted.tree_count_, learning_rate=0.5))


def test_positions_that_cannot_be_traced_are_not_guessed():
    model = make_pipeline(FunctionTransformer(lambda X: np.c_[X, X]), hist(categorical_features=[3])).fit(
        X, Y
    )
    with pytest.raises(CannotRefit, match="takes columns by position"):
        refitted(model)
