"""Writes the files of the manual into the working folder: made-up customers, and models of who will leave."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

FEATURES = ["tenure", "spend", "calls", "age", "logins"]
random = np.random.default_rng(0)


def customers(count, first_id):
    rows = pd.DataFrame(
        {
            "id": first_id + np.arange(count),
            "region": random.choice(["north", "south", "east", "west"], count),
            "tenure": random.integers(1, 72, count),
            "spend": random.normal(60, 15, count).round(2),
            "calls": random.poisson(2, count),
            "age": random.integers(18, 80, count),
            "logins": random.poisson(12, count),
        }
    )
    log_odds = rows[["tenure", "spend", "calls"]] @ [-0.05, 0.06, 0.45] - 3.5
    return rows.assign(churned=(log_odds + random.logistic(size=count) > 0).astype(int))


def trained(rows):
    model = HistGradientBoostingClassifier(max_iter=50, max_depth=3, random_state=0)
    return model.fit(rows[FEATURES], rows["churned"])


train, test = customers(5000, first_id=0), customers(2000, first_id=5000)
train.to_csv("train.csv", index=False)
test.to_csv("test.csv", index=False)

joblib.dump(trained(train), "model.joblib")
joblib.dump(LogisticRegression(max_iter=500).fit(train[FEATURES], train["churned"]), "simpler.joblib")
# A retrain in which a faulty join has shuffled one column.
Path("models").mkdir(exist_ok=True)
joblib.dump(trained(train.assign(tenure=random.permutation(train["tenure"]))), "models/v2.joblib")
# A sound retrain, on other rows.
joblib.dump(trained(train[500:]), "models/v3.joblib")

# Nine weeks in service. In the last, one region stops sending a column.
scored = customers(9 * 7 * 240, first_id=7000)
scored["scored_at"] = pd.date_range("2025-01-06", periods=len(scored), freq="6min")
scored.loc[(scored["scored_at"] >= "2025-03-03") & (scored["region"] == "south"), "spend"] = np.nan
scored.drop(columns="churned").to_parquet("scored.parquet")

# For a schedule: sound rows from two weeks ago until two weeks from now.
live = customers(4 * 7 * 240, first_id=30_000)
live["scored_at"] = pd.date_range(pd.Timestamp.now() - pd.Timedelta(weeks=2), periods=len(live), freq="6min")
live.drop(columns="churned").to_parquet("live.parquet")
pd.concat([scored, live])[["id", "churned"]].to_csv("outcomes.csv", index=False)
