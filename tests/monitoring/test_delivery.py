import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from apprise.plugins import pagerduty
from monitoring.webhook import TOKEN, listening
from sqlalchemy import select

from sensiflow import InputError
from sensiflow.monitoring import delivery, services
from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.status import status
from sensiflow.store import schema

STARTED, ENDED = "churn: 'income' now holds one value", "churn: the drift in 'income' has ended"


def test_a_webhook_gets_one_alert_for_an_episode_of_five_runs_and_one_at_its_end(audit, monitor, webhook):
    events, counts = [], []
    for number, stuck in enumerate([[], *[["income"]] * 5, [], []]):
        audit(number, stuck=stuck)
        events += [alert.event for alert in monitor.deliver([webhook.url]).alerts]
        counts.append(len(webhook.received))
    assert counts == [0, 1, 1, 1, 1, 1, 2, 2]
    assert webhook.titles == [STARTED, ENDED]
    assert "one value" in webhook.received[0]["message"]
    assert events == ["sensiflow.drift.started", "sensiflow.drift.ended"]


def test_a_failed_delivery_is_tried_again_in_order_and_only_where_it_failed(audit, monitor, history, webhook):
    with listening() as sound:
        urls = [webhook.url, sound.url]
        webhook.takes = lambda alert: False
        audit(0), audit(1, stuck=["income"]), audit(2)
        failed = monitor.deliver(urls)
        assert (failed.sent, len(failed.alerts), len(failed.problems)) == (2, 2, 1)
        assert status(history, "churn").undelivered_alerts == 2
        webhook.takes = lambda alert: True
        assert monitor.deliver(urls) == delivery.Delivery(sent=2)
        assert webhook.titles == sound.titles == [STARTED, ENDED]
        assert status(history, "churn").undelivered_alerts == 0


def test_an_alert_that_is_always_refused_does_not_block_the_rest_for_good(
    audit, monitor, webhook, monkeypatch
):
    monkeypatch.setattr(delivery, "PATIENCE", 1)
    webhook.takes = lambda alert: alert["title"] != STARTED
    audit(0), audit(1, stuck=["income"]), audit(2)
    assert [monitor.deliver([webhook.url]).sent for _ in range(2)] == [0, 1]


def test_an_alert_whose_sender_died_is_sent_once_its_claim_has_run_out(monitor, webhook, monkeypatch):
    def die(*arguments):
        raise KeyboardInterrupt

    monitor.record_failure("Down.")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(services.Service, "send", die)
        monitor.deliver([webhook.url])
    assert monitor.deliver([webhook.url]).sent == 0
    later = delivery.now() + delivery.CLAIM + timedelta(seconds=1)
    monkeypatch.setattr(delivery, "now", lambda: later)
    assert monitor.deliver([webhook.url]).sent == 1


def test_a_first_url_hears_of_what_lasts_and_not_of_what_is_over(audit, monitor, webhook):
    for number, stuck in enumerate([[], ["age"], [], ["income"]]):
        audit(number, stuck=stuck)
        monitor.deliver()
    monitor.deliver([webhook.url])
    assert webhook.titles == [STARTED]
    audit(4)
    monitor.deliver()
    monitor.deliver([webhook.url])
    assert webhook.titles == [STARTED, ENDED]


def test_runs_at_the_same_moment_do_not_double_an_alert(audit, monitor, history, webhook):
    def audit_and_deliver(number):
        together.wait(60)
        audit(1 + number % 2, stuck=["income"])
        together.wait(60)
        return monitor.deliver([webhook.url]).alerts

    audit(0)
    together = threading.Barrier(4)
    # A slow service keeps the first sender busy while the others look.
    webhook.takes = lambda alert: time.sleep(0.3) is None
    with ThreadPoolExecutor(4) as pool:
        assert sum(map(len, pool.map(audit_and_deliver, range(4)))) == 1
    assert webhook.titles == [STARTED]
    assert len(history.runs("churn")) == 3


def test_a_url_reaches_no_table_log_or_message(monitor, history, webhook, caplog):
    caplog.set_level(logging.DEBUG)
    webhook.takes = lambda alert: False
    monitor.record_failure("Down.")
    problems = monitor.deliver([webhook.url, f"nonsense://{TOKEN}"]).problems
    with pytest.raises(InputError, match="Alert URL 2") as caught:
        services.check_urls([webhook.url, f"nonsense://{TOKEN}"])
    with history.database.reading() as connection:
        stored = [connection.execute(select(table)).all() for table in schema.metadata.sorted_tables]
    assert len(problems) == 2
    assert TOKEN not in f"{problems} {caught.value} {stored} {caplog.text}"


def test_names_arrive_as_typed_and_are_escaped_where_the_service_shows_html(history, webhook):
    name = '<b>"x"</b> [red]\\n =1'
    monitor = Monitor(history, name)
    monitor.record_failure(name)
    monitor.deliver([webhook.url, f"{webhook.url}?format=html"])
    plain, html = sorted(webhook.received, key=lambda alert: "<br/>" in alert["message"])
    assert plain["title"] == f"{name}: the audit failed"
    assert plain["message"].startswith(name)
    assert "<b>" not in html["message"]


def test_a_title_is_one_line(webhook):
    assert services.Service(webhook.url, 1).send("churn\r\nBcc: x", "Down.", "failure", "churn", "failure")
    assert webhook.titles == ["churn Bcc: x"]


def test_a_long_alert_is_cut_to_its_services_limit(webhook):
    assert services.Service(webhook.url, 1).send("Drift", "word " * 20_000, "warning", "churn", "drift")
    assert 1000 < len(webhook.received[0]["message"]) < 50_000


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_a_service_that_answers_late_gets_one_copy_and_keeps_no_other_waiting(monitor, webhook):
    with listening() as quick:
        webhook.takes = lambda alert: time.sleep(6) or bool(quick.received)
        monitor.record_failure("Down.")
        deliveries = [monitor.deliver([webhook.url, quick.url]) for _ in range(2)]
    assert [(each.sent, each.problems) for each in deliveries] == [(2, ()), (0, ())]
    assert len(webhook.received) == 1


@pytest.mark.parametrize("options", ["action=map&dedup=churn", "action=map&dedup=team", "action=map"])
def test_the_end_of_a_failure_does_not_resolve_the_drifts_incident(
    audit, monitor, webhook, monkeypatch, options
):
    monkeypatch.setitem(pagerduty.PAGERDUTY_API_LOOKUP, "us", f"http://127.0.0.1:{webhook.server_port}/")

    def open_incidents():
        monitor.deliver([f"pagerduty://routing@key/?{options}"])
        last = {event["dedup_key"]: event["event_action"] for event in webhook.received}
        return [key for key, action in last.items() if action == "trigger"]

    audit(0), audit(1, stuck=["income"])
    drift = open_incidents()
    monitor.record_failure("Down.")
    assert len(open_incidents()) == 2
    audit(2, stuck=["income"])
    assert open_incidents() == drift
    audit(3)
    assert open_incidents() == []
