import socket
import traceback

import pytest
from made_results import made

from sensiflow import History, InputError
from sensiflow.store.database import StoreError
from sensiflow.store.location import database_url

SECRET = "marked" + "-secret"


def test_the_history_is_in_the_home_unless_the_environment_names_a_database(tmp_path, monkeypatch):
    monkeypatch.setenv("SENSIFLOW_HOME", str(tmp_path / "home"))
    History()
    monkeypatch.setenv("SENSIFLOW_DB", f"sqlite:///{tmp_path}/named.db")
    History()
    assert sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.db")) == [
        "home/history.db",
        "named.db",
    ]


def test_a_relative_path_with_odd_characters_stays_where_it_was_opened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    history = History("50% of #1?.db")
    monkeypatch.chdir(tmp_path.parent)
    history.record("churn", made())
    assert [path.name for path in tmp_path.iterdir()] == ["50% of #1?.db"]


def test_opening_read_only_creates_nothing(tmp_path, postgres):
    with pytest.raises(InputError, match="There is no history"):
        History(tmp_path / "home" / "history.db", read_only=True)
    assert not list(tmp_path.iterdir())
    for url in [postgres.new_url()] * 2:
        with pytest.raises(StoreError, match="does not exist"):
            History(url, read_only=True)
    for url in [postgres.create("bare")] * 2:
        with pytest.raises(InputError, match="There is no history"):
            History(url, read_only=True)


def test_a_file_of_another_kind_is_refused_untouched(tmp_path):
    (path := tmp_path / "data.csv").write_text("a,b\n1,2\n" * 100)
    with pytest.raises(InputError, match="not a database"):
        History(path)
    assert path.read_text() == "a,b\n1,2\n" * 100
    with pytest.raises(InputError, match="is a folder"):
        History(tmp_path)


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("sqlite://", "would be lost"),
        (f"mysql://me:{SECRET}@127.0.0.1/db", "not in 'mysql'"),
        (f"postgresql://me:{SECRET}/db", "cannot be read as a URL"),
        (f"postgresql://me:a@{SECRET}@127.0.0.1/db", "%40"),
        (f"host=127.0.0.1 password={SECRET}", "is not a URL"),
        (f"postgresql:/me:{SECRET}@127.0.0.1/db", "is not a URL"),
    ],
)
def test_a_bad_address_is_refused_without_its_password(url, words):
    with pytest.raises(InputError, match=words) as caught:
        database_url(url)
    assert SECRET not in "".join(traceback.format_exception(caught.value))


def test_a_server_that_is_down_or_refuses_gives_one_line_without_the_password(postgres):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = f"postgresql://me@127.0.0.1:{closed.getsockname()[1]}/db?password={SECRET}"
        for url in (down, postgres.new_url().replace(postgres.password, SECRET)):
            with pytest.raises(
                StoreError, match=r"^The history at postgresql://.* cannot be used: .*$"
            ) as caught:
                History(url)
            assert SECRET not in "".join(traceback.format_exception(caught.value))
