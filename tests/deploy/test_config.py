import json
import os
from dataclasses import fields
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensiflow import InputError, Settings
from sensiflow.cli import main
from sensiflow.flows.config.keys import MONITOR
from sensiflow.flows.config.monitors import read_config
from sensiflow.flows.config.places import Places
from sensiflow.options.reading import ReadOptions

pytestmark = pytest.mark.quick

LEAST = '[monitors.churn]\nmodel = "m.joblib"\ndata = "rows.csv"\n'
LATE = 'labels = "y.csv"\nlabels_key = "id"\nlabels_delay = "30d"\n'


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "sensiflow.toml").write_text(text)
        return read_config(tmp_path / "sensiflow.toml")["churn"]

    return read


def test_every_setting_and_reading_option_is_a_key():
    assert {each.name for kind in (Settings, ReadOptions) for each in fields(kind)} <= set(
        MONITOR.model_fields
    )


def test_paths_start_from_the_files_folder(read, tmp_path):
    monitor = read(LEAST + 'db = "sqlite:///h.db"\nlabels = "y.txt"\ntrain = "s3://b/t.csv"')
    found = (monitor.model, monitor.rows.data, monitor.options.db, monitor.rows.reading.labels)
    assert found == tuple(str(tmp_path / name) for name in ("m.joblib", "rows.csv", "h.db", "y.txt"))
    assert monitor.train == "s3://b/t.csv"


def test_reading_leaves_the_working_folder_to_the_threads_that_send_alerts(read, tmp_path, monkeypatch):
    (tmp_path / "scoring.py").touch()
    monkeypatch.delattr(os, "chdir")
    monitor = read(
        LEAST.replace("m.joblib", "scoring:predict") + '[monitors.churn.trigger]\nmodels = ["new"]'
    )
    assert monitor.model == f"{tmp_path / 'scoring.py'}:predict"
    assert monitor.trigger.places == Places((str(tmp_path / "new"),), tmp_path)


def test_a_monitor_overrides_the_defaults(read):
    monitor = read(
        "[defaults]\nrepeats = 3\nseed = 1\n"
        + LEAST
        + 'seed = 2\nrows = "all"\nschedule = "90m"\ntarget = -1'
    )
    assert monitor.settings == Settings(repeats=3, seed=2, rows=None)
    assert (monitor.schedule, monitor.rows.reading.target) == (timedelta(minutes=90), "-1")


def test_metrics_may_be_a_list_or_a_table(read):
    assert read(LEAST + 'metric = ["roc_auc", "f1"]').settings.metric == ["roc_auc", "f1"]
    assert read(LEAST + 'metric = {auc = "roc_auc"}').settings.metric == {"auc": "roc_auc"}


def test_alerts_of_shifts_and_their_link_are_keys(read):
    assert (read(LEAST).options.alert_on_shift, read(LEAST).options.dashboard) == (False, None)
    monitor = read(f'[defaults]\ndashboard = "https://host/ml"\n{LEAST}alert_on_shift = true\nalert = "URL"')
    assert (monitor.options.alert_on_shift, monitor.options.dashboard) == (True, "https://host/ml")
    assert "sends alerts, of shifts too" in str(monitor)


def test_the_policy_and_each_destinations_verdicts_are_keys(read):
    assert read(LEAST).policy.said() == {}
    monitor = read(f'[defaults]\nin_a_row = 2\n{LEAST}mute = ["age", 3]\nalert = "drifted, failed=env:PAGER"')
    assert monitor.policy.said() == {"mute": ["3", "age"], "in_a_row": 2}
    assert monitor.options.destinations()[0].verdicts == ("drifted", "failed")
    for line, why in {
        'strictness = "strikt"': "Closest: 'strict'",
        'alert = "drift=env:PAGER"': "Closest: 'drifted'",
        'alert = "drifted=slack://a/b/c"': "is a secret",
    }.items():
        with pytest.raises(InputError, match=why):
            read(LEAST + line)


