"""Models and frames that other tools have got wrong, from the gate to the figures."""

import tracemalloc

import joblib
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

from sensiflow import measure
from sensiflow.engine.memory import held_bytes
from sensiflow.engine.routes import calibration

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(2000, 3)), columns=["a", "b", "c"])


def test_nan_is_a_value_like_any_other():
    gappy = X.assign(a=np.where(X.a > 0, np.nan, 1.0))
    model = DecisionTreeRegressor().fit(gappy, gappy.a.isna())
    table = measure(model, gappy, fast=False).table
    assert table.share["a"] == 100
    assert table.sensitivity["a"] == pytest.approx(2, abs=0.1)


@pytest.fixture
def processes(monkeypatch):
    """Worker processes even for a small job."""
    if joblib.cpu_count() < 2:
        pytest.skip("needs two cores")
    monkeypatch.setattr(calibration, "_SECONDS_WORTH_PROCESSES", 0)


def test_read_only_rows_work_with_several_workers_and_a_model_that_locks_its_input(processes):
    rows = X.to_numpy(copy=True)
    rows.setflags(write=False)

    def locking(given):
        given.setflags(write=False)
        return 2 * given[:, 0] + given[:, 1]

    result = measure(locking, rows, workers=2)
    assert result.plan.workers == 2
    assert result.table.share.tolist() == pytest.approx([80, 20, 0], abs=3)
    np.testing.assert_array_equal(rows, X)


def test_a_model_with_its_own_threads_keeps_them_and_gets_no_more():
    model = RandomForestClassifier(5, n_jobs=-1, random_state=0).fit(X, X.a > 0)
    result = measure(model, X, fast=False, workers=2)
    assert (result.plan.workers, model.n_jobs) == (1, -1)
    assert result.table.share["a"] > 95


def test_worker_processes_leave_no_files_and_make_none(processes, tmp_path, monkeypatch):
    monkeypatch.setenv("JOBLIB_TEMP_FOLDER", str(tmp_path))
    rows = np.tile(X.to_numpy(), 30)  # Past a megabyte, joblib would hand them over in a file.

    def model(given):
        assert not [each for each in tmp_path.rglob("*") if each.is_file()]
        return 2 * given[:, 0] + given[:, 1]

    assert measure(model, rows, workers=2, features=[0, 1, 2]).plan.workers == 2
    assert not [each for each in tmp_path.rglob("*") if each.is_file()]


def test_a_sparse_matrix_is_never_made_dense():
    matrix = sparse.random(3000, 20_000, density=1e-3, format="csr", rng=RANDOM)

    def model(rows):
        assert sparse.issparse(rows)
        return rows[:, [7]].toarray().ravel()

    tracemalloc.start()
    result = measure(model, matrix, features=[7, 8], curves=False)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert result.table.share.tolist() == [100, 0]
    assert peak < 3000 * 20_000 * 8 / 4


def test_a_text_column_that_the_pipeline_expands_gets_one_figure():
    table = X[["b"]].assign(review=np.where(X.a > 0, "very good", "rather bad"))[:300]
    columns = make_column_transformer((TfidfVectorizer(), "review"), remainder="passthrough")
    model = make_pipeline(columns, LogisticRegression()).fit(table, X.a[:300] > 0)
    shares = measure(model, table, memory=held_bytes() + 10**9).table.share
    assert list(shares.index) == ["review", "b"]
    assert shares["review"] > 99


def test_a_transformed_target_gives_the_same_on_every_route():
    model = TransformedTargetRegressor(LinearRegression(), func=np.log, inverse_func=np.exp)
    model.fit(X, np.exp(X.a / 2 + X.b / 4))
    assert_frame_equal(measure(model, X, fast="always").table, measure(model, X, fast=False).table)


def test_one_dominant_class_still_gives_figures():
    y = X.a + 2 * RANDOM.normal(size=len(X)) > 4
    model = LogisticRegression(C=0.01).fit(X, y)
    assert not model.predict(X).any()
    assert measure(model, X, y).table.share["a"] > 80


@pytest.mark.parametrize("rows", [5, 10, 5000, None])
def test_ten_rows_with_a_class_of_one_row_work(rows):
    y = [0] * 5 + [1] * 4 + [2]
    result = measure(LogisticRegression().fit(X[:10], y), X[:10], y, rows=rows)
    assert result.table.share.sum() == pytest.approx(100)
    assert result.scores.table_rows == 10
