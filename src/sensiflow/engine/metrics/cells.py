"""The influence of rows on a metric of classes that we can only call.

Rows with the same label and the same predicted class, which make one cell of the confusion matrix, have the same
influence. So one call for each cell finds it, where a jackknife would score all the draws again for each block.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Floats, Positions

MOST_CLASSES = 6
"""With more, the cells cost more calls than the jackknife does."""


def influence_by_cell(
    loss_of: Callable[[NDArray[Any], NDArray[Any]], float],
    cells: Positions,
    classes: int,
    given: Positions | None,
    weight: Floats | None,
    loss: float,
) -> Floats:
    """Shaped (draws, rows) like `cells`, and up to a constant. A cell is `label * classes + predicted class`.

    `loss` is that of the first draw, on the `given` rows with their weights. A few of these rows are moved
    between each cell and the commonest. The table keeps its length, so a metric that sums over the rows needs
    no other treatment than one that averages.
    """
    first, influence = cells[0] if given is None else cells[0, given], np.zeros(classes**2)
    counts = np.bincount(first, minlength=classes**2)
    commonest, truth = int(counts.argmax()), first // classes
    table = np.stack([truth, first - truth * classes])
    for cell in range(classes**2):
        if cell == commonest or not (counts[cell] or (cells == cell).any()):
            continue
        # To empty a cell could leave the metric undefined.
        source, target, sign = (cell, commonest, -1) if counts[cell] > 1 else (commonest, cell, 1)
        # Not one row, which a metric that rounds would miss, and yet fewer than chance would move.
        moved = np.flatnonzero(first == source)[: max(1, math.isqrt(counts[cell]) // 2)]
        labels, predicted = table.copy()
        labels[moved], predicted[moved] = divmod(target, classes)
        part = len(moved) / len(first) if weight is None else weight[moved].sum() / weight.sum()
        influence[cell] = sign * (loss_of(labels, predicted) - loss) / part
    return np.nan_to_num(influence).take(cells)
