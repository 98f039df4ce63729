"""A small table of customers, and models that are trained on it as users would."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from sensiflow.data.read import read_dataset
from sensiflow.options.reading import ReadOptions
from sensiflow.options.settings import Settings

FEATURES = ["age", "income", "city", "member"]


def customers(rows=60, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": random.integers(18, 80, rows),
            "income": random.integers(-8000, 20000, rows) / 4,
            "city": random.choice(["Paris", "Köln", "New York"], rows),
            "member": random.random(rows) < 0.5,
        }
    )
    score = (table.age - 50) / 10 + table.income / 2000 + 2 * (table.city == "Paris") - 1
    return table.assign(churn=np.where(score + random.normal(size=rows) > 0, "left", "stayed"))


def pipeline(table, last=None, target="churn", features=FEATURES):
    X = table[features]
    words = list(X.select_dtypes(exclude=["number", "bool"]))
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), words),
        (make_pipeline(SimpleImputer(), StandardScaler()), [name for name in X if name not in words]),
    )
    return make_pipeline(columns, LogisticRegression() if last is None else last).fit(X, table[target])


def anything(X):
    return np.zeros(len(X))


def read(location, model=anything, window=None, rows=5000, seed=0, **options):
    return read_dataset(location, model, ReadOptions(**options), Settings(rows=rows, seed=seed), window)[1]


def write(folder, text, name="table.csv", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def said(dataset, words):
    return any(words in note for note in dataset.notes)
