import json
from dataclasses import dataclass

import pytest
from flows.harness import customers, prefect, saved, trained  # noqa: F401

from sensiflow.cli import main


@dataclass
class Ending:
    status: int
    out: str
    err: str

    @property
    def json(self):
        def refuse(word):
            raise AssertionError(f"{word} is not JSON")

        assert self.status in (0, 3), self.err
        return json.loads(self.out, parse_constant=refuse)


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    """Runs a command in this process, in a folder that has model.joblib and test.csv."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SENSIFLOW_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    monkeypatch.delenv("COLUMNS", raising=False)
    saved("model.joblib", trained()), saved("test.csv", customers())

    def command(line, *more):
        capfd.readouterr()
        return Ending(main([*line.split(), *more]), *capfd.readouterr())

    return command
