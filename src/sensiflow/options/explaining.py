"""The one definition of the options of `explain`, for the function and the command."""

from dataclasses import dataclass
from typing import Literal

from sensiflow import limits
from sensiflow.errors import InputError
from sensiflow.options.settings import ALL, Settings, as_count


@dataclass(frozen=True, kw_only=True)
class ExplainOptions:
    """How to find a row's reasons."""

    outcome: str | int | float | bool | None = None
    """The class to explain, or the position of one of several outputs. By default, the later of two classes,
    the class that most of the rows are given, or the first output."""

    scale: Literal["auto", "prediction"] = "auto"
    """auto: the scale on which the reasons are exact, such as a booster's log-odds.
    prediction: the model's own probability or number, even if the reasons must then be sampled."""

    groups: dict[str, list[str | int]] | None = None
    """Columns that get one reason together, by name."""

    background_rows: int | None = 100
    """The most rows of the background to use. They are spread evenly from its lowest prediction to its highest."""

    orders: int = 400
    """Where reasons are sampled: how many orders of the features to try for each row, and at least four for each
    row of the background. Four times as many halve the error."""

    seed: int = 0
    """Fixes every random draw."""

    output: str | None = None
    """The model's method to read, such as decision_function. By default, the one that tells most."""

    memory: str | int | None = None
    """The budget for the whole process, such as 2GB. By default, what is free."""

    workers: int | None = None
    """The most cores to use. By default, all."""

    def __post_init__(self) -> None:
        if self.scale not in ("auto", "prediction"):
            raise InputError(f"scale is {self.scale!r}, but must be 'auto' or 'prediction'.")
        if isinstance(self.groups, str):
            raise InputError(
                "groups must name each group's columns. `measure` finds groups, and its result lists them."
            )
        if self.background_rows == ALL:
            object.__setattr__(self, "background_rows", None)
        if self.background_rows is not None:
            as_count("background_rows", self.background_rows, 1)
        as_count("orders", self.orders, 1)
        limits.refuse_past(limits.ORDERS, self.orders, "orders")
        self.settings(None)

    def settings(self, rows: int | None) -> Settings:
        """For reading a table of which so many rows are needed. It checks the options that `measure` has too."""
        return Settings(
            rows=rows and max(rows, 2),
            groups=self.groups,
            seed=self.seed,
            output=self.output,
            memory=self.memory,
            workers=self.workers,
            fast="always",
        )
