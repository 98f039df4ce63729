"""The demo's made-up customers, and its models of who will leave."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OrdinalEncoder

FEATURES = [
    "tenure",
    "monthly_fee",
    "support_calls",
    "contract",
    "usage_hours",
    "age",
    "late_payments",
    "region",
]
LEAK = "exit_survey"


def customers(rows: int, seed: int) -> pd.DataFrame:
    draw = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "tenure": draw.integers(1, 73, rows),
            "monthly_fee": draw.normal(60, 18, rows).clip(10).round(2),
            "support_calls": draw.poisson(1.6, rows),
            "contract": draw.choice(["monthly", "one year", "two years"], rows, p=[0.5, 0.3, 0.2]),
            "usage_hours": draw.gamma(4, 6, rows).round(1),
            "age": draw.integers(18, 85, rows),
            "late_payments": draw.poisson(0.4, rows),
            "region": draw.choice(["north", "east", "south", "west"], rows),
        }
    )
    urge = (
        -0.045 * (table["tenure"] - 36)
        + 0.04 * (table["monthly_fee"] - 60)
        + 0.6 * (table["support_calls"] - 1.6)
        + table["contract"].map({"monthly": 0.6, "one year": -0.3, "two years": -1.0})
        - 0.035 * (table["usage_hours"] - 24)
        + 0.45 * table["late_payments"]
    )
    left = urge + draw.logistic(size=rows) > 1
    # Only those who have left are sent the survey, so no model may use it.
    return table.assign(**{LEAK: (left & (draw.random(rows) < 0.98)).astype(int)}, churned=left.astype(int))


def month_of_customers(month: pd.Timestamp, rows: int) -> pd.DataFrame:
    days = np.arange(rows) * month.days_in_month // rows
    return customers(rows, seed=month.month).assign(day=month + pd.to_timedelta(days, "D"))


def trained(seed: int, features: list[str] = FEATURES) -> Pipeline:
    table = customers(4000, 100 + seed)
    encoder = make_column_transformer((OrdinalEncoder(), ["contract", "region"]), remainder="passthrough")
    forest = RandomForestClassifier(40, min_samples_leaf=15, max_features=0.5, random_state=seed)
    return make_pipeline(encoder, forest).fit(table[features], table["churned"])
