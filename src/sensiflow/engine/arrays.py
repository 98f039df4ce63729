"""Names for the arrays that the engine passes around."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[Any]
"""Of floats. NumPy's annotations lose that in too many operations for it to be declared."""
Positions: TypeAlias = NDArray[np.intp]
Column: TypeAlias = Any
"""A one-dimensional NumPy array or a pandas extension array."""
Flags = NDArray[np.bool_]
