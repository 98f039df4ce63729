"""The columns that go with the rows so that an alert can say where a fault lies."""

import sqlite3
from contextlib import closing
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from data.samples import FEATURES, customers, pipeline, read, said, write
from lightgbm import LGBMRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sensiflow.data.dataset import data_fingerprint
from sensiflow.data.few_values import few_values
from sensiflow.data.read import read_dataset, read_windows
from sensiflow.data.sources import source
from sensiflow.data.sources.csv import TextFile
from sensiflow.data.sources.sql import Query
from sensiflow.options.reading import ReadOptions
from sensiflow.options.request import Request, RunOptions, RunRequest
from sensiflow.options.settings import Settings
from sensiflow.runs.inputs import read_inputs

MODEL = LinearRegression().fit(pd.DataFrame({"row": [0, 1]}), [0, 1])
FORMS = ["pandas", "polars", "arrow", "csv", "parquet", "xlsx", "db"]


def saved(table, form, folder):
    """The table in that form, and the options that read it."""
    path = folder / f"table.{form}"
    if form == "db":
        with closing(sqlite3.connect(path)) as connection:
            table.to_sql("rows", connection, index=False)
        return path, {"query": "SELECT * FROM rows"}
    if form in ("pandas", "polars", "arrow"):
        return {"pandas": pd.DataFrame, "polars": pl.from_pandas, "arrow": pa.table}[form](table), {}
    if form == "parquet":
        table.to_parquet(path, row_group_size=7001)
    else:
        (table.to_csv if form == "csv" else table.to_excel)(path, index=False)
    return path, {}


def with_others(location, **options):
    """Also checks that asking for the other columns changes nothing else."""
    plain, full = (
        read_dataset(location, MODEL, ReadOptions(**options), Settings(), others=others)[1]
        for others in (False, True)
    )
    assert (data_fingerprint(full), full.notes, plain.others) == (data_fingerprint(plain), plain.notes, {})
    np.testing.assert_array_equal(full.y, plain.y)
    return full


def words(values):
    return [None if pd.isna(each) else each for each in values]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (np.array([3, np.nan, 0.1], np.float32), ["3", None, "0.1"]),
        (pd.array([3, None]), ["3", None]),
        (np.array([3, "3.0", "3.10", "007", Decimal("2.50")], object), ["3", "3", "3.10", "007", "2.5"]),
        (np.array([True, None, "FALSE", ""], object), ["True", None, "False", None]),
        (pd.Categorical([2.0], categories=np.arange(500.0)), ["2"]),
        (np.arange(2000) % 100, [str(each % 100) for each in range(2000)]),
    ],
)
def test_values_are_spelled_whatever_their_type(column, expected):
    assert words(few_values(column)) == expected


@pytest.mark.parametrize(
    "column",
    [
        np.arange(101),
        np.r_[np.zeros(2000), np.arange(200)],
        np.array([np.nan]),
        pd.date_range("2025-01-01", periods=2).array,
        np.array(["2025-01-01", "2025-01-02 10:00"]),
        pd.Series([[1], {}]).array,
        np.array([b"\xff"], object),
        np.array(["a", "b" * 101]),
        np.array(["\ud800"], object),
    ],
)
def test_many_values_no_values_times_nested_values_and_long_text_are_unfit(column):
    assert few_values(column) is None


@pytest.mark.parametrize("form", FORMS)
def test_every_source_spells_the_other_columns_alike(form, tmp_path):
    expected = {
        "branch": ["007", "12", "007"],
        "size": ["3", None, "2.5"],
        "member": ["True", None, "False"],
        "code": ["01", "02", None],
    }
    table = pd.DataFrame(expected | {"size": [3, None, 2.5], "member": [True, None, False]})
    table = pd.concat([table] * 50, ignore_index=True)
    table = table.assign(row=table.index, id=table.index + 7, day=pd.Timestamp("2025-01-01"), text="a" * 200)
    if form == "db":
        expected["member"] = ["1", None, "0"]  # SQLite has no booleans.
    location, options = saved(table, form, tmp_path)
    found = with_others(location, **options).others
    assert {name: words(values) for name, values in found.items()} == {
        name: values * 50 for name, values in expected.items()
    }


