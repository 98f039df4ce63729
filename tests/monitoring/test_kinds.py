"""Each kind of model through the commands, a monitor and the gate."""

import json
from dataclasses import dataclass, field

import joblib
import numpy as np
import pandas as pd
import pytest
import xgboost
from lightgbm import LGBMRanker, LGBMRegressor
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from sklearn.multiclass import OneVsRestClassifier
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

import sensiflow
from sensiflow.cli import main

FEATURES = ["a", "b", "c"]
LIGHT = {"n_estimators": 30, "num_leaves": 8, "n_jobs": 1, "verbose": -1}


def day(seed, rows=1500):
    random = np.random.default_rng([seed, 16])
    table = pd.DataFrame(random.normal(size=(rows, 3)), columns=FEATURES)
    signal, years = table["a"] + table["b"] / 2, random.uniform(0.5, 5, rows)
    amount = signal + random.normal(0, 0.7, rows)
    return table.assign(
        amount=amount,
        query=np.arange(rows) // 10,
        relevance=np.digitize(amount, [0, 1, 2]),
        years=years,
        claims=random.poisson(years * np.exp(signal / 2)),
        time=random.exponential(np.exp(-1.5 * signal)),
        seen=(random.random(rows) < 0.8) * 1,
        red=(amount > 0) * 1,
        big=(table["b"] + random.normal(0, 0.5, rows) > 0.5) * 1,
        odd=(np.linalg.norm(table, axis=1) + random.normal(0, 0.5, rows) > 2.5) * 1,
    )


@dataclass
class Kind:
    metric: str
    fit: object
    options: dict = field(default_factory=dict)


KINDS = {
    "detector": Kind(
        "roc_auc", lambda X, rows: IsolationForest(n_estimators=40, random_state=0).fit(X), {"target": "odd"}
    ),
    "ranker": Kind(
        "ndcg",
        lambda X, rows: LGBMRanker(**LIGHT).fit(X, rows["relevance"], group=np.bincount(rows["query"])),
        {"target": "relevance", "unit": "query"},
    ),
    "quantiles": Kind(
        "pinball@0.1/0.9",
        lambda X, rows: xgboost.XGBRegressor(
            objective="reg:quantileerror", quantile_alpha=[0.1, 0.9], n_estimators=20, max_depth=2, n_jobs=1
        ).fit(X, rows["amount"]),
        {"target": "amount"},
    ),
    "counts": Kind(
        "neg_mean_poisson_deviance",
        lambda X, rows: LGBMRegressor(objective="poisson", **LIGHT).fit(
            X, rows["claims"], init_score=np.log(rows["years"])
        ),
        {"target": "claims", "exposure": "years"},
    ),
    "survival": Kind(
        "concordance",
        lambda X, rows: CoxPHSurvivalAnalysis().fit(X, Surv.from_arrays(rows["seen"], rows["time"])),
        {"target": "time,seen"},
    ),
    "multilabel": Kind(
        "brier",
        lambda X, rows: OneVsRestClassifier(LogisticRegression()).fit(X, rows[["red", "big"]]),
        {"target": "red,big"},
    ),
}


def trained(kind, seed=100, spoiled=False):
    rows = day(seed, 3000)
    X = rows[FEATURES].assign(a=np.roll(rows["a"], 1) + 3) if spoiled else rows[FEATURES]
    return kind.fit(X, rows)


@pytest.fixture
def monitor(tmp_path):
    return {"name": "kind", "db": str(tmp_path / "history.db"), "workers": 1}


def window(at):
    return {"start": f"2025-01-{at + 1:02}", "end": f"2025-01-{at + 2:02}"}


@pytest.mark.parametrize("name", KINDS)
def test_a_monitor_tells_a_broken_feature_from_wrong_labels(name, monitor):
    kind = KINDS[name]
    model, options = trained(kind), monitor | kind.options
    sound = [sensiflow.audit(model, day(at), **options, **window(at)) for at in range(4)]
    assert sound[0].result.settings.metric == kind.metric and not any(done.alerts for done in sound)

    misjoined = day(4).assign(**{label: day(5)[label] for label in kind.options["target"].split(",")})
    assert sensiflow.audit(model, misjoined, **options, **window(4)).run.verdict == "degraded"
    stuck = sensiflow.audit(model, day(5).assign(a=0.0), **options, **window(5))
    assert (stuck.run.verdict, stuck.drift.features) == ("drifted", ("a",))


