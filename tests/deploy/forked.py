"""What the tests of forking have a process do. It cannot import a test's module."""

import atexit
import json
import os
import sys

import numpy as np


def look_around(file):
    seen = {
        "warm": "sensiflow.flows.serve.warm" in sys.modules,
        "variables": [os.environ.get(name) for name in ("OF_THIS_RUN", "LEFT_BEHIND", "PYTHONSAFEPATH")],
        "draw": np.random.random(),
    }
    os.environ["LEFT_BEHIND"] = "yes"
    atexit.register(file.write_text, json.dumps(seen))


def use_threads():
    from sklearn.ensemble import HistGradientBoostingRegressor
    from threadpoolctl import threadpool_limits

    X = np.random.default_rng(0).normal(size=(400, 400))
    with threadpool_limits(2):
        HistGradientBoostingRegressor(max_iter=2).fit(X[:, :5], (X @ X)[0])
