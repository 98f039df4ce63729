"""Files on a web server that takes no ranges, and may be busy."""

import gzip
import io
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest
from data.samples import read
from pandas.testing import assert_frame_equal

from sensiflow import InputError
from sensiflow.models.loading import load_model
from sensiflow.passing import may_pass

pytestmark = pytest.mark.quick

pytest.importorskip("aiohttp")
TABLE = pd.DataFrame(np.random.default_rng(0).integers(0, 10**9, (45_000, 20))).add_prefix("x")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, content, length = self.server.answer
        self.send_response(status)
        self.send_header("Content-Length", str(length or len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def served():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()

        def url(name, content=b"", status=200, length=None):
            server.answer = status, content, length
            return f"http://127.0.0.1:{server.server_port}/{name}"

        yield url
        server.shutdown()


def test_a_long_csv_file_is_read(served):
    content = TABLE.to_csv(index=False).encode()
    assert len(content) > 8e6
    assert_frame_equal(read(served("d.csv", content)).X, TABLE)


@pytest.mark.parametrize("name", ["d.parquet", "export?id=7"])
def test_a_parquet_file_is_read(served, name):
    assert_frame_equal(read(served(name, TABLE.to_parquet(row_group_size=9000))).X, TABLE)


def test_a_signed_url_does_not_hide_the_files_compression(served):
    content = gzip.compress(TABLE[:50].to_csv(index=False).encode())
    assert_frame_equal(read(served("d.csv.gz?X-Amz-Expires=60", content)).X, TABLE[:50])


def test_a_workbook_is_read(served):
    pytest.importorskip("openpyxl")
    TABLE[:50].to_excel(content := io.BytesIO(), index=False)
    assert_frame_equal(read(served("d.xlsx?version=2", content.getvalue())).X, TABLE[:50])


@pytest.mark.parametrize("load", [read, load_model])
@pytest.mark.parametrize(
    ("status", "passes"), [(503, True), (429, True), (502, True), (404, False), (403, False)]
)
def test_a_busy_server_is_worth_another_try_and_a_missing_file_is_not(served, load, status, passes):
    with pytest.raises(InputError, match=f"HTTP {status}" if passes else "no file") as caught:
        load(served("d.bin", status=status))
    assert may_pass(caught.value) is passes


def test_a_download_that_breaks_off_is_worth_another_try(served):
    with pytest.raises(InputError, match="cannot be reached") as caught:
        read(served("d.csv", b"a,b\n1,2\n3,4\n", length=1000))
    assert may_pass(caught.value)
