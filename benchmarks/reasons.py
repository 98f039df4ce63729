"""Time `sensiflow.explain` beside shap's interventional TreeExplainer and Woodelf.

    python benchmarks/reasons.py --data FOLDER [WORKLOAD ...]

All get the same model, rows and 100 background rows, and one core. A time is the CPU time of the best call, and
every call starts from the fitted model. Ours includes its check against the model's own predictions.
Woodelf (`pip install woodelf-explainer`) is timed if it is installed.

The gap is relative to the largest value. scikit-learn's trees round a row to float32, and shap rounds their
thresholds instead. So shap sends some rows the wrong way, where a value lies on a threshold to within that rounding.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr
from importlib.util import find_spec
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import ensemble
from threadpoolctl import threadpool_limits
from workloads import WORKLOADS as SPEED_WORKLOADS
from workloads import Workload, california, costa_rica_binary

from sensiflow import explain

BACKGROUND, SIZES = 100, (2000, 3)
MOST_CALLS, ENOUGH_SECONDS = 30, 1.5
WORKLOADS = {
    "lightgbm": SPEED_WORKLOADS["costa-lightgbm"],
    "forest": Workload(
        "Costa Rica, forest of 30, depth 12",
        costa_rica_binary,
        lambda: ensemble.RandomForestClassifier(30, max_depth=12, random_state=0),
    ),
    "deep": Workload(
        "California, forest of 10, any depth",
        california,
        lambda: ensemble.RandomForestRegressor(10, random_state=0),
    ),
    # No code was tuned to this one.
    "bike": SPEED_WORKLOADS["bike-boosting"],
}
# Its time grows with the leaves, and these trees have over 100,000.
NOT_FOR_WOODELF = {"deep"}


def ours(model: Any, rows: Any, background: Any) -> Any:
    reasons = explain(model, rows, background, workers=1)
    assert reasons.route == "trees", reasons.notes
    return reasons.values


def shap(model: Any, rows: Any, background: Any) -> Any:
    from shap import TreeExplainer

    explainer = TreeExplainer(model, background, feature_perturbation="interventional")
    with redirect_stderr(StringIO()):  # its progress bar
        values = explainer.shap_values(rows, check_additivity=False)
    return values[..., 1] if values.ndim == 3 else values


def woodelf(model: Any, rows: Any, background: Any) -> Any:
    from woodelf import WoodelfExplainer

    return WoodelfExplainer(model, background).shap_values(rows, verbose=False)


def timed(contender: Callable[..., Any], *given: Any) -> tuple[float, Any]:
    seconds: list[float] = []
    while len(seconds) < MOST_CALLS and sum(seconds) < ENOUGH_SECONDS:
        started = time.process_time()
        values = contender(*given)
        seconds.append(time.process_time() - started)
    return min(seconds), np.asarray(values)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS), help=", ".join(WORKLOADS))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Model | Rows | Sensiflow | shap | Woodelf | Ratio to the faster | Largest gap to shap |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in arguments.workloads:
        workload = WORKLOADS[name]
        model, X, _ = workload.fit(arguments.data)
        if "n_jobs" in model.get_params():
            model.set_params(n_jobs=1)
        background = workload.read(arguments.data)[0].sample(BACKGROUND, random_state=0)
        for warmed in (ours, shap):  # Neither importing nor compiling is timed.
            warmed(model, X[:1], background)
        for size in SIZES:
            given = model, X[:size], background
            with threadpool_limits(1):
                (own, values), (theirs, expected) = timed(ours, *given), timed(shap, *given)
                runs = find_spec("woodelf") and name not in NOT_FOR_WOODELF
                other = timed(woodelf, *given)[0] if runs else np.inf
            cells = [f"{each:.3g} s" if np.isfinite(each) else "not run" for each in (own, theirs, other)]
            gap = np.abs(values - expected).max() / np.abs(expected).max()
            ratio = f"{min(theirs, other) / own:.1f}x"
            print(f"| {workload.title} | {size:,} | {' | '.join(cells)} | {ratio} | {gap:.0e} |", flush=True)


if __name__ == "__main__":
    main()
