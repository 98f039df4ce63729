"""What your model leans on, and when that changes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sensiflow.errors import InputError

if TYPE_CHECKING:
    from sensiflow.drift.compare import compare
    from sensiflow.engine.measure import measure
    from sensiflow.engine.outages import outages
    from sensiflow.engine.pruning.prune import prune
    from sensiflow.engine.reasons.explain import explain
    from sensiflow.options.settings import Settings
    from sensiflow.result import Result
    from sensiflow.runs.functions import audit, backfill, gate
    from sensiflow.runs.reviewing import review
    from sensiflow.store.history import History

__all__ = [
    "History",
    "InputError",
    "Result",
    "Settings",
    "audit",
    "backfill",
    "compare",
    "explain",
    "gate",
    "measure",
    "outages",
    "prune",
    "review",
]

# Loaded on first use, so that `sensiflow --help` does not wait for pandas.
_HOMES = {
    "History": "store.history",
    "Result": "result",
    "Settings": "options.settings",
    "audit": "runs.functions",
    "backfill": "runs.functions",
    "gate": "runs.functions",
    "compare": "drift.compare",
    "measure": "engine.measure",
    "outages": "engine.outages",
    "explain": "engine.reasons.explain",
    "review": "runs.reviewing",
    "prune": "engine.pruning.prune",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sensiflow' has no attribute {name!r}")
    return getattr(import_module(f"sensiflow.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
