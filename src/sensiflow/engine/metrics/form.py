"""The form in which labels were given, so that a metric of the user's own gets them back in it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.recfunctions import unstructured_to_structured
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Form:
    values: NDArray[Any] | None = None
    """The label that each code stands for, which may be a row of a one-hot table."""
    dtype: np.dtype[Any] | None = None
    """Of numbers. A structured one has a field for each."""

    def restored(self, truth: NDArray[Any]) -> NDArray[Any]:
        """From codes, or from numbers shaped (targets, rows)."""
        if self.values is not None:
            return self.values[truth.ravel().astype(np.intp)]
        if self.dtype is not None and self.dtype.names:
            return unstructured_to_structured(truth.T, self.dtype, copy=True)
        return (truth[0] if len(truth) == 1 else truth.T).astype(self.dtype)


PLAIN = Form()
