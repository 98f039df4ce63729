"""How a monitor's policy changes. Between a configuration and a command, the last to change its word wins."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from sqlalchemy import Connection, Row, select

from sensiflow.errors import InputError, closest, listed
from sensiflow.monitoring import aside
from sensiflow.monitoring.run_policy import policy_of
from sensiflow.options.policy import Policy, PolicyOptions
from sensiflow.store import actions
from sensiflow.store.actions import CONFIGURATION, Action, Stamp
from sensiflow.store.monitors import update_monitor
from sensiflow.store.order import current, newest_first
from sensiflow.store.schema import features, runs

Source = Literal["configuration", "run"]
_RUNS_SEARCHED = 20


@dataclass(frozen=True)
class PolicyChange:
    options: PolicyOptions
    """Its `mute` adds to those that are muted."""
    unmute: Collection[str] = ()

    @classmethod
    def of(cls, unmute: Collection[str], options: Mapping[str, Any]) -> "PolicyChange":
        return cls(PolicyOptions(**options), [unmute] if isinstance(unmute, str) else unmute)

    def applied_to(self, policy: Policy) -> Policy:
        mute = {*policy.mute, *(self.options.mute or ())} - set(self.unmute)
        return replace(replace(policy, **self.options.said()), mute=tuple(mute))

    def check(self, connection: Connection, monitor: Row[Any], measured: Collection[str] = ()) -> None:
        muted = policy_of(monitor).mute
        if both := [name for name in self.unmute if name in (self.options.mute or ())]:
            raise InputError(f"{listed(both)} cannot be both muted and unmuted.")
        if named := {*(self.options.mute or ()), *self.unmute} - set(muted):
            known = {*measured, *known_features(connection, monitor.id)}
            for name in sorted(named - known):
                raise no_such_feature(monitor.name, name, known)


def known_features(connection: Connection, monitor_id: int) -> set[str]:
    latest = newest_first(select(runs.c.id).where(current(monitor_id), runs.c.status == "measured"))
    query = select(features.c.feature).where(features.c.run_id.in_(latest.limit(_RUNS_SEARCHED)))
    return set(connection.scalars(query.distinct()))


def no_such_feature(monitor: str, name: str, known: Collection[str]) -> InputError:
    has = f" It has {listed(sorted(known), 10)}." if known else " It has measured none yet."
    return InputError(f"'{monitor}' has no feature '{name}'.{closest(name, known) or has}")


def change(connection: Connection, monitor: Row[Any], asked: PolicyChange, stamp: Stamp) -> Action | None:
    """Follow a command. Gives None where nothing changes."""
    asked.check(connection, monitor)
    return put(connection, monitor, asked.applied_to(policy_of(monitor)), stamp)


def declare(
    connection: Connection,
    monitor: Row[Any],
    options: PolicyOptions,
    source: Source,
    measured: Collection[str] = (),
) -> None:
    """Follow what a configuration, or a run's options, say anew. To say the same again undoes no command.

    A key that leaves the configuration is taken back. One that a run leaves out says nothing.
    """
    declared = monitor.declared_policy or {}
    old = declared.get(source, {})
    new = options.said() if source == "configuration" else old | options.said()
    if (
        new.get("mute")
        and new["mute"] != old.get("mute")
        and not (measured or known_features(connection, monitor.id))
    ):
        # The names cannot be checked before the first run, which has nothing to mute.
        del new["mute"]
    if new == old:
        return
    policy, defaults = policy_of(monitor), Policy()
    lifted = {
        key: getattr(defaults, key) for key in old.keys() - new.keys() if old[key] == getattr(policy, key)
    }
    said = lifted | {key: value for key, value in new.items() if value != old.get(key)}
    was, now = set(old.get("mute", ())), set(new.get("mute", ()))
    asked = PolicyChange(
        replace(PolicyOptions(**said), mute=sorted(now - was)), (was - now) & set(policy.mute)
    )
    asked.check(connection, monitor, measured)
    update_monitor(connection, monitor.id, declared_policy=declared | {source: new})
    stamp = Stamp(CONFIGURATION) if source == "configuration" else Stamp(note="By a run's options")
    put(connection, monitor, asked.applied_to(policy), stamp)


def put(connection: Connection, monitor: Row[Any], new: Policy, stamp: Stamp) -> Action | None:
    if not (deeds := "; ".join(_differences(policy_of(monitor), new))):
        return None
    deeds = deeds[0].upper() + deeds[1:]
    update_monitor(connection, monitor.id, policy=asdict(new))
    aside.settle(connection, monitor.id, stamp.under(f"{deeds},"))
    return actions.add(connection, monitor.id, stamp, "policy", f"{deeds}.", policy=asdict(new))


def _differences(old: Policy, new: Policy) -> Iterator[str]:
    if muted := [name for name in new.mute if name not in old.mute]:
        yield f"muted {listed(muted, 20)}"
    if unmuted := [name for name in old.mute if name not in new.mute]:
        yield f"unmuted {listed(unmuted, 20)}"
    if new.strictness != old.strictness:
        yield f"set the strictness to {new.strictness}"
    if new.in_a_row != old.in_a_row:
        yield f"set the windows in a row to {new.in_a_row}"