def test_a_holdout_is_read_whole_and_the_monitors_own_rows_by_window(read):
    windowed = (
        LEAST + 'time = "at"\nlast = "day"\nseparator = ";"\n[monitors.churn.trigger]\nmodels = ["new"]\n'
    )
    own = read(windowed)
    assert own.trigger.rows == own.rows
    holdout = read(windowed + 'data = "holdout.csv"\ntarget = "y"').trigger.rows
    assert (holdout.last, holdout.reading) == (None, ReadOptions(target="y", separator=";"))


def test_the_gate_waits_for_no_labels_but_may_join_its_own(read):
    late = f'{LEAST}{LATE}last = "day"\ntarget = "y"\n[monitors.churn.trigger]\nmodels = ["new"]\n'
    assert read(late).trigger.rows.reading == ReadOptions(drop=["id"])
    trigger = read(late + 'labels = "env:NOW"\nlabels_key = ["a", "b"]\nmax_loss_increase = 0').trigger
    assert trigger.rows.reading == ReadOptions(target="y", labels="env:NOW", labels_key=["a", "b"])
    assert trigger.max_loss_increase == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LEAST + "repeets = 3", r"\[monitors.churn\]: There is no key 'repeets'. Closest: 'repeats'"),
        (LEAST.replace("model", "modle"), "no key 'modle'. Closest: 'model'"),
        (LEAST.replace("monitors", "monitor"), "no key 'monitor'. Closest: 'monitors'"),
        ('[monitors]\nmodel = "m"', "Each monitor is a table"),
        ("[monitors]", "There is no monitor"),
        ('zone = "UTC"\n' + LEAST, r"'zone' belongs directly under \[monitors.NAME\] or \[defaults\]"),
        ("[defaults]\nsede = 1\n" + LEAST, r"\[defaults\]: There is no key 'sede'. Closest: 'seed'"),
        ('[monitors.churn]\nmodel = "m"', "The key 'data' is missing"),
        (LEAST + 'repeats = "5"', "repeats is '5', but must be a valid integer"),
        (LEAST + "repeats = 0", "repeats must be a whole number of at least 1"),
        (LEAST + 'perturbation = "permut"', "Closest: 'permute'"),
        (LEAST + 'last = "days"', "Closest: 'day'"),
        (LEAST + 'zone = "Paris"', "no time zone 'Paris'"),
        (LEAST + 'baseline = "latest"', "The baseline is 'latest'"),
        (LEAST + 'schedule = "0 25 * * *"', "schedule is '0 25"),
        (LEAST + 'schedule = "0 0 6 * * *"', "five fields"),
        (LEAST + 'schedule = "0 6 31 2 *"', "schedule is"),
        (LEAST + 'schedule = "0m"', "schedule is '0m'"),
        (LEAST + 'timeout = "soon"', "timeout is 'soon'"),
        (LEAST + 'query = "SELECT * FROM t WHERE at >= :start"', "say which window"),
        (LEAST + LATE, "labels_delay counts from a window's end, so say which window"),
        (LEAST + LATE.replace("30d", "a month"), "labels_delay is 'a month'"),
        (LEAST + 'trigger = {models = ["new"], labels_delay = "1d"}', "The gate cannot wait"),
        (LEAST + 'trigger = {models = ["new"], max_loss_increase = 2}', "a part from 0 to 1"),
        (LEAST + "trigger = {modles = []}", "trigger: There is no key 'modles'. Closest: 'models'"),
        (LEAST + "trigger = {models = []}", "must name a place"),
        (LEAST + 'trigger = {models = ["https://"]}', "with its host or bucket"),
        (LEAST + 'trigger = {models = ["new/*.pkl"]}', "no wildcard"),
        (LEAST.replace("churn", '"a/b"'), "Rename the monitor"),
        (LEAST + "rows = ", "cannot be read as TOML.*(line 4|end of document)"),
    ],
)
def test_a_mistake_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    "line",
    [
        'db = "postgresql://me:marked@host/db"',
        'db = ["postgresql://me:marked@host/db"]',
        'train = "https://host/rows.csv?token=marked"',
        'alert = "slack://marked/b/c"',
        'dashboard = "https://host/?token=marked"',
        'dashboard = ["https://me:marked@host/"]',
        'trigger = {models = ["https://me:marked@host/"]}',
    ],
)
def test_a_password_is_refused_and_not_repeated(read, line):
    with pytest.raises(InputError) as caught:
        read(f"{LEAST}{line}")
    assert "marked" not in str(caught.value)