@pytest.mark.parametrize("name", KINDS)
def test_the_commands_measure_gate_and_report(name, monitor, tmp_path, capsys):
    kind = KINDS[name]

    def run(command, model):
        joblib.dump(model, path := tmp_path / f"{joblib.hash(model)}.joblib")
        options = kind.options | (monitor if command != "measure" else {})
        flags = [word for key, value in options.items() for word in (f"--{key}", str(value))]
        status = main(
            [
                command,
                str(path),
                str(tmp_path / "rows.csv"),
                *flags,
                *["--no-prefect"] * (command != "measure"),
                "--json",
            ]
        )
        return status, json.loads(capsys.readouterr().out)

    day(0, 3000).to_csv(tmp_path / "rows.csv", index=False)
    model = trained(kind)
    measured = {each["feature"]: each["importance"] for each in run("measure", model)[1]["features"]}
    expected = sensiflow.audit(model, day(0, 3000), **monitor | {"name": "other"}, **kind.options).result
    assert measured == pytest.approx(expected.table["importance"].to_dict(), abs=1e-6)

    assert run("audit", model)[0] == 0
    status, stopped = run("gate", trained(kind, 101, spoiled=True))
    assert status == 3 and "The loss is" in stopped["drift"]["reasons"][0]
    assert main(["report", "kind", "--db", monitor["db"], "--out", str(tmp_path / "page.html")]) == 0
    assert kind.metric.removeprefix("neg_") in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("labels", [True, False])
def test_a_sound_retrain_passes_the_gate(name, labels, monitor):
    kind = KINDS[name]
    options = monitor | {key: value for key, value in kind.options.items() if labels or key != "target"}
    old = trained(kind)
    sensiflow.audit(old, day(0), **options)
    done = sensiflow.gate(trained(kind, 101), day(1), baseline_model=old, **options)
    assert done.accepted, done.drift.message


def test_labels_in_several_columns_are_joined_on_a_key(monitor):
    kind, rows = KINDS["survival"], day(0).assign(id=range(1500))
    model, labels = trained(kind), rows[["id", "time", "seen"]].sample(frac=1, random_state=0)
    joined = sensiflow.audit(
        model, rows[[*FEATURES, "id"]], labels=labels, labels_key="id", **monitor, **kind.options
    )
    beside = sensiflow.measure(model, rows[FEATURES], rows[["time", "seen"]])
    pd.testing.assert_frame_equal(joined.result.table, beside.table)


def test_renumbered_clusters_are_no_change(monitor):
    rows = day(0)[FEATURES]
    old, new = (KMeans(25, n_init=1, random_state=0).fit(rows) for _ in range(2))
    new.cluster_centers_ = new.cluster_centers_[::-1].copy()
    sensiflow.audit(old, rows, **monitor, **window(0))
    done = sensiflow.gate(new, rows, day(0)["red"], baseline_model=old, **monitor)
    assert done.accepted and (done.drift.comparison.flipped, done.drift.comparison.distance) == (0, 0)
    assert "importance" not in done.result.table
    assert sensiflow.audit(new, rows, **monitor, **window(1)).run.verdict == "ok"


def test_a_monitor_keeps_its_metric_when_the_objective_changes(monitor):
    rows = day(0)
    plain, counting = (
        each.fit(rows[FEATURES], rows["claims"]) for each in (LinearRegression(), PoissonRegressor())
    )
    sensiflow.audit(plain, rows, target="claims", **monitor, **window(0))
    done = sensiflow.audit(counting, day(1), target="claims", **monitor, **window(1))
    assert done.result.settings.metric == "r2" and done.run.verdict != "incomparable"


def first_channel(sequences):
    return sequences[:, :, 0].mean(axis=1) + sequences[:, -1, 1] / 2


def second_channel(sequences):
    return sequences[:, -1, 1] / 2


def test_sequences_from_a_file_of_numpys(monitor, tmp_path):
    sequences = np.random.default_rng(0).normal(size=(2, 800, 5, 3))
    np.save(tmp_path / "rows.npy", sequences[0])
    np.savetxt(tmp_path / "labels.txt", first_channel(sequences[0]) + sequences[1, :, 0, 0] / 5)
    given = {"data": tmp_path / "rows.npy", "labels": tmp_path / "labels.txt", **monitor}
    assert list(sensiflow.audit(first_channel, **given, **window(0)).result.table.index) == ["x1", "x0", "x2"]
    assert not sensiflow.gate(second_channel, **given, baseline_model=first_channel).accepted
    stuck = sensiflow.audit(first_channel, sequences[1] * [0, 1, 1], **monitor, **window(1))
    assert (stuck.run.verdict, stuck.drift.features) == ("drifted", ("x0",))
