"""What a flow or a command is asked to do. It imports neither Prefect nor pandas, so `--help` stays quick."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, tzinfo
from typing import Any, Self

from sensiflow.errors import InputError
from sensiflow.options.destinations import Destination
from sensiflow.options.keywords import chosen
from sensiflow.options.policy import PolicyOptions
from sensiflow.options.reading import ReadOptions
from sensiflow.options.settings import AS_BASELINE, INHERITED, Settings
from sensiflow.periods import Period, Window, time_zone

# A host, a port and a path. There is no room for @, which sets off a password, or for ? # ; = and their tokens.
_WEB_ADDRESS = re.compile(r"(?i)https?://([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?(/[\w.~%+:/-]*)?")
_NAME_OR_VALUES = ("unit", "offset", "exposure")


@dataclass(frozen=True, kw_only=True)
class Span:
    """The time that the rows cover."""

    start: str | datetime | None = None
    """The window's first moment, such as 2025-01-31 or 2025-01-31T06:00."""

    end: str | datetime | None = None
    """The first moment after the window."""

    last: Period | None = None
    """In place of start and end: the last whole hour, day, week or month."""

    zone: str | None = None
    """The time zone of the windows, and of times that carry none. By default, UTC."""

    @property
    def clock(self) -> tzinfo:
        return time_zone(self.zone or "UTC")

    @property
    def bounds(self) -> tuple[datetime | None, datetime | None]:
        if self.last is None:
            return self._moment("start", self.start), self._moment("end", self.end)
        if self.start or self.end:
            raise InputError("A window is given by last, or by start and end, but not by both.")
        window = Window.before(datetime.now(UTC), self.last, self.clock)
        return window.start, window.end

    def window(self) -> Window | None:
        start, end = self.bounds
        if start and end:
            return Window(start, end)
        if start or end:
            raise InputError(
                f"A window needs both start and end, but has only its {'start' if start else 'end'}."
            )
        return None

    def _moment(self, name: str, given: str | date | None) -> datetime | None:
        if given is None:
            return None
        try:
            moment = given if isinstance(given, datetime) else datetime.fromisoformat(str(given))
        except ValueError:
            raise InputError(
                f"{name} is {given!r}, but must be a date or a time such as 2025-01-31 or 2025-01-31T06:00."
            ) from None
        if moment.tzinfo is None:
            return moment.replace(tzinfo=self.clock)
        return moment.astimezone(self.clock) if self.zone else moment


@dataclass(frozen=True, kw_only=True, repr=False)
class RunOptions(PolicyOptions):
    """Where a run is kept, and who hears of it."""

    name: str
    """The monitor. Its first run makes it."""

    version: str | None = None
    """The model's version. By default, the registry's."""

    db: str | None = None
    """The history: a file, a URL, env:VARIABLE or secret:BLOCK.
    By default SENSIFLOW_DB, or history.db in SENSIFLOW_HOME."""

    alert: list[str] | None = None
    """Where alerts go: env:VARIABLE or secret:BLOCK, which holds an Apprise URL.
    To send only some verdicts: drifted,failed=env:PAGER. For a weekly digest of shifts: digest=env:MAIL."""

    alert_on_shift: bool = False
    """Alert also when the model comes to lean on other things, though nothing is broken."""

    dashboard: str | None = None
    """The address at which people reach the dashboard, such as https://sensiflow.example.com.
    Alerts then link to their run."""

    key: str | None = None
    """Names this attempt, such as by a job's id. A second start with the same key records nothing new."""

    dask: str | None = None
    """The address of a Dask scheduler to measure on."""

    unattended: bool | None = None
    """Count bad input as a failed run, which is recorded and alerts.
    By default, in a deployment's run, and where alerts are named and no terminal is attached."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.alert, str):
            object.__setattr__(self, "alert", [self.alert])
        # A template gives text, and the text "False" would count as true.
        if not isinstance(self.alert_on_shift, bool):
            raise InputError(
                f"alert_on_shift is a {type(self.alert_on_shift).__name__}, but must be True or False."
            )
        check_dashboard(self.dashboard)
        self.destinations()

    def destinations(self) -> list[Destination]:
        return [Destination.parse(str(each), shifts=self.alert_on_shift) for each in self.alert or ()]


def is_plain_web_address(given: object) -> bool:
    return isinstance(given, str) and _WEB_ADDRESS.fullmatch(given) is not None


def check_dashboard(given: object) -> None:
    """The refusal does not repeat the address, which may hold a secret."""
    if given and not is_plain_web_address(given):
        raise InputError(
            "dashboard must be an http or https address with no password, token or query, since alerts "
            "show it. Give only the host and any port and path, as in https://example.com/sensiflow."
        )


def _is_left_open(value: object) -> bool:
    return isinstance(value, str) and value == AS_BASELINE


@dataclass(frozen=True, eq=False, repr=False)
class Request:
    """What to measure. The model and the tables are references, or the objects themselves."""

    model: Any
    data: Any
    y: Any = None
    sample_weight: Any = None
    unit: Any = None
    offset: Any = None
    exposure: Any = None
    train: Any = None
    settings: Settings = field(default_factory=Settings)
    reading: ReadOptions = field(default_factory=ReadOptions)
    span: Span = field(default_factory=Span)
    untold: tuple[str, ...] = ()
    """The settings that the caller left open."""

    @classmethod
    def of(cls, given: Mapping[str, Any], **more: Any) -> Self:
        """From a function's keywords, where a unit, an offset or an exposure is a column's name or its values."""
        given = {name: value for name, value in given.items() if not _is_left_open(value)}
        values = {
            name: given.pop(name) for name in _NAME_OR_VALUES if not isinstance(given.get(name, ""), str)
        }
        return cls(
            **{name: given.get(name) for name in ("model", "data", "y", "sample_weight", "train")},
            **values,
            settings=chosen(Settings, given),
            reading=chosen(ReadOptions, given),
            span=chosen(Span, given),
            untold=tuple(name for name in INHERITED if name not in given),
            **more,
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RunRequest(Request):
    """All that an audit, a gate or a backfill is asked for."""

    options: RunOptions
