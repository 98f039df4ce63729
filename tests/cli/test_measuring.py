from dataclasses import fields
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from flows.harness import FEATURES, customers, saved
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression

import sensiflow
from sensiflow.cli.output.terminal import literal
from sensiflow.options.reading import ReadOptions

pytestmark = pytest.mark.quick

MEASURE = "measure model.joblib test.csv"


@pytest.mark.parametrize(
    ("typed", "options"),
    [
        ("", {}),
        ("--rows 300 --top all --seed 3 --repeats 2", {"rows": 300, "top": None, "seed": 3, "repeats": 2}),
        ("--rows all --fast no --metric roc_auc", {"rows": None, "fast": False, "metric": "roc_auc"}),
        ("--features fee,calls", {"features": ["fee", "calls"]}),
        ("--groups a=fee,calls --groups b=noise", {"groups": {"a": ["fee", "calls"], "b": ["noise"]}}),
        ("--perturbation missing --fill zero", {"perturbation": "missing", "fill": "zero"}),
        (
            "--perturbation missing --fill fee=-1.5 --fill calls=median",
            {"perturbation": "missing", "fill": {"fee": -1.5, "calls": "median"}},
        ),
    ],
)
def test_json_holds_the_functions_numbers_unrounded(run, typed, options):
    document = run(f"{MEASURE} --target left --json {typed}").json

    table = pd.read_csv("test.csv")
    expected = sensiflow.measure(joblib.load("model.joblib"), table[FEATURES], table["left"], **options)
    found = pd.DataFrame(document["features"]).set_index("feature")
    pd.testing.assert_frame_equal(found, expected.table, check_dtype=False, rtol=1e-9)
    assert [each["kind"] for each in document["findings"]] == [each.kind for each in expected.findings]
    assert (document["run_id"], document["drift"]) == (None, None)
    assert options.items() <= document["settings"].items()
    assert not Path("home").exists()


def test_each_of_several_metrics_is_on_the_screen_and_in_json(run):
    asked = f"{MEASURE} --target left --metric roc_auc --metric f1"
    document, lines = run(f"{asked} --json").json, run(asked).out.splitlines()

    table, names = pd.read_csv("test.csv"), ["roc_auc", "f1"]
    alone = [
        sensiflow.measure(joblib.load("model.joblib"), table[FEATURES], table["left"], metric=each)
        for each in names
    ]
    assert (
        list(document["metrics"]) == names
        and document["features"] == document["metrics"]["roc_auc"]["features"]
    )
    for found, expected in zip(document["metrics"].values(), alone, strict=True):
        features = pd.DataFrame(found["features"]).set_index("feature")
        pd.testing.assert_frame_equal(features, expected.table, check_dtype=False, rtol=1e-9)
        assert found["scores"]["score"] == pytest.approx(expected.scores.score)
        assert found["importances"]["fee"] == pytest.approx(expected.importances.loc["fee"].tolist())
    header = next(at for at, line in enumerate(lines) if line.startswith("Importance by metric"))
    leader, *shown = lines[header + 1].split()
    assert lines[header].split()[-2:] == names
    assert list(map(float, shown)) == pytest.approx(
        [each.table.at[leader, "importance"] for each in alone], rel=0.01
    )
    assert "Share by metric" in run(f"{MEASURE} --metric roc_auc,f1").out


def test_the_screen_has_bars_intervals_the_training_set_and_findings(run):
    saved("test.csv", customers().assign(noise=1))
    ending = run(f"{MEASURE} --target left --train test.csv --report out.html")

    header, first, *_ = ending.out.splitlines()
    assert all(word in header for word in ("Share", "95% interval", "On train", "Importance"))
    assert first.startswith("tenure") and "█" * 30 in first
    assert "Constant: 'noise'" in ending.out
    assert "tenure" in Path("out.html").read_text()


def test_a_feature_that_was_only_screened_is_marked(run):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 30))).add_prefix("f")
    saved("model.joblib", LinearRegression().fit(X, X @ 0.5 ** np.arange(30))), saved("test.csv", X)

    lines = run(f"{MEASURE} --top 2 --no-curves").out.splitlines()

    assert "†" not in lines[1] and lines[10].startswith("f9 †")
    assert any(line.startswith("† Screened") for line in lines)


def test_names_show_as_typed_and_cannot_steer_the_terminal(run):
    names = ["[red]a[/]", ":smile:", "\x1b[2Jb", "[/x]"]
    X = customers()[FEATURES].set_axis(names, axis=1)
    saved("model.joblib", LinearRegression().fit(X, X.sum(axis=1))), saved("test.csv", X)

    out = run(MEASURE).out

    assert all(name in out for name in ["[red]a[/]", ":smile:", r"\x1b[2Jb", "[/x]"])
    assert "\x1b" not in out


@given(st.text(st.characters(max_codepoint=0xFF)))
def test_no_control_character_reaches_the_terminal(text):
    assert not any(ord(each) < 32 or 127 <= ord(each) < 160 for each in literal(text).plain)


def test_what_a_model_prints_stays_out_of_the_json_and_missing_figures_are_null(run):
    Path("loud.py").write_text(
        "import os\ndef predict(X):\n    print('Python'); os.write(1, b'C')\n    return X['fee'].round() * 2"
    )
    table = customers()[FEATURES]
    saved("test.csv", table.assign(y=table["fee"].round() * 2))

    ending = run("measure loud:predict test.csv --target y --json")

    assert ending.json["features"][0]["ratio"] is None
    assert "Python" in ending.err and "C" in ending.err


def test_a_file_without_a_header_takes_its_target_by_position(run):
    customers().to_csv("bare.csv", header=False, index=False, sep=";", decimal=",")
    bare = run("measure model.joblib bare.csv --no-header --target -1 --decimal , --json").json
    clean = run(f"{MEASURE} --target left --json").json
    assert [each["importance"] for each in bare["features"]] == pytest.approx(
        [each["importance"] for each in clean["features"]]
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("measure model.joblib tests.csv", "Closest: 'test.csv'"),
        (f"{MEASURE} --target lefts", "Closest: 'left'"),
        (f"{MEASURE} --rows many", "a whole number, or all"),
        (f"{MEASURE} --repeats 0", "at least 1"),
        (f"{MEASURE} --groups fee", "NAME=COLUMN"),
        (f"{MEASURE} --fast maybe", "always"),
        (f"{MEASURE} --memory 1KB", "memory"),
        (f"{MEASURE} --report test.csv", ".html"),
        (f"{MEASURE} --start soon --end later", "a date or a time"),
        (f"{MEASURE} postgresql://ann:marked@host/db", "ann:***@host"),
        ("measure cut.joblib test.csv", "cut short"),
        ("audit model.joblib test.csv", "--name"),
        ("histroy", "history"),
    ],
)
def test_bad_input_is_one_message_and_status_2(run, line, message):
    Path("cut.joblib").write_bytes(Path("model.joblib").read_bytes()[:200])
    ending = run(line)

    assert (ending.status, ending.out) == (2, "")
    assert message in ending.err and len(ending.err.splitlines()) == 1


@pytest.mark.parametrize("command", ["measure", "audit", "gate", "backfill"])
def test_each_option_is_offered_with_the_help_of_its_definition(run, command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    out = run(f"{command} --help").out
    for field in (*fields(sensiflow.Settings), *fields(ReadOptions)):
        assert f"--{field.name.replace('_', '-')} " in out
    assert "The size of the stratified subsample." in out
