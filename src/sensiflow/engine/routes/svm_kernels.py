"""The compiled loop of the route for kernel machines."""

from math import factorial, log
from typing import Any

import numpy as np

from sensiflow.engine.jit import compiled, fused, u

_EVEN_TERMS, _ODD_TERMS = (tuple(1 / factorial(power) for power in range(last, -1, -2)) for last in (10, 11))
_LEAST_EXPONENT = -708.0
# Adding this rounds to a whole number, which is then the sum's last bits.
_ROUNDER = 1.5 * 2.0**52


@fused
def _exp(exponent: float) -> float:
    """For an exponent that is not positive, to 13 digits. Unlike the library's, it runs on vectors."""
    twos = exponent * (1 / log(2)) + _ROUNDER
    rest = exponent - (twos - _ROUNDER) * log(2)
    square, even, odd = rest * rest, _EVEN_TERMS[0], _ODD_TERMS[0]
    for at in range(1, len(_EVEN_TERMS)):
        even, odd = even * square + _EVEN_TERMS[at], odd * square + _ODD_TERMS[at]
    power = np.int64((np.float64(twos).view(np.int64) + 1023) << 52).view(np.float64)
    return (even + odd * rest) * power if exponent > _LEAST_EXPONENT else 0.0


@compiled
def perturb(arguments: Any, rows: Any, steps: Any, points: Any, shifts: Any, is_rbf: bool, out: Any) -> None:
    """Into `out`: each cell's row of `arguments` plus `steps @ points`. For an RBF, shifted and exponentiated."""
    for cell in range(len(rows)):
        own, before = out[cell], arguments[u(rows[cell])]
        for point in range(len(own)):
            own[point] = before[point]
        for column in range(len(points)):
            step, along = steps[cell, column], points[column]
            if step != 0:
                for point in range(len(own)):
                    own[point] += step * along[point]
        if is_rbf:
            shift = shifts[cell]
            for point in range(len(own)):
                own[point] = _exp(own[point] + shift)
