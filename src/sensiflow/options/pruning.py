"""The one definition of pruning's options, for the function and the command."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

from sensiflow.errors import InputError
from sensiflow.options.keywords import chosen
from sensiflow.options.settings import MetricChoice, Settings


@dataclass(frozen=True, kw_only=True)
class PruneOptions:
    """How to prune."""

    keep: list[str | int] | None = None
    """Columns or groups that stay in any case."""

    tolerance: float = 0.0
    """The rise in loss that a smaller model is worth, beyond noise: 0.02 is 2%."""

    metric: MetricChoice | None = None
    """A scikit-learn scorer name. By default, the one that fits the model's objective."""

    pos_label: str | int | float | bool | None = None
    """The positive class, for metrics such as recall and f1."""

    groups: Literal["auto"] | dict[str, list[str | int]] | None = None
    """Columns that stay or go together, by name, or auto to find them."""

    rows: int | None = 20_000
    """The most training rows on which a step is judged. Every refit still learns from the others."""

    seed: int = 0
    """Fixes every random draw, and the refits of a model that has no random_state."""

    memory: str | int | None = None
    """The budget for measuring, such as 2GB. A refit takes what the model takes."""

    workers: int | None = None
    """The most cores to measure on. A refit uses those that the model is set to."""

    def __post_init__(self) -> None:
        tolerance: Any = self.tolerance
        if isinstance(tolerance, bool) or not isinstance(tolerance, Real) or not 0 <= float(tolerance) < 1:
            raise InputError(
                f"tolerance must be at least 0 and under 1, such as 0.02 for 2%, but it is {tolerance!r}."
            )
        if len(self.settings.metric_choices) > 1:
            raise InputError("Pruning goes by one metric, but several are given. Name the one that decides.")
        if self.keep is not None:
            keep = [self.keep] if isinstance(self.keep, str | int) else list(self.keep)
            object.__setattr__(self, "keep", keep)

    @property
    def settings(self) -> Settings:
        return chosen(Settings, vars(self))
