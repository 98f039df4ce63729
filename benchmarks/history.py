"""Time a drift check and the pages' queries on a long history.

    python benchmarks/history.py [--db PATH_OR_URL] [--runs 10000] [--features 200]

A database that is named is built once and kept. Each timed check adds a run to it.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from sensiflow import History, Result, Settings, compare
from sensiflow.data.checks import admit
from sensiflow.engine.chain import Chain
from sensiflow.engine.execution.local import THIS_MACHINE
from sensiflow.monitoring import verdicts
from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.status import overview
from sensiflow.periods import Window
from sensiflow.runs.inputs import Inputs
from sensiflow.runs.measuring import measure_like
from sensiflow.store import episodes
from sensiflow.store.monitors import lock_monitor, update_monitor
from sensiflow.store.runs import Origin, add_result, get_run, now

NAME = "long"
ROWS = 2000
HOUR = timedelta(hours=1)


def noisy(features: int, seed: int, *, broken: bool = False) -> Result:
    """As an audit stores it, with curves and a profile. The last three features have ten values each."""
    random, weights = np.random.default_rng(seed), np.arange(1, features + 1) ** -0.5
    X = pd.DataFrame(random.normal(size=(ROWS, features))).rename(columns="feature_{:04}".format)
    X.iloc[:, -3:] = random.integers(10, size=(ROWS, 3)) / 3
    model = LinearRegression().fit(X, X @ weights)
    y = X @ weights + random.normal(size=ROWS)
    estimator, dataset = admit(model, X.assign(feature_0001=0.0) if broken else X, y, settings=Settings())
    result, _ = measure_like(None, Inputs(estimator, dataset), Settings(), Chain(), THIS_MACHINE)
    return replace(result, model_fingerprint="one model")


def build(url: str | Path, *, runs: int = 10_000, features: int = 200, name: str = NAME) -> History:
    """Hourly runs up to now, with a new version every 1,000 and an episode of five every 400.

    The rows are written as a flow writes them, but in one transaction and from a pool of results.
    """
    history = History(url)
    calm, broken = ([noisy(features, seed, broken=broken) for seed in range(37)] for broken in (False, True))
    pools = [[(each, compare(calm[0], each)) for each in pool] for pool in (calm, broken)]
    start = now().replace(minute=0, second=0, microsecond=0) - runs * HOUR
    with history.database.writing() as connection:
        monitor_id, baseline_id = lock_monitor(connection, name).id, None
        for number in range(runs):
            result, check = pools[390 <= number % 400 < 395][number % len(calm)]
            window = Window(start + number * HOUR, start + (number + 1) * HOUR)
            origin = Origin(window=window, version=str(1 + number // 1000))
            run = get_run(connection, add_result(connection, monitor_id, origin, result))
            verdicts.store(
                connection, run, replace(check, baseline_run_id=baseline_id) if number else verdicts.FIRST
            )
            baseline_id = baseline_id or run.run_id
        update_monitor(connection, monitor_id, baseline_run_id=baseline_id)
        episodes.store(connection, monitor_id, baseline_id)
    return history


def measure(job: Callable[[], object]) -> tuple[float, float]:
    """The median wall and CPU seconds of five calls."""
    laps = []
    for _ in range(5):
        wall, cpu = time.perf_counter(), time.process_time()
        job()
        laps.append((time.perf_counter() - wall, time.process_time() - cpu))
    walls, cpus = zip(*laps, strict=True)
    return statistics.median(walls), statistics.median(cpus)


@contextmanager
def long_history(description: str | None) -> Iterator[str]:
    """The address of the database that the command line names, or of a temporary one, built if need be."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--db")
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--features", type=int, default=200)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        url = options.db or f"{folder}/history.db"
        if NAME not in History(url).monitors():
            build(url, runs=options.runs, features=options.features)
        yield url


def next_hour(history: History) -> Window:
    start = history.runs(NAME, last=1)["window_end"].iloc[-1].to_pydatetime()
    return Window(start, start + HOUR)


def main() -> None:
    with long_history(__doc__) as url:
        history = History(url)
        monitor, result = Monitor(history, NAME), noisy(len(history.load(1).table), 99)
        jobs: dict[str, Callable[[], object]] = {
            "open": lambda: History(url, read_only=True),
            "record and check a run": lambda: monitor.record(result, Origin(window=next_hour(history))),
            "the baseline": monitor.baseline,
            "all monitors' states": lambda: overview(history),
            "the last 50 runs": lambda: history.runs(NAME, last=50),
            "all runs": lambda: history.runs(NAME),
            "ten leaders, last 500 runs": lambda: history.shares(NAME),
            "ten leaders, all runs": lambda: history.shares(NAME, last=None),
            "one feature, all runs": lambda: history.feature(NAME, "feature_0001"),
            "episodes": lambda: history.episodes(NAME),
        }
        print(f"{len(history.runs(NAME)):,} runs of {len(result.table)} features in {history.database.name}")
        print(f"{'':<28}{'wall s':>8}{'CPU s':>8}")
        for name, job in jobs.items():
            print("{:<28}{:>8.3f}{:>8.3f}".format(name, *measure(job)))


if __name__ == "__main__":
    main()
