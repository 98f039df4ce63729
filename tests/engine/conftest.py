import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def normal(rng):
    """`normal(rows, columns)`: a frame of independent standard normal columns x0, x1..."""
    return lambda rows, columns: pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")


@pytest.fixture
def mixed(rng):
    rows = 400
    return pd.DataFrame(
        {
            "number": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows)),
            "count": rng.integers(0, 5, rows),
            "text": rng.choice(["red", "green", "blue"], rows, p=[0.6, 0.3, 0.1]),
            "object": pd.Series(rng.choice(np.array(["a", "b", None]), rows), dtype=object),
            "category": pd.Categorical(
                rng.choice(["low", "high"], rows), ["low", "mid", "high"], ordered=True
            ),
            "flag": rng.random(rows) < 0.3,
            "nullable": pd.array(rng.choice(np.array([1, 2, 7, None]), rows), "Int64"),
            "arrow": pd.array(rng.normal(size=rows), "float64[pyarrow]"),
            "time": pd.Timestamp("2024-01-01", tz="Europe/Oslo")
            + pd.to_timedelta(rng.integers(0, 99, rows), "D"),
        }
    )
