"""Time `prune` beside scikit-learn's RFECV, and hold their models against each other on rows that neither saw.

    python benchmarks/pruning.py --data FOLDER [CASE ...]

Both get one core, the same training rows and units, and go by the same metric: Brier's score or the squared error.
RFECV has steps of 10% and its default of five folds. Both times include the last refit.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tree_workloads
import workloads
from scipy import stats
from sklearn.base import is_classifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFECV
from sklearn.model_selection import GroupKFold, GroupShuffleSplit, train_test_split
from threadpoolctl import threadpool_limits

import sensiflow


@dataclass(frozen=True)
class Split:
    X_train: pd.DataFrame
    X_test: pd.DataFrame
    y_train: pd.Series
    y_test: pd.Series
    unit: pd.Series | None = None
    test_unit: pd.Series | None = None


def madelon(data: Path) -> Split:
    X_train, y_train = tree_workloads.madelon(data)
    X_test = pd.read_csv(data / "madelon/madelon_valid.data", sep=r"\s+", header=None).add_prefix("c")
    y_test = pd.read_csv(data / "madelon/madelon_valid.labels", header=None)[0] > 0
    return Split(X_train, X_test, y_train, y_test.astype(int))


def costa_rica(data: Path) -> Split:
    """A household's members share their label, so it stays on one side of every split."""
    X, y = workloads.costa_rica(data)
    unit = pd.read_csv(data / "costa_rica/train.csv")["idhogar"]
    sides = next(GroupShuffleSplit(1, test_size=0.3, random_state=0).split(X, y, unit))
    return Split(*(each.iloc[rows] for each in (X, y, unit) for rows in sides))


def costa_rica_binary(data: Path) -> Split:
    split = costa_rica(data)
    return Split(
        split.X_train, split.X_test, split.y_train < 4, split.y_test < 4, split.unit, split.test_unit
    )


def ames(data: Path) -> Split:
    """One-hot, since RFECV cannot follow columns through an encoder."""
    X, y = workloads.ames(data)
    X = pd.get_dummies(X, dtype=float).rename(columns=lambda name: name.replace(" ", "_"))
    return Split(*train_test_split(X, y, test_size=0.3, random_state=0))


def forest() -> Any:
    return RandomForestClassifier(50, random_state=0)


def lightgbm(kind: str = "LGBMClassifier") -> Any:
    import lightgbm

    return getattr(lightgbm, kind)(n_jobs=1, importance_type="gain", random_state=0, verbose=-1)


CASES: dict[str, tuple[str, Callable[[Path], Split], Callable[[], Any]]] = {
    "madelon-lightgbm": ("Madelon, LightGBM of 100", madelon, lightgbm),
    "madelon-forest": ("Madelon, forest of 50", madelon, forest),
    "costa-lightgbm": ("Costa Rica, LightGBM of 100", costa_rica_binary, lightgbm),
    "costa-forest": ("Costa Rica, four classes, forest of 50", costa_rica, forest),
    # No code was tuned to this one.
    "ames-lightgbm": ("Ames, LightGBM of 100", ames, lambda: lightgbm("LGBMRegressor")),
}


def ours(model: Any, split: Split) -> Any:
    rows = split.X_train, split.y_train, split.X_test, split.y_test
    return sensiflow.prune(model, *rows, unit=split.unit, test_unit=split.test_unit, workers=1)


def rfecv(model: Any, split: Split) -> RFECV:
    scoring = "neg_brier_score" if is_classifier(model) else "neg_mean_squared_error"
    folds = 5 if split.unit is None else list(GroupKFold(5).split(split.X_train, groups=split.unit))
    return RFECV(model, step=0.1, cv=folds, scoring=scoring).fit(split.X_train, split.y_train)


def errors(model: Any, X: pd.DataFrame, split: Split) -> np.ndarray:
    """Each unit's squared error, worked out apart from the engine."""
    y = split.y_test.to_numpy()
    if is_classifier(model):
        squares = np.square(model.predict_proba(X) - (y[:, np.newaxis] == model.classes_)).sum(axis=1)
    else:
        squares = np.square(model.predict(X) - y)
    return squares if split.test_unit is None else np.bincount(pd.factorize(split.test_unit)[0], squares)


def change(before: np.ndarray, after: np.ndarray) -> str:
    low, high = np.array(stats.ttest_rel(after, before).confidence_interval()) / before.mean()
    return f"{after.mean() / before.mean() - 1:+.1%} ({low:+.1%} to {high:+.1%})"


def compare(title: str, model: Any, split: Split, clock: Callable[[], float]) -> str:
    model.fit(split.X_train, split.y_train)
    sensiflow.measure(model, split.X_test, split.y_test, fast="always")  # Loads the compiled kernels.
    start = clock()
    pruned = ours(model, split)
    between = clock()
    peer = rfecv(model, split)
    own, peers = between - start, clock() - between
    after = errors(pruned.model, split.X_test[pruned.kept], split)
    cells = [
        title,
        f"{len(pruned.kept)} of {split.X_train.shape[1]}",
        peer.n_features_,
        f"{own:.1f} s",
        f"{peers:.1f} s",
        f"{peers / own:.1f}x",
        change(errors(model, split.X_test, split), after),
        change(errors(peer, split.X_test, split), after),
    ]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", help=f"by default all: {', '.join(CASES)}")
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--cpu", action="store_true", help="give CPU time, for a machine that is not quiet")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"no case is called {', '.join(sorted(unknown))}")
    print(
        "| Table and model | Kept | RFECV keeps | Time | RFECV's | Faster | Loss, from the original's | from RFECV's |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    clock = time.process_time if options.cpu else time.perf_counter
    for name in options.cases or CASES:
        title, read, build = CASES[name]
        model = build()
        with threadpool_limits(1):
            print(compare(title, model, read(options.data), clock), flush=True)


if __name__ == "__main__":
    main()
