import numpy as np
import pandas as pd
import pytest
from data.samples import anything, read
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression

from sensiflow import Settings
from sensiflow.data import pool as pools
from sensiflow.data.checks import admit
from sensiflow.data.pool import Pool
from sensiflow.data.sources import source

pytestmark = pytest.mark.quick


def draw(labels, size, step, most_classes=10, seed=0):
    pool, held = Pool(size, seed, most_classes), np.empty(0, int)
    for start in range(0, len(labels), step):
        part = labels[start : start + step]
        held = np.append(held, start + pool.offer(len(part), part))
        if pool.crowded:
            held = held[pool.thin()]
    return held[pool.thin()], pool.stands_for()


@given(st.integers(1, 600), st.integers(2, 200), st.integers(0, 12), st.integers(0, 99), st.booleans())
def test_chunking_never_changes_the_pool(step, size, most_classes, seed, in_order):
    random = np.random.default_rng(seed)
    labels = np.where(random.random(600) < 0.05, np.nan, random.geometric(0.5, 600))
    labels = np.sort(labels) if in_order else labels
    whole, chunked = (draw(labels, size, each, most_classes, seed) for each in (600, step))
    np.testing.assert_array_equal(chunked[0], whole[0])
    np.testing.assert_array_equal(chunked[1], whole[1])
    assert size <= len(whole[0]) <= 2 * size + 12
    assert whole[1].sum() == pytest.approx(600)


def test_rare_classes_are_topped_up_and_weights_undo_the_tilt():
    labels = np.repeat([0, 1, 2], [198_000, 1_999, 1])
    held, stands_for = draw(labels, 10_000, 30_000)
    assert np.bincount(labels[held]).tolist()[1:] == [500, 1]
    np.testing.assert_allclose(np.bincount(labels[held], stands_for), [198_000, 1_999, 1])
    assert np.average(held, weights=stands_for) == pytest.approx(100_000, rel=0.02)
    assert not np.array_equal(held, draw(labels, 10_000, 30_000, seed=1)[0])


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(pools, "_ROWS", 100)
    monkeypatch.setattr(source, "_CELLS_OF_A_CHUNK", 100)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_file_gives_the_pool_of_its_frame_with_weights_and_units_on_their_rows(
    tmp_path, small_chunks, suffix
):
    n = np.arange(3000)
    table = pd.DataFrame({"n": n, "y": np.where(n % 300 == 0, "rare", "usual"), "w": n + 0.5, "u": n // 2})
    getattr(table, f"to_{suffix}")(tmp_path / f"t.{suffix}", index=False)
    model = LogisticRegression().fit(table[["n"]], table.y)
    found = read(tmp_path / f"t.{suffix}", model, rows=25, seed=3, target="y", weight="w", unit="u")
    _, wanted = admit(model, table[["n"]], table.y, settings=Settings(rows=25, seed=3))
    assert 100 < len(found.X) <= 110
    assert found.X.n.tolist() == wanted.X.n.tolist()
    assert found.stands_for.tolist() == wanted.stands_for.tolist()
    assert (found.y == "rare").sum() == 10
    assert (found.weight.tolist(), found.unit.tolist()) == (
        (found.X.n + 0.5).tolist(),
        (found.X.n // 2).tolist(),
    )


def test_types_come_out_as_if_the_file_were_read_whole(tmp_path, small_chunks):
    n = list(range(2000))
    columns = {
        "n": n,
        "late gap": [*n[:-1], None],
        "late fraction": [*n[:-1], 0.5],
        "late word": [*(f"{each:05}" for each in n[:-1]), "word"],
        "early word": ["word", *(f"{each:05}" for each in n[1:])],
        "late start": [None] * 1999 + ["word"],
        "truth with a gap": [True] * 1999 + [None],
        "truth after gaps": [None] * 1900 + [True] * 100,
        "truth then number": [True] * 1000 + [5] * 1000,
    }
    pd.DataFrame(columns, dtype=object).to_csv(tmp_path / "t.csv", index=False)
    found = read(tmp_path / "t.csv", anything, rows=25).X
    assert len(found) == 100
    assert_frame_equal(found, pd.read_csv(tmp_path / "t.csv").iloc[found.n].reset_index(drop=True))


def test_all_rows_are_kept_on_request(tmp_path, small_chunks):
    pd.DataFrame({"n": range(1000), "m": 1}).to_csv(tmp_path / "t.csv", index=False)
    dataset = read(tmp_path / "t.csv", rows=None)
    assert (dataset.X.n.tolist(), dataset.stands_for) == (list(range(1000)), None)
