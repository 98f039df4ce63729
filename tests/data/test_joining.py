import sqlite3
from contextlib import closing
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from data.samples import FEATURES, anything, customers, pipeline, said, write

from sensiflow import InputError
from sensiflow.data import pool as pools
from sensiflow.data.dataset import data_fingerprint
from sensiflow.data.keys import spelled_keys
from sensiflow.data.sources import source
from sensiflow.options.request import Request
from sensiflow.runs.inputs import read_by_window, read_inputs

pytestmark = pytest.mark.quick

TABLE = customers().assign(id=np.arange(60) + 2**60)
ROWS, LABELS = TABLE.drop(columns="churn"), TABLE[["id", "churn"]]
MODEL = pipeline(TABLE)


def joined(data, labels, model=MODEL, labels_key="id", **options):
    given = {"model": model, "data": data, "labels": labels, "labels_key": labels_key}
    return read_inputs(Request.of(given | options)).dataset


def saved(table, path):
    """With the options that read it. Parquet is written as by a program that is not pandas."""
    if path.suffix == ".db":
        with closing(sqlite3.connect(path)) as database:
            table.to_sql("t", database, index=False)
    elif path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pandas(table, preserve_index=False).replace_schema_metadata(), path)
    elif path.suffix == ".xlsx":
        table.astype({"id": "string"}).to_excel(path, index=False)
    else:
        table.to_csv(path, index=False)
    return str(path), "select * from t" if path.suffix == ".db" else None


@pytest.mark.parametrize(
    ("rows", "labels"), [("csv", "db"), ("db", "parquet"), ("parquet", "xlsx"), ("xlsx", "csv")]
)
def test_long_ids_keep_their_digits_beside_a_gap_and_a_missing_key_matches_none(tmp_path, rows, labels):
    table = TABLE.assign(id=TABLE.id.astype("Int64").mask(TABLE.index < 2))
    data, query = saved(table.drop(columns="churn"), tmp_path / f"rows.{rows}")
    place, labels_query = saved(table[["churn", "id"]][:-1][::-1], tmp_path / f"labels.{labels}")
    y = pd.Series(joined(data, place, query=query, labels_query=labels_query).y)
    assert y[2:-1].tolist() == TABLE.churn[2:-1].tolist()
    assert y[[0, 1, 59]].isna().all()


@pytest.mark.parametrize(
    "alike",
    [
        [7, 7.0, "7", " 7 ", "7.0", "7,0", Decimal("7.00"), np.float32(7)],
        ["Köln", "Ko\N{COMBINING DIAERESIS}ln\N{NO-BREAK SPACE}"],
        [date(2025, 1, 31), "2025-01-31", pd.Timestamp("2025-01-31"), "2025-01-31T01:00+01:00"],
        ["2025-01-31T06:00:10.50Z", pd.Timestamp("2025-01-31 07:00:10.5", tz="Europe/Paris")],
    ],
)
def test_a_key_is_the_same_however_it_was_saved(alike):
    assert len({spelled_keys([("id", pd.Series([each]))], "t")[0] for each in alike}) == 1


def test_leading_zeros_are_never_dropped_and_the_mismatch_is_told(tmp_path):
    data = write(tmp_path, ROWS.assign(id=[f"{at:02}" for at in range(60)]).to_csv(index=False))
    labels = LABELS.assign(id=range(60))
    dataset = joined(data, labels)
    assert pd.isna(dataset.y).tolist() == [True] * 10 + [False] * 50
    assert said(dataset, "10 rows got no label, as their keys differ only in leading zeros")
    with pytest.raises(InputError, match="those of 10 rows differ only in leading zeros"):
        joined(data, labels[:10])


def test_a_labels_file_is_read_like_any_table(tmp_path):
    lines = [f" {key} ;{label.upper()};x" for key, label in LABELS.to_numpy()]
    labels = write(tmp_path, "\r\n".join(["Outcomes;;", "", "ID;Churn;by", *lines[:9], ";;", *lines[9:]]))
    assert joined(ROWS, labels, target="churn").y.tolist() == TABLE.churn.tolist()


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (pd.concat([LABELS, LABELS[:3], LABELS[:1]]), "duplicate keys: 3 of these rows' .* 7 in all"),
        (LABELS.assign(id=TABLE.id + 100), "None of the 60 labels has the key 'id'"),
        (LABELS.astype({"id": float}), "numbers that were rounded"),
        (LABELS.assign(by="x"), "the columns 'churn' and 'by'.*--target"),
        (
            pd.DataFrame({f"id{2**60}": ["id1", "id2"], "0.5": [1.5, 2.5]}),
            "needs a header that names the key",
        ),
    ],
)
def test_a_refusal_names_the_cause_and_no_key(tmp_path, labels, cause):
    with pytest.raises(InputError, match=cause) as caught:
        joined(ROWS, write(tmp_path, labels.to_csv(index=False)))
    assert str(2**60)[:8] not in str(caught.value)


def test_rows_may_share_a_key_and_other_rows_duplicates_block_nothing():
    dataset = joined(ROWS.iloc[[0, 1, 0]], pd.concat([LABELS, LABELS[5:]]).set_index("id").churn)
    assert dataset.y.tolist() == TABLE.churn[[0, 1, 0]].tolist()
    assert said(dataset, "2 rows share their key")


def test_a_key_is_an_input_only_if_the_model_names_it(tmp_path):
    data = write(tmp_path, ROWS.assign(churn=None).to_csv(index=False))
    labels = TABLE[["id", "age", "churn"]]
    assert joined(data, labels, anything, target="churn").names == tuple(FEATURES)
    dataset = joined(data, labels, labels_key=["age", "id"])
    assert (dataset.X.age.dtype, dataset.y.tolist()) == (np.int64, TABLE.churn.tolist())


@pytest.mark.parametrize("suffix", ["csv", "parquet", None])
def test_a_pool_is_the_same_with_labels_as_without(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(pools, "_ROWS", 100)
    monkeypatch.setattr(source, "_CELLS_OF_A_CHUNK", 100)
    table = customers(1000).assign(id=range(1000), income=range(1000))
    table["churn"] = np.where(table.id % 50, "stayed", "left")
    rows = table.drop(columns="churn")
    data = saved(rows, tmp_path / f"rows.{suffix}")[0] if suffix else rows
    dataset = joined(data, saved(table[["id", "churn"]][::-1], tmp_path / "labels.csv")[0], rows=25)
    assert data_fingerprint(dataset) == data_fingerprint(joined(data, None, labels_key=None, rows=25))
    assert dataset.y.tolist() == table.churn[dataset.X.income].tolist()


def test_a_backfill_takes_the_labels_that_are_due_and_refuses_ones_that_fit_no_window():
    days = pd.Timestamp.now("UTC").normalize() - pd.to_timedelta(np.repeat([9, 8, 7, 6], 15), unit="D")
    given = {"model": MODEL, "data": ROWS.assign(at=days), "time": "at", "labels_key": "id"}

    def windows(**more):
        return [each.dataset for each in read_by_window(Request.of(given | more), "day")]

    found = windows(labels=LABELS[15:], labels_delay="6d")
    assert [each.y is not None for each in found] == [False, True, True, False]
    assert said(found[0], "None of the 45 labels")
    with pytest.raises(InputError, match="none got a label"):
        windows(labels=LABELS.assign(id=range(60)))
