"""What the gate is asked to do with a candidate."""

from dataclasses import dataclass
from numbers import Real

from sensiflow.errors import InputError

MAX_LOSS_INCREASE = 0.02


@dataclass(frozen=True, kw_only=True)
class GateOptions:
    max_loss_increase: float = MAX_LOSS_INCREASE
    promote: bool = True
    accept: bool = False

    def __post_init__(self) -> None:
        part: object = self.max_loss_increase
        # 2 for 2% would wave through a model with three times the loss.
        if isinstance(part, bool) or not isinstance(part, Real) or not 0 <= float(part) <= 1:
            raise InputError(
                f"max_loss_increase is {part!r}, but must be a part from 0 to 1, such as 0.05 for 5%."
            )
        for name in ("promote", "accept"):
            # A template gives text, and the text "False" would count as true.
            if isinstance(getattr(self, name), str):
                raise InputError(f"{name} is text, but must be True or False.")
        if self.accept and not self.promote:
            raise InputError("--accept moves the baseline, and --no-promote moves nothing. Give one of them.")