@pytest.mark.parametrize("form", ["pandas", "csv"])
def test_columns_with_a_role_and_dropped_columns_are_left_out(form, tmp_path):
    table = pd.DataFrame(dict.fromkeys(["row", "y", "w", "u", "t", "secret", "shop"], (1, 2, 1)))
    location, _ = saved(table, form, tmp_path)
    found = with_others(location, target="y", weight="w", unit="u", time="t", drop=["secret"])
    assert list(found.others) == ["shop"]


@pytest.mark.parametrize("form", ["pandas", "csv", "parquet"])
def test_the_first_twenty_columns_with_few_values_are_kept(form, tmp_path):
    row = np.arange(300)
    many, few = {f"m{at}": row + at for at in range(25)}, {f"f{at}": row % 3 for at in range(25)}
    location, _ = saved(pd.DataFrame({"row": row} | many | few), form, tmp_path)
    assert list(with_others(location).others) == list(few)[:20]


@pytest.mark.parametrize("form", ["pandas", "csv", "parquet", "db"])
def test_other_columns_stay_in_step_through_chunks_and_the_pool(form, tmp_path, monkeypatch):
    monkeypatch.setattr(source, "_CELLS_OF_A_CHUNK", 45_000)
    row = np.arange(70_000)
    table = pd.DataFrame({"row": row, "shop": [f"s{each % 7}" for each in row]})
    table = table.assign(late=np.where(row > 30_000, row % 3, np.nan), grows=np.maximum(row, 2000))
    location, options = saved(table, form, tmp_path)
    dataset = with_others(location, **options)
    assert len(dataset.X) == 50_000
    assert list(dataset.others) == ["shop", "late"]
    assert words(dataset.others["shop"]) == [f"s{each % 7}" for each in dataset.X.row]
    assert words(dataset.others["late"]) == [f"{at % 3}" if at > 30_000 else None for at in dataset.X.row]


@pytest.mark.parametrize("form", ["pandas", "csv", "parquet", "db"])
def test_each_window_has_its_own_rows_values(form, tmp_path):
    row = np.arange(90)
    table = pd.DataFrame({"row": row, "day": [f"2025-01-0{1 + each % 3}" for each in row], "shop": row % 4})
    table["remark"] = ["x" * 500 if each == 1 else "fine" for each in row]
    table = pd.concat([table.assign(remark="fine")] * 12 + [table], ignore_index=True)
    location, options = saved(table, form, tmp_path)
    options = ReadOptions(time="day", **options)
    windows = read_windows(location, MODEL, options, Settings(), "day", others=True)
    datasets = [each.dataset for each in windows]
    assert [list(each.others) for each in datasets] == [["shop", "remark"], ["shop"], ["shop", "remark"]]
    for dataset in datasets:
        assert words(dataset.others["shop"]) == [str(each % 4) for each in dataset.X.row]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("row,shop\n1,a\n,NA\n, b\n,\n2\n3,a\n", {}, {"shop": ["a", None, None, "a"]}),
        ("shop,row\n01,1\nNA,\n02,2\nTotal,3\n", {}, {"shop": ["01", "02"]}),
        ("row,a,a,,b\n1,x,y,z,w\n2,x,y,z,w\n", {}, {"b": ["w", "w"]}),
        ("row;size\n1,5;2,5\n2,5;3,0\n", {}, {"size": ["2.5", "3"]}),
        ("row,shop\n1,a\n-9,?\n", {"missing": ["-9.0", "?"]}, {"shop": ["a", None]}),
        ("row,shop\n1,a\n2," + "b" * 2_000_000 + "\n", {}, {}),
    ],
    ids=["empty rows", "totals", "odd names", "decimal comma", "missing words", "huge cell"],
)
def test_an_untidy_text_file_reads_as_it_does_without_them(text, options, expected, tmp_path):
    found = with_others(write(tmp_path, text), **options).others
    assert {name: words(values) for name, values in found.items()} == expected


