"""`sensiflow.toml`: the monitors that run unattended."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from datetime import UTC, datetime, timedelta
from os import PathLike
from pathlib import Path
from typing import Any

from sensiflow.errors import InputError, listed
from sensiflow.files import absolute_path, starting_at
from sensiflow.flows.config.keys import FILE, MONITOR, TRIGGER, checked
from sensiflow.flows.config.places import Places
from sensiflow.locations import absolute, locate
from sensiflow.models.loading import pin
from sensiflow.monitoring.baselines import Choice
from sensiflow.monitoring.schedules import as_text
from sensiflow.options.destinations import Destination
from sensiflow.options.gating import MAX_LOSS_INCREASE, GateOptions
from sensiflow.options.keywords import chosen
from sensiflow.options.policy import PolicyOptions
from sensiflow.options.reading import LABEL_OPTIONS, ReadOptions, uses_bounds
from sensiflow.options.references import is_reference
from sensiflow.options.request import RunOptions
from sensiflow.options.settings import Settings
from sensiflow.periods import Period, duration, time_zone
from sensiflow.privacy import scrub
from sensiflow.store.location import database_url
from sensiflow.store.monitors import check_name

_NO_LABELS = dict.fromkeys(LABEL_OPTIONS)
_OF_ONE_TABLE = {"time": None, "query": None, **_NO_LABELS}


@dataclass(frozen=True)
class RowsConfig:
    data: str
    reading: ReadOptions
    last: Period | None
    """The window before a run's scheduled time. None for the whole table."""


@dataclass(frozen=True)
class Trigger:
    places: Places
    rows: RowsConfig
    max_loss_increase: float


@dataclass(frozen=True, kw_only=True)
class MonitorConfig:
    """It holds no password, and means the same in any working folder."""

    options: RunOptions
    model: str
    rows: RowsConfig
    train: str | None
    settings: Settings
    schedule: str | timedelta | None
    zone: str
    timeout: timedelta
    baseline: str | int
    policy: PolicyOptions
    trigger: Trigger | None

    @property
    def name(self) -> str:
        return self.options.name

    def __str__(self) -> str:
        when = f"at '{self.schedule}'" if isinstance(self.schedule, str) else f"every {self.schedule}"
        rows = f"the last {self.rows.last}" if self.rows.last else "the whole table"
        alerts = "sends alerts, of shifts too" if self.options.alert_on_shift else "sends alerts"
        parts = [
            f"audits {rows} {when} ({self.zone})" if self.schedule else "has no schedule",
            *([f"joins labels after {delay}"] if (delay := self.rows.reading.labels_delay) else []),
            *([f"mutes {listed(self.policy.mute)}"] if self.policy.mute else []),
            "gates retrained models" if self.trigger else "has no trigger",
            alerts if self.options.alert else "sends no alerts",
        ]
        return f"{self.name} {', '.join(parts)}."


def read_config(path: str | PathLike[str]) -> dict[str, MonitorConfig]:
    file = Path(locate(absolute(path))[1])
    try:
        document = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{file.name} cannot be read as TOML: {error}.") from None
    with _within(file.name):
        document = checked(FILE, document)
        if not document["monitors"]:
            raise InputError("There is no monitor. Add a table such as [monitors.churn].")
    with _within(f"{file.name}, [defaults]"):
        defaults = checked(MONITOR, document.get("defaults", {}), partial=True)
    monitors = {}
    with starting_at(file.parent):
        for name, keys in document["monitors"].items():
            with _within(f"{file.name}, [monitors.{name}]"):
                monitors[name] = _monitor(name, checked(MONITOR, defaults | keys))
    return monitors


