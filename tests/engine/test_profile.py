import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sensiflow import Settings
from sensiflow.data.checks import admit
from sensiflow.drift.compare import compare
from sensiflow.engine.analyses.profile import profile
from sensiflow.engine.chain import Chain
from sensiflow.engine.columns.grid import grid_of

pytestmark = pytest.mark.quick


def profiled(X, unit=None):
    def model(X):
        return sum(pd.factorize(X[name], sort=True)[0] for name in X) + 0.5

    options = Settings(
        workers=1, curves=False, repeats=1, perturbation="missing", metric="neg_mean_squared_error"
    )
    result, job = Chain().measure(*admit(model, X, unit=unit, settings=options), options)
    return type(result)(**vars(result) | {"profile": profile(job, result)})


@given(st.floats(1e-4, 1e4), st.floats(0.05, 0.95), st.integers(0, 99))
def test_a_grid_is_found_whatever_its_step_and_wherever_it_stands(step, phase, seed):
    numbers = (np.random.default_rng(seed).integers(-100, 100, 300) + phase) * step
    assert grid_of(numbers) == pytest.approx((step, phase), rel=1e-5, abs=1e-3)


@given(st.integers(0, 999))
def test_numbers_without_a_grid_have_none(seed):
    assert grid_of(np.random.default_rng(seed).normal(size=300)) == (None, None)


def test_segments_have_the_figures_that_a_group_by_gives():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"city": random.choice(["a", "b", "c"], 900), "price": random.normal(size=900)})
    X.loc[(X["city"] == "b") & (X.index % 2 == 0), "price"] = np.nan
    found = profiled(X).profile
    by_city = X["price"].isna().groupby(X["city"])
    assert [each[:2] for each in found.segments] == [("city", name) for name in "abc"]
    assert [each[2] for each in found.segments] == pytest.approx(by_city.size() / 900, abs=1e-4)
    assert found.sketches["price"].by_segment["missing"] == pytest.approx(100 * by_city.mean(), abs=0.5)


def test_nothing_rests_on_fewer_than_ten_units():
    unit = np.arange(600) // 5
    X = pd.DataFrame({"city": np.where(unit < 9, "Secret", np.where(unit % 2, "a", "b"))})
    X = X.assign(debt=np.where(unit < 9, 4711.0, 0), age=np.random.default_rng(0).normal(size=600))
    found = profiled(X, unit).profile
    assert "Secret" not in repr(found) and "4711" not in repr(found)
    assert {column for column, _ in found.axes} == {"city", "age"}
    assert [each[:2] for each in found.segments] == [("city", "a"), ("city", "b")]


COLUMNS = {
    "constant": lambda random, n: np.full(n, 3.0),
    "empty": lambda random, n: np.full(n, np.nan),
    "flags": lambda random, n: random.random(n) < 0.3,
    "rare": lambda random, n: np.where(random.random(n) < 0.03, random.exponential(size=n), 0),
    "counts": lambda random, n: random.poisson(2, n),
    "gappy": lambda random, n: np.where(random.random(n) < 0.7, np.nan, random.normal(size=n)),
    "huge": lambda random, n: random.normal(size=n) * 1e200,
    "endless": lambda random, n: np.where(random.random(n) < 0.3, np.inf, random.normal(size=n)),
    "words": lambda random, n: random.choice(["a", "b", "c"], n),
    "ids": lambda random, n: [f"id {each}" for each in random.integers(1e9, size=n)],
    "times": lambda random, n: pd.to_datetime(random.integers(1e5, size=n), unit="m"),
}


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.sampled_from(list(COLUMNS)), st.integers(30, 200)), min_size=2, max_size=5),
    st.booleans(),
)
def test_any_column_may_follow_any_other_and_is_judged_without_an_error(history, dated):
    runs = []
    for seed, (kind, rows) in enumerate(history):
        random = np.random.default_rng(seed)
        X = pd.DataFrame({"odd": COLUMNS[kind](random, rows), "city": COLUMNS["words"](random, rows)})
        runs.append(profiled(X))
    with np.errstate(all="raise", under="ignore"):
        drift = compare(runs[0], runs[-1], ordinary=runs[:-1], dated=dated)
    assert all(0 < fault.rows <= 1 + 1e-9 and "nan" not in fault.sentence for fault in drift.faults)
