"""Whether a job can afford Numba: the wait for it, and its memory."""

from dataclasses import replace
from importlib import import_module

from sensiflow.engine.routes.route import Budget, Unsupported

# The black box's seconds on one core at which each is worth it. Compiling is paid for once, so counts for half.
_WORTH_OPENING = 0.05
_WORTH_LOADING = 0.5
_WORTH_COMPILING = 1.5
_NUMBA_BYTES = 150_000_000

_forgone = 0.0
"""What this process has left to the black box, so that many middling jobs do not all go the slow way."""
_loaded = False


def afford_kernels(budget: Budget, black_box_seconds: float, kernels: str, route: str = "tree") -> Budget:
    """The budget that is left for a module of `kernels`. Raises `Unsupported` if the black box would be sooner."""
    global _forgone, _loaded
    if not _loaded:
        budget = replace(budget, room=budget.room - _NUMBA_BYTES)
        if budget.room <= 0:
            raise Unsupported(f"the {route} route's compiled code does not fit in the memory budget")
    if budget.always:
        _loaded = True
        return budget
    if black_box_seconds < _WORTH_OPENING:
        raise Unsupported(f"the job is too small to gain from the {route} route")
    _forgone += black_box_seconds
    if not _loaded and _forgone < _WORTH_LOADING:
        raise Unsupported(f"the job is too small to wait for the {route} route's compiled code")
    from sensiflow.engine import jit

    if _forgone < _WORTH_COMPILING and not jit.is_ready(import_module(kernels, __package__).perturb):
        raise Unsupported(f"the job is too small to wait for the {route} route to compile")
    _loaded = True
    return budget
