"""Small tables and fitted models of every kind that a route serves, and the comparison with the black box."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from sensiflow import measure

ROWS = 240
NUMBERS = ["a", "b", "count", "flag", "noise"]


@cache
def table(kind, seed=0):
    """`plain` holds numbers, `nan` adds missing ones, and `categories` and `text` add two columns to those."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "a": rng.normal(size=ROWS),
            "b": rng.normal(size=ROWS).round(1),
            "count": rng.poisson(1.5, ROWS),
            "flag": rng.integers(0, 2, ROWS),
            "noise": rng.normal(size=ROWS),
        }
    )
    signal = X["a"] + X["b"] * X["flag"] + 0.5 * X["count"] + 0.3 * rng.normal(size=ROWS)
    if kind != "plain":
        gaps = rng.random((2, ROWS)) < 0.15
        X["a"], X["b"], signal = X["a"].mask(gaps[0]), X["b"].mask(gaps[1]), signal + 2 * gaps[0]
    if kind in ("categories", "text"):
        town, size = rng.choice(list("pqrstuv"), ROWS), rng.choice([5, 70, 300], ROWS)
        signal = signal + 2 * np.isin(town, list("qsv")) + (size == 70)
        X.insert(1, "town", pd.Series(town).mask(rng.random(ROWS) < 0.1))
        X["size"] = size
        X = X.astype({"town": "category", "size": "category"}) if kind == "categories" else X
    signal = signal.to_numpy()
    labels = {
        "value": signal,
        "positive": np.exp(signal / 3),
        "values": np.column_stack([signal, signal * X["flag"]]),
        "two": (signal > np.median(signal)).astype(int),
        "three": np.searchsorted(np.quantile(signal, [0.3, 0.7]), signal),
    }
    return X, labels


def fitted(model, kind, target, **options):
    """The model, with rows that it has not seen and their labels."""
    X, labels = table(kind)
    with warnings.catch_warnings(action="ignore"):
        model = model.fit(X, labels[target], **options)
    X, labels = table(kind, seed=1)
    return model, X, labels[target]


def settings(classifies):
    """Every perturbation, with and without groups, screening and curves, on either side of eight draws."""
    perturbations = st.sampled_from(
        [{"perturbation": name} for name in ("permute", "uniform", "conditional", "missing")]
        + [{"perturbation": "missing", "fill": "zero"}]
    )
    others = st.fixed_dictionaries(
        {
            "repeats": st.sampled_from([2, 1, 11]),
            "seed": st.integers(0, 99),
            "groups": st.sampled_from(
                [None, {"ab": ["a", "b"]}, {"x": ["a", "flag"], "y": ["a", "b", "count"]}]
            ),
            "metric": st.sampled_from([None, "accuracy" if classifies else "neg_mean_absolute_error"]),
            "top": st.sampled_from([None, 1]),
            "screen_rows": st.just(20),
            "curves": st.booleans(),
        }
    )
    return st.builds(lambda first, second: first | second, perturbations, others)


def assert_same(model, X, y, route, digits=1e-7, **options):
    """The route runs, and gives the black box's numbers."""
    fast, slow = (measure(model, X, y, fast=each, **options) for each in ("always", False))
    assert (fast.plan.route, slow.plan.route) == (route, "black box"), fast.plan.reason
    columns = [name for name in slow.table if name.startswith(("sensitivity", "importance", "stage"))]
    found = fast.table.loc[slow.table.index, columns]
    np.testing.assert_allclose(found, slow.table[columns], rtol=digits, atol=digits)
    assert list(found.index[found["sensitivity"] == 0]) == list(found.index[slow.table["sensitivity"] == 0])
    for name, curve in slow.curves.items():
        means = ([line.mean for line in each.lines] for each in (fast.curves[name], curve))
        np.testing.assert_allclose(*means, rtol=digits, atol=digits)
    return fast
