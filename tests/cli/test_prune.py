from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

PRUNE = "prune rent.joblib old.csv new.csv --target rent"


@pytest.fixture
def flats(run):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(600, 4)), columns=["floor", "area", "age", "door"])
    X["town"] = random.choice(["Ely", "Rye"], 600)
    table = X.assign(rent=3 * X["area"] + 2 * (X["town"] == "Ely") + random.normal(0, 0.3, 600))
    encoder = make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough")
    joblib.dump(make_pipeline(encoder, Ridge()).fit(X[:400], table["rent"][:400]), "rent.joblib")
    table[:400].to_csv("old.csv", index=False), table[400:].to_csv("new.csv", index=False)
    return table


def test_the_saved_model_can_be_measured_on_the_same_table(run, flats):
    done = run(f"{PRUNE} --out small.joblib --keep door,area")
    assert done.status == 0 and "keeps 3 of 5 columns" in done.out and "Kept: area, door, town" in done.out
    measured = run("measure small.joblib new.csv --target rent --json").json
    assert [each["feature"] for each in measured["features"]] == ["area", "town", "door"]


def test_no_file_is_written_over(run, flats):
    before = Path("rent.joblib").read_bytes()
    done = run(f"{PRUNE} --out rent.joblib")
    assert done.status == 2 and "rent.joblib exists" in done.err
    assert Path("rent.joblib").read_bytes() == before


def test_labels_in_files_of_their_own(run, flats):
    for name, rows in {"old": flats[:400], "new": flats[400:]}.items():
        rows.drop(columns="rent").to_csv(f"{name}.csv", index=False)
        rows["rent"].to_csv(f"{name}.txt", index=False, header=False)
    command = "prune rent.joblib old.csv new.csv --json --rows all --labels old.txt"
    assert "--test-labels" in run(command).err
    found = run(f"{command} --test-labels new.txt").json
    assert (found["kept"], found["test_rows"]) == (["area", "town"], 200)
    assert found["change"]["low"] < found["change"]["value"] < found["change"]["high"]
    assert found["steps"][0]["features"] == 5


def test_a_worse_model_ends_with_the_status_of_a_stop(run, flats):
    far = flats[400:].assign(age=lambda table: 1000 * table["age"])
    far["rent"] += joblib.load("rent.joblib").predict(far) - joblib.load("rent.joblib").predict(flats[400:])
    far.to_csv("new.csv", index=False)
    done = run(PRUNE)
    assert done.status == 3 and "is worse than the original" in done.out