def _monitor(name: str, keys: dict[str, Any]) -> MonitorConfig:
    if re.search(r"[/%&<>]", check_name(name)):
        raise InputError("Prefect allows none of / % & < > in a name. Rename the monitor.")
    zone, baseline = keys.get("zone", "UTC"), keys.get("baseline", "first")
    time_zone(zone)
    Choice.parse(baseline)
    db = _address("db", keys.get("db"))
    if db and not is_reference(db) and (url := database_url(db)).get_backend_name() == "sqlite":
        db = url.database
    options = RunOptions(
        name=name,
        db=db,
        alert=_alerts(keys.get("alert", [])),
        alert_on_shift=keys.get("alert_on_shift", False),
        dashboard=keys.get("dashboard"),
        dask=_address("dask", keys.get("dask")),
        unattended=True,
    )
    rows = _rows(keys)
    model = _address("model", keys["model"])
    return MonitorConfig(
        options=options,
        model=model if is_reference(model) else pin(model),
        rows=rows,
        train=_location("train", keys.get("train")),
        settings=chosen(Settings, keys),
        schedule=_schedule(keys["schedule"], zone) if "schedule" in keys else None,
        zone=zone,
        timeout=_timeout(keys.get("timeout", "6h")),
        baseline=baseline,
        policy=chosen(PolicyOptions, keys),
        trigger=_trigger(keys) if "trigger" in keys else None,
    )


def _rows(keys: Mapping[str, Any]) -> RowsConfig:
    given = {**keys, "labels": _location("labels", keys.get("labels"))}
    if isinstance(keys.get("target"), int):
        given["target"] = str(keys["target"])
    reading, last = chosen(ReadOptions, given), keys.get("last")
    needs_window = {
        "The query uses :start or :end": uses_bounds(reading.query),
        "labels_query uses :start or :end": uses_bounds(reading.labels_query),
        "labels_delay counts from a window's end": reading.labels_delay is not None,
    }
    if last is None and (why := next((why for why, holds in needs_window.items() if holds), None)):
        raise InputError(f'{why}, so say which window a run takes: last = "day".')
    return RowsConfig(_location("data", keys["data"]), reading, last)


def _trigger(monitor: Mapping[str, Any]) -> Trigger:
    with _within("trigger"):
        keys = checked(TRIGGER, monitor["trigger"])
        places = Places.of([_address("models", place) for place in keys["models"]], absolute_path("."))
        if "labels_delay" in keys:
            raise InputError(
                "The gate cannot wait for labels. Leave out labels_delay, and give rows that have theirs."
            )
        asked = GateOptions(max_loss_increase=keys.get("max_loss_increase", MAX_LOSS_INCREASE))
        return Trigger(places, _rows(_inherited(monitor, keys) | keys), asked.max_loss_increase)


def _inherited(monitor: Mapping[str, Any], trigger: Mapping[str, Any]) -> dict[str, Any]:
    reading = {each.name: monitor[each.name] for each in fields(ReadOptions) if each.name in monitor}
    if "data" in trigger:
        return reading | _OF_ONE_TABLE
    rows = reading | {"data": monitor["data"], "last": monitor.get("last")}
    if "labels" in trigger:
        return rows | _NO_LABELS
    if "labels_delay" in monitor:
        # The latest window has no labels yet. Its key is still no input.
        own = _rows(monitor).reading
        return rows | _NO_LABELS | {"target": None, "drop": [*(own.drop or ()), *(own.labels_key or ())]}
    return rows


def _schedule(text: str, zone: str) -> str | timedelta:
    from sensiflow.flows.config.timetable import prefect_times

    if interval := duration(text):
        return interval
    try:
        if len(text.split()) == 5 and prefect_times(as_text(text, zone), zone, datetime.now(UTC), 1):
            return text
    except ValueError:
        pass
    raise InputError(
        f"schedule is {text!r}, but must be a cron line of five fields such as '0 6 * * *', "
        "or an interval such as '30m'."
    )


def _timeout(text: str) -> timedelta:
    if limit := duration(text):
        return limit
    raise InputError(f"timeout is {text!r}, but must be a duration such as '90s', '30m', '6h' or '2d'.")


def _alerts(given: str | list[str]) -> list[str]:
    names = [given] if isinstance(given, str) else given
    references = [Destination.parse(name).reference for name in names]
    if not all(is_reference(each) or re.fullmatch(r"\w+", each) for each in references):
        raise InputError(
            "An alert's URL is a secret, so give alert as 'env:VARIABLE' or 'secret:block-name'."
        )
    return names


def _address(key: str, given: Any) -> Any:
    if given is not None and not is_reference(given) and scrub(given) != given:
        raise InputError(
            f"{key} holds a password or a token. Keep the address in a variable or a Prefect Secret block, "
            "and give 'env:VARIABLE' or 'secret:block-name'."
        )
    return given


def _location(key: str, given: Any) -> Any:
    return given if _address(key, given) is None or is_reference(given) else absolute(given)


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
