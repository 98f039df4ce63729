"""A sudden fall in the number of rows. Only windows count: how many rows another run gets is its caller's choice."""

from collections.abc import Iterator

import numpy as np

from sensiflow.drift.fault import Fault
from sensiflow.drift.news import with_news
from sensiflow.drift.past import Past
from sensiflow.drift.unusual import STILL, Gauge, unusual, usual
from sensiflow.drift.wording import percent

_GAUGE = Gauge(prior=0.15, bar=4)
_KEPT = 0.7


def fewer_rows(past: Past) -> Iterator[Fault]:
    now = past.now
    runs = [*(run for run in past.sound(None) if run.window and run.served), now]
    alike = [run.rhythm == now.rhythm for run in runs]
    # The first weekend may be quiet by right.
    if now.window is None or not any(alike[:-1]):
        return
    rows = np.array([run.result.scores.table_rows for run in runs], float)
    rates = rows / [run.window.length.total_seconds() for run in runs if run.window]
    episode = past.episode(None)
    score = -unusual(runs, np.log(rates), rows**-0.5, _GAUGE).item() / past.policy.bar
    if score >= (STILL if episode else 1) and rates[-1] < _KEPT * rates[:-1].min():
        kept = float(rates[-1] / usual(rates[alike]))
        sentence = f"Only {rows[-1]:,.0f} rows came, {percent(kept)} of the usual number."
        yield with_news(Fault(None, "rows", sentence, 1 - kept), episode)
