"""Fixtures that run a test on SQLite and on PostgreSQL."""

import pytest
from postgres_server import find_binaries, running

from sensiflow import History


@pytest.fixture(scope="session")
def postgres(need):
    with running(need(find_binaries(), "PostgreSQL")) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    """Of a database that does not exist yet."""
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path}/state/history.db"
    else:
        server = request.getfixturevalue("postgres")
        yield (new := server.new_url())
        server.drop(new)


@pytest.fixture
def history(url):
    return History(url)
