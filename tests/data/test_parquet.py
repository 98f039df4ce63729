import threading
from datetime import datetime
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from data.samples import FEATURES, customers, pipeline, read
from pandas.testing import assert_frame_equal

from sensiflow import InputError
from sensiflow.passing import Unreachable
from sensiflow.periods import Window

pytestmark = pytest.mark.quick

TABLE = customers(400)
MODEL = pipeline(TABLE)


def test_types_reach_the_model_as_pandas_would_read_them(tmp_path):
    table = TABLE.assign(
        city=pd.Categorical(TABLE.city, ["Paris", "Oslo", "New York", "Köln"], ordered=True),
        age=TABLE.age.astype("Int32").mask(TABLE.index == 399),
        income=TABLE.income.astype("float32"),
        joined=pd.date_range("2025-01-01", periods=400, tz="Europe/Paris"),
    )
    table.sample(frac=1, random_state=0).to_parquet(tmp_path / "table.bin", row_group_size=50)
    assert_frame_equal(
        read(tmp_path / "table.bin").X, pd.read_parquet(tmp_path / "table.bin").reset_index(drop=True)
    )


def test_a_partitioned_folder_is_one_table(tmp_path):
    TABLE.to_parquet(tmp_path / "folder", partition_cols=["city"])
    (tmp_path / "folder" / "_SUCCESS").touch()
    dataset = read(tmp_path / "folder", MODEL, target="churn")
    whole = pd.read_parquet(tmp_path / "folder").reset_index(drop=True)
    assert_frame_equal(dataset.X, whole[FEATURES])
    assert dataset.y.tolist() == whole.churn.tolist()


def test_a_part_that_lacks_a_column_is_named(tmp_path):
    TABLE.to_parquet(tmp_path / "1.parquet")
    TABLE.drop(columns="age").to_parquet(tmp_path / "2.parquet")
    with pytest.raises(InputError, match=r"2\.parquet .* no column 'age'"):
        read(tmp_path, MODEL)


def test_only_the_needed_columns_are_read_and_damage_in_them_is_refused(tmp_path):
    file = tmp_path / "table.parquet"
    TABLE[["churn", *FEATURES]].to_parquet(file)
    whole = file.read_bytes()
    file.write_bytes(whole[:4] + b"\xff" * 40 + whole[44:])
    assert_frame_equal(read(file, MODEL).X, TABLE[FEATURES])
    with pytest.raises(InputError, match="damaged"):
        read(file, MODEL, target="churn")
    for broken in (whole[: len(whole) // 2], b""):
        file.write_bytes(broken)
        with pytest.raises(InputError, match="cut short"):
            read(file, MODEL)


def test_another_spelling_in_a_typed_table_is_a_fault_of_the_data_and_is_kept(tmp_path):
    TABLE.replace("Paris", "PARIS").to_parquet(tmp_path / "table.parquet")
    assert "PARIS" in set(read(tmp_path / "table.parquet", MODEL).X.city)


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_urls_are_read_and_their_passwords_never_shown(tmp_path, suffix):
    pytest.importorskip("aiohttp")
    name = f"table.{suffix}"
    getattr(TABLE, f"to_{suffix}")(tmp_path / name, index=False)
    fsspec.filesystem("memory").pipe(name, (tmp_path / name).read_bytes())
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        address = f"http://ann:SECRET@127.0.0.1:{server.server_port}"
        try:
            for url in (f"memory://{name}", (tmp_path / name).as_uri(), f"{address}/{name}?token=SECRET"):
                assert_frame_equal(read(url, MODEL).X, TABLE[FEATURES])
            with pytest.raises(InputError, match="no file") as missing:
                read(f"{address}/other.csv")
        finally:
            server.shutdown()
    with pytest.raises(Unreachable) as down:
        read(f"{address}/{name}")
    assert "SECRET" not in f"{missing.value}{down.value}"


def test_sparks_times_are_instants_in_utc(tmp_path):
    times = pd.date_range("2025-03-01", "2025-03-03 01:00", freq="min", tz="UTC", inclusive="left")
    table = pa.table({"at": times[times >= "2025-03-01 07:00"], "n": range(len(times) - 420)})
    pq.write_table(table, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    day = Window.containing(datetime(2025, 3, 1), "day", "America/Los_Angeles")
    assert read(tmp_path / "t.parquet", window=day, time="at").X["n"].tolist() == list(range(60, 1500))


@pytest.mark.parametrize("log", ["_delta_log/00000000000000000000.json", "metadata/v1.metadata.json"])
@pytest.mark.parametrize("part", ["lake/table", "lake/table/day=1", "lake"])
def test_a_table_whose_log_says_which_files_count_is_refused(tmp_path, log, part):
    for file in (tmp_path / "lake/table" / name for name in (log, "day=1/old.parquet", "day=1/new.parquet")):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(TABLE.to_parquet() if file.suffix == ".parquet" else b"{}")
    with pytest.raises(InputError, match="removed rows lie beside the live ones"):
        read(tmp_path / part, MODEL)
