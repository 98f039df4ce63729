from itertools import count, groupby

import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from made_results import day, made

from sensiflow.monitoring.monitor import Monitor
from sensiflow.store.runs import Origin

NAMES = map(str, count())


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=8)
@given(
    st.lists(st.booleans(), min_size=4, max_size=6).flatmap(
        lambda days: st.permutations(list(enumerate(days, 1)))
    )
)
def test_episodes_do_not_depend_on_the_order_in_which_windows_arrive(history, days):
    monitor = Monitor(history, next(NAMES))
    for number, broken in [(0, False), *days]:
        monitor.record(made(stuck=["income"] * broken), Origin(window=day(number)))
    stretches = [
        [number for number, _ in group] for broken, group in groupby(sorted(days), lambda d: d[1]) if broken
    ]
    expected = [
        [day(each[0]).start, day(each[-1]).end if each[-1] < len(days) else pd.NaT, len(each)]
        for each in stretches
    ]
    assert history.episodes(monitor.name)[["started", "ended", "runs"]].values.tolist() == expected


ARRIVALS = st.tuples(st.sampled_from(["audit", "backfill", "empty", "failed", "by hand"]), st.integers(0, 5))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(st.lists(ARRIVALS, min_size=3, max_size=7))
def test_windows_keep_their_order_whatever_comes_between_them(history, arrivals):
    monitor = Monitor(history, next(NAMES))
    for at, (what, number) in enumerate(arrivals):
        origin = Origin(kind="backfill" if what == "backfill" else "audit", window=day(number))
        if what == "empty":
            monitor.record_empty(origin)
        elif what == "failed":
            monitor.record_failure("Down.", origin)
        else:
            monitor.record(made(data=str(at)), Origin() if what == "by hand" else origin)
    runs = history.runs(monitor.name)
    assert runs["window_start"].dropna().is_monotonic_increasing
    assert runs.loc[runs["window_start"].isna(), "run_id"].is_monotonic_increasing


def test_a_failure_or_an_empty_or_tiny_window_does_not_end_an_episode(audit, monitor, history):
    audit(0), audit(1, stuck=["income"])
    monitor.record_failure("Down.", Origin(window=day(2)))
    monitor.record_empty(Origin(window=day(3)))
    audit(4, rows=5), audit(5, stuck=["income"])
    assert history.episodes("churn")[["ended", "runs"]].values.tolist() == [[pd.NaT, 2]]


def test_mended_rows_take_a_window_out_of_its_episode(audit, history, told):
    audit(0), audit(1, stuck=["income"]), audit(1)
    assert history.episodes("churn").empty
    assert told() == ["drift.started", "drift.ended"]
