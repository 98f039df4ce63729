import numpy as np
import pandas as pd
import pytest
from engine.reasons.brute_force import assert_adds_up
from engine.routes.zoo import fitted, table
from lightgbm import LGBMRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression

from sensiflow import InputError, explain
from sensiflow.engine.memory import held_bytes

pytestmark = pytest.mark.quick

X, LABELS = table("plain")
LINE = LinearRegression().fit(X, LABELS["value"])


@pytest.mark.parametrize(
    "row",
    [X.iloc[[7]], X.iloc[7], X.iloc[7].to_dict(), X.iloc[7].to_numpy(), X.iloc[[7], ::-1].assign(id="x")],
)
def test_a_row_may_come_in_any_form(row):
    reasons = explain(LINE, row, X, background_rows="all")

    assert reasons.values.columns.tolist() == X.columns.tolist()
    np.testing.assert_allclose(reasons.values.iloc[0], (X.iloc[7] - X.mean()) * LINE.coef_)


def test_the_rows_keep_their_index_and_are_not_written_to():
    rows = X[5:8].set_axis(["p", "q", "p"])
    before = rows.copy()

    reasons = explain(LINE, rows, X)

    assert reasons.values.index.tolist() == reasons.predictions.index.tolist() == ["p", "q", "p"]
    pd.testing.assert_frame_equal(rows, before)
    pd.testing.assert_frame_equal(reasons.rows, before)


def test_a_function_gets_both_tables_columns_in_one_order():
    reasons = explain(lambda X: X.to_numpy() @ LINE.coef_, X.iloc[:3, ::-1], X[:50])

    np.testing.assert_allclose(reasons.values, (X[:3] - X[:50].mean()) * LINE.coef_, atol=1e-12)


@pytest.mark.parametrize("as_function", [False, True])
def test_a_row_with_categories_of_its_own_gets_the_same_reasons(as_function):
    model, rows, _ = fitted(
        LGBMRegressor(n_estimators=5, min_data_per_group=5, verbose=-1), "categories", "value"
    )
    model = (lambda X, model=model: model.predict(X)) if as_function else model
    row = rows[rows["town"] == "q"][:1]

    alone = explain(model, row.astype({"town": str}).astype({"town": "category"}), rows[:20])

    pd.testing.assert_frame_equal(alone.values, explain(model, row, rows[:20]).values)
    assert alone.values["town"].iloc[0] > 0


def test_a_long_background_is_thinned_and_keeps_its_mean_prediction():
    long = pd.DataFrame(np.random.default_rng(0).normal(size=(1500, 5)), columns=X.columns)
    predicted, weight = LINE.predict(long), np.exp(long["a"])

    for seed in range(5):
        plain, weighted = (
            explain(LINE, X[:1], long, sample_weight=each, seed=seed) for each in (None, weight)
        )

        assert plain.background_rows == 100
        # A hundred rows at random would be off by a tenth of the deviation.
        assert plain.base == pytest.approx(predicted.mean(), abs=0.04 * predicted.std())
        assert weighted.base == pytest.approx(
            np.average(predicted, weights=weight), abs=0.04 * predicted.std()
        )


def test_of_several_classes_the_rows_own_is_explained_unless_another_is_named():
    model = LogisticRegression().fit(X, np.array(["low", "mid", "high"])[LABELS["three"]])
    rows = X[model.predict(X) == "low"][:3]

    own, other = explain(model, rows, X), explain(model, rows, X, outcome="mid")

    assert (own.outcome, other.outcome) == ("low", "mid")
    assert "'low' is explained" in own.notes[0]
    np.testing.assert_allclose(other.predictions, model.decision_function(rows)[:, 2])
    np.testing.assert_allclose(other.outputs, model.predict_proba(rows)[:, 2])


def test_a_functions_whole_numbers_are_points_and_its_words_are_classes():
    points = explain(lambda X: 10 * X["flag"] + X["count"], X[:5], X[:40])
    words = explain(lambda X: np.where(X["flag"], "yes", "no"), X[:5], X[:40])

    flag = X["flag"][:5] - X["flag"][:40].mean()
    np.testing.assert_allclose(points.values["flag"], 10 * flag)
    np.testing.assert_allclose(words.values["flag"], flag)
    assert (words.scale, words.outcome) == ("indicator", "yes")


def test_a_sequences_channels_are_its_features():
    steps = np.random.default_rng(0).normal(size=(20, 4, 2))

    reasons = explain(lambda X: X[:, :, 0].sum(axis=1), steps[:2], steps)

    np.testing.assert_allclose(
        reasons.values.iloc[:, 0], (steps[:2] - steps.mean(axis=0))[:, :, 0].sum(axis=1)
    )
    assert reasons.values.shape == (2, 2)
    assert_adds_up(reasons)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": {"x": ["a", "b"], "y": ["b"]}}, "Several groups hold 'b'"),
        ({"groups": "auto"}, "must name each group's columns"),
        ({"outcome": "yes"}, "has no classes: leave it out"),
        ({"model": LogisticRegression().fit(X, LABELS["two"]), "outcome": 2}, "classes are '0' and '1'"),
        ({"scale": "odds"}, "'auto' or 'prediction'"),
        ({"orders": 0}, "at least 1"),
        ({"orders": 10**9}, "past the limit"),
        ({"rows": X[:0]}, "rows is empty"),
        ({"background": None}, "background is empty"),
        ({"rows": X.drop(columns="b")}, "no column 'b'"),
        (
            {"model": lambda X: X["a"], "rows": X.drop(columns="b")},
            "Only one of the rows and the background has 'b'",
        ),
        ({"rows": X.assign(a=np.nan)}, "failed to predict"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        explain(**{"model": LINE, "rows": X[:2], "background": X} | options)


def test_more_reasons_than_the_budget_holds_are_refused():
    rows = np.broadcast_to(np.ones(100), (400_000, 100))
    with pytest.raises(InputError, match="explain fewer at a time"):
        explain(lambda X: X[:, 0], rows, rows[:5], memory=held_bytes() + 300_000_000)


def test_the_waterfall_runs_from_the_base_to_the_prediction():
    reasons = explain(LINE, X[:9], X, groups={"a' + <b>": ["a", "b"]})

    first, *moves, last = reasons.plot(3, top=2).to_dict()["datasets"]["rows"]

    assert [each["start"] for each in moves] == [first["stop"], *(each["stop"] for each in moves[:-1])]
    assert (first["stop"], last["stop"]) == (reasons.base, reasons.predictions[3])
    assert moves[-1]["stop"] == pytest.approx(last["stop"])
    assert moves[0]["name"].startswith(reasons.values.loc[3].abs().idxmax())
    assert moves[-1]["name"] == "2 other features"
    assert "and 4 more rows" in repr(reasons)
    with pytest.raises(InputError, match="position from 0 to 8"):
        reasons.plot(9)
