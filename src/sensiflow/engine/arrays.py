"""Names for the arrays that the engine passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating]
Positions: TypeAlias = NDArray[np.intp]
Column: TypeAlias = Any
"""A one-dimensional NumPy array or a pandas extension array."""
