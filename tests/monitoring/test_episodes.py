from itertools import count, groupby

import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from store.results import day, made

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
