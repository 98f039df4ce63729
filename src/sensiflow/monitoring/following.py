"""What follows from an audit that has just been recorded: acknowledgements end, and alerts are raised."""

from collections.abc import Sequence
from functools import partial

from sensiflow.drift.check import Check
from sensiflow.monitoring import acknowledged, alerts, digest, verdict_alerts, verdicts
from sensiflow.monitoring.acknowledged import LOSS, Trouble
from sensiflow.monitoring.alerts import Outbox
from sensiflow.result import Result
from sensiflow.store import order
from sensiflow.store.order import JUDGED, SCORED
from sensiflow.store.runs import Run


def follow(outbox: Outbox, check: Check, result: Result, earlier: Sequence[Run], *, alert: bool) -> None:
    """`earlier` are the runs that its window had. Labels come late, so the latest window with them may be old."""
    connection, run = outbox.connection, outbox.run
    is_last = partial(order.is_latest, connection, outbox.monitor_id, run.run_id)
    counts = not any(each.ends_episode for each in earlier)
    is_latest = counts and is_last()
    is_latest_scored = counts and result.scores.can_be_judged and run.verdict in JUDGED and is_last(SCORED)
    had_drifted = any(each.verdict == "drifted" for each in earlier)
    found = verdicts.findings_of(connection, [each.run_id for each in earlier])
    had_degraded = any(each.degradation for each in found.values())

    worse = []
    if is_latest and not had_drifted:
        worse += [Trouble("drift", fault.feature) for fault in check.faults if fault.news]
    if is_latest_scored and not had_degraded and check.degradation and check.degradation.news:
        worse.append(LOSS)
    run_out = acknowledged.review(connection, outbox.monitor_id, run.recorded_at if alert else None, worse)
    if not alert:
        return
    alerts.succeeded(outbox)
    if is_latest:
        verdict_alerts.checked(outbox, check, again=had_drifted)
    if is_latest_scored:
        verdict_alerts.scored(outbox, check, again=had_degraded)
    verdict_alerts.remind(outbox, run_out)
    if is_latest and outbox.audience.digest:
        digest.follow(outbox)