def test_check_says_what_the_file_holds(read, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "INFO")
    read(LEAST + 'schedule = "0 6 * * *"\nlast = "day"')
    assert main(["serve", "--check", str(tmp_path / "sensiflow.toml")]) == 0
    assert "churn audits the last day at '0 6 * * *' (UTC), has no trigger" in capsys.readouterr().out
    assert main(["serve", "--check", str(tmp_path / "sensiflo.toml")]) == 2
    assert "Closest: 'sensiflow.toml'" in capsys.readouterr().err


def test_retrained_without_a_server_fails_and_starts_none(capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("SENSIFLOW_HOME", str(tmp_path))
    (tmp_path / "serve.url").write_text("left by a serve that was killed")
    assert main(["retrained", "churn", "m.joblib"]) == 1
    assert "No Prefect server is known" in capsys.readouterr().err


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    root = tmp_path_factory.mktemp("places").resolve()
    for name in ("models/a/m.pkl", "models/code.py", "models-old/m.pkl", "other/m.pkl", "own.py"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / "models/out").symlink_to(root / "other")
    (root / "models/out.pkl").symlink_to(root / "other/m.pkl")
    (root / "models/latest.pkl").symlink_to(root / "models/a/m.pkl")
    allowed = [
        f"{root}/models",
        "s3://bucket/churn/",
        "models:/churn",
        "team.models:load",
        f"{root}/own.py:load",
    ]
    return Places.of(allowed, root)


@pytest.mark.parametrize("model", ["models/a/m.pkl", "models/latest.pkl", "other/../models/a/m.pkl"])
def test_a_model_inside_a_folder_is_loaded_by_its_real_path(places, model):
    assert (
        places.admit(model) == places.admit(f"{places.folder}/{model}") == f"{places.folder}/models/a/m.pkl"
    )


@pytest.mark.parametrize(
    "model",
    ["s3://bucket/churn/day=1/m.pkl", "models:/churn/7", "models:/churn@challenger", "team.models:load"],
)
def test_urls_registered_models_and_functions_pass_where_they_are_listed(places, model):
    assert places.admit(model) == model


@pytest.mark.parametrize(
    "model",
    [
        "other/m.pkl",
        "models-old/m.pkl",
        "models/../other/m.pkl",
        "models/out/m.pkl",
        "models/out.pkl",
        "models/code.py:load",
        "own.py:other",
        "team.models:other",
        "env:MODEL",
        "secret:model",
        "models/a\0",
        "models/" + "a" * 5000,
        "s3://bucket/churn-old/m.pkl",
        "s3://bucket/churn/../m.pkl",
        "s3://bucket/churn/%2e%2e/m.pkl",
        "s3://bucket/churn/*.pkl",
        "s3://bucket/churn/m.pkl::s3://other/m.pkl",
        "s3://bucket/churn@other/m.pkl",
        "models:/churn2/7",
        "runs:/abc/model",
        "file://{root}/other/m.pkl",
    ],
    ids=lambda model: json.dumps(model[:40]),
)
def test_any_other_model_is_refused(places, model):
    with pytest.raises(InputError):
        places.admit(model.format(root=places.folder))


@given(
    st.lists(st.sampled_from(["models", "a", "..", ".", "out", "other", "m.pkl", "out.pkl", ""]), max_size=5)
)
def test_no_path_leads_out_of_the_folder(places, steps):
    try:
        admitted = places.admit("/".join(["models", *steps]))
    except InputError:
        return
    assert Path(os.path.realpath(admitted)).is_relative_to(places.folder / "models")
