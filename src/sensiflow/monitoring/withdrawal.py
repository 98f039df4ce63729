"""Take a run out of the history, and judge again the runs that had learned from it."""

from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection, Row, delete, select, update

from sensiflow.errors import InputError
from sensiflow.monitoring import aside, baselines, judging, past, verdicts
from sensiflow.monitoring.alerts import Outbox, Topic
from sensiflow.monitoring.judging import Judge
from sensiflow.monitoring.run_policy import RunPolicy
from sensiflow.store import actions, episodes, schema
from sensiflow.store.actions import Action, Stamp
from sensiflow.store.monitors import update_monitor
from sensiflow.store.order import JUDGED, PLACE, SCORED, current, newest_first, oldest_first, place
from sensiflow.store.runs import (
    LEAST_ROWS,
    Origin,
    Run,
    all_runs,
    can_be_baseline,
    first_run,
    get_run,
    latest_judged,
    select_runs,
    update_run,
)
from sensiflow.store.schema import runs

# The monitor is locked meanwhile, and others wait two minutes for it.
MOST_JUDGED_AGAIN = 100
_AUDITS = runs.c.kind != "gate"


@dataclass(frozen=True)
class Withdrawal:
    """What withdrawing a run does."""

    run: Run
    is_baseline: bool
    successor: int | None
    """What takes its place wherever it served as the baseline."""
    restored: list[int]
    """The runs of its window that it had replaced."""
    later: list[int]
    """The runs to judge again, oldest first."""


def plan(connection: Connection, monitor: Row[Any], run_id: int) -> Withdrawal:
    run = get_run(connection, run_id)
    if run.monitor != monitor.name:
        raise InputError(f"Run {run_id} belongs to '{run.monitor}', not to '{monitor.name}'.")
    if run.status in ("withdrawn", "thinned"):
        raise InputError(f"Run {run_id} is out of the history already. {run.message}")
    if run.replaced_by:
        raise InputError(f"Run {run_id} no longer counts, as run {run.replaced_by} has taken its place.")
    replaced = select(runs.c.id).where(runs.c.monitor_id == monitor.id, runs.c.replaced_by == run_id)
    restored = list(connection.scalars(replaced.where(runs.c.status != "thinned").order_by(runs.c.id)))
    held_to_it = runs.c.baseline_run_id == run_id
    has_taught = run.verdict in (*JUDGED, "accepted")
    touched = held_to_it | (place(connection, run_id) < PLACE) if has_taught else held_to_it
    checked = _AUDITS & runs.c.verdict.in_([*JUDGED, "incomparable"]) & (runs.c.id != run_id)
    later = newest_first(select(runs.c.id).where(current(monitor.id), checked, touched))
    return Withdrawal(
        run,
        monitor.baseline_run_id == run_id,
        _successor(connection, monitor.id, run, restored),
        restored,
        list(connection.scalars(later.limit(MOST_JUDGED_AGAIN)))[::-1],
    )


def withdraw(connection: Connection, monitor: Row[Any], run_id: int, stamp: Stamp) -> Action:
    """Its figures stay in the database, where older verdicts and a replay may need them."""
    planned = plan(connection, monitor, run_id)
    run, successor = planned.run, planned.successor
    was = {"status": run.status, "verdict": run.verdict, "drifted_features": run.drifted_features}
    # Without its key, the same job can be run again.
    gone = dict.fromkeys(["key", "verdict", "drifted_features", "muted_features", "accepted_features"])
    update_run(connection, run_id, status="withdrawn", message=stamp.under("Withdrawn"), **gone)
    own = runs.c.monitor_id == monitor.id
    connection.execute(update(runs).where(own, runs.c.replaced_by == run_id).values(replaced_by=None))
    _pass_on_acceptance(connection, monitor.id, run)
    verdicts.replace_former_baseline(connection, monitor.id, run_id, successor)
    if planned.is_baseline:
        update_monitor(connection, monitor.id, baseline_run_id=successor)
    first = [successor] if successor and get_run(connection, successor).baseline_run_id == run_id else []
    changed = sum(
        _judge_again(connection, monitor, each, planned) for each in dict.fromkeys(first + planned.later)
    )
    episodes.store_all(connection, monitor.id)
    cause = stamp.under(f"Run {run_id} was withdrawn")
    _end_what_it_began(Outbox(connection, monitor.id, get_run(connection, run_id), cause=cause))
    aside.settle(connection, monitor.id, cause)
    text = f"Withdrew run {run_id}."
    if planned.is_baseline:
        text += f" Run {successor} is the baseline." if successor else " The next run will be the baseline."
    if changed:
        text += f" That changed the verdict of {changed:,} {'run' if changed == 1 else 'runs'}."
    return actions.add(connection, monitor.id, stamp, "withdraw", text, run_id, was=was)


