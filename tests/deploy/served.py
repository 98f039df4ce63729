"""A folder of models and rows, with a real `sensiflow serve` over it."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime

import joblib
import numpy as np
import pandas as pd
import psutil
from sklearn.linear_model import LinearRegression

import sensiflow
from sensiflow.flows.triggers import retrained

FEATURES = ["age", "income", "visits"]

# Loading it takes as long as a file named `hold` exists.
SLOW = """
import os, pathlib, time, joblib
here = pathlib.Path(__file__).parent
def load():
    while (here / "hold").exists():
        (here / "pid.part").write_text(str(os.getpid()))
        (here / "pid.part").rename(here / "pid")
        time.sleep(0.1)
    return joblib.load(here / "models/production.joblib")
"""


def rows(times, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(len(times), 3)), columns=FEATURES)
    return table.assign(spend=table @ [3, 2, 1] + rng.normal(size=len(times)), at=times)


def train(path, seed=0, scrambled=None):
    table = rows(range(2000), seed)
    if scrambled:
        table[scrambled] = table[scrambled].to_numpy()[::-1]
    joblib.dump(LinearRegression().fit(table[FEATURES], table["spend"]), path)
    return path


class Site:
    def __init__(self, folder, hook, *options):
        self.folder, self.hook, self.options, self.process = folder, hook, options, None
        self.env = os.environ | {
            "SENSIFLOW_HOME": str(folder / "home"),
            "PREFECT_HOME": str(folder / "prefect"),
            "PREFECT_UI_ENABLED": "false",
            "ALERT_URL": hook.url,
        }
        self.env.pop("PREFECT_API_URL", None)
        (folder / "models").mkdir()
        (folder / "slow.py").write_text(SLOW)
        (folder / "hung.py").write_text("import time\ndef load(): time.sleep(600)")
        train(folder / "models/production.joblib")
        rows(range(600), seed=9).drop(columns="at").to_csv(folder / "holdout.csv", index=False)
        # Two hundred rows an hour, around the night when Europe's clocks went back.
        times = pd.date_range("2025-10-25 20:00", "2025-10-26 04:00", freq="18s", tz="UTC", inclusive="left")
        rows(times).to_parquet(folder / "hours.parquet")
        self.history = sensiflow.History(folder / "home/history.db")

    def configure(self, monitors, name="sensiflow.toml"):
        defaults = (
            'model = "models/production.joblib"\ndata = "holdout.csv"\ntarget = "spend"\ncurves = false'
        )
        (self.folder / name).write_text(f'[defaults]\n{defaults}\nalert = "env:ALERT_URL"\n{monitors}')
        return self.folder / name

    def start(self):
        config = self.folder / "sensiflow.toml"
        command = [sys.executable, "-m", "sensiflow.cli", "serve", config, "--port", "0", *self.options]
        with (self.folder / "serve.log").open("w") as log:
            self.process = subprocess.Popen(
                command, env=self.env, stdout=log, stderr=log, cwd=self.folder / "home"
            )

    @contextmanager
    def served(self, monitors, eventually):
        """Once `spend` has its baseline."""
        self.configure(monitors)
        self.start()
        try:
            eventually(self.serving)
            eventually(lambda: self.runs("spend", verdict="baseline"))
            yield self
        finally:
            self.stop()

    def serving(self):
        assert self.process.poll() is None, self.log
        return "Serving through" in self.log

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        try:
            return self.process.wait(120)
        finally:
            self.process.kill()

    @property
    def log(self):
        return (self.folder / "serve.log").read_text()

    @property
    def server(self):
        children = psutil.Process(self.process.pid).children()
        return next(each for each in children if "server_process" in " ".join(each.cmdline()))

    @property
    def url(self):
        return (self.folder / "home/serve.url").read_text()

    def held_run(self, eventually, version):
        """A gate that stays in its first step, and its process."""
        (self.folder / "pid").unlink(missing_ok=True)
        (self.folder / "hold").touch()
        receipt = retrained("spend", "slow.py:load", version=version)
        eventually((self.folder / "pid").exists)
        return receipt.flow_run_id, psutil.Process(int((self.folder / "pid").read_text()))

    def runs(self, monitor, **columns):
        found = self.history.runs(monitor).to_dict("records")
        return [run for run in found if all(run[name] == value for name, value in columns.items())]

    def alerts(self, monitor):
        return [title.partition(": ")[2] for title in self.hook.titles if title.startswith(f"{monitor}:")]


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)
