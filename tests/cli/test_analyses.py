"""Segments and interactions in the commands, in charts, and in a monitor's history."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from flows.harness import FEATURES, QUICK, customers, saved, trained

import sensiflow
from sensiflow.engine import steps
from sensiflow.errors import RunError
from sensiflow.flows.config.keys import MONITOR, checked
from sensiflow.runs import steps as run_steps

ASKED = {"segments": ["region", "fee"], "interactions": 3}
MARKED = "=<b>'north\"\\"


def regional(seed=0):
    table = customers(seed=seed)
    return table.assign(region=np.where(table.index % 3, "south", MARKED), fee=table["fee"] + seed / 5)


def tangled(X):
    return X["tenure"] * X["fee"] + X["calls"]


def test_the_screen_and_json_show_both(run):
    saved("test.csv", regional())
    asked = (
        "measure model.joblib test.csv --target left --segments region --segments fee=0,-1 --interactions 3"
    )
    document, screen = run(f"{asked} --json").json, run(asked).out
    table = pd.read_csv("test.csv")
    expected = sensiflow.measure(trained(), table, table["left"], segments={"region": "auto", "fee": [-1, 0]})
    pd.testing.assert_frame_equal(pd.DataFrame(document["segments"]), expected.segments)
    assert [pair["strength"] for pair in document["interactions"]] == [0, 0, 0]
    for text in ("By region", MARKED, "-1 to < 0", "No interaction in 3 pairs"):
        assert text in screen


def test_charts_and_repr_show_both():
    X = regional().drop(columns="left").assign(day=pd.date_range("2024-01-01", periods=600))
    result = sensiflow.measure(
        lambda X: tangled(X) + X["calls"] * X["day"].dt.day_of_year / 300,
        X,
        segments=["region"],
        interactions=4,
    )
    assert MARKED in repr(result)
    assert "strength" in repr(result)
    assert "=&lt;b&gt;" in result._repr_html_()
    vl_convert = pytest.importorskip("vl_convert")
    segments, pairs = (
        vl_convert.vegalite_to_svg(chart.to_dict())
        for chart in (result.plot_segments(), result.plot_interactions())
    )
    assert "&lt;b&gt;" in segments
    assert segments.count("south (400 rows)</text>") == 1
    assert pairs.count(" together</text>") == len(result.pair_curves) == 2


def test_a_monitor_keeps_its_bands_and_gives_its_segments_over_time(run):
    def audit(seed, **options):
        return sensiflow.audit(
            trained(), saved("rows.csv", regional(seed)), name="m", target="left", **options
        )

    audit(0)
    first, again, second = (audit(seed, key=f"night {seed}", **ASKED) for seed in (1, 1, 2))
    assert first.run.verdict != "incomparable"
    assert second.result.cuts == first.result.cuts
    assert sensiflow.measure(trained(), regional(2), **ASKED).cuts != first.result.cuts
    assert (second.result.settings.segments, again.new) == (ASKED["segments"], False)
    assert "region" in {column for column, _, _ in second.result.profile.segments}

    history = sensiflow.History()
    over_time = history.segments("m")
    assert over_time["run_id"].unique().tolist() == [first.run_id, second.run_id]
    latest = over_time[over_time["run_id"] == second.run_id].reset_index()[second.result.segments.columns]
    pd.testing.assert_frame_equal(latest, second.result.segments)
    assert (
        run("history m --segments --out s.csv").status == run("history m --segments --out s.json").status == 0
    )
    assert pd.read_csv("s.csv")["value"].iloc[0] == f"'{MARKED}"
    assert [row["share"] for row in json.loads(Path("s.json").read_text())["segments"]] == over_time[
        "share"
    ].tolist()


def test_the_history_gives_both_back_whole(run):
    X = regional()
    result = sensiflow.measure(tangled, X, X["noise"].mask(X["region"] == MARKED), **ASKED)
    history = sensiflow.History()
    loaded = history.load(history.record("m", result))
    pd.testing.assert_frame_equal(loaded.segments, result.segments)
    pd.testing.assert_frame_equal(loaded.interactions, result.interactions)
    for name in ("cuts", "interaction_scale", "pair_curves", "settings"):
        assert getattr(loaded, name) == getattr(result, name)


def test_a_second_start_takes_its_checkpoints_only_for_the_same_segments(run, monkeypatch):
    def audit(table):
        return sensiflow.audit(trained(), table, name="m", key="night", segments=["region"], **QUICK)

    def lost(*_):
        raise OSError("lost")

    X = regional()[[*FEATURES, "region"]]
    other = X.assign(region=X["region"].to_numpy()[::-1])
    with monkeypatch.context() as patched:
        patched.setattr(run_steps, "RETRY_SECONDS", ())
        patched.setattr(steps, "measure_jointly", lost)
        with pytest.raises((RunError, OSError)):
            audit(X)
    assert list(Path("home/checkpoints").glob("*/*"))
    expected = sensiflow.measure(trained(), other, segments=["region"], **QUICK).segments
    pd.testing.assert_frame_equal(audit(other).result.segments, expected)


@pytest.mark.parametrize("segments", [["region"], {"region": "auto", "fee": [0, 1.5]}])
def test_the_configuration_takes_both(segments):
    table = {"model": "m", "data": "d", "segments": segments, "interactions": 5}
    assert checked(MONITOR, table) == table