@pytest.mark.parametrize(
    ("form", "owner", "method"), [("csv", TextFile, "chunks"), ("db", Query, "_execute")]
)
def test_numbers_that_turn_to_words_need_no_second_pass(form, owner, method, tmp_path, monkeypatch):
    monkeypatch.setattr(source, "_CELLS_OF_A_CHUNK", 200)
    calls, original = [], getattr(owner, method)
    monkeypatch.setattr(owner, method, lambda *given: calls.append(1) or original(*given))
    table = pd.DataFrame({"row": range(1500), "shop": [1] * 1499 + ["web"]})
    location, options = saved(table, form, tmp_path)
    dataset = read_dataset(location, MODEL, ReadOptions(**options), Settings(), others=True)[1]
    assert (list(dataset.others["shop"].categories), len(calls)) == (["1", "web"], 1)


def test_odd_parquet_columns_are_passed_over(tmp_path):
    odd = {
        "undecodable": pa.array([b"\xff", b"a"]).view(pa.string()),
        "list": [[1], [2]],
        "struct": [{"a": 1}, {"a": 2}],
        "far": pa.array([2**31 - 1, 0], pa.date32()),
        "nothing": pa.nulls(2),
    }
    pq.write_table(pa.table({"row": [1, 2], **odd, "shop": ["a", "b"]}), tmp_path / "table.parquet")
    assert list(with_others(tmp_path / "table.parquet").others) == ["shop"]


def test_a_damaged_page_of_another_column_does_not_stop_the_read(tmp_path):
    path = tmp_path / "table.parquet"
    table = pa.table({"row": range(4000), "bad": ["a", "b"] * 2000, "shop": ["c", "d"] * 2000})
    pq.write_table(table, path, row_group_size=2000)
    with path.open("r+b") as file:
        file.seek(pq.read_metadata(path).row_group(1).column(1).data_page_offset)
        file.write(b"\xff" * 20)
    assert list(with_others(path).others) == ["shop"]


def test_partitions_are_other_columns_and_a_file_may_lack_one(tmp_path):
    for city, more in {"Lyon": {"shop": [1, 2]}, "Metz": {}, "Nice": {"shop": ["web", "1"]}}.items():
        (tmp_path / f"city={city}").mkdir()
        pq.write_table(pa.table({"row": [1, 2], **more}), tmp_path / f"city={city}" / "part.parquet")
    found = with_others(tmp_path).others
    assert words(found["city"]) == ["Lyon", "Lyon", "Metz", "Metz", "Nice", "Nice"]
    assert words(found["shop"]) == ["1", "2", None, None, "web", "1"]


@pytest.mark.parametrize("reading", [ReadOptions(), ReadOptions(drop=["id"])])
def test_only_a_monitors_rows_have_other_columns_and_the_labels_are_not_one(reading):
    table = pd.DataFrame({"row": range(200), "id": range(200), "shop": ["a", "b"] * 100, "y": [0, 1] * 100})
    given = {"y": table.y, "train": table, "reading": reading}
    audited = read_inputs(RunRequest(MODEL, table, **given, options=RunOptions(name="shop")))
    assert (list(audited.dataset.others), audited.train.others) == (["shop"], {})
    assert read_inputs(Request(MODEL, table, **given)).dataset.others == {}


@pytest.mark.parametrize("form", ["pandas", "csv", "parquet"])
@pytest.mark.parametrize("kind", ["encoder", "booster"])
def test_rows_with_an_unknown_category_are_flagged_as_the_note_counts_them(kind, form, tmp_path):
    table = customers(200)
    X = table[FEATURES]
    booster = LGBMRegressor(n_estimators=2, verbose=-1, n_jobs=1)
    model = pipeline(table) if kind == "encoder" else booster.fit(X.astype({"city": "category"}), X.age)
    assert read(X, model).unknown["city"].tolist() == [False] * 200
    location, _ = saved(X.assign(city=["Oslo", None, "Paris", "Köln"] * 50), form, tmp_path)
    dataset = read(location, model)
    assert dataset.unknown["city"].tolist() == [True, False, False, False] * 50
    assert said(dataset, "never seen in 50 of 200 rows")


def test_no_row_is_flagged_behind_a_users_own_steps():
    table = customers()
    model = make_pipeline(FunctionTransformer(lambda X: X.assign(city=X.city.str.title())), pipeline(table))
    dataset = read(table[FEATURES].assign(city="Oslo"), model)
    assert said(dataset, "never seen")
    assert dataset.unknown == {}
