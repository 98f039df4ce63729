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
_SUMMER = {5: 1.1, 6: 1.25, 7: 1.4, 8: 1.35, 9: 1.15}


def customers(rows: int, seed: int, usage: float = 1) -> pd.DataFrame:
    draw = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "tenure": draw.integers(1, 73, rows),
            "monthly_fee": draw.normal(60, 18, rows).clip(10).round(2),
            "support_calls": draw.poisson(1.6, rows),
            "contract": draw.choice(["monthly", "one year", "two years"], rows, p=[0.5, 0.3, 0.2]),
            "usage_hours": draw.gamma(4, 6 * usage, rows).round(1),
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
    return table.assign(churned=(urge + draw.logistic(size=rows) > 1).astype(int))


def month_of_customers(month: pd.Timestamp, rows: int) -> pd.DataFrame:
    days = np.arange(rows) * month.days_in_month // rows
    table = customers(rows, seed=month.month, usage=_SUMMER.get(month.month, 1))
    return table.assign(day=month + pd.to_timedelta(days, "D"))


def year_of_customers(rows_a_month: int) -> pd.DataFrame:
    """In September and October, the south's fees arrive in cents."""
    months = pd.date_range("2025-01-01", periods=12, freq="MS")
    table = pd.concat([month_of_customers(month, rows_a_month) for month in months], ignore_index=True)
    table.loc[table["day"].dt.month.isin([9, 10]) & table["region"].eq("south"), "monthly_fee"] *= 100
    return table


def without_leavers(table: pd.DataFrame, region: str) -> pd.DataFrame:
    """As if the region's labels were lost, and filled with "stayed"."""
    return table.assign(churned=table["churned"].where(table["region"] != region, 0))


def trained(table: pd.DataFrame) -> Pipeline:
    encoder = make_column_transformer((OrdinalEncoder(), ["contract", "region"]), remainder="passthrough")
    forest = RandomForestClassifier(40, min_samples_leaf=15, max_features=0.5, random_state=0)
    return make_pipeline(encoder, forest).fit(table[FEATURES], table["churned"])
