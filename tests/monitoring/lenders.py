"""Made-up loans, and models of their default whose flaws are known."""

from dataclasses import dataclass, field
from datetime import timedelta

import numpy as np
import pandas as pd
from made_results import START
from scipy.special import expit

import sensiflow

TRUE = {"debt": 1.5, "income": -1.0, "age": 0.6, "noise": 0.0}


def loans(seed, rows=2000, truth=TRUE):
    random = np.random.default_rng([seed, 15])
    X = pd.DataFrame(random.normal(size=(rows, 4)), columns=list(TRUE))
    defaulted = random.random(rows) < expit(X @ pd.Series(truth) - 0.5)
    return X.assign(region=random.choice(["north", "south", "east", "west"], rows), defaulted=defaulted * 1)


@dataclass
class Scorecard:
    """The true model, but for what it is given."""

    weights: dict = field(default_factory=dict)
    offset: float = 0.0
    blind_in: str | None = None
    threshold: float = 0.5
    classes_ = np.array([0, 1])
    feature_names_in_ = np.array([*TRUE, "region"])

    def predict_proba(self, X):
        margin = X[list(TRUE)].to_numpy(float) @ list((TRUE | self.weights).values())
        risk = expit(np.where(X["region"] == self.blind_in, 0, margin) - 0.5 + self.offset)
        return np.column_stack([1 - risk, risk])

    def predict(self, X):
        return (self.predict_proba(X)[:, 1] > self.threshold) * 1


class Lender:
    def __init__(self, db):
        self.db = str(db)
        self.options = {"name": "loans", "db": self.db, "workers": 1, "curves": False}

    def audit(self, day, model=None, table=None, labels=True, **options):
        start = START + timedelta(days=day)
        window = {"start": start, "end": start + timedelta(days=1), "repeats": 2}
        rows = _rows(loans(day) if table is None else table, labels)
        return sensiflow.audit(model or Scorecard(), *rows, **window | self.options | options)

    def gate(self, model, old=None, table=None, labels=True, **options):
        rows = _rows(loans(1000, 4000) if table is None else table, labels)
        return sensiflow.gate(model, *rows, baseline_model=old, **self.options | options)


def _rows(table, labels):
    return table.drop(columns="defaulted"), table["defaulted"] if labels else None
