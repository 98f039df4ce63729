"""A monitor's policy: what it keeps quiet about, and how much it takes to alert."""

from dataclasses import dataclass, fields
from typing import Any, Literal

from sensiflow.errors import InputError, closest, listed

Strictness = Literal["lenient", "normal", "strict"]
MOST_IN_A_ROW = 20
REPLAYED_RUNS = 100
_BARS: dict[Strictness, float] = {"lenient": 1.5, "normal": 1, "strict": 0.7}


@dataclass(frozen=True, kw_only=True, repr=False)
class PolicyOptions:
    """What a caller says of the policy. The monitor keeps it, so what is left out stays as it was."""

    mute: list[str] | None = None
    """A feature that is still measured, but never alerts. Repeat the option for more."""

    strictness: Strictness | None = None
    """A strict monitor needs less evidence for a fault or a high loss, and so alerts more. Unless set, normal."""

    in_a_row: int | None = None
    """How many windows in a row must show a trouble before it alerts. Unless set, 1."""

    def __post_init__(self) -> None:
        mute: object = [self.mute] if isinstance(self.mute, str) else self.mute
        if mute is not None:
            if not isinstance(mute, list | tuple | set):
                raise InputError(f"mute is a {type(mute).__name__}, but must be a list of features.")
            object.__setattr__(self, "mute", sorted(set(map(str, mute))))
        if self.strictness not in (None, *_BARS):
            raise InputError(
                f"strictness is {self.strictness!r}, but the choices are {listed(_BARS)}."
                f"{closest(self.strictness, _BARS)}"
            )
        count = self.in_a_row
        if count is not None and (type(count) is not int or not 1 <= count <= MOST_IN_A_ROW):
            raise InputError(f"in_a_row is {count!r}, but must be a whole number from 1 to {MOST_IN_A_ROW}.")

    def said(self) -> dict[str, Any]:
        given = {each.name: getattr(self, each.name) for each in fields(PolicyOptions)}
        return {name: value for name, value in given.items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class Policy:
    """The one in force."""

    mute: tuple[str, ...] = ()
    strictness: Strictness = "normal"
    in_a_row: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "mute", tuple(sorted(set(self.mute))))

    @property
    def bar(self) -> float:
        """What the evidence that a fault needs is multiplied by."""
        return _BARS[self.strictness]

    @property
    def is_default(self) -> bool:
        return self == Policy()

    def __str__(self) -> str:
        when = "at once" if self.in_a_row == 1 else f"after {self.in_a_row} windows in a row"
        return f"Muted: {listed(self.mute, 20) or 'none'}. Strictness: {self.strictness}. Alerts come {when}."
