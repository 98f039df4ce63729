"""Time Sensiflow beside scikit-learn's `permutation_importance` and eli5.

    python benchmarks/speed.py --data FOLDER [WORKLOAD ...] [--no-peers] [--models FOLDER]

All get the same rows, labels, five repeats and metric (accuracy or R²). Screening, subsampling and curves are
off; intervals and findings are on. Each contender has a fresh process, and its time is its best call there.
Every call does its whole work. Memory is the peak of the process and its workers, with the model and the data.
"""

import argparse
import multiprocessing
import os
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import psutil
import workloads
from composed_workloads import COMPOSED_WORKLOADS
from joblib.externals.loky import get_reusable_executor
from sklearn.base import is_classifier, is_outlier_detector
from sklearn.inspection import permutation_importance
from sklearn.metrics import get_scorer, r2_score
from tree_workloads import TREE_WORKLOADS

WORKLOADS = workloads.WORKLOADS | TREE_WORKLOADS | COMPOSED_WORKLOADS
REPEATS = 5
MOST_CALLS = 15
LONG_SECONDS = 30


@dataclass(frozen=True)
class Timing:
    first: float
    best: float
    label: str
    peak: int = 0


def fitted_file(name: str, data: Path, folder: Path) -> Path:
    """A joblib file of the workload's (model, X, y), fitted unless the folder has it."""
    path = folder / f"{name}.joblib"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        joblib.dump(WORKLOADS[name].fit(data), path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)
    return path


def scoring(model: Any) -> Any:
    """An anomaly detector has no labels, so a peer scores it by R² against its own scores, which `y` holds."""
    if is_outlier_detector(model):
        return lambda model, X, y: r2_score(y, model.score_samples(X))
    return "accuracy" if is_classifier(model) else "r2"


def ours(model: Any, X: Any, y: Any, metric: Any, fast: Any) -> str:
    from sensiflow import measure

    if is_outlier_detector(model):
        y, metric = None, "r2"
    options = {"rows": None, "top": None, "curves": False}
    return measure(model, X, y, metric=metric, repeats=REPEATS, fast=fast, **options).plan.route


def scikit_learn(model: Any, X: Any, y: Any, metric: Any, jobs: int) -> str:
    permutation_importance(model, X, y, scoring=metric, n_repeats=REPEATS, n_jobs=jobs, random_state=0)
    return f"scikit-learn, n_jobs={jobs}"


def eli5(model: Any, X: Any, y: Any, metric: Any) -> str:
    from eli5.permutation_importance import get_score_importances

    scorer, numbers = get_scorer(metric), np.asarray(X)

    # eli5 shuffles arrays, and a model that picks columns by name or type needs its frame back.
    def score(rows: Any, y: Any) -> float:
        if numbers.dtype == object:
            rows = type(X)(rows, columns=X.columns).astype(X.dtypes)
        return scorer(model, rows, y)

    get_score_importances(score, numbers, y, n_iter=REPEATS, random_state=0)
    return "eli5"


PEERS = (partial(scikit_learn, jobs=1), partial(scikit_learn, jobs=2), eli5)


def time_calls(contender: Callable[..., str], path: Path, seconds: float) -> Timing:
    """At least two calls, since the first pays for imports. One will do where it is long."""
    warnings.simplefilter("ignore")
    model, X, y = joblib.load(path)
    y = model.score_samples(X) if is_outlier_detector(model) else y
    times: list[float] = []
    if (
        getattr(contender, "keywords", {}).get("jobs", 1) > 1
    ):  # so that no timed call has to start the workers
        joblib.Parallel(2)(joblib.delayed(hasattr)(model, "fit") for _ in range(2))
    while len(times) < 1 + (sum(times) < LONG_SECONDS) or (
        0 < sum(times[1:]) < seconds and len(times) < MOST_CALLS
    ):
        started = time.perf_counter()
        label = contender(model, X, y, scoring(model))
        times.append(time.perf_counter() - started)
    get_reusable_executor().shutdown()
    return Timing(times[0], min(times), label)


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> tuple[Any, int]:
    """The function's value, and the peak resident bytes of its process and that one's workers."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        process = psutil.Process(pool.submit(os.getpid).result())
        future, peak = pool.submit(function, *arguments), 0
        while not wait([future], 0.05).done or not peak:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children()]))
        return future.result(), peak


def timed(contender: Callable[..., str], path: Path, seconds: float) -> Timing:
    timing, peak = in_fresh_process(time_calls, contender, path, seconds)
    return replace(timing, peak=peak)


def show(timing: Timing, peer: Timing | None = None, target: float | None = None) -> None:
    line = f"  {timing.label:<24}{timing.best:9.3f} s   first call {timing.first:6.2f} s{timing.peak / 1e6:7.0f} MB"
    if peer:
        ratio = peer.best / timing.best
        line += f"{ratio:8.1f}x"
        if target:
            line += f"   {'meets' if ratio >= target else 'MISSES'} {target:g}x"
    print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workloads", nargs="*", help=f"by default all: {', '.join(WORKLOADS)}")
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--models", type=Path, help="keep the fitted models in this folder")
    parser.add_argument("--seconds", type=float, default=2, help="go on calling each contender for this long")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--no-black-box", action="store_true")
    parser.add_argument("--no-compile", action="store_true", help="use Numba's cache as it is")
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(WORKLOADS):
        parser.error(f"no workload is called {', '.join(sorted(unknown))}")
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.models or Path(scratch)
        if not options.no_compile:
            os.environ["NUMBA_CACHE_DIR"] = str(Path(scratch, "numba"))
            path = fitted_file("wide-forest", options.data, folder)
            cold = timed(partial(ours, fast="always"), path, 0)
            print(
                f"With an empty cache, imports and compiling add {cold.first - cold.best:.1f} s to the first call."
            )
        for name in options.workloads or WORKLOADS:
            workload, path = WORKLOADS[name], fitted_file(name, options.data, folder)
            print(f"{workload.title} ({name})")
            peers = [] if options.no_peers else [timed(peer, path, options.seconds) for peer in PEERS]
            for peer in peers:
                show(peer)
            fastest = min(peers, key=lambda peer: peer.best, default=None)
            if not options.no_black_box:
                show(
                    timed(partial(ours, fast=False), path, options.seconds),
                    fastest,
                    workload.black_box_target,
                )
            show(timed(partial(ours, fast=True), path, options.seconds), fastest, workload.route_target)


if __name__ == "__main__":
    main()
