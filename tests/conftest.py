import os
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Prefect reads its settings on import, so these come before any test module.
_HOME = tempfile.TemporaryDirectory(prefix="sensiflow-tests-", ignore_cleanup_errors=True)
for _name in [name for name in os.environ if name.startswith(("PREFECT_", "SENSIFLOW_"))]:
    del os.environ[_name]
os.environ.update(
    PREFECT_HOME=f"{_HOME.name}/prefect",
    SENSIFLOW_HOME=f"{_HOME.name}/sensiflow",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    MLFLOW_DISABLE_TELEMETRY="true",
    DO_NOT_TRACK="1",
    OMP_WAIT_POLICY="passive",  # boosters that spin crawl beside another test process
    OPENBLAS_NUM_THREADS="1",
)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def need():
    """`need(path, "Chromium")` gives back a program's path, and skips without one. CI may not skip."""

    def check(found, program):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
        return found

    return check


@pytest.fixture(scope="session")
def eventually():
    def wait(condition, seconds=240):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, "it never came true"
            time.sleep(0.25)
        return found

    return wait
