"""A real `sensiflow serve` over many small monitors, from any checkout, and what its processes use."""

import os
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import httpx
import joblib
import numpy as np
import pandas as pd
import psutil
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

FIRST_DAY = datetime(2024, 1, 1, tzinfo=UTC)
ROWS_A_DAY = 1440
MODELS = {"linear": LogisticRegression(), "forest": RandomForestClassifier(30, max_depth=6, random_state=0)}
UNFINISHED = ["SCHEDULED", "PENDING", "RUNNING", "CANCELLING"]
BACKFILL = """
import sys, sensiflow
for name in sys.argv[2:]:
    sensiflow.backfill("model.joblib", "scored.parquet", name=name, time="at", every="day", end=sys.argv[1])
"""


class Fleet:
    """Each monitor has three features, and a day of 1,440 rows a run."""

    def __init__(self, folder: Path, checkout: Path, monitors: int, variables: Mapping[str, str]) -> None:
        self.folder, self.names = folder, [f"monitor-{number}" for number in range(monitors)]
        package = folder / "path/sensiflow"
        package.mkdir(parents=True)
        for part in [
            *checkout.glob("src/sensiflow/*"),
            *(checkout / each for each in ("cli", "flows", "tasks")),
        ]:
            (package / part.name).symlink_to(part)
        skipped = ("PREFECT_", "SENSIFLOW_", "PYTHONDONTWRITEBYTECODE")
        self._env = {name: value for name, value in os.environ.items() if not name.startswith(skipped)} | {
            "PYTHONPATH": str(package.parent),
            "PREFECT_HOME": str(folder / "prefect"),
            "SENSIFLOW_HOME": str(folder / "home"),
            "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "3600",
            **variables,
        }
        self._http = httpx.Client(trust_env=False, timeout=300)
        self._deployments: dict[str, str] = {}

    def prepare(self, model: str, audited: int, days: int) -> None:
        """Rows for so many days, of which the first are in the history already."""
        rng = np.random.default_rng(0)
        X = pd.DataFrame(rng.normal(size=(days * ROWS_A_DAY, 3)), columns=["tenure", "spend", "calls"])
        y = X @ [-2, -1, 1] + rng.logistic(size=len(X)) > 0
        joblib.dump(MODELS[model].fit(X[:2000], y[:2000].astype(int)), self.folder / "model.joblib")
        X["at"] = pd.date_range(FIRST_DAY, periods=len(X), freq="min")
        X.to_parquet(self.folder / "scored.parquet", row_group_size=ROWS_A_DAY)
        # The schedule itself is half a day away, so that only the runs of `queue` are due.
        (self.folder / "sensiflow.toml").write_text(
            '[defaults]\nmodel = "model.joblib"\ndata = "scored.parquet"\ntime = "at"\nlast = "day"\n'
            f'schedule = "0 {(datetime.now(UTC).hour + 12) % 24} * * *"\n'
            + "".join(f"[monitors.{name}]\n" for name in self.names)
        )
        command = [sys.executable, "-c", BACKFILL, str((FIRST_DAY + timedelta(audited)).date()), *self.names]
        subprocess.run(command, env=self._env, cwd=self.folder, check=True)

    def start(self, *options: str) -> None:
        command = [sys.executable, "-m", "sensiflow.cli", "serve", "--port", "0", *options]
        with (self.folder / "serve.log").open("w") as log:
            self.process = psutil.Popen(command, env=self._env, cwd=self.folder, stdout=log, stderr=log)
        self.wait(lambda: "Serving through" in self.log)
        for name in self.names:
            self._deployments[name] = self.ask("GET", f"deployments/name/sensiflow-monitor/{name}")["id"]

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait(300)

    @property
    def log(self) -> str:
        return (self.folder / "serve.log").read_text()

    def wait(self, condition: Callable[[], object], seconds: float = 0.5) -> None:
        while not condition():
            if self.process.poll() is not None:
                sys.exit(f"`sensiflow serve` has ended:\n{self.log}")
            time.sleep(seconds)

    def ask(self, method: str, path: str, **body: Any) -> Any:
        """The server may be busy, or starting again."""
        for _ in range(300):
            with suppress(httpx.TransportError, FileNotFoundError):
                url = (self.folder / "home/serve.url").read_text()
                answer = self._http.request(method, f"{url}/{path}", json=body or None)
                if answer.status_code != 503:
                    return answer.raise_for_status().json()
            time.sleep(1)
        sys.exit(f"The Prefect server does not answer:\n{self.log}")

    def queue(self, days: Iterable[int]) -> list[str]:
        """Each monitor's run for each of these days, as the scheduler would have planned it."""
        times = [(FIRST_DAY + timedelta(day + 1, hours=6)).isoformat() for day in days]
        return [
            self.ask("POST", f"deployments/{deployment}/create_flow_run", state=scheduled(at))["id"]
            for at in times
            for deployment in self._deployments.values()
        ]

    def audit(self, days: Sequence[int]) -> None:
        """It follows the log, as asking the server would add to the server's time."""
        expected = self.log.count(". Run ") + len(self.queue(days))
        self.wait(
            lambda: self.log.count(". Run ") >= expected or "Failed" in self.log or "Crashed" in self.log
        )
        if self.log.count(". Run ") < expected:
            sys.exit(f"A run has failed:\n{self.log}")

    def runs_in(self, states: Sequence[str], among: Sequence[str]) -> list[str]:
        wanted = {"id": {"any_": among}, "state": {"type": {"any_": states}}}
        return [run["id"] for run in self.ask("POST", "flow_runs/filter", flow_runs=wanted)]

    def helper(self, word: str) -> psutil.Process:
        """The child of `serve` that has this in its command line."""
        return next(each for each in self.process.children() if word in " ".join(each.cmdline()))

    def cpu_seconds(self) -> Counter[str]:
        """Between runs, when all their processes have been waited for."""
        server, own = self.helper("server_process"), sum(self.process.cpu_times()[:2])
        family = [self.process, *self.process.children(recursive=True)]
        total, of_server = sum(sum(each.cpu_times()[:4]) for each in family), sum(server.cpu_times()[:4])
        return Counter(all=total, server=of_server, serve=own, runs=total - of_server - own)

    def resident_bytes(self) -> Counter[str]:
        server, own = self.helper("server_process").memory_info().rss, self.process.memory_info().rss
        children = sum(each.memory_info().rss for each in self.process.children())
        return Counter(server=server, serve=own, others=children - server)

    def prefect_bytes(self) -> int:
        """The pages in use, with those that are still in the write-ahead log."""
        with closing(sqlite3.connect(self.folder / "prefect/prefect.db", timeout=60)) as database:
            pages, free, size = (
                database.execute(f"PRAGMA {each}").fetchone()[0]
                for each in ("page_count", "freelist_count", "page_size")
            )
        return (pages - free) * size


def scheduled(at: str) -> dict[str, Any]:
    return {"type": "SCHEDULED", "state_details": {"scheduled_time": at}}
