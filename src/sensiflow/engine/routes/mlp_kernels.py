"""The compiled loop of the route for MLPs."""

from typing import Any

from sensiflow.engine.jit import compiled, u


@compiled
def perturb(
    first: Any,
    second: Any,
    rows: Any,
    slopes: Any,
    steps: Any,
    into: Any,
    onward: Any,
    units: Any,
    out: Any,
) -> None:
    """The second layer's sums for each step that is not 0, in the order of `steps`, which is (rows, draws).

    They move along the row's slope, but for the first layer's units that the step turns on or off.
    `into` holds the column's weights, `onward` the second layer's, and `units` is scratch.
    """
    cell = 0
    for at in range(len(rows)):
        row, low, high = u(rows[at]), 0.0, 0.0
        for draw in range(steps.shape[1]):
            low, high = min(low, steps[at, draw]), max(high, steps[at, draw])
        # Listed without a branch, which would be mispredicted.
        near = 0
        for unit in range(len(into)):
            units[0, u(near)] = unit
            near += (first[row, unit] + low * into[unit] > 0) != (first[row, unit] + high * into[unit] > 0)
        for draw in range(steps.shape[1]):
            step = steps[at, draw]
            if step == 0:
                continue
            turned = 0
            for position in range(near):
                unit = u(units[0, position])
                units[1, u(turned)] = unit
                turned += (first[row, unit] > 0) != (first[row, unit] + step * into[unit] > 0)
            for column in range(out.shape[1]):
                out[u(cell), column] = second[row, column] + step * slopes[at, column]
            for position in range(turned):
                unit = u(units[1, position])
                past = abs(first[row, unit] + step * into[unit])
                for column in range(out.shape[1]):
                    out[u(cell), column] += past * onward[unit, column]
            cell += 1
