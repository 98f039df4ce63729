"""Trees in sixteen bytes a node, whatever library they came from."""

from typing import Any

import numpy as np
from numba import from_dtype, types

from sensiflow.engine.jit import compiled, inlined, u

NODE = np.dtype([("column", "u4"), ("child", "u4"), ("sign", "f4"), ("threshold", "f4")], align=True)
"""A row goes to `child + (number * sign > threshold)`. NaN fails every comparison, so the sign sets its side.
Sign 0 splits on categories, and `threshold` is then where the split's `sides` start.
Column 0 marks a leaf: `child` is its row of `values`, and `threshold` the first output that it adds to."""


def load_pack() -> None:
    """Once, and for arrays of any layout, so that no kind of model compiles it again."""

    def given(kind: Any, dimensions: int = 1) -> Any:
        return types.Array(kind, dimensions, "A", readonly=True)

    whole, real = types.int64, types.float64
    trees = (*[given(whole)] * 5, given(real), given(types.uint8), given(real, 2))
    pack.compile(
        (
            types.Tuple(trees),
            whole,
            whole,
            from_dtype(NODE)[::1],
            real[:, ::1],
            types.bool_[::1],
            whole[:, ::1],
        )
    )
    pack.disable_compile()


@inlined
def _row_for(value: Any, at: Any, free: Any) -> Any:
    """Leaves of zeros share row 0, and those with just a 1 the row after its output. So they stay in the cache."""
    filled = pure = np.int64(0)
    for output in range(value.shape[1]):
        filled += value[at, output] != 0
        pure += (value[at, output] == 1) * (output + 1)
    return free if filled > (pure > 0) else pure


@compiled
def pack(given: Any, root: Any, leaf: Any, nodes: Any, values: Any, used: Any, stack: Any) -> None:
    """Lay trees out depth first with children side by side, from node `root` and value `leaf` on."""
    sizes, outputs, left, right, column, threshold, kind, value = given
    first = 0
    for tree in range(len(sizes)):
        stack[0, 0], stack[0, 1] = first, root
        depth, free, held = 1, root + 1, leaf
        while depth:
            depth -= 1
            at, node = u(stack[depth, 0]), nodes[u(stack[depth, 1])]
            if left[at] < 0:
                row = _row_for(value, at, held)
                node.column, node.child, node.sign, node.threshold = 0, row, 1, outputs[tree]
                for output in range(value.shape[1]):
                    values[u(row), output] = value[at, output]
                held += row == held
                continue
            # The float32 numbers that go left are those up to `edge`.
            edge = np.float32(threshold[at])
            lower = np.nextafter(edge, np.float32(-np.inf))
            edge = lower if edge > threshold[at] else edge
            flipped = int(kind[at] == 0)
            node.column, node.child = column[at] + 1, free
            node.sign = 0 if kind[at] == 2 else 1 - 2 * flipped
            node.threshold = -np.nextafter(edge, np.float32(np.inf)) if flipped else edge
            used[min(column[at] + 1, len(used) - 1)] = True
            stack[depth, 0], stack[depth, 1] = first + right[at], free + 1 - flipped
            stack[depth + 1, 0], stack[depth + 1, 1] = first + left[at], free + flipped
            depth, free = depth + 2, free + 2
        first, root, leaf = first + sizes[tree], root + sizes[tree], leaf + (sizes[tree] + 1) // 2
