import pytest
from report.browsing import browser, dashboard, visit  # noqa: F401
from report.cases import story
from store.backends import history, postgres, url  # noqa: F401

from sensiflow import History


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "history.db"
    story(path)
    return History(path, read_only=True)


@pytest.fixture
def fresh(tmp_path):
    return History(tmp_path / "history.db")
