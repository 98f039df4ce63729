import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from flows.harness import FEATURES, customers, saved, trained
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from sensiflow import explain


def test_the_command_gives_the_functions_reasons_and_stores_nothing(run):
    saved("train.csv", customers(seed=1))
    expected = explain(trained(), customers(), customers(seed=1), groups={"use": ["fee", "calls"]}, outcome=0)

    given = run(
        "explain model.joblib test.csv --background train.csv --groups use=fee,calls --outcome 0 --json"
    ).json

    assert (given["method"], given["scale"], given["outcome"]) == ("exact", "log-odds", 0)
    assert given["base"] == pytest.approx(expected.base)
    values = pd.DataFrame(
        [{each["feature"]: each["value"] for each in row["reasons"]} for row in given["rows"]]
    )
    np.testing.assert_allclose(values[expected.values.columns], expected.values, atol=1e-12)
    assert not Path("home").exists()


def test_a_row_is_chosen_by_its_id_and_its_leading_reasons_are_printed(run):
    table = customers().assign(id=[f"c{at}\x1b[2J" if at == 7 else f"c{at}" for at in range(600)])
    table.loc[7, FEATURES] = [0.25, -9, 0, 0]
    table.to_csv("german.csv", sep=";", decimal=",", index=False)

    ending = run("explain model.joblib german.csv --background test.csv --unit id --top 1 --row", "c7\x1b[2J")

    heading, first, rest = ending.out.splitlines()[2:5]
    assert heading.startswith(r"Row c7\x1b[2J: -")
    assert first.endswith("fee = -9")
    assert rest.endswith("3 other features")


def test_a_file_of_reasons_adds_up_and_holds_no_formula(run):
    table = pd.DataFrame({"=name": ["=1+1", "@x", "plain"] * 4, "value": -np.arange(12.0)})
    front = make_column_transformer((OneHotEncoder(), ["=name"]), remainder="passthrough")
    model = make_pipeline(front, LinearRegression()).fit(table, np.arange(12) % 3 + table["value"])
    saved("words.joblib", model), saved("words.csv", table.assign(id=[f"+c{at}" for at in range(12)]))

    line = "explain words.joblib words.csv --background words.csv --unit id --out"
    endings = [run(line, f"out.{kind}") for kind in ("csv", "json")]

    assert [(each.status, "Row" in each.out) for each in endings] == [(0, False)] * 2
    written = pd.read_csv("out.csv").groupby("row", sort=False)
    np.testing.assert_allclose(
        written["value"].sum() + written["base"].first(), model.predict(table), atol=1e-9
    )
    lines = csv.reader(Path("out.csv").read_text().splitlines(), quoting=csv.QUOTE_NONNUMERIC)
    cells = {cell for line in lines for cell in line}
    assert {"'=name", "'=1+1", "'@x", "'+c0", -11.0} <= cells
    assert json.loads(Path("out.json").read_text())["rows"][0]["row"] == "+c0"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--row 600", "a position from 0 to 599"),
        ("--out reasons.xlsx", "must end in .csv or .json"),
        ("--out nowhere/reasons.csv", "its folder does not exist"),
        ("--out test.csv", "would replace"),
        ("--top 0", "at least 1"),
        ("--outcome maybe", "classes are '0' and '1'"),
    ],
)
def test_a_bad_option_is_named(run, options, message):
    ending = run(f"explain model.joblib test.csv --background test.csv {options}")

    assert ending.status == 2
    assert message in ending.err
