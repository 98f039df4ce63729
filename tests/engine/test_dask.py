import os
import signal
import socket
import threading
import time
from contextlib import closing
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from sklearn.linear_model import Ridge

import sensiflow
from sensiflow.data.checks import admit
from sensiflow.engine import steps
from sensiflow.engine.analyses.curves import draw_curves
from sensiflow.engine.chain import Chain
from sensiflow.engine.execution import dask
from sensiflow.engine.execution.dask import Cluster
from sensiflow.engine.execution.local import THIS_MACHINE
from sensiflow.passing import Unreachable

X = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 30))).add_prefix("x")
WEIGHTS = np.geomspace(1, 0.01, 30)
Y = X.to_numpy() @ WEIGHTS
SETTINGS = {"top": 4, "screen_rows": 50, "curves": False, "workers": 1}


@pytest.fixture(scope="module")
def cluster():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None, "memory_limit": "2GB"}
    with LocalCluster(n_workers=2, **options) as started, Client(started, set_as_default=False) as client:
        yield client


def on(cluster, model, **more):
    cluster.wait_for_workers(2, timeout=120)
    settings = sensiflow.Settings(**SETTINGS | more)
    with closing(Cluster(cluster.scheduler.address)) as executor:
        return Chain().measure(*admit(model, X, Y, settings=settings), settings, executor=executor)[0]


def watched(on_worker=lambda rows: None, on_arrival=lambda: None):
    """Defined in here so that it travels by value, as workers cannot import this module."""
    home, weights = os.getpid(), WEIGHTS

    class Watched:
        def __init__(self):
            self.weights = weights

        def predict(self, rows):
            if os.getpid() != home:
                on_worker(rows)
            return (np.asarray(rows) * self.weights).sum(axis=1)

        def __setstate__(self, state):
            vars(self).update(state)
            on_arrival()

    return Watched()


@pytest.fixture(scope="module")
def expected():
    return sensiflow.measure(watched(), X, Y, **SETTINGS).table


def test_segments_and_interactions_are_those_of_one_machine(cluster):
    def model(rows):
        return rows.iloc[:, :4].sum(axis=1) + rows["x0"] * rows["x1"]

    asked = {"segments": {"x2": [-1.8, 0]}, "interactions": 3}
    found, here = on(cluster, model, **asked), sensiflow.measure(model, X, Y, **SETTINGS | asked)
    pd.testing.assert_frame_equal(found.segments, here.segments)
    pd.testing.assert_frame_equal(found.interactions, here.interactions)


def test_the_numbers_are_those_of_one_machine_and_the_model_arrives_once_a_worker(
    cluster, expected, tmp_path
):
    def arrive():
        with (tmp_path / "arrivals").open("a") as arrivals:
            print(os.getpid(), file=arrivals)

    cluster.run(lambda: import_module("sensiflow.engine.execution.dask_worker").__name__)
    result = on(cluster, watched(lambda rows: time.sleep(0.02), arrive))
    pd.testing.assert_frame_equal(result.table, expected)
    assert set(result.table["stage"]) == {1, 2}
    arrivals = sorted(map(int, (tmp_path / "arrivals").read_text().split()))
    assert arrivals == sorted(cluster.run(os.getpid).values())


def test_a_fast_route_gives_the_same_numbers_on_workers(cluster):
    linear = Ridge().fit(X, Y)
    here = sensiflow.measure(linear, X, Y, **SETTINGS, fast="always")
    assert here.plan.route != "black box"
    pd.testing.assert_frame_equal(on(cluster, linear, fast="always").table, here.table)


def test_curves_drawn_on_workers_are_those_of_one_machine(cluster):
    settings = sensiflow.Settings(**SETTINGS)
    job = steps.calibrate(steps.subsample(*admit(watched(), X, settings=settings), settings))
    leaders = job.sample.features[5::-1]
    with closing(Cluster(cluster.scheduler.address)) as executor:
        drawn = draw_curves(job, leaders, executor)
    assert len(drawn) == 6
    assert list(drawn.items()) == list(draw_curves(job, leaders, THIS_MACHINE).items())


def test_no_rows_stay_on_the_cluster(cluster, eventually):
    on(cluster, watched())
    eventually(lambda: not any(cluster.run(lambda dask_worker: len(dask_worker.data)).values()))


def test_a_new_analysis_runs_on_workers_within_their_memory_limit(cluster):
    def look(job, features):
        rows = job.rows(100)
        outputs = job.predict(rows, job.changes(features, rows)).outputs
        return features[0], outputs.std(), job.budget.room

    settings = sensiflow.Settings(**SETTINGS)
    job = steps.calibrate(steps.subsample(*admit(watched(), X, settings=settings), settings))
    parts = [[(column,)] for column in range(4)]
    with closing(Cluster(cluster.scheduler.address)) as executor:
        there, here = (sorted(each.map(look, job, parts)) for each in (executor, THIS_MACHINE))
    assert [each[:2] for each in there] == [each[:2] for each in here]
    assert max(room for _, _, room in there) < 0.6 * 2e9


def test_batches_shrink_after_a_worker_runs_out_of_memory(cluster, expected):
    def frugal(rows):
        if len(rows) > 1100:
            raise MemoryError

    pd.testing.assert_frame_equal(on(cluster, watched(frugal)).table, expected)


def test_a_models_error_on_a_worker_quotes_no_cell(cluster):
    def refuse(rows):
        raise ValueError("cannot read 'marked-" + "cell'")

    with pytest.raises(sensiflow.InputError, match="ValueError at") as caught:
        on(cluster, watched(refuse))
    assert "marked-cell" not in f"{caught.value}{cluster.get_worker_logs()}"


def test_a_model_that_cannot_travel_is_refused(cluster):
    model = watched()
    model.lock = threading.Lock()
    with pytest.raises(sensiflow.InputError, match="cannot be sent to Dask's workers"):
        on(cluster, model)


def test_a_scheduler_that_is_down_is_an_error_that_may_pass(monkeypatch):
    monkeypatch.setattr(dask, "CONNECT_SECONDS", 0.2)
    settings = sensiflow.Settings(**SETTINGS)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with (
            closing(Cluster(f"tcp://127.0.0.1:{closed.getsockname()[1]}")) as executor,
            pytest.raises(Unreachable, match="No Dask scheduler answers"),
        ):
            Chain().measure(*admit(watched(), X, settings=settings), settings, executor=executor)


def test_a_worker_killed_midway_changes_no_number(cluster, expected, tmp_path):
    def die_once(rows):
        # Only the second stage sends so many rows.
        if len(rows) > 1100 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    pd.testing.assert_frame_equal(on(cluster, watched(die_once)).table, expected)
    assert (tmp_path / "died").exists()


def test_several_metrics_and_a_scorer_travel_to_the_workers(cluster):
    model = Ridge().fit(X, Y)
    metric = {"r2": "r2", "worst": lambda estimator, X, y: -np.abs(estimator.predict(X) - y).max()}
    found, expected = (
        on(cluster, model, metric=metric),
        sensiflow.measure(model, X, Y, metric=metric, **SETTINGS),
    )
    for name in metric:
        pd.testing.assert_frame_equal(found.metrics[name], expected.metrics[name])
