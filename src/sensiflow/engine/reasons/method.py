"""What the exact way to reasons and the sampled one have in common."""

from dataclasses import dataclass
from typing import Protocol

from sensiflow.engine.arrays import Floats
from sensiflow.engine.reasons.outcome import Outcome
from sensiflow.engine.reasons.reasons import Scale
from sensiflow.engine.reasons.tables import Background


@dataclass(frozen=True, eq=False)
class Found:
    values: Floats
    """Shaped (rows, features)."""
    errors: Floats | None
    predictions: Floats
    """For the whole joined table, on the values' scale."""
    scale: Scale
    route: str
    notes: tuple[str, ...] = ()


class Method(Protocol):
    """A model bound to the joined table, and to the feature that each of its columns belongs to."""

    outputs: Floats
    """The model's own, shaped (outputs, rows of the table)."""

    def reasons(self, rows: int, background: Background, outcome: Outcome) -> Found:
        """For the table's first `rows`."""
