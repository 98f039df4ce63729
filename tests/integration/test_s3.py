import gzip
import io
import os
import sys
from threading import Thread
from uuid import uuid4

import boto3
import fsspec
import joblib
import pandas as pd
import pytest
import s3fs
from data.samples import read
from flows.harness import FEATURES, QUICK, customers, trained
from moto.server import DomainDispatcherApplication, create_backend_app
from pandas.testing import assert_frame_equal
from werkzeug.serving import make_server

import sensiflow
from sensiflow import InputError
from sensiflow.cli import main
from sensiflow.models.loading import load_model
from sensiflow.passing import may_pass

SECRET = "a-dummy-secret"
TABLE = customers()


class Store:
    """Moto's S3. `trouble` is given each request's method, and may name a status to answer with instead."""

    def __init__(self):
        self._moto, self.trouble = DomainDispatcherApplication(create_backend_app), lambda method: None

    def __call__(self, environ, respond):
        if status := self.trouble(environ["REQUEST_METHOD"]):
            respond(status, [("Content-Length", "0")])
            return []
        return self._moto(environ, respond)


@pytest.fixture
def store(monkeypatch, tmp_path):
    """With the endpoint and the keys given and every other source of them shut, nothing leaves loopback."""
    server = make_server("127.0.0.1", 0, store := Store(), threaded=True)
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    environment = {
        "ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}",
        "ACCESS_KEY_ID": "dummy",
        "SECRET_ACCESS_KEY": SECRET,
        "DEFAULT_REGION": "us-east-1",
        "EC2_METADATA_DISABLED": "true",
        "CONFIG_FILE": os.devnull,
        "SHARED_CREDENTIALS_FILE": os.devnull,
        "MAX_ATTEMPTS": "1",
    }
    for name, value in environment.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setattr(fsspec.config, "conf", {})
    monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)
    s3fs.S3FileSystem.clear_instance_cache()
    Thread(target=server.serve_forever, args=[0.01]).start()
    store.stop = lambda: (server.shutdown(), server.server_close())
    yield store
    store.stop()
    s3fs.S3FileSystem.clear_instance_cache()


@pytest.fixture
def put(store):
    """Writes as another program would, so that no cache of ours hears of it."""
    client, bucket = boto3.Session().client("s3"), uuid4().hex
    client.create_bucket(Bucket=bucket)

    def write(key, content):
        if not isinstance(content, bytes):
            joblib.dump(content, saved := io.BytesIO())
            content = saved.getvalue()
        client.put_object(Bucket=bucket, Key=key, Body=content)
        return f"s3://{bucket}/{key}"

    return write


def as_workbook(table):
    table.to_excel(content := io.BytesIO(), index=False)
    return content.getvalue()


FILES = {
    "a b/größe+1.csv": lambda table: table.to_csv(index=False).encode(),
    "rows.csv.gz": lambda table: gzip.compress(table.to_csv(index=False).encode()),
    "rows.parquet": pd.DataFrame.to_parquet,
    "export": pd.DataFrame.to_parquet,
    "rows.xlsx": as_workbook,
}


@pytest.mark.parametrize("key", FILES)
def test_a_table_is_read(put, key):
    assert_frame_equal(read(put(key, FILES[key](TABLE))).X, TABLE)


@pytest.mark.parametrize("end", ["", "/"])
def test_a_folder_is_read_with_its_partitions_and_as_it_is_now(put, end):
    folder = put("scored/", b"").rstrip("/") + end
    put("scored/_SUCCESS", b""), put("scored/city=Ely/0.parquet", TABLE[:400].to_parquet())
    assert len(read(folder).X) == 400
    put("scored/city=Rye/0.parquet", TABLE[400:].to_parquet())
    assert read(folder).X["city"].value_counts().to_dict() == {"Ely": 400, "Rye": 200}
    put("scored/city=Ely/0.parquet", TABLE[:100].to_parquet())
    assert len(read(folder).X) == 300


def test_a_file_that_comes_beside_a_folder_that_was_read_is_found(put):
    read(put("scored/0.parquet", TABLE.to_parquet()).rpartition("/")[0])
    assert len(read(put("scored/1.parquet", TABLE[:9].to_parquet())).X) == 9


def test_the_command_measures_a_model_a_table_and_labels(put, capfd):
    model, data = put("model.joblib", trained()), put("rows.parquet", TABLE[FEATURES].to_parquet())
    labels = put("labels.txt", TABLE["left"].to_csv(index=False).encode())
    assert main(["measure", model, data, "--labels", labels, "--no-curves"]) == 0
    assert "tenure" in capfd.readouterr().out


def test_the_gate_fetches_the_model_in_service_again_and_sees_one_that_was_replaced(put, tmp_path):
    data = put("rows.parquet", customers(2000).to_parquet())
    where = {"name": "churn", "db": str(tmp_path / "history.db"), "target": "left", **QUICK}
    sensiflow.audit(put("live.joblib", trained()), data, **where)
    verdicts = [
        sensiflow.gate(put("next.joblib", model), data, promote=False, **where)
        for model in (trained(101), trained(102, scrambled="tenure"))
    ]
    assert [each.accepted for each in verdicts] == [True, False]
    assert all(each.drift.comparison.flipped is not None for each in verdicts)
    assert SECRET.encode() not in (tmp_path / "history.db").read_bytes()


def refusal(load, url, words):
    with pytest.raises(InputError, match=words) as caught:
        load(url)
    assert SECRET not in str(caught.value)
    return caught.value


@pytest.mark.parametrize("load", [read, load_model])
def test_what_is_missing_or_forbidden_is_not_worth_another_try(store, put, load):
    url = put("there.bin", b"1")
    for missing in (url.replace("there", "absent"), "s3://no-such-bucket/there.bin"):
        assert not may_pass(refusal(load, missing, "There is no file"))
    store.trouble = lambda method: "403 Forbidden"
    assert not may_pass(refusal(load, url, "may not be read"))


def test_without_keys_the_error_says_so(put, monkeypatch):
    url = put("rows.csv", b"a\n1\n")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID"), monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    refusal(read, url, "credentials")


@pytest.mark.parametrize("key", ["model.joblib", "rows.csv.gz", "rows.parquet", "export", "rows.xlsx"])
def test_a_store_that_is_busy_or_down_is_worth_another_try_and_no_file_is_called_damaged(store, put, key):
    load, url = (read, put(key, FILES[key](TABLE))) if key in FILES else (load_model, put(key, trained()))
    store.trouble = lambda method: method == "GET" and "503 Slow Down"
    assert may_pass(refusal(load, url, "cannot be reached"))
    store.stop()
    assert may_pass(refusal(load, url, "cannot be reached"))


def test_without_s3fs_the_error_names_the_extra(store, monkeypatch):
    monkeypatch.setitem(sys.modules, "s3fs", None)
    refusal(read, "s3://bucket/rows.csv", r"pip install s3fs \(the 's3' extra\)")
