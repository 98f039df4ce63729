"""Every scorer that scikit-learn takes gives scikit-learn's score and importances."""

from functools import cache

import numpy as np
import pytest
from sklearn import metrics
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.svm import SVC, LinearSVC

from sensiflow import InputError, measure

pytestmark = pytest.mark.filterwarnings("ignore")

LABELS = {
    "0 and 1": [0, 1],
    "1 and 2": [1, 2],
    "text": ["churn", "stay"],
    "boolean": [False, True],
    "three numbers": [1, 2, 4],
    "three words": ["a", "b", "c"],
}
CLASSIFIERS = {
    "probabilities and decisions": LogisticRegression,
    "probabilities": lambda: RandomForestClassifier(4, min_samples_leaf=10, random_state=0),
    "decisions": LinearSVC,
}
OTHERS = {
    "clipped probabilities": lambda: SGDClassifier("modified_huber", random_state=0),
    "boosting": lambda: GradientBoostingClassifier(n_estimators=5, random_state=0),
    "histogram boosting": lambda: HistGradientBoostingClassifier(max_iter=5),
    "kernel": SVC,
}
TWO = [name for name, labels in LABELS.items() if len(labels) == 2]


@cache
def table(rows=240):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 2))
    return X, 2 * X[:, 0] + X[:, 1] + rng.normal(size=rows)


def labelled(labels, rows=240):
    X, signal = table(rows)
    cuts = np.quantile(signal, [0.3] if len(labels) == 2 else [0.25, 0.6])
    return X, np.array(labels)[np.searchsorted(cuts, signal)]


def disagreement(model, X, y, metric):
    """None where scikit-learn refuses. With one fill there is no draw, so the figures must match to rounding."""
    scorer = metrics.get_scorer(metric)
    try:
        before, *after = (scorer(model, X * kept, y) for kept in ([1, 1], [0, 1], [1, 0]))
    except (ValueError, AttributeError, TypeError):
        return None
    try:
        result = measure(
            model, X, y, metric=metric, perturbation="missing", fill="zero", curves=False, fast="always"
        )
    except InputError as refusal:
        return str(refusal)
    found = [result.scores.score, *result.table["importance"][["x0", "x1"]]]
    expected = [before, *(before - each for each in after)]
    if found != pytest.approx(expected, rel=1e-6, abs=1e-9, nan_ok=True):
        return f"{found} against {expected}"
    moves = result.table["sensitivity"]
    return "" if (moves > -1e-9).all() else f"sensitivities of {moves.tolist()}"


def assert_all_agree(model, X, y, scorers, fewest):
    found = {str(each): disagreement(model, X, y, each) for each in scorers}
    assert {name: why for name, why in found.items() if why} == {}
    assert sum(why is not None for why in found.values()) >= fewest


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_each_named_scorer_on_a_classifier(kind, labels):
    X, y = labelled(LABELS[labels])
    assert_all_agree(CLASSIFIERS[kind]().fit(X, y), X, y, metrics.get_scorer_names(), fewest=20)


@pytest.mark.parametrize("labels", ["0 and 1", "three words"])
@pytest.mark.parametrize("kind", OTHERS)
def test_a_ranking_reads_decision_values_or_probabilities_as_scikit_learn_does(kind, labels):
    X, y = labelled(LABELS[labels])
    names = ["roc_auc", "average_precision", "roc_auc_ovr", "roc_auc_ovo_weighted", "top_k_accuracy"]
    assert_all_agree(OTHERS[kind]().fit(X, y), X, y, names, fewest=2)


@pytest.mark.parametrize("targets", [1, 2])
def test_each_named_scorer_on_a_regressor(targets):
    X, signal = table()
    y = 20 + signal if targets == 1 else np.column_stack([20 + signal, 200 + 9 * signal[::-1] + X[:, 1]])
    assert_all_agree(Ridge().fit(X, y), X, y, metrics.get_scorer_names(), fewest=9)


