import numpy as np
import pytest

from sensiflow import Settings, measure
from sensiflow.data.checks import admit
from sensiflow.engine.chain import Chain

LEADERS = np.linspace(3, 1, 10)


@pytest.fixture(scope="module")
def wide():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 600))
    X[:, 599] = np.arange(5000) % 250 == 0
    slopes = np.concatenate([LEADERS, rng.uniform(0, 0.3, 589), [40]])
    return lambda X: X @ slopes, X


def test_a_rare_strong_flag_is_refined_for_an_eighth_of_the_work(wide):
    result = measure(*wide, top=10, curves=False)
    assert (result.table["stage"][["x599", *(f"x{column}" for column in range(9))]] == 2).all()
    assert result.plan.predicted_rows < 599 * 5 * 5000 / 8


def test_a_feature_left_at_stage_one_has_a_wider_interval(wide):
    options = {"features": range(100), "rows": 2000, "curves": False}
    screened, full = measure(*wide, top=5, **options).table, measure(*wide, top=None, **options).table
    assert (full["stage"] == 2).all()
    first, second = (screened.index[screened["stage"] == stage] for stage in (1, 2))
    assert len(first) > 80
    assert (screened["sensitivity_se"][first] > 1.5 * full["sensitivity_se"][first]).all()
    assert screened["sensitivity"][second].to_numpy() == pytest.approx(full["sensitivity"][second])


def test_an_effect_confined_to_a_tail_is_refined(normal):
    def model(X):
        return X.iloc[:, :10] @ LEADERS + 40 * (X["x59"] > 2.6)

    X = normal(3000, 60)
    assert all(
        measure(model, X, top=10, seed=seed, curves=False).table.at["x59", "stage"] == 2 for seed in range(5)
    )


def test_every_feature_is_refined_where_screening_would_save_nothing(normal):
    assert (measure(lambda X: X["x0"], normal(2000, 22)).table["stage"] == 2).all()


def test_what_a_baseline_refined_is_refined_again_and_nothing_more(wide):
    settings = Settings(top=5, rows=2000, features=range(100), curves=False)

    def refined(keep):
        table = Chain().measure(*admit(*wide, settings=settings), settings, keep=keep)[0].table
        return set(table.index[table["stage"] == 2])

    first = refined(())
    assert refined(first | {"x77"}) == first | {"x77"}
