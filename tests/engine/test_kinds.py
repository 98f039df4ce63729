"""Each kind of model, held to a plain loop. Zeroing a column involves no chance, so the two must agree exactly."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
import xgboost
from catboost import CatBoostClassifier, CatBoostRanker, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRanker, LGBMRegressor
from scipy import sparse
from scipy.special import expit, log_softmax, softmax
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.ensemble import (
    GradientBoostingRegressor,
    HistGradientBoostingRegressor,
    IsolationForest,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression, PoissonRegressor, RidgeClassifier, TweedieRegressor
from sklearn.mixture import GaussianMixture
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.neighbors import KernelDensity
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

from sensiflow import InputError, measure
from sensiflow.models.loading import load_model

random = np.random.default_rng(16)
ROWS = 600
X = pd.DataFrame(random.normal(size=(ROWS, 3)), columns=list("abc"))
SIGNAL = X.to_numpy() @ [0.8, 0.4, 0]
AMOUNT = SIGNAL + random.normal(size=ROWS)
EXPOSURE = random.uniform(0.1, 9, ROWS)
COUNT = random.poisson(EXPOSURE * np.exp(SIGNAL / 2))
QUERY = np.arange(ROWS) // 10
RELEVANCE = np.digitize(AMOUNT, [0.5, 1.2, 2])
TIME = np.ceil(20 * random.exponential(np.exp(-SIGNAL)))
EVENT = random.random(ROWS) < 0.7
FLAGS = (X.to_numpy() + random.normal(size=X.shape) > [0, 0.5, 1]) * 1
ANOMALY = (X["a"].abs() + X["b"].abs() / 2 > 2.3).to_numpy() * 1
SMALL = {"n_estimators": 15, "n_jobs": 1}
LIGHT = SMALL | {"verbose": -1}
CAT = {"iterations": 15, "verbose": 0, "allow_writing_files": False, "thread_count": 1}


def zeroing(model, y=None, rows=X, **options):
    return measure(model, rows, y, perturbation="missing", fill="zero", workers=1, **options)


def rises(loss):
    return pd.Series({name: loss(X.assign(**{name: 0.0})) - loss(X) for name in X})


def assert_importances(result, loss, column="importance"):
    expected = rises(loss)
    assert expected.abs().max() > 0
    np.testing.assert_allclose(result.table[column][expected.index], expected, rtol=1e-4, atol=1e-6)


def kinds_found(result):
    return {finding.kind for finding in result.findings}


@pytest.mark.parametrize(
    "detector",
    [
        IsolationForest(n_estimators=30, random_state=0),
        make_pipeline(StandardScaler(), OneClassSVM()),
        KernelDensity(),
    ],
)
def test_a_detector_is_read_by_its_score(detector):
    scores = detector.fit(X).score_samples
    result = zeroing(detector, ANOMALY)
    assert (result.task, result.settings.metric) == ("anomaly detection", "roc_auc")
    assert_importances(result, lambda rows: -metrics.r2_score(scores(X), scores(rows)), "sensitivity")
    assert_importances(result, lambda rows: -metrics.roc_auc_score(ANOMALY, -scores(rows)))
    assert result.scores.score > 0.8


def test_a_window_without_outliers_leaves_every_feature_of_a_detector_its_share():
    forest = IsolationForest(n_estimators=50, contamination=0.001, random_state=0).fit(X)
    result = measure(forest, X[(X.abs() < 1).all(axis=1)])
    assert result.table["share"].min() > 10 and "unused" not in kinds_found(result)


@pytest.mark.parametrize(
    ("labels", "options"),
    [(1 - 2 * ANOMALY, {}), (ANOMALY > 0, {}), (np.where(ANOMALY, "fraud", "fine"), {"pos_label": "fraud"})],
)
def test_anomalies_may_be_marked_in_several_ways(labels, options):
    forest = IsolationForest(n_estimators=30, random_state=0).fit(X)
    assert_importances(
        zeroing(forest, labels, metric="f1", **options),
        lambda rows: -metrics.f1_score(ANOMALY, forest.predict(rows) < 0),
    )


def test_a_detectors_own_metrics_get_its_labels_and_scores_as_they_are():
    forest, marks = IsolationForest(n_estimators=30, random_state=0).fit(X), 1 - 2 * ANOMALY

    def area(y, scores):
        return metrics.average_precision_score(y == -1, -scores)

    def scorer(estimator, X, y):
        return area(y, estimator.score_samples(X))

    for metric in (area, scorer, "average_precision"):
        assert_importances(zeroing(forest, marks, metric=metric), lambda rows: -scorer(forest, rows, marks))
    with pytest.raises(InputError, match="name the anomalies' with pos_label"):
        measure(forest, X, np.where(ANOMALY, "fraud", "fine"))


def test_rare_anomalies_are_topped_up():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(20_000, 3)), columns=list("abc"))
    forest, y = IsolationForest(n_estimators=20, random_state=0).fit(X), np.arange(len(rows)) < 10
    for seed in range(3):
        assert measure(forest, rows, y, rows=200, seed=seed, curves=False).scores.score is not None


def test_clusters_are_classes_whatever_their_numbers():
    model = KMeans(25, n_init=1, random_state=0).fit(X)
    result = zeroing(model)
    assert_importances(result, lambda rows: (model.predict(rows) != model.labels_).mean(), "sensitivity")
    model.cluster_centers_ = model.cluster_centers_[random.permutation(25)]
    pd.testing.assert_series_equal(zeroing(model).table["share"], result.table["share"])


@pytest.mark.parametrize("model", [KMeans(4, n_init=1, random_state=0), GaussianMixture(3, random_state=0)])
def test_a_clusterer_has_importances_only_by_a_metric_that_was_named(model):
    names = np.array(["low", "middle", "high"])[np.digitize(X["a"], [-0.5, 0.5])]
    unnamed = zeroing(model.fit(X), names)
    assert unnamed.lacks_metric and "importance" not in unnamed.table and "Name a metric" in unnamed.notes[0]
    assert_importances(
        zeroing(model, names, metric="adjusted_rand_score"),
        lambda rows: -metrics.adjusted_rand_score(names, model.predict(rows)),
    )


def ndcg(scores, top=None):
    each = [
        metrics.ndcg_score([RELEVANCE[at]], [scores[at]], k=top) if RELEVANCE[at].any() else 1
        for at in np.split(np.arange(ROWS), ROWS // 10)
    ]
    return np.mean(each)


RANKERS = {
    "LightGBM": lambda: LGBMRanker(**LIGHT).fit(X, RELEVANCE, group=np.bincount(QUERY)),
    "XGBoost": lambda: xgboost.XGBRanker(**SMALL).fit(X, RELEVANCE, qid=QUERY),
    "CatBoost": lambda: CatBoostRanker(**CAT).fit(X, RELEVANCE, group_id=QUERY),
}


@pytest.mark.parametrize("library", RANKERS)
def test_a_ranker_is_scored_within_its_queries(library):
    model = RANKERS[library]()
    result = zeroing(model, RELEVANCE, unit=QUERY, metric=None)
    assert result.settings.metric == "ndcg" and "weak_model" not in kinds_found(result)
    assert result.scores.score == pytest.approx(ndcg(model.predict(X)))
    assert_importances(result, lambda rows: -ndcg(model.predict(rows)))
    without = zeroing(model, RELEVANCE)
    assert "importance" not in without.table and "query as the unit" in without.notes[0]


def test_a_classifier_may_be_scored_by_its_first_rows_in_each_query():
    model = LogisticRegression().fit(X, RELEVANCE > 0)
    result = zeroing(model, RELEVANCE > 0, unit=QUERY, metric="ndcg@3")
    queries = [at for at in np.split(np.arange(ROWS), ROWS // 10) if RELEVANCE[at].any()]

    def lost(rows):
        chances = model.predict_proba(rows)[:, 1]
        return sum(1 - metrics.ndcg_score([RELEVANCE[at] > 0], [chances[at]], k=3) for at in queries) / 60

    assert_importances(result, lost)


def test_queries_stay_whole_in_the_pool_the_subsample_and_the_screen():
    """Each query has one relevant row, which the model puts last. Any part of a query would score better."""
    place = np.tile(np.arange(10.0), 6000)
    rows = pd.DataFrame({"place": place} | {f"idle {at}": random.normal(size=len(place)) for at in range(4)})
    mixed = random.permutation(len(rows))
    result = measure(
        lambda X: X["place"] + 1e-3 * X["idle 0"],
        rows.iloc[mixed],
        (place == 0)[mixed] * 1,
        unit=mixed // 10,
        metric="ndcg",
        rows=1005,
        top=1,
        perturbation="missing",
    )
    assert (result.scores.rows, result.scores.table_rows) == (1000, 60_000)
    assert result.scores.score == pytest.approx(1 / np.log2(11))
    assert result.table["stage"].min() == 1


QUANTILE_MODELS = {
    "LightGBM": LGBMRegressor(objective="quantile", alpha=0.95, **LIGHT),
    "XGBoost": xgboost.XGBRegressor(objective="reg:quantileerror", quantile_alpha=0.95, **SMALL),
    "CatBoost": CatBoostRegressor(loss_function="Quantile:alpha=0.95", **CAT),
    "histograms": HistGradientBoostingRegressor(loss="quantile", quantile=0.95, max_iter=15),
    "pipeline": make_pipeline(StandardScaler(), GradientBoostingRegressor(loss="quantile", alpha=0.95)),
}


@pytest.mark.parametrize("library", QUANTILE_MODELS)
def test_a_quantile_is_scored_by_its_pinball_loss(library):
    model = QUANTILE_MODELS[library].fit(X, AMOUNT)
    result, loss = zeroing(model, AMOUNT), partial(metrics.mean_pinball_loss, AMOUNT, alpha=0.95)
    assert result.settings.metric == "pinball@0.95" and "weak_model" not in kinds_found(result)
    assert_importances(result, lambda rows: loss(model.predict(rows)))
    assert result.scores.constant_loss == pytest.approx(
        loss(np.full(ROWS, np.quantile(AMOUNT, 0.95))), rel=0.01
    )


def test_several_quantiles_at_once():
    levels = [0.1, 0.5, 0.9]
    model = xgboost.XGBRegressor(objective="reg:quantileerror", quantile_alpha=levels, **SMALL).fit(X, AMOUNT)

    def pinball(y, predicted):
        return np.mean([metrics.mean_pinball_loss(y, predicted[:, at], alpha=levels[at]) for at in range(3)])

    for given, metric in [
        (model, None),
        (model.get_booster(), None),
        (model, pinball),
        (lambda rows: model.predict(rows), pinball),
        (lambda rows: model.predict(rows), "pinball@0.1/0.5/0.9"),
    ]:
        result = zeroing(given, AMOUNT, metric=metric)
        assert_importances(result, lambda rows: pinball(AMOUNT, model.predict(rows)))
    assert zeroing(model, metric=pinball).table["share"].sum() == pytest.approx(100)


@pytest.mark.parametrize(
    ("model", "power"),
    [
        (PoissonRegressor(), 1),
        (TweedieRegressor(power=1.3), 1.3),
        (HistGradientBoostingRegressor(loss="gamma", max_iter=15), 2),
        (LGBMRegressor(objective="tweedie", tweedie_variance_power=1.2, **LIGHT), 1.2),
        (xgboost.XGBRegressor(objective="reg:tweedie", **SMALL), 1.5),
        (CatBoostRegressor(loss_function="Poisson", **CAT), 1),
    ],
)
def test_counts_and_costs_are_scored_by_their_deviance(model, power):
    y = COUNT + (power == 2)
    model.fit(X, y)
    assert_importances(
        zeroing(model, y), lambda rows: metrics.mean_tweedie_deviance(y, model.predict(rows), power=power)
    )


def test_a_booster_that_started_from_an_offset_has_no_importances_without_it():
    model = LGBMRegressor(objective="poisson", **LIGHT).fit(X, COUNT, init_score=np.log(EXPOSURE))
    for given in ({"offset": np.log(EXPOSURE)}, {"exposure": EXPOSURE}):
        assert_importances(
            zeroing(model, COUNT, **given),
            lambda rows: metrics.mean_poisson_deviance(COUNT, EXPOSURE * model.predict(rows)),
        )
    without = zeroing(model.booster_, COUNT)
    assert "importance" not in without.table and "offset or exposure" in without.notes[0]


def test_an_offset_takes_the_place_of_xgboosts_base_score():
    margin = np.log(EXPOSURE)
    counts = xgboost.XGBRegressor(objective="count:poisson", **SMALL).fit(X, COUNT, base_margin=margin)
    assert_importances(
        zeroing(counts, COUNT, offset=margin),
        lambda rows: metrics.mean_poisson_deviance(COUNT, counts.predict(rows, base_margin=margin)),
    )
    beside = zeroing(counts, COUNT, offset=margin, train=(X, COUNT))
    assert "importance" in beside.table and "importance" not in beside.train
    y = COUNT > 6
    flags = xgboost.XGBClassifier(**SMALL).fit(X, y, base_margin=margin - 2)
    result = zeroing(flags, y, offset=margin - 2, metric=["accuracy", "roc_auc"])
    assert_importances(result, lambda rows: (flags.predict(rows, base_margin=margin - 2) != y).mean())
    area = metrics.roc_auc_score(y, flags.predict_proba(X, base_margin=margin - 2)[:, 1])
    assert result.by_metric["roc_auc"].scores.score == pytest.approx(area)


def test_a_glms_exposure_is_never_said_to_be_unused():
    table = X.assign(years=EXPOSURE)
    model = smf.glm("n ~ a + b + c", X.assign(n=COUNT), family=sm.families.Poisson(), exposure=EXPOSURE).fit()
    given, without = zeroing(model, COUNT, table, exposure=EXPOSURE), zeroing(model, COUNT, table)
    assert_importances(
        given, lambda rows: metrics.mean_poisson_deviance(COUNT, model.predict(rows, exposure=EXPOSURE))
    )
    assert "importance" not in without.table and "unused" not in kinds_found(given) | kinds_found(without)


@pytest.mark.parametrize(
    ("model", "given", "message"),
    [
        (lambda rows: rows["a"], {"offset": SIGNAL}, "on which scale"),
        (LogisticRegression().fit(X, EVENT), {"exposure": EXPOSURE}, "logarithm's scale"),
        (LogisticRegression().fit(X, RELEVANCE), {"offset": SIGNAL}, "two classes"),
        (PoissonRegressor().fit(X, COUNT), {"exposure": EXPOSURE.round()}, "above zero"),
        (PoissonRegressor().fit(X, COUNT), {"metric": "pinball"}, "must be written as pinball@0.95"),
        (PoissonRegressor().fit(X, COUNT), {"metric": "ndcg@top"}, "must be written as ndcg"),
        (PoissonRegressor().fit(X, COUNT), {"output": "predict_proba"}, "no such method. It has 'predict'"),
    ],
)
def test_what_does_not_fit_the_model_is_refused(model, given, message):
    with pytest.raises(InputError, match=message):
        measure(model, X, **given)


def concordance(y, risk):
    return concordance_index_censored(y["event"], y["time"], risk)[0]


LIVES = Surv.from_arrays(EVENT, TIME)


@pytest.mark.parametrize("labels", [LIVES, np.column_stack([TIME, EVENT]), pd.DataFrame(LIVES)])
def test_a_survival_model_is_scored_by_concordance(labels):
    model = CoxPHSurvivalAnalysis().fit(X, LIVES)
    result = zeroing(model, labels)
    assert result.scores.score == pytest.approx(model.score(X, LIVES)) and result.scores.constant_loss == 0.5
    assert_importances(result, lambda rows: -model.score(rows, LIVES))


def test_structured_labels_reach_a_metric_as_they_were_given():
    model = CoxPHSurvivalAnalysis().fit(X, LIVES)

    def function(rows):
        return model.predict(rows)

    for given, metric in [(model, concordance), (function, metrics.make_scorer(concordance))]:
        assert_importances(zeroing(given, LIVES, metric=metric), lambda rows: -model.score(rows, LIVES))
    assert zeroing(function, LIVES).lacks_metric
    with pytest.raises(InputError, match="which way concordance is better"):
        zeroing(function, LIVES, metric=concordance)


def test_xgboosts_survival_objectives_keep_their_own_labels_and_directions():
    signed, bounds = np.where(EVENT, TIME, -TIME), np.column_stack([TIME, np.where(EVENT, TIME, np.inf)])
    cox = xgboost.XGBRegressor(objective="survival:cox", **SMALL).fit(X, signed)
    assert_importances(zeroing(cox, signed, fast=False), lambda rows: -concordance(LIVES, cox.predict(rows)))
    rows = xgboost.DMatrix(X, label_lower_bound=bounds[:, 0], label_upper_bound=bounds[:, 1])
    aft = xgboost.train({"objective": "survival:aft", "nthread": 1}, rows, 10)
    assert_importances(
        zeroing(aft, bounds, fast=False), lambda rows: -concordance(LIVES, -aft.inplace_predict(rows))
    )


def chances(model, rows):
    given = model.predict_proba(rows)
    return np.column_stack([each[:, 1] for each in given]) if isinstance(given, list) else given


@pytest.mark.parametrize(
    "model",
    [
        OneVsRestClassifier(LogisticRegression()),
        MultiOutputClassifier(LGBMClassifier(**LIGHT)),
        ClassifierChain(LogisticRegression()),
        make_pipeline(StandardScaler(), RandomForestClassifier(7, random_state=0, min_samples_leaf=5)),
        xgboost.XGBClassifier(**SMALL),
        CatBoostClassifier(loss_function="MultiLogloss", **CAT),
    ],
    ids=lambda model: type(model).__name__,
)
def test_several_labels_for_a_row(model):
    model.fit(X, FLAGS)
    losses = {
        "brier": lambda rows: np.square(chances(model, rows) - FLAGS).mean(),
        "accuracy": lambda rows: -metrics.accuracy_score(FLAGS, model.predict(rows)),
        "f1_macro": lambda rows: -metrics.f1_score(FLAGS, model.predict(rows), average="macro"),
        "roc_auc": lambda rows: -metrics.roc_auc_score(FLAGS, chances(model, rows)),
        "hamming_loss": lambda rows: metrics.hamming_loss(FLAGS, model.predict(rows)),
    }
    result = zeroing(model, sparse.csr_array(FLAGS), metric=[*list(losses)[:-1], metrics.hamming_loss])
    for name, loss in losses.items():
        assert_importances(result.by_metric[name], loss)
    unlabelled = zeroing(model)
    assert (unlabelled.task, unlabelled.settings.metric) == ("multilabel classification", "brier")
    pd.testing.assert_series_equal(unlabelled.table["share"], result.table["share"])


def test_several_labels_from_margins_or_from_a_function():
    ridge = RidgeClassifier().fit(X, FLAGS)
    assert_importances(
        zeroing(ridge, FLAGS), lambda rows: -metrics.roc_auc_score(FLAGS, ridge.decision_function(rows))
    )

    def micro(y, chances):
        return metrics.f1_score(y, chances > 0.5, average="micro")

    for metric in ("f1_micro", micro):
        result = zeroing(lambda rows: expit(rows.to_numpy()), FLAGS, metric=metric)
        assert_importances(result, lambda rows: -micro(FLAGS, expit(rows.to_numpy())))


def margins(rows):
    return rows.to_numpy() @ np.array([[-1, 0, 1], [-0.5, 0, 0.5], [0, 0.1, 0]])


class Network:
    classes_ = np.arange(3)

    def predict_proba(self, rows):
        return log_softmax(margins(rows), axis=1)


CLASS = np.digitize(AMOUNT, [-0.5, 0.5])
ONE_HOT = np.eye(3)[CLASS]


@pytest.mark.parametrize("labels", [CLASS, ONE_HOT])
@pytest.mark.parametrize(
    "network",
    [Network(), lambda rows: Network().predict_proba(rows), lambda rows: softmax(margins(rows), axis=1)],
)
def test_a_network_may_give_logarithms_and_take_one_hot_labels(network, labels):
    assert_importances(
        zeroing(network, labels),
        lambda rows: np.square(softmax(margins(rows), axis=1) - ONE_HOT).sum(axis=1).mean(),
    )


def test_one_hot_labels_reach_a_metric_as_they_were_given():
    def entropy(y, p):
        return -(y * np.log(p + 1e-9)).sum(axis=1).mean()

    assert_importances(
        zeroing(Network(), ONE_HOT, metric=entropy),
        lambda rows: entropy(ONE_HOT, softmax(margins(rows), axis=1)),
    )


def test_a_sequence_has_a_figure_for_each_channel():
    sequences = random.normal(size=(300, 6, 3))

    def model(rows):
        return rows[:, :, 0].sum(axis=1) + rows[:, -1, 2]

    y = model(sequences) + random.normal(size=300)
    result = zeroing(model, y, sequences)
    assert list(result.table.index) == ["x0", "x2", "x1"]
    for channel in range(3):
        fall = metrics.r2_score(y, model(sequences)) - metrics.r2_score(
            y, model(sequences * (np.arange(3) != channel))
        )
        assert result.table.at[f"x{channel}", "importance"] == pytest.approx(fall)
    assert list(measure(model, sequences, groups={"both": ["x0", "x2"]}).table.index) == ["both", "x1"]


def test_an_option_chooses_the_output():
    model, y = LogisticRegression().fit(X, AMOUNT > 0), AMOUNT > 0
    assert_importances(zeroing(model, y, output="predict"), lambda rows: -model.score(rows, y))
    pd.testing.assert_frame_equal(
        zeroing(model, y, output="predict_log_proba").table, zeroing(model, y).table
    )
    clusters = KMeans(3, n_init=1, random_state=0).fit(X)
    assert_importances(
        zeroing(clusters, output="transform"),
        lambda rows: -metrics.r2_score(clusters.transform(X), clusters.transform(rows)),
        "sensitivity",
    )


def test_the_objective_outlasts_a_librarys_own_file(tmp_path):
    models = {
        "light.txt": LGBMRegressor(objective="tweedie", tweedie_variance_power=1.2, **LIGHT)
        .fit(X, COUNT)
        .booster_,
        "extreme.json": xgboost.XGBRegressor(objective="reg:quantileerror", quantile_alpha=0.9, **SMALL).fit(
            X, COUNT
        ),
        "cat.cbm": CatBoostRegressor(loss_function="Poisson", **CAT).fit(X, COUNT),
    }
    for name, model in models.items():
        model.save_model(str(tmp_path / name))
        loaded, own = zeroing(load_model(str(tmp_path / name)).model, COUNT), zeroing(model, COUNT)
        assert loaded.settings.metric == own.settings.metric != "r2"
        pd.testing.assert_frame_equal(loaded.table, own.table)


def test_no_importance_is_guessed_for_an_objective_of_the_users_own():
    model = LGBMRegressor(objective=lambda y, raw: (raw - y, np.ones(len(y))), **LIGHT).fit(X, AMOUNT)
    assert "importance" not in zeroing(model, AMOUNT).table
    assert_importances(zeroing(model, AMOUNT, metric="r2"), lambda rows: -model.score(rows, AMOUNT))
