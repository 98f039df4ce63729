import pytest
import trustme
from integration.firefox import firefox  # noqa: F401
from integration.proxy import proxied  # noqa: F401
from store.backends import postgres  # noqa: F401


@pytest.fixture(scope="session")
def authority():
    """Signs the certificates of the tests' servers."""
    return trustme.CA()


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
