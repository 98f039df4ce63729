"""A small made-up table, and a model of it that is quick to measure."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from sensiflow import measure


def customers(seed, rows=1000):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "income": random.normal(50, 10, rows),
            "age": random.normal(40, 10, rows),
            "tenure": random.exponential(10, rows),
            "bonus": np.where(random.random(rows) < 0.1, random.uniform(100, 900, rows), 0),
            "region": random.choice(["north", "south", "east", "west"], rows),
            "unused": random.normal(size=rows),
        }
    )


def spend(X):
    bonus, north = X["bonus"] > 0, X["region"].isin(["north", "NORTH", "east", "EAST"])
    return X["income"].fillna(50) + 0.8 * X["age"] + 0.5 * X["tenure"] + 15 * bonus + 10 * north


def run(X, y=None, model=spend, **options):
    return measure(model, X, y, workers=1, curves=False, **options)


def labelled(seed, rows=1000):
    X = customers(seed, rows).drop(columns=["region", "bonus"])
    noise = np.random.default_rng([seed, 1]).normal(0, 10, rows)
    return X, X["income"] + 0.8 * X["age"] + 0.5 * X["tenure"] + noise


def trained(X, y):
    return LinearRegression().fit(X, y)
