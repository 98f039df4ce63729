"""A made-up shop whose orders follow the weather and the week, and a monitor of a model of them."""

from datetime import timedelta

import numpy as np
import pandas as pd
from made_results import START

import sensiflow

STORES = ["north", "south", "east", "west"]


def orders(day, rows=600):
    """The stores and the tills are no inputs of the model."""
    random = np.random.default_rng([day + 1000, 7])
    hour = random.integers(0, 24, rows)
    weather = 10 * np.sin(2 * np.pi * day / 365) + random.normal(0, 1.5)
    income = random.lognormal(3.8, 0.3, rows)
    return pd.DataFrame(
        {
            "income": income,
            "basket": (income / 5 + random.normal(0, 1.5, rows)).round(1),
            "heat": (12 + weather + 4 * np.sin((hour - 9) * np.pi / 12) + random.normal(0, 1, rows)).round(1),
            "hour": hour,
            "member": random.random(rows) < 0.4,
            "plan": random.choice(["basic", "plus", "gold"], rows, p=[0.6, 0.3, 0.1]),
            "store": random.choice(STORES, rows),
            "till": random.integers(1, 6, rows),
        }
    )


class Spend:
    feature_names_in_ = np.array(["income", "basket", "heat", "hour", "member", "plan"])

    def predict(self, X):
        plan = X["plan"].map({"basic": 0, "plus": 10, "gold": 25}).astype(float).fillna(0)
        numbers = X[["income", "basket", "heat", "hour", "member"]].astype(float).fillna(0)
        return numbers.to_numpy() @ [1, 3, 3, 1, 16] + plan.to_numpy()


class Shop:
    def __init__(self, db, model=None, **options):
        self.db, self.model, self.options = str(db), model or Spend(), options

    def audit(self, day, X=None, days=1):
        start = START + timedelta(days=day)
        window = {"start": start, "end": start + timedelta(days=days)}
        X = orders(day) if X is None else X
        return sensiflow.audit(
            self.model, X, name="shop", db=self.db, workers=1, curves=False, **window, **self.options
        )


def told(*runs):
    return [f"{alert.topic}.{alert.kind}" for done in runs for alert in done.alerts]
