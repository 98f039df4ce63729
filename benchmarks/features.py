"""Time each feature of `measure` on a small table, a usual one and one ten times as long.

    python benchmarks/features.py [--only NAME]

Where scikit-learn has the same feature, it runs on the same rows and repeats, and the ratio is its time over
ours. Screening and subsampling are off. The tables are generated, with 20 columns.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import sensiflow

SIZES = (200, 2000, 20_000)
TRAINING = 2000


def numbers(classes=2):
    X, y = make_classification(TRAINING + SIZES[-1], 20, n_informative=10, n_classes=classes, random_state=0)
    return pd.DataFrame(X).add_prefix("x"), y


def text():
    X, y = numbers()
    words = np.random.default_rng(0).integers(0, 3000, (len(y), 12)) + 100 * y[:, None]
    return X.assign(x0=[" ".join(f"w{word}" for word in row) for row in words]), y


def mostly_zeros():
    X, y = numbers()
    return sparse.csr_matrix(X.where(X > 2, 0).to_numpy()), y


def forest():
    return RandomForestClassifier(50, min_samples_leaf=3, random_state=0)


def bag_of_words():
    return make_pipeline(
        make_column_transformer((TfidfVectorizer(), "x0"), remainder="passthrough"), LogisticRegression()
    )


def own_metric(truth, predicted):
    return np.mean(truth == predicted)


def own_error(truth, predicted):
    return np.mean(np.abs(truth - predicted))


def many_classes():
    return numbers(50)


def neighbours():
    return KNeighborsClassifier(algorithm="brute")


@cache
def fitted(data, model):
    X, y = data()
    return model().fit(X[:TRAINING], y[:TRAINING]), X[TRAINING:], y[TRAINING:]


@dataclass(frozen=True)
class Case:
    options: dict[str, Any] = field(default_factory=dict)
    data: Callable[[], Any] = numbers
    model: Callable[[], Any] = forest
    has_peer: bool = True
    weighted: bool = False

    def seconds(self, rows):
        """Ours, and scikit-learn's or None."""
        model, X, y = fitted(self.data, self.model)
        X, y = X[:rows], y[:rows]
        weight = np.linspace(1, 3, rows) if self.weighted else None
        options = {"metric": "accuracy", "curves": False, "rows": None, "top": None} | self.options
        scoring = make_scorer(options["metric"]) if callable(options["metric"]) else options["metric"]

        def peer():
            found = permutation_importance(model, X, y, scoring=scoring, sample_weight=weight, random_state=0)
            for column in np.argsort(-found.importances_mean)[: 10 * options["curves"]]:
                partial_dependence(model, X[:200], [column], grid_resolution=20, method="brute", kind="both")

        ours = best_of(lambda: sensiflow.measure(model, X, y, sample_weight=weight, **options))
        return ours, best_of(peer) if self.has_peer else None


CASES = {
    "`permute`": Case(),
    **{
        f"`{name}`": Case({"perturbation": name}, has_peer=False)
        for name in ("uniform", "missing", "conditional")
    },
    "AUC": Case({"metric": "roc_auc"}),
    "AUC, logistic model": Case({"metric": "roc_auc"}, model=LogisticRegression),
    "Macro recall": Case({"metric": "recall_macro"}),
    "Log loss": Case({"metric": "neg_log_loss"}),
    "The user's own metric": Case({"metric": own_metric}),
    "The same, logistic model": Case({"metric": own_metric}, model=LogisticRegression),
    "The same, of a linear model's numbers": Case({"metric": own_error}, model=LinearRegression),
    "A scorer that we only call, logistic model": Case(
        {"metric": "adjusted_rand_score"}, model=LogisticRegression
    ),
    "Weights": Case(weighted=True),
    '`groups="auto"`': Case({"groups": "auto"}, has_peer=False),
    "Curves": Case({"curves": True}),
    "50 classes": Case(data=many_classes),
    "Sparse": Case(data=mostly_zeros, has_peer=False),
    "A text column": Case(data=text, model=bag_of_words),
    "Nearest neighbours": Case(model=neighbours),
    "Black box (nearest neighbours)": Case({"fast": False}, model=neighbours),
}


def best_of(call):
    times = []
    while len(times) < 5 and sum(times) < 1:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a part of a feature's name")
    only = parser.parse_args().only.lower()
    warnings.simplefilter("ignore")
    model, X, _ = fitted(numbers, forest)
    sensiflow.measure(model, X[:50], fast="always")  # loads the compiled kernels
    print("| Feature |", " | ".join(f"{rows:,} rows" for rows in SIZES), "| Growth |\n|---|--:|--:|--:|--:|")
    for name, case in CASES.items():
        if only in name.lower():
            times = [case.seconds(rows) for rows in SIZES]
            cells = (f"{ours:.3f} s" + (f" ({peer / ours:.1f}x)" if peer else "") for ours, peer in times)
            print(f"| {name} | {' | '.join(cells)} | {times[-1][0] / times[-2][0]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
