"""From sums of leaves or of products to a model's outputs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sensiflow.engine.arrays import Floats
from sensiflow.engine.routes.route import Unsupported


def _sigmoid(margins: Floats) -> Floats:
    np.exp(np.negative(margins, out=margins), out=margins)
    margins += 1
    return np.reciprocal(margins, out=margins)


def _complemented(second: Floats) -> Floats:
    both = np.empty((len(second), 2, *second.shape[2:]))
    both[:, 1:] = second
    np.subtract(1, second, out=both[:, :1])
    return both


def _normalized(scores: Floats) -> Floats:
    # Added in turn, since the order of NumPy's own sum depends on the array's shape.
    scores /= sum(scores[:, at : at + 1] for at in range(scores.shape[1]))
    return scores


def _softmax(margins: Floats) -> Floats:
    margins -= margins.max(axis=1, keepdims=True)
    return _normalized(np.exp(margins, out=margins))


FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    "identity": lambda margins: margins,
    "exponential": np.exp,
    "softplus": lambda margins: np.logaddexp(margins, 0),
    "signed_square": lambda margins: margins * np.abs(margins),
    "isolation": lambda depths: -np.exp2(-depths),
    "sigmoid": _sigmoid,
    "complemented": _complemented,
    "two_classes": lambda margins: _complemented(_sigmoid(margins)),
    "one_against_rest": lambda margins: _normalized(_sigmoid(margins)),
    "softmax": _softmax,
}


@dataclass(frozen=True, eq=False)
class Link:
    """`function((sums / divisor + offset) * scale) + shift`. Equal sums give equal outputs, bit for bit."""

    function: str
    offset: Floats
    divisor: float = 1
    scale: float = 1
    shift: float = 0

    def __call__(self, sums: Floats) -> Floats:
        """Overwrites `sums`, which is shaped (changes, outputs, draws, rows)."""
        if self.divisor != 1:
            sums /= self.divisor
        if self.offset.any():
            sums += self.offset[:, np.newaxis, np.newaxis]
        if self.scale != 1:
            sums *= self.scale
        with np.errstate(all="ignore"):
            outputs = FUNCTIONS[self.function](sums)
        if self.function in ("exponential", "one_against_rest") and not np.isfinite(outputs).all():
            raise Unsupported("the model's link function overflows")
        if self.shift:
            outputs += self.shift
        return outputs

    def of_table(self, sums: Floats) -> Floats:
        """For sums shaped (outputs, rows), which it leaves as they are."""
        return self(np.array(sums[np.newaxis, :, np.newaxis], np.float64, order="C"))[0, :, 0]


def round_to_grid(numbers: Floats, size: float, bits: int) -> None:
    """In place, to multiples of the power of two that leaves a number of this size so many bits."""
    shift = np.ldexp(1.5, np.frexp(size)[1] + 52 - bits)
    numbers += shift
    numbers -= shift
