import numpy as np
import pandas as pd
import pytest
from analysis_simulations import made_up
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression

import sensiflow
from sensiflow import InputError, Settings
from sensiflow.data.read import read_dataset
from sensiflow.engine.chain import Chain
from sensiflow.options.reading import ReadOptions

SQUARED = "neg_mean_squared_error"


def switching(X):
    """In the north it leans on x0 and x1 as 4 to 1, and in the south as 1 to 4."""
    return np.where(X["region"] == "north", 2 * X["x0"] + X["x1"], X["x0"] + 2 * X["x1"])


@pytest.fixture
def regions(rng, normal):
    return lambda rows: normal(rows, 3).assign(region=rng.choice(["north", "south"], rows, p=[0.3, 0.7]))


def measure(*given, **options):
    return sensiflow.measure(*given, **{"curves": False, **options})


def of(result, value):
    return result.segments[result.segments["value"] == value].set_index("feature")


def found(result):
    return [each for each in result.findings if each.kind == "segment"]


def values(column, **options):
    X = pd.DataFrame({"x": np.arange(len(column)) % 7, "by": column})
    result = measure(lambda X: X["x"] + 0.5, X, **{"segments": ["by"], **options})
    return dict(zip(result.segment_scores["value"], result.segment_scores["rows"], strict=True))


def test_shares_importances_and_scores_meet_their_closed_forms(regions, rng):
    X = regions(5000)
    y = switching(X) + rng.normal(size=5000) * np.where(X["region"] == "north", 2, 1)
    result = measure(switching, X, y, segments="region", features=["x0", "x1", "x2"], metric=SQUARED)
    for value, slopes, noise in (("north", [2, 1, 0], 4), ("south", [1, 2, 0], 1)):
        table, squares = of(result, value).sort_index(), np.square(slopes)
        for name, truth in {"share": 20 * squares, "importance": 2 * squares, "score": -noise}.items():
            np.testing.assert_allclose(table[name], truth, rtol=0.12)
            assert (table[f"{name}_low"] <= table[name]).all()
            assert (table[name] <= table[f"{name}_high"]).all()
    leaning, worse = found(result)
    assert leaning.features == ("x0", "x1")
    assert leaning.message.startswith("Where 'region' is 'north', the model leans more on 'x0'")
    assert worse.message.startswith("Where 'region' is 'north', the model does worse")


@pytest.mark.parametrize(
    ("metric", "scorer", "classes"),
    [
        ("r2", "r2", False),
        ("neg_mean_absolute_error", "neg_mean_absolute_error", False),
        ("neg_root_mean_squared_error", "neg_root_mean_squared_error", False),
        ("neg_median_absolute_error", "neg_median_absolute_error", False),
        *((name, name, True) for name in ("neg_log_loss", "accuracy", "roc_auc", "f1")),
    ],
)
def test_a_segments_figures_are_the_metrics_on_its_weighted_rows(regions, rng, metric, scorer, classes):
    X, weight, inputs = regions(400), rng.uniform(1, 4, 400), ["x0", "x1", "x2"]
    y = switching(X) + rng.normal(size=400)
    y, model = (y > 0, LogisticRegression()) if classes else (y, LinearRegression())
    model.fit(X[inputs], y)
    options = {"metric": metric, "sample_weight": weight, "perturbation": "missing", "fill": "zero"}
    result = measure(model, X, y, segments=["region"], **options)
    for value, rows in X.groupby("region").indices.items():

        def score(table, rows=rows):
            return metrics.get_scorer(scorer)(model, table.iloc[rows], y[rows], sample_weight=weight[rows])

        table, whole = of(result, value), score(X[inputs])
        assert table["score"].iloc[0] == pytest.approx(whole)
        assert table["part"].iloc[0] == pytest.approx(weight[rows].sum() / weight.sum())
        for name in inputs:
            assert table.at[name, "importance"] == pytest.approx(
                whole - score(X[inputs].assign(**{name: 0.0}))
            )


def test_segments_change_no_other_figure_and_cost_no_prediction(regions):
    X, groups = regions(600), {"both": ["x0", "x2"]}
    plain = measure(switching, X, switching(X), groups=groups, metric=SQUARED)
    result = measure(switching, X, switching(X), groups=groups, metric=SQUARED, segments=["region", "x1"])
    pd.testing.assert_frame_equal(result.table, plain.table)
    assert result.plan.predicted_rows == plain.plan.predicted_rows
    assert plain.segments is None
    assert not sensiflow.compare(plain, result).drifted
    for _, table in result.segments.groupby("column"):
        mean = (table["importance"] * table["part"]).groupby(table["feature"]).sum()
        np.testing.assert_allclose(mean[plain.table.index], plain.table["importance"])


def test_screening_keeps_a_feature_that_counts_in_one_small_segment_only(normal):
    X = normal(3000, 30).assign(kind=np.where(np.arange(3000) < 15, "rare", "usual"))

    def model(X):
        return X.iloc[:, :5].sum(axis=1) + 4 * X["x29"] * (X["kind"] == "rare")

    options = {"segments": ["kind"], "features": list(range(30))}
    screened, full = measure(model, X, top=3, **options), measure(model, X, top=None, **options)
    assert (screened.table["stage"] == 1).sum() > 20
    assert of(screened, "rare").index[0] == "x29"
    pd.testing.assert_series_equal(of(screened, "rare")["share"], of(full, "rare")["share"])


