"""Measure all the rows of a large table with a forest inside a memory budget, and then a tenth of them.

    python benchmarks/scale.py [--rows 100000] [--features 500] [--memory 2GB]

Each size has a fresh process, whose peak includes the table and the model.
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from speed import in_fresh_process

from sensiflow import measure
from sensiflow.options.settings import size_in_bytes

TRAINING_ROWS = 5000


def table(rows: int, features: int, seed: int) -> tuple[Any, Any]:
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features))
    return X, (X @ (1 / np.arange(1, features + 1)) + rng.normal(0, 0.3, rows) > 0).astype(int)


def run(path: Path, rows: int, features: int, memory: str, top: int | None) -> tuple[float, float, str]:
    model, (X, y) = joblib.load(path), table(rows, features, seed=1)
    measure(model, X[:100], y[:100], fast="always")  # so that loading the kernels flatters no ratio
    started, busy = time.perf_counter(), time.process_time()
    result = measure(model, X, y, rows=None, top=top, memory=memory)
    return time.perf_counter() - started, time.process_time() - busy, result.plan.route


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--features", type=int, default=500)
    parser.add_argument("--memory", default="2GB")
    parser.add_argument("--models", type=Path, help="keep the fitted forest in this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        path = (options.models or Path(scratch)) / f"scale-{options.features}.joblib"
        if not path.exists():
            forest = RandomForestClassifier(100, random_state=0, n_jobs=-1)
            forest.fit(*table(TRAINING_ROWS, options.features, seed=0))
            path.parent.mkdir(parents=True, exist_ok=True)
            joblib.dump(forest.set_params(n_jobs=None), path)
        for title, top in {"Screened, as by default": 20, "Every feature on every row": None}.items():
            print(title)
            times = []
            for rows in (options.rows // 10, options.rows):
                (wall, cpu, route), peak = in_fresh_process(
                    run, path, rows, options.features, options.memory, top
                )
                inside = "inside" if peak <= size_in_bytes(options.memory) else "OUTSIDE"
                print(
                    f"  {rows:9,} x {options.features}  {route}  {wall:6.2f} s ({cpu:.2f} s of CPU)"
                    f"  peak {peak / 1e6:,.0f} MB, {inside} {options.memory}",
                    flush=True,
                )
                times.append(np.array([wall, cpu]))
            wall, cpu = times[1] / times[0]
            print(f"  Ten times the rows take {wall:.1f} times the time ({cpu:.1f} times the CPU).")


if __name__ == "__main__":
    main()
