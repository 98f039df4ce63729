"""A feed that dries up alerts. One that pauses as it always does is left alone."""

import pytest
from made_results import day

from sensiflow.store.runs import Origin


@pytest.fixture
def days(audit, monitor):
    """`days("xx.")` records two days with rows and one without. `_` is a day with a handful."""

    def record(pattern):
        for number, mark in enumerate(pattern):
            if mark == ".":
                monitor.record_empty(Origin(window=day(number)))
            else:
                audit(number, rows=2000 if mark == "x" else 5)

    return record


def test_empty_windows_after_a_failure_are_no_success_and_alert_once(audit, monitor, told):
    audit(0)
    monitor.record_failure("Down.", Origin(window=day(1)))
    for number in range(2, 30):
        monitor.record_empty(Origin(window=day(number)))
    assert told() == ["failure.started", "feed.started"]
    assert monitor.alerts()[-1].title == "churn: no rows arrive"
    audit(30)
    assert told()[2:] == ["failure.ended", "feed.ended"]


def test_a_trickle_too_thin_for_a_verdict_alerts_too(days, monitor):
    days("xx__.")
    assert [alert.title for alert in monitor.alerts()] == ["churn: too few rows arrive"]


def test_weekends_alert_once_at_most_and_a_pause_that_outlasts_one_alerts(days, monitor, history):
    days("xxxxx.." * 4 + ".")
    started = [
        history.run(alert.run_id).window_start for alert in monitor.alerts() if alert.kind == "started"
    ]
    assert started == [day(5).start, day(28).start]


def test_a_long_outage_does_not_become_a_usual_pause(days, told):
    days("xx" + "." * 20 + "x.")
    assert told() == ["feed.started", "feed.ended", "feed.started"]


def test_an_old_empty_window_alerts_nobody(audit, monitor, told):
    audit(3)
    monitor.record_empty(Origin(window=day(1)))
    assert told() == []
