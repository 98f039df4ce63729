"""A black-box audit on a Dask cluster of one worker process and of two, and with a worker killed midway.

    python benchmarks/cluster.py [--seconds 60]

It times the whole `audit` flow with default settings, on a Prefect server that is already up.
"""

import argparse
import os
import sys
import tempfile
import threading
import time

for _name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[_name] = "1"

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402
import psutil  # noqa: E402
from sklearn.svm import SVR  # noqa: E402

ROWS, FEATURES, TARGET = 5000, 60, 1.7


def table(rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, FEATURES))).add_prefix("x")
    return X, X.to_numpy() @ np.linspace(1, 0.3, FEATURES) + rng.normal(size=rows)


def kernel_model(support: int) -> SVR:
    """Its cost in the black box is in proportion to its support vectors."""
    return SVR(epsilon=0).fit(*table(support, seed=1))


def sized_model(seconds: float, X: pd.DataFrame, y: np.ndarray) -> SVR:
    import sensiflow

    support = 100
    predicted = sensiflow.measure(kernel_model(support), X, y, curves=False, fast=False).plan.predicted_rows
    probe = kernel_model(1000)
    started = time.process_time()
    probe.predict(X)
    row_seconds = (time.process_time() - started) / len(X)
    return kernel_model(max(support, round(1000 * seconds / (predicted * row_seconds))))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="about how long one worker should take")
    seconds = parser.parse_args().seconds
    home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    for name in [name for name in os.environ if name.startswith(("PREFECT_", "SENSIFLOW_"))]:
        del os.environ[name]
    os.environ.update(SENSIFLOW_HOME=home.name, PREFECT_HOME=home.name, PREFECT_LOGGING_LEVEL="WARNING")
    from distributed import Client, LocalCluster

    from sensiflow.flows import audit

    X, y = table(ROWS, seed=0)
    model = sized_model(seconds, X, y)
    print(f"SVR of {len(model.support_):,} support vectors, {ROWS:,} x {FEATURES}, {os.cpu_count()} cores")
    results, took = {}, {}
    for label, workers in {"one worker": 1, "two workers": 2, "two, one killed": 2}.items():
        options = {
            "threads_per_worker": 1,
            "host": "127.0.0.1",
            "dashboard_address": None,
            "silence_logs": 50,
        }
        with LocalCluster(n_workers=workers, **options) as cluster, Client(cluster) as client:
            address = cluster.scheduler_address
            # A cluster that has worked before has imported the libraries.
            audit(kernel_model(20), X, y, name=f"{label}, warm-up", rows=200, dask=address, fast=False)
            victim = psutil.Process(next(iter(client.run(os.getpid).values())))
            if "killed" in label:
                threading.Timer(took["two workers"] / 2, victim.kill).start()
            started, busy = time.perf_counter(), -sum(client.run(time.process_time).values())
            results[label] = audit(model, X, y, name=label, dask=address, fast=False).result
            took[label] = time.perf_counter() - started
            busy += sum(client.run(time.process_time).values())
            assert victim.is_running() != ("killed" in label)
        stages = results[label].timings
        spread = stages["screen"] + stages["refine"] + stages["curves"]
        print(f"{label:16} {took[label]:6.1f} s, of which {spread:.1f} s on the cluster", flush=True)
        if "killed" not in label:
            print(
                f"{'':16} the workers had {busy / spread:.2f} cores; under {0.9 * workers:g}, the machine was busy"
            )
    first = results["one worker"]
    assert first.plan.route == "black box"
    # Chunks of other sizes are summed in another order, which may show in the last digits.
    gap = max(
        ((each.table - first.table).abs().max() / first.table.abs().max()).max() for each in results.values()
    )
    same = gap < 1e-9 and all(each.table.isna().equals(first.table.isna()) for each in results.values())
    ratio = took["one worker"] / took["two workers"]
    print(f"Two workers are {ratio:.2f}x as fast as one (target {TARGET}x).")
    print(f"The same numbers: {same}. The largest difference is {gap:.1e} of its column's largest value.")
    return 0 if same and ratio >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
