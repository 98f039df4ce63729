import socket
from datetime import datetime

import pandas as pd
import psycopg
import pytest
import sqlalchemy as sa
from data.samples import FEATURES, anything, customers, pipeline, read
from pandas.testing import assert_frame_equal
from postgres_server import find_binaries, running
from store.backends import postgres  # noqa: F401

from sensiflow import InputError, Settings
from sensiflow.data.read import read_windows
from sensiflow.options.reading import ReadOptions
from sensiflow.passing import Unreachable, may_pass
from sensiflow.periods import EmptyWindow, Window

TABLE = customers(72).assign(at=pd.date_range("2025-01-01", periods=72, freq="h"), n=range(72))
MODEL = pipeline(TABLE)
SECOND_DAY = Window.containing(datetime(2025, 1, 2), "day", "Europe/Paris")


def filled(url):
    engine = sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    table = TABLE.assign(day=TABLE["at"].dt.date)
    table.to_sql("customers", engine, index=False, dtype={"income": sa.Numeric(10, 2, asdecimal=False)})
    engine.dispose()
    return url


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def url(request, tmp_path_factory, need):
    if request.param == "sqlite":
        yield filled(f"sqlite:///{tmp_path_factory.mktemp('sql')}/shop.db")
        return
    with running(need(find_binaries(), "PostgreSQL")) as server:
        yield filled(server.create("shop"))


def test_a_query_gives_the_tables_rows(url):
    dataset = read(url, MODEL, query="SELECT * FROM customers ORDER BY n", target="churn")
    assert_frame_equal(dataset.X.astype({"member": bool}), TABLE[FEATURES])
    assert dataset.y.tolist() == TABLE.churn.tolist()


@pytest.mark.parametrize("column", ["at", "day"])
def test_the_window_is_bound_in_its_own_zone(url, column):
    query = f"SELECT n FROM customers WHERE {column} >= :start AND {column} < :end ORDER BY n"
    assert read(url, window=SECOND_DAY, query=query).X.n.tolist() == list(range(24, 48))


def test_a_backfill_runs_the_windows_query_once_over_all_time(url):
    options = ReadOptions(query="SELECT n, at FROM customers WHERE at >= :start AND at < :end", time="at")
    found = read_windows(url, anything, options, Settings(), "day", "Europe/Paris")
    assert [each.dataset.X.n.min() for each in found] == [0, 24, 48]


def test_no_rows_is_an_empty_window_or_else_bad_input(url):
    query = "SELECT * FROM customers WHERE n < 0"
    with pytest.raises(EmptyWindow):
        read(url, MODEL, window=SECOND_DAY, query=query)
    with pytest.raises(InputError, match="result has no rows"):
        read(url, MODEL, query=query)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT * FROM custmers", "refused the query.*custmers"),
        ("SELECT * FROM customers WHERE at > :start", "no window"),
        ("SELECT * FROM customers WHERE at > :since", "'since'"),
        ("SELECT age FROM customers", "no columns 'income'"),
        ("DELETE FROM customers RETURNING *", "refused the query"),
    ],
)
def test_a_bad_query_is_refused_and_changes_nothing(url, query, message):
    with pytest.raises(InputError, match=message):
        read(url, MODEL, query=query)
    assert len(read(url, query="SELECT n FROM customers").X) == 72


def test_a_database_that_is_down_is_named_without_its_password():
    with socket.socket() as unused, pytest.raises(Unreachable, match="Connection refused") as caught:
        unused.bind(("127.0.0.1", 0))
        read(f"postgresql://ann:SECRET@127.0.0.1:{unused.getsockname()[1]}/shop", query="SELECT 1")
    assert "SECRET" not in str(caught.value)


def test_a_missing_sqlite_file_is_not_created(tmp_path):
    with pytest.raises(InputError, match="no SQLite database"):
        read(f"sqlite:///{tmp_path}/shop.db", query="SELECT 1")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("state", "passes"), [("40001", True), ("40P01", True), ("53300", True), ("22012", False)]
)
def test_an_error_that_passes_is_worth_another_try_and_no_errors_text_is_kept(postgres, state, passes):  # noqa: F811
    address = postgres.create(f"state_{state}")
    with psycopg.connect(address) as connection:
        body = f"BEGIN RAISE 'a marked cell' USING ERRCODE = '{state}'; END"
        connection.execute(f"CREATE FUNCTION scored() RETURNS int AS $$ {body} $$ LANGUAGE plpgsql")
    with pytest.raises(InputError, match=f"SQLSTATE {state}") as caught:
        read(address, query="SELECT scored()")
    assert may_pass(caught.value) is passes
    assert "marked" not in str(caught.value)


@pytest.mark.parametrize(
    ("scheme", "package"),
    [("mysql", "mysqlclient"), ("duckdb", "duckdb-engine"), ("snowflake", "snowflake-sqlalchemy")],
)
def test_a_missing_driver_is_named_by_its_package(scheme, package):
    with pytest.raises(InputError, match=f"pip install {package}$"):
        read(f"{scheme}://ann@127.0.0.1:1/shop", query="SELECT 1")
