"""Whether a job is worth the wait for Numba."""

import sys

from sensiflow.engine.routes.seam import Unsupported

# The black box's seconds at which a job is worth it. Compiling is paid for once, and counts for a part of its time.
_WORTH_OPENING = 0.05
_WORTH_LOADING = 0.5
_WORTH_COMPILING = 1.5

_forgone = 0.0
"""What this process has left to the black box, so that many middling jobs do not all go the slow way."""


def require_worth(black_box_seconds: float, always: bool) -> None:
    """Raises `Unsupported` where the black box would be done sooner."""
    global _forgone
    if always:
        return
    if black_box_seconds < _WORTH_OPENING:
        raise Unsupported("the job is too small to gain from the tree route")
    _forgone += black_box_seconds
    if _forgone < _WORTH_LOADING and "sensiflow.engine.routes.forest" not in sys.modules:
        raise Unsupported("the job is too small to wait for the tree route's compiled code")
    from sensiflow.engine.routes import kernels

    if _forgone < _WORTH_COMPILING and not kernels.is_ready():
        raise Unsupported("the job is too small to wait for the tree route to compile")
