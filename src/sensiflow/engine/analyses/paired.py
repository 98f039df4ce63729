"""How a loss changes between two models that were scored on the same rows."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from sensiflow.engine.arrays import Floats

LEVEL = 0.95
# Of a constant guess's loss. Without it, one slip of a perfect model would be an infinite rise.
NEGLIGIBLE_LOSS = 0.01


@dataclass(frozen=True)
class Change:
    """Of a loss, as a part of the earlier one: 0.1 is 10% higher, which is worse."""

    value: float
    low: float
    high: float
    error: float


def paired_change(
    old: float, new: float, constant_loss: float | None, old_blocks: Floats, new_blocks: Floats
) -> Change | None:
    """The interval is found for the logarithm of the ratio, which a few huge errors cannot drown in noise."""
    if len(new_blocks) < 2:
        return None
    negligible = NEGLIGIBLE_LOSS * abs(constant_loss or 0) or float(np.finfo(np.float32).tiny)
    before = abs(old) + negligible
    after = max(before + new - old, negligible)
    error = float(np.linalg.norm(new_blocks / after - old_blocks / before))
    if np.isnan(error):
        return None
    logs = around(float(np.log(after / before)), error, len(new_blocks))
    unit = abs(old) or negligible
    low, high = (np.expm1([logs.low, logs.high]) * before / unit).tolist()
    return Change((new - old) / unit, low, high, error * after / unit)


def around(value: float, error: float, blocks: int) -> Change:
    reach = float(stdtrit(max(blocks - 1, 1), (1 + LEVEL) / 2)) * error
    return Change(value, value - reach, value + reach, error)
