import os
from pathlib import Path

import pytest
import sqlalchemy
from flows.harness import FEATURES, customers, files_holding, saved, task_states
from prefect.logging.handlers import APILogHandler
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from store.backends import postgres  # noqa: F401

from sensiflow import History

CELL = "markedcell"


@pytest.fixture
def database(postgres):  # noqa: F811
    yield (url := postgres.new_url())
    postgres.drop(url)


def test_identifiers_free_text_and_the_historys_password_appear_nowhere(run, prefect, database, caplog):
    table = customers(300)
    table["customer"] = [f"{CELL}-{row}" for row in table.index]
    table["remark"] = [
        f"{'leaving' if left else 'glad'}, says {CELL}{row}" for row, left in table["left"].items()
    ]
    columns = make_column_transformer(
        (OneHotEncoder(), ["customer"]), (CountVectorizer(), "remark"), ("passthrough", FEATURES)
    )
    saved(
        "model.joblib",
        make_pipeline(columns, LogisticRegression()).fit(table.drop(columns="left"), table["left"]),
    )
    saved("test.csv", table), saved("new.csv", table.assign(customer=table["customer"] + "-new"))
    saved("shifted.csv", table.assign(fee=table["customer"]))
    Path("out").mkdir()
    options = f"--name private --target left --repeats 2 --unattended --db {database}"

    endings = [
        run(f"audit model.joblib new.csv {options} --new-categories"),
        run(f"audit model.joblib shifted.csv {options}"),
        run(f"audit model.joblib test.csv {options} --report out/audit.html"),
        run(f"gate model.joblib test.csv {options} --report out/gate.html --json"),
        run(f"history private --db {database} --out out/history.json"),
    ]
    APILogHandler().flush()
    task_states(prefect, "publish")

    assert [each.status for each in endings] == [2, 2, 0, 0, 0]
    assert "remark" in endings[2].out.splitlines()[1] and len(list(Path("out").iterdir())) == 3
    with History(database).database.reading() as connection:
        tables = sqlalchemy.MetaData()
        tables.reflect(connection)
        stored = str([connection.execute(each.select()).all() for each in tables.sorted_tables])
    assert "remark" in stored
    for marker in (CELL, sqlalchemy.make_url(database).password):
        assert marker not in f"{stored} {endings} {caplog.text}"
        assert files_holding(marker, "out", "home", os.environ["PREFECT_HOME"]) == []
