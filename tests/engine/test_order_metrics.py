"""NDCG and concordance against their definitions, on rows with ties, weights and gaps."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score

from sensiflow.engine.metrics.concordance import Concordance
from sensiflow.engine.metrics.ndcg import Ndcg

seeded = settings(max_examples=40, derandomize=True, deadline=None)
seeds = st.integers(0, 10**6)


def loss(metric, truth, scores, weight):
    found = metric.loss(truth, scores.reshape(1, 1, 1, -1), weight / weight.sum())
    return found.value.item(), found.influence.ravel()


def assert_influence_is_the_derivative(metric, truth, scores, weight):
    weight = weight / weight.sum()
    value, influence = loss(metric, truth, scores, weight)
    for row in np.flatnonzero(weight)[:5]:
        nudged = loss(metric, truth, scores, weight + 1e-7 * (np.arange(len(weight)) == row))[0]
        assert (nudged - value) / 1e-7 == pytest.approx(influence[row] - influence @ weight, abs=1e-4)


@seeded
@given(seeds, st.sampled_from([None, 1, 3]))
def test_ndcg_is_scikit_learns_within_each_query(seed, top):
    random = np.random.default_rng(seed)
    query, gain, scores = (random.integers(0, most, 40) * 1.0 for most in (6, 3, 5))
    counts = random.uniform(1, 3, 6)
    weight = counts[query.astype(int)] * (random.random(40) < 0.9)
    lost = {}
    for each in np.unique(query[weight > 0]).astype(int):
        rows = (query == each) & (weight > 0)
        can_go_wrong = rows.sum() > 1 and gain[rows].any()
        lost[each] = 1 - ndcg_score([gain[rows]], [scores[rows]], k=top) if can_go_wrong else 0
    metric, truth = Ndcg(name="ndcg", reads="value", top=top), np.array([gain, query])
    expected = np.average(list(lost.values()), weights=counts[list(lost)])
    assert loss(metric, truth, scores, weight)[0] == pytest.approx(expected)
    assert_influence_is_the_derivative(metric, truth, scores, weight)


@seeded
@given(seeds)
def test_concordance_counts_every_pair(seed):
    random = np.random.default_rng(seed)
    time, risk, weight = (random.integers(0, most, 30) * 1.0 for most in (8, 6, 4))
    seen = random.random(30) < 0.7
    first = seen[:, None] & ((time[:, None] < time) | ((time[:, None] == time) & ~seen))
    pairs, right = first * np.outer(weight, weight), (np.sign(risk[:, None] - risk) + 1) / 2
    metric, truth = Concordance(name="concordance", reads="value"), np.array([time, seen])
    assert loss(metric, truth, risk, weight)[0] == pytest.approx(1 - (pairs * right).sum() / pairs.sum())
    assert_influence_is_the_derivative(metric, truth, risk, weight)