def test_workers_and_batches_change_nothing(normal):
    X = normal(2500, 12)
    model = LinearRegression().fit(X, X @ np.arange(12))
    one, two = (
        measure(model, X, X["x3"], segments=[3], **options).segments
        for options in ({"workers": 1}, {"workers": 2, "fast": False})
    )
    pd.testing.assert_frame_equal(one, two, atol=1e-9)


def test_numbers_fall_into_round_bands_in_their_order_and_gaps_into_a_segment():
    column = np.append(np.arange(400.0) * 4, [np.nan] * 20)
    assert list(values(column)) == ["< 400", "400 to < 800", "800 to < 1200", ">= 1200", "(missing)"]
    assert values(column, segments={"by": [1000, 80]}) == {
        "< 80": 20,
        "80 to < 1000": 230,
        ">= 1000": 150,
        "(missing)": 20,
    }
    assert list(values(np.repeat([10, 9, 2.5], 20))) == ["2.5", "9", "10"]
    assert list(values(np.arange(300) % 15, segments={"by": "values"})) == [*map(str, range(15))]
    assert values(np.append(np.zeros(300), np.arange(100.0) + 51))["< 1"] == 300
    assert list(values(pd.cut(np.arange(90), [-1, 9, 100]))) == ["(-1, 9]", "(9, 100]"]
    assert next(iter(values(pd.date_range("2024-01-01", periods=400, tz="UTC")))).startswith("< 2024-04-")


def test_values_that_under_ten_units_hold_are_pooled_and_never_named():
    column = np.repeat(["a", "b", "one household", "c", "d"], [40, 40, 30, 6, 5])
    unit = np.where(column == "one household", -1, np.arange(len(column)))
    assert values(column, unit=unit) == {"a": 40, "b": 40, "(other)": 41}
    assert values(column[:115], unit=unit[:115]) == {"a": 40, "b": 40}
    assert values(["man", "woman"] * 12, unit=np.arange(24) // 2) == {"man": 12, "woman": 12}
    assert values([f"id {at}" for at in range(100)]) == {}


@pytest.mark.parametrize("source", ["frame", "table", "csv"])
@pytest.mark.parametrize("named", [True, False])
@pytest.mark.filterwarnings("ignore:X has feature names")
def test_a_column_need_not_be_the_models(regions, tmp_path, source, named):
    X = regions(300)[["x0", "region", "x1", "x2"]]
    inputs = X.drop(columns="region")
    model = LinearRegression().fit(inputs if named else inputs.to_numpy(), switching(X))
    settings = Settings(segments=["region"], curves=False)
    if source == "frame":
        result = measure(model, X, switching(X), segments=["region"], train=(inputs, switching(X)))
    else:
        table = X.assign(y=switching(X))
        table.to_csv(tmp_path / "rows.csv", index=False)
        given = tmp_path / "rows.csv" if source == "csv" else table
        result, _ = Chain().measure(*read_dataset(given, model, ReadOptions(target="y"), settings), settings)
    assert set(result.table.index) == {"x0", "x1", "x2"}
    north = (X["region"] == "north").to_numpy()
    predicted = model.predict(inputs if named else inputs.to_numpy())
    assert of(result, "north")["score"].iloc[0] == pytest.approx(
        metrics.r2_score(switching(X)[north], predicted[north])
    )


def test_bands_of_an_additive_models_own_feature_raise_no_finding(normal, rng):
    X = normal(4000, 3)
    y = X @ [2, 1, 1] + rng.normal(size=4000)
    result = measure(LinearRegression().fit(X, y), X, y, segments=["x0"])
    assert np.ptp(result.segments.query("feature == 'x0'")["share"]) > 15
    assert not found(result)


def test_a_metric_that_a_segment_leaves_undefined_is_noted(regions):
    X = regions(300)
    y = (X["x0"] > 0) & (X["region"] == "south")
    result = measure(LogisticRegression().fit(X[["x0"]], y), X, y, segments=["region"], metric="roc_auc")
    assert result.segment_scores["score"].isna().tolist() == [True, False]
    assert any("'north', the labels are too few or too alike" in note for note in result.notes)


@pytest.mark.parametrize("kind", [{"skewed": True, "weighted": True}, {"households": True}])
def test_intervals_of_segments_and_interactions_cover(kind):
    covered = made_up("", 1200, **kind).coverage(100)
    assert min(covered.values()) >= 0.93
    assert covered["importance"] < 0.99


def test_random_segments_seldom_raise_a_finding():
    assert made_up("", 600, skewed=True).false_findings(100, [0.6, 0.2, 0.1, 0.07, 0.03]) <= 0.05


def test_a_few_positives_that_are_all_missed_prove_nothing():
    X = pd.DataFrame({"x": np.tile([0.0, 1.0], 300), "by": np.repeat(["few", "many"], [300, 300])})
    y = np.where(X["by"] == "few", np.isin(np.arange(600), [0, 2, 4, 6]), X["x"] == 1)
    result = measure(lambda X: X["x"] == 1, X, y, segments=["by"], metric="recall")
    assert result.segment_scores.loc[0, ["score", "score_high"]].tolist() == [0, 0.75]
    assert not found(result)


@pytest.mark.parametrize(
    ("segments", "message"),
    [
        (["regoin"], "Closest: 'region'"),
        ([7], "not one of the model's columns"),
        (pd.Series(["north", "south"]), "must name columns"),
        ({"x0": ["a"]}, "its bands' edges"),
        ([f"c{at}" for at in range(21)], "past the limit"),
    ],
)
def test_bad_segments_are_refused(regions, segments, message):
    with pytest.raises(InputError, match=message):
        measure(switching, regions(50), segments=segments)