def test_a_regressors_amounts_may_rank_two_classes():
    X, y = labelled([0, 1])
    assert_all_agree(Ridge().fit(X, y), X, y, [metrics.make_scorer(metrics.roc_auc_score)], fewest=1)


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize("labels", TWO)
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_scorer_objects_with_either_class_as_positive(kind, labels, positive):
    X, y = labelled(LABELS[labels])
    label = {"pos_label": LABELS[labels][positive]}
    scorers = [
        *(metrics.make_scorer(each, **label) for each in (metrics.f1_score, metrics.recall_score)),
        *(
            metrics.make_scorer(metrics.average_precision_score, response_method=method, **label)
            for method in ("predict_proba", "decision_function", ("predict_proba", "decision_function"))
        ),
        metrics.make_scorer(
            metrics.brier_score_loss, response_method="predict_proba", greater_is_better=False, **label
        ),
        metrics.make_scorer(metrics.hinge_loss, response_method="decision_function", greater_is_better=False),
        metrics.make_scorer(metrics.roc_auc_score, response_method=["predict_log_proba"]),
    ]
    assert_all_agree(CLASSIFIERS[kind]().fit(X, y), X, y, scorers, fewest=4)


def test_permuted_importances_have_scikit_learns_sign_and_size():
    X, y = labelled(LABELS["text"], 2000)
    model = LogisticRegression().fit(X, y)
    scorer = metrics.make_scorer(
        metrics.average_precision_score, response_method="predict_proba", pos_label="churn"
    )
    expected = permutation_importance(model, X, y, scoring=scorer, random_state=0).importances_mean
    assert measure(model, X, y, metric=scorer).table["importance"].to_numpy() == pytest.approx(
        expected, abs=0.02
    )


@pytest.mark.parametrize(("option", "positive"), [(None, "ok"), ("fraud", "fraud"), ("FRAUD", "fraud")])
def test_the_positive_class_is_stated_and_can_be_chosen(option, positive):
    X, y = labelled(["fraud", "ok"])
    model = LogisticRegression().fit(X, y)
    result = measure(model, X, y, metric="recall", pos_label=option)
    assert result.scores.score == pytest.approx(metrics.recall_score(y, model.predict(X), pos_label=positive))
    assert any(f"the positive class is '{positive}'" in note for note in result.notes)
    assert result.settings.metric == ("recall" if positive == "ok" else "recall(pos_label=fraud)")


@pytest.mark.parametrize(
    ("labels", "metric", "message"),
    [
        (["fraud", "ok"], "recall", "the model's classes are 'fraud' and 'ok'"),
        (["a", "b", "c"], "f1_macro", "one of two classes"),
        (["a", "b"], lambda truth, predicted: (truth == predicted).mean(), "no pos_label parameter"),
    ],
)
def test_a_positive_class_that_cannot_be_followed_is_refused(labels, metric, message):
    X, y = labelled(labels)
    with pytest.raises(InputError, match=message):
        measure(LogisticRegression().fit(X, y), X, y, metric=metric, pos_label="a")


def concordance(signed_times, risk):
    """A negative time is censored. The higher risk should end first."""
    times = np.abs(signed_times)
    comparable = (signed_times > 0)[:, np.newaxis] & (times[:, np.newaxis] < times)
    return (comparable & (risk[:, np.newaxis] > risk)).sum() / comparable.sum()


def test_a_scorer_keeps_its_declared_direction_where_predictions_are_not_on_the_labels_scale():
    X, signal = table()
    y = np.exp(-signal) * np.where(np.arange(len(X)) % 4, 1, -1)
    model, scorer = Ridge().fit(X, signal), metrics.make_scorer(concordance, greater_is_better=True)
    result = measure(model, X, y, metric=scorer)
    expected = permutation_importance(model, X, y, scoring=scorer, random_state=0).importances_mean
    assert result.table["importance"].to_numpy() == pytest.approx(expected, abs=0.03)
    assert result.table["share"].to_numpy() == pytest.approx([80, 20], abs=6)
    assert result.scores.loss == pytest.approx(1 - scorer(model, X, y))
    assert "weak_model" not in [finding.kind for finding in result.findings]


@pytest.mark.parametrize(
    "metric",
    [
        "roc_auc_ovo",
        metrics.make_scorer(metrics.roc_auc_score, response_method="predict_proba", multi_class="ovo"),
    ],
)
def test_a_metric_is_not_given_weights_that_it_refuses(metric):
    X, signal = table(20_000)
    y = np.searchsorted(np.quantile(signal, [0.5, 0.995]), signal)
    model = LogisticRegression().fit(X, y)
    result = measure(model, X, y, metric=metric, repeats=1, curves=False)
    assert result.scores.score == pytest.approx(metrics.get_scorer("roc_auc_ovo")(model, X, y), abs=0.015)
    assert (result.table[["importance", "share"]] > 0).all(axis=None)
