"""Take an open episode on, or make one feature's change the new normal."""

import shlex
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row

from sensiflow.errors import InputError, listed
from sensiflow.monitoring import acknowledged, aside, policies, verdicts
from sensiflow.monitoring.acknowledged import Acknowledgement, Trouble
from sensiflow.store import actions
from sensiflow.store.actions import Action, Stamp
from sensiflow.store.runs import Run, latest_judged


def acknowledge(
    connection: Connection, monitor: Row[Any], feature: str | None, until: datetime | None, stamp: Stamp
) -> Action:
    """Without a feature, all that is open."""
    until = until and until.astimezone(UTC)
    if until and until <= stamp.at:
        raise InputError(f"The end, {until:%Y-%m-%d %H:%M} UTC, has passed. Give a later one, or none.")
    troubles, run = _open(connection, monitor, feature)
    others = [each for each in acknowledged.read(connection, monitor.id) if each.trouble not in troubles]
    own = [
        Acknowledgement(each.kind, each.feature, stamp.who, stamp.at, stamp.note, until) for each in troubles
    ]
    acknowledged.write(connection, monitor.id, [*others, *own])
    end = f", until {until:%Y-%m-%d %H:%M} UTC" if until else ""
    text = f"Acknowledged {' and '.join(map(str, troubles))}{end}."
    details = {"feature": feature, "until": until and until.isoformat()}
    return actions.add(connection, monitor.id, stamp, "acknowledge", text, run.run_id, **details)


def accept(connection: Connection, monitor: Row[Any], feature: str, stamp: Stamp) -> Action:
    """The feature's history starts again at the latest run. The other features and the baseline stay."""
    _, run = _open(connection, monitor, feature)
    check = verdicts.read(connection, run)
    if check and any(fault.feature == feature and fault.kind == "model" for fault in check.faults):
        raise InputError(
            f"What changed in '{feature}' is the model, which cannot be accepted for one feature. "
            f"Make its run the baseline: sensiflow baseline {shlex.quote(monitor.name)} {run.run_id}"
        )
    aside.mark(connection, run, run.muted_features or (), [*(run.accepted_features or ()), feature])
    deed = f"Accepted '{feature}' as it is in run {run.run_id}"
    aside.settle(connection, monitor.id, stamp.under(f"{deed},"))
    text = f"{deed}, as its new normal."
    return actions.add(connection, monitor.id, stamp, "accept", text, run.run_id, feature=feature)


def _open(connection: Connection, monitor: Row[Any], feature: str | None) -> tuple[list[Trouble], Run]:
    troubles, run = acknowledged.open_troubles(connection, monitor.id), latest_judged(connection, monitor.id)
    drifting = [each.feature for each in troubles if each.feature is not None]
    if feature is not None and feature not in drifting:
        if feature not in (known := policies.known_features(connection, monitor.id)):
            raise policies.no_such_feature(monitor.name, feature, known)
        others = f"At fault: {listed(drifting)}." if drifting else "No feature is."
        raise InputError(f"'{feature}' is not drifting in '{monitor.name}', or is muted. {others}")
    if not troubles or run is None:
        raise InputError(f"'{monitor.name}' has no open episode, so there is nothing to acknowledge.")
    return troubles if feature is None else [Trouble("drift", feature)], run
