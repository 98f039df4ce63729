import numpy as np
import objective_simulations
import pytest
from simulations import CASES

from sensiflow import measure

QUICK = ("Regression, R²", "AUC", "Households of five, with `unit`", "Exponential features")


@pytest.mark.parametrize(
    "case", [c for c in CASES if c.rows == 300 and c.name in QUICK], ids=lambda case: case.name
)
def test_intervals_hold_the_truth_95_times_in_100(case):
    covered = case.coverage(trials=150, truth_rows=300_000).mean(axis=1)
    assert ((covered >= 0.93) & (covered <= 0.99)).all()


@pytest.mark.parametrize(
    "case", [c for c in CASES if c.rows == 300 and c.spread == "lognormal"], ids=lambda case: case.name
)
def test_intervals_hold_under_heavy_tails(case):
    assert case.coverage(trials=250, truth_rows=1_000_000).mean(axis=1).min() >= 0.92


@pytest.mark.parametrize(
    "case", [c for c in objective_simulations.CASES if c.rows == 300], ids=lambda case: case.name
)
def test_intervals_hold_for_the_metrics_of_other_objectives(case):
    covered = case.coverage(trials=80, truth_rows=200_000).mean(axis=1)
    assert ((covered >= 0.92) & (covered < 1)).all()


def test_copies_of_a_unit_add_no_certainty(normal):
    X = normal(300, 2)
    copies = X.loc[X.index.repeat(8)]

    def error(X, **options):
        return measure(lambda X: X["x0"] + X["x1"], X, repeats=20, **options).table["share_se"].iloc[0]

    assert error(copies, unit=np.asarray(copies.index)) == pytest.approx(error(X), rel=0.2)
    assert error(copies) < error(X) / 2
