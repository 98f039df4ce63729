"""Set a run's faults aside, as muted or accepted, and bring episodes and alerts into line after a person's change."""

from collections.abc import Collection

from sqlalchemy import Connection

from sensiflow.monitoring import acknowledged, verdict_alerts, verdicts
from sensiflow.monitoring.alerts import Audience, Outbox
from sensiflow.monitoring.run_policy import RunPolicy, policy_of
from sensiflow.store import episodes
from sensiflow.store.monitors import monitor_by_id
from sensiflow.store.order import SCORED
from sensiflow.store.runs import Run, get_run, latest_judged, update_run


def mark(connection: Connection, run: Run, muted: Collection[str], accepted: Collection[str]) -> Run:
    """Of these features, those that have a fault in the run."""
    check = verdicts.read(connection, run)
    assert check
    at_fault = set(check.features if check.drifted else ())
    unheard = {fault.feature for fault in check.muted_faults if fault.feature is not None}
    accepted_features = (at_fault | unheard) & set(accepted)
    muted_features = ((at_fault & set(muted)) | unheard) - accepted_features
    left = {*at_fault, *(fault.feature for fault in check.faults)} - accepted_features - muted_features
    ends_as = "accepted" if accepted_features else "muted"
    update_run(
        connection,
        run.run_id,
        muted_features=sorted(muted_features) or None,
        accepted_features=sorted(accepted_features) or None,
        ends_as=ends_as if at_fault and not left else None,
    )
    return get_run(connection, run.run_id)


def settle(connection: Connection, monitor_id: int, cause: str) -> None:
    """Each alert that this raises opens with the `cause`."""
    monitor = monitor_by_id(connection, monitor_id)
    if (run := latest_judged(connection, monitor_id)) is None:
        return
    run = mark(connection, run, policy_of(monitor).mute, run.accepted_features or ())
    episodes.store(connection, monitor_id, run.run_id)
    acknowledged.review(connection, monitor_id, None)

    def outbox_of(run: Run) -> tuple[Outbox, bool]:
        was = RunPolicy.of(connection, monitor, run)
        may_start = was.alert and not run.ends_episode and not monitor.retired_at
        return Outbox(connection, monitor_id, run, Audience(was.shifts and may_start), cause), may_start

    outbox, may_start = outbox_of(run)
    if check := verdicts.read(connection, run):
        verdict_alerts.follow_drift(outbox, check, again=True, may_start=may_start)
        verdict_alerts.follow_shift(outbox, check)
    if (scored := latest_judged(connection, monitor_id, SCORED)) and (
        check := verdicts.read(connection, scored)
    ):
        outbox, may_start = outbox_of(scored)
        verdict_alerts.scored(outbox, check, again=True, may_start=may_start)
