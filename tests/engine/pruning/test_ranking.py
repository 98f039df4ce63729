import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sensiflow.engine.pruning.ranking import Trial
from sensiflow.engine.pruning.twins import Twins

FOLDS, FEATURES = 3, 12


@given(st.integers(0, 999), st.integers(2, 7), st.integers(0, FOLDS - 1))
def test_a_fold_keeps_its_own_and_the_pinned_whatever_its_own_rows_labels_say(seed, size, fold):
    random = np.random.default_rng(seed)
    pinned = np.arange(FEATURES) < 2
    held = np.array([[True, True, *(random.permutation(10) < 6)] for _ in range(FOLDS)])
    sensitivity, importance = random.normal(size=(2, FOLDS, FEATURES))
    other = importance.copy()
    other[fold] = random.normal(0, 10, FEATURES)
    one, two = (
        Trial(held, None, [], sensitivity, each, each).cut_to(size, pinned) for each in (importance, other)
    )
    assert (one[fold] == two[fold]).all()
    assert (one.sum(axis=1) == size).all() and one[:, pinned].all() and not (one & ~held).any()


def test_the_best_twin_is_credited_with_what_the_twins_do_together():
    # Two weak features, three twins that each look weaker still, and then the twins as one.
    rises = np.tile([0.2, 0.1, 0.03, 0.05, 0.04, 1.0], (FOLDS, 1))
    twins = [Twins(np.array([2, 3, 4]), np.full((3, 3), 0.99))]
    trial = Trial(np.ones((FOLDS, 5), bool), None, twins, rises, rises, rises)
    assert [np.flatnonzero(each).tolist() for each in trial.cut_to(2, np.zeros(5, bool))] == [[0, 3]] * FOLDS
