"""`memory` holds for each perturbation and option: a run keeps to it, or is refused before it would not."""

import subprocess
import sys

import pytest

RUN = """
import sys
import numpy as np, pandas as pd, psutil, sensiflow
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge

X = np.random.default_rng(0).normal(size=(4000, 1500))
model, measure = Ridge().fit(X[:50], X[:50, 0]), sensiflow.measure
options = {"features": [0, 1, 2], "X": X} | eval(sys.argv[1])
budget = psutil.Process().memory_info().rss + int(sys.argv[2]) * 10**6
try:
    ending = measure(model, memory=budget, **options).table.index[0]
except sensiflow.InputError as refusal:
    ending = refusal
print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024 <= budget, ending)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize(
    ("options", "megabytes", "ending"),
    [
        ("dict(perturbation='conditional')", 100, "The conditional perturbation of 1,500 columns takes"),
        ("dict(perturbation='conditional')", 200, "x0"),
        ("dict(groups='auto')", 30, "Finding groups among 1,500 columns takes"),
        ("dict(groups='auto')", 90, "x0"),
        ("dict(groups={'all': list(range(1500))}, perturbation='uniform')", 150, "make the groups smaller"),
        ("dict(perturbation='missing', fill=SimpleImputer().fit(X[:9]))", 90, "x0"),
    ],
)
def test_a_wide_table_keeps_to_the_budget_or_is_refused_beforehand(options, megabytes, ending):
    done = subprocess.run(
        [sys.executable, "-c", RUN, options, str(megabytes)], capture_output=True, text=True, check=True
    )
    assert done.stdout.startswith("True") and ending in done.stdout, done.stdout
