import os
from dataclasses import fields
from inspect import signature

import numpy as np
import pytest
from flows.harness import FEATURES, QUICK, customers, files_holding, task_states, trained
from hypothesis import given
from hypothesis import strategies as st
from monitoring.webhook import TOKEN, listening
from prefect import flow
from prefect.blocks.system import Secret
from prefect.logging.handlers import APILogHandler
from prefect.settings import PREFECT_RESULTS_PERSIST_BY_DEFAULT, temporary_settings

from sensiflow import History, InputError, Settings
from sensiflow.engine import steps
from sensiflow.errors import RunError
from sensiflow.flows import audit, backfill, gate
from sensiflow.flows.runtime.parameters import fit_to_store
from sensiflow.options.reading import ReadOptions
from sensiflow.options.settings import AS_BASELINE, INHERITED
from sensiflow.store.database import StoreError

MODEL = trained()
CELL, PASSWORD = "marked-cell", "marked-password"


@pytest.mark.parametrize("each", [audit, gate, backfill])
def test_a_flows_form_has_every_option_with_its_default(each):
    parameters = signature(each).parameters
    for field in (*fields(Settings), *fields(ReadOptions)):
        is_inherited = each is gate and field.name in INHERITED
        assert parameters[field.name].default == (AS_BASELINE if is_inherited else field.default)
        assert field.name in each.parameters.properties
    assert {"alert_on_shift", "dashboard"} <= set(each.parameters.properties)
    assert each.parameters.required == ["model", "data", "name"]
    assert each.parameters.properties["perturbation"]["enum"][0] == "permute"


@given(
    st.text(max_size=8),
    st.text(max_size=8),
    st.sampled_from(["db", "data", "labels", "model", "alert", "dashboard"]),
)
def test_no_spelling_of_a_password_is_stored(before, after, name):
    assert PASSWORD not in fit_to_store(name, f"postgresql://ann:{before}{PASSWORD}{after}@host/db")


def test_references_and_settings_are_stored_as_given():
    given = {
        "data": "s3://bucket/test.csv",
        "db": "env:DB",
        "dashboard": "https://ml.example.com/sensiflow",
        "rows": 50,
        "groups": {"a": ["b", "c"]},
        "fill": 0.5,
    }
    assert {name: fit_to_store(name, value) for name, value in given.items()} == given
    assert fit_to_store("y", ["ann", "bob"]) == "<list>"


def test_no_cell_or_password_reaches_prefect_the_history_or_the_log(prefect, tmp_path, monkeypatch, caplog):
    table = customers(200)
    table["customer"] = [f"{CELL}-{row}" for row in range(200)]
    rows, ids = table.drop(columns="left"), table["customer"].tolist()
    database = f"postgresql://ann:{PASSWORD}@127.0.0.1:1/none"

    def scores(X):
        print(X["customer"].iloc[0])
        return MODEL.predict_proba(X[FEATURES])[:, 1]

    def chokes(X):
        return X["customer"].astype(float)

    @flow(log_prints=True)
    def training():
        options = {"name": "private", "alert": [hook.url], "unit": ids, **QUICK, "curves": True}
        audit(scores, rows, table["left"].tolist(), train=(rows, table["left"]), **options)
        gate.with_options(retries=0)(scores, rows.to_dict("records"), baseline_model=scores, **options)
        calls = [
            lambda: audit(chokes, rows, **options),
            lambda: audit(scores, rows, no_such_option=1, **options),
            lambda: audit(scores, rows, dashboard=f"https://ml.example.com/#{PASSWORD}", **options),
            lambda: audit(scores, rows, db=database, **options),
            lambda: audit(scores, database, query="select 1", name="private", unattended=True),
        ]
        for call in calls:
            with pytest.raises((InputError, StoreError)):
                flow(call, name="step")()
        monkeypatch.setattr(steps, "measure_jointly", lambda *_: np.array(ids).astype(float))
        with pytest.raises(RunError, match="could not convert"):
            audit(scores, rows, **options)

    with listening() as hook, temporary_settings({PREFECT_RESULTS_PERSIST_BY_DEFAULT: True}):
        training()
    APILogHandler().flush()
    task_states(prefect, "explain")

    assert History().runs("private")["status"].tolist() == ["measured"] * 2 + ["failed"] * 3
    folders = (os.environ["PREFECT_HOME"], tmp_path)
    assert files_holding("could not convert", *folders)
    for marker in (CELL, PASSWORD, TOKEN):
        assert files_holding(marker, *folders) == []
        assert marker not in caplog.text + str(hook.received)


def test_a_history_and_an_alert_may_be_named_by_secret_blocks(prefect, tmp_path):
    rows = customers()[FEATURES]
    with listening() as hook:
        Secret(value=str(tmp_path / "named.db")).save("history", overwrite=True)
        Secret(value=hook.url).save("on-call", overwrite=True)
        for each in (rows, rows.assign(fee=0.0)):
            audit(MODEL, each, name="churn", db="secret:history", alert="secret:on-call", **QUICK)

    assert len(History(tmp_path / "named.db").runs("churn")) == 2
    assert hook.titles == ["churn: 'fee' now holds one value"]
