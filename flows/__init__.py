"""The Prefect flows. Each takes references to a model and a table, or the objects themselves."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import sensiflow.tasks  # noqa: F401  It turns analytics off before Prefect is imported.

if TYPE_CHECKING:
    from sensiflow.flows.auditing import audit
    from sensiflow.flows.backfilling import backfill
    from sensiflow.flows.gating import gate
    from sensiflow.flows.triggers import retrained

__all__ = ["audit", "backfill", "gate", "retrained"]

# Loaded on first use, so that a command can start its server before the slow imports.
_HOMES = {"audit": "auditing", "backfill": "backfilling", "gate": "gating", "retrained": "triggers"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sensiflow.flows' has no attribute {name!r}")
    return getattr(import_module(f"sensiflow.flows.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
