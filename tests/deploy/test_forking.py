"""A process that starts warm must be as good as a new one."""

import json
import subprocess
import sys
from importlib.util import find_spec

import pytest
from deploy.forked import look_around, use_threads

from sensiflow.flows.serve import forking

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="runs start cold here")


def finished(target, *arguments):
    process = forking.start(target, *arguments)
    process.join(240)
    process.kill()
    return process.exitcode


def test_each_has_its_own_variables_and_random_numbers_and_runs_its_exit_handlers(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONSAFEPATH", raising=False)
    seen = []
    for name in ("first", "second"):
        monkeypatch.setenv("OF_THIS_RUN", name)
        assert finished(look_around, tmp_path / name) == 0
        seen.append(json.loads((tmp_path / name).read_text()))
        assert seen[-1]["warm"]
        assert seen[-1]["variables"] == [name, None, None]
    assert seen[0]["draw"] != seen[1]["draw"]


def test_openmp_and_blas_work_in_it():
    assert finished(use_threads) == 0


def test_the_working_folder_is_not_imported_from(tmp_path):
    (tmp_path / "selectors.py").write_text("open('imported', 'w')")
    script = "from sensiflow.flows.serve import forking; forking.warm_up()"
    subprocess.run([sys.executable, "-Pc", script], cwd=tmp_path, check=True, capture_output=True)
    assert not (tmp_path / "imported").exists()


def test_what_is_preloaded_exists():
    """A module that was renamed would go unnoticed, and cost each run its import."""
    assert all(find_spec(name) for name in forking.PRELOADED if name not in ("lightgbm", "xgboost"))
