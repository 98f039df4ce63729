import pytest
from made_results import day, made
from monitoring.kept import Kept
from monitoring.webhook import listening
from store.backends import history, postgres, url  # noqa: F401

from sensiflow.monitoring.monitor import Monitor
from sensiflow.store.runs import Origin


@pytest.fixture
def monitor(history):  # noqa: F811
    return Monitor(history, "churn")


@pytest.fixture
def audit(monitor):
    """`audit(3, stuck=["age"])` records and checks the fourth day, and gives its run."""

    def record(number, *weights, key=None, **options):
        result = made(*weights, **{"data": f"day {number} {weights} {options}"} | options)
        return monitor.record(result, Origin(window=day(number), key=key)).run

    return record


@pytest.fixture
def told(monitor):
    """The alerts so far, such as `drift.started`."""
    return lambda: [f"{alert.topic}.{alert.kind}" for alert in monitor.alerts()]


@pytest.fixture
def webhook():
    with listening() as server:
        yield server


@pytest.fixture
def kept(tmp_path):
    """With three sound days, in SQLite."""
    kept = Kept(tmp_path / "kept.db")
    kept.audit(count=3)
    return kept