def _successor(connection: Connection, monitor_id: int, run: Run, restored: list[int]) -> int | None:
    """The run that it took the part from, or else the earliest audit that can be a baseline."""
    former = verdicts.baseline_move(connection, run)[1] if run.kind == "gate" and run.verdict else None
    before = [former or run.baseline_run_id]
    if not _was_pinned(connection, monitor_id, run):
        before = [*reversed(restored), *before]
    fit = (runs.c.status == "measured", runs.c.rows >= LEAST_ROWS, runs.c.id != run.run_id)
    known = [first_run(connection, select_runs(runs.c.id == each, *fit)) for each in before if each]
    audits = all_runs(connection, oldest_first(select_runs(current(monitor_id), _AUDITS, *fit)).limit(10))
    for each in filter(None, [*known, *audits]):
        is_current = each.replaced_by in (None, run.run_id)
        if is_current and can_be_baseline(baselines.load(connection, each.run_id).result):
            return each.run_id
    return None


def _was_pinned(connection: Connection, monitor_id: int, run: Run) -> bool:
    return any(each.run_id == run.run_id for each in actions.read(connection, monitor_id, "baseline"))


def _pass_on_acceptance(connection: Connection, monitor_id: int, run: Run) -> None:
    """An episode that a person had closed at this run stays closed, unless this run was what they accepted."""
    before = latest_judged(connection, monitor_id, place(connection, run.run_id) > PLACE)
    if (
        before
        and before.verdict == run.verdict
        and run.ends_episode
        and not _was_pinned(connection, monitor_id, run)
    ):
        update_run(connection, before.run_id, ends_episode=True)


def _judge_again(connection: Connection, monitor: Row[Any], run_id: int, planned: Withdrawal) -> bool:
    """Under the policy of its day. Says whether its verdict has changed."""
    old = baselines.load(connection, run_id)
    run, was = old.run, verdicts.read(connection, old.run)
    if was is None or run.kind == "gate" or run.baseline_run_id is None:
        return False
    baseline_id = planned.successor if run.baseline_run_id == planned.run.run_id else run.baseline_run_id
    judge = Judge(old.result, Origin(window=past.window_of(run), version=run.version))
    judge.remember_impacts(was)
    turn = connection.execute(select(runs.c.turn).where(runs.c.id == run_id)).scalar_one()
    held_to = None if baseline_id == run_id else baseline_id
    check = judge.check(
        connection, monitor.id, RunPolicy.of(connection, monitor, run), turn, held_to, [run_id]
    )
    if check.verdict == "incomparable" and held_to and can_be_baseline(old.result):
        check = judging.with_advice(check, run)
    connection.execute(delete(schema.verdicts).where(schema.verdicts.c.run_id == run_id))
    new = verdicts.store(connection, run, check)
    aside.mark(connection, new, run.muted_features or (), run.accepted_features or ())
    return new.verdict != run.verdict


def _end_what_it_began(outbox: Outbox) -> None:
    """The troubles that no run which is left bears out."""
    connection, monitor_id = outbox.connection, outbox.monitor_id
    audits = select_runs(current(monitor_id), _AUDITS)
    last = first_run(connection, audits.order_by(runs.c.id.desc()))
    head = first_run(connection, newest_first(audits.where(runs.c.status != "failed")))
    latest = latest_judged(connection, monitor_id)
    scored = latest_judged(connection, monitor_id, SCORED)
    check, with_loss = (each and verdicts.read(connection, each) for each in (latest, scored))
    stands: dict[Topic, object] = {
        "failure": last and last.status == "failed",
        "feed": head and (head.rows or 0) < LEAST_ROWS,
        "comparison": head and head.verdict == "incomparable",
        "drift": episodes.latest(connection, monitor_id).lasting,
        "performance": with_loss and with_loss.degraded,
        "shift": check and check.verdict not in ("baseline", "ok"),
    }
    for topic in (topic for topic, holds in stands.items() if not holds):
        title = f"the {topic} alert is taken back, as run {outbox.run.run_id} was withdrawn"
        replace(outbox, cause="").end(topic, title, outbox.cause)
