import os
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pandas as pd
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestRegressor

from sensiflow import InputError, measure
from sensiflow.engine.memory import container_headroom
from sensiflow.engine.routes import blackbox, calibration
from sensiflow.engine.routes.calibration import Pace

SQUARED = {"metric": "neg_mean_squared_error", "curves": False}


@pytest.fixture(scope="module")
def forest():
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 9, (600, 12))).add_prefix("x").astype({"x1": float})
    y = X["x0"] * X["x1"] + X["x2"]
    arguments = RandomForestRegressor(3, random_state=0).fit(X, y), X, y
    return arguments, measure(*arguments, top=2, screen_rows=50, fast=False, workers=1)


@given(batch_rows=st.integers(300, 9000), workers=st.integers(1, 4))
def test_workers_and_batch_size_do_not_change_a_result(forest, batch_rows, workers):
    arguments, expected = forest
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blackbox, "set_pace", lambda *_: Pace(batch_rows, workers))
        result = measure(*arguments, top=2, screen_rows=50, fast=False)
    assert (result.plan.batch_rows, result.plan.workers) == (batch_rows, workers)
    pd.testing.assert_frame_equal(result.table, expected.table, rtol=1e-9)


def test_each_changed_row_and_value_is_predicted_once(rng):
    X = pd.DataFrame({"flag": rng.integers(0, 2, 500), "same": 1})
    assert measure(lambda X: X["flag"] * 0.5, X, repeats=50).plan.predicted_rows == 500


def test_a_model_that_looks_at_other_rows_gets_whole_tables(normal):
    X = normal(1000, 2)
    result = measure(
        lambda X: 2 * (X["x0"] - X["x0"].mean()) + X["x1"].shift(fill_value=0), X, repeats=20, **SQUARED
    )
    assert "depend on the other rows" in result.plan.reason
    assert result.table["sensitivity"].to_numpy() == pytest.approx([8, 2] * X.var(), rel=0.03)


def test_the_noise_of_a_model_that_varies_is_no_features_doing(normal, rng):
    X = normal(2000, 2)
    result = measure(lambda X: X["x0"] + rng.normal(size=len(X)), X, X["x0"], repeats=20, **SQUARED)
    assert "vary" in result.plan.reason
    for figure in ("sensitivity", "importance"):
        assert result.table[figure].tolist() == pytest.approx([2 * X["x0"].var(), 0], abs=0.12)


def test_a_model_may_overwrite_its_input(normal):
    X = normal(100, 2).to_numpy(copy=True)
    X.flags.writeable = False

    def rude(X):
        predicted = X[:, 0] + 2 * X[:, 1]
        X[:] = 0
        return predicted

    pd.testing.assert_frame_equal(measure(rude, X).table, measure(lambda X: X[:, 0] + 2 * X[:, 1], X).table)


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs two cores")
def test_a_killed_worker_process_costs_no_result(normal, tmp_path, monkeypatch):
    monkeypatch.setattr(calibration, "_SECONDS_WORTH_PROCESSES", 0)
    X, parent, marker = normal(300, 6), os.getpid(), tmp_path / "killed"

    def model(X):
        if os.getpid() != parent and not marker.exists():
            marker.touch()
            os._exit(9)
        return X["x0"] * X["x1"]

    result = measure(model, X)
    assert marker.exists()
    pd.testing.assert_frame_equal(result.table, measure(model, X, workers=1).table)


HUNGRY = """
import numpy as np, sensiflow
def model(X):
    return np.ones((len(X), 25_000))[:, -1] * X[:, 0]
X = np.random.default_rng(0).normal(size=(6000, 2))
print(sensiflow.measure(model, X, rows=None, repeats=2, memory="1GB").table["share"].iloc[0])
"""


@pytest.mark.parametrize(
    "beside", ["", "import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()"]
)
def test_all_processes_together_keep_to_the_budget(beside):
    process, peak = (
        psutil.Popen([sys.executable, "-c", beside + HUNGRY], stdout=subprocess.PIPE, text=True),
        0,
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(
                peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])
            )
        time.sleep(0.005)
    assert float(process.communicate()[0]) == 100
    assert 2e8 < peak < 1e9


def test_a_budget_too_small_for_one_row_is_refused(normal):
    with pytest.raises(InputError, match="too small for one row"):
        measure(lambda X: X["x0"], normal(30, 2), memory="1MB")


def test_without_a_budget_batches_fit_in_what_is_free(monkeypatch, normal):
    monkeypatch.setattr("sensiflow.engine.memory.container_headroom", lambda: [50_000_000])
    sizes = []

    def model(X):
        sizes.append(len(X))
        return np.ones((len(X), 25_000))[:, 0] * X["x0"]

    measure(model, normal(500, 1), repeats=1, curves=False)
    assert max(sizes) * 200_000 < 50_000_000


@pytest.mark.parametrize(
    ("line", "folder", "names"),
    [
        ("0::/pod/box", "", ("memory.max", "memory.current", "inactive_file")),
        (
            "4:memory:/pod/box",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
        ),
    ],
)
def test_a_containers_limit_is_read_from_any_group_above_the_process(tmp_path, line, folder, names):
    (tmp_path / "proc/self").mkdir(parents=True)
    (tmp_path / "proc/self/cgroup").write_text(f"3:cpu:/\n{line}\n")
    for group, limit in {"pod": "1000", "pod/box": "max"}.items():
        path = tmp_path / "sys/fs/cgroup" / folder / group
        path.mkdir(parents=True)
        for name, text in {
            names[0]: limit,
            names[1]: "700",
            "memory.stat": f"anon 1\n{names[2]} 100\n",
        }.items():
            (path / name).write_text(text)
    assert list(container_headroom(tmp_path)) == [400]
