"""Models that compare a row with stored points, where a changed column changes one term of each comparison."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.table import Table
from sensiflow.engine.routes.inputs import Inputs
from sensiflow.engine.routes.pairs import Pairs, pairs_of
from sensiflow.engine.routes.route import Budget, Change, Unsupported

# Wider ones are mostly words, where one feature is thousands of columns.
_WIDEST_SPARSE = 1000
_BLOCK_BYTES = 8_000_000
_CALL_CELLS = 250_000


@dataclass(frozen=True, eq=False)
class Moves:
    """Some of one change's cells, all in one block of rows."""

    block: Positions
    """The block's rows in the table."""
    rows: Positions
    """Each cell's row in the block."""
    columns: Positions
    old: Floats
    """Shaped (cells, columns), as is `new`."""
    new: Floats


class Points:
    """The points beside the table. Comparing a row with them all costs one prediction, which a call's cells share."""

    def __init__(self, points: Any, table: Table, budget: Budget, floats: int) -> None:
        """`floats` is how many numbers the route holds for each cell."""
        count, width = points.shape
        if (table.is_sparse or sparse.issparse(points)) and width > _WIDEST_SPARSE:
            raise Unsupported("the table is sparse and has too many columns")
        room = budget.room // 8 // budget.workers
        self.block_rows = min(room, _BLOCK_BYTES) // (8 * 2 * (count + 8 * width))
        self.call_cells = min(_CALL_CELLS, room // (8 * (floats + 8)))
        copies = 3 * count * width + len(table) * (width + floats)
        if 8 * copies > budget.room // 2 or room < 16 * (count + 8 * width):
            raise Unsupported("a copy of the model's points does not fit in the memory budget")
        self.block_rows = max(1, self.block_rows)
        self._table, self._inputs = table, Inputs(table, budget, dense=True)
        points = points.toarray() if sparse.issparse(points) else points
        self.by_column = np.array(points.T, np.float64, order="C")
        # Squares are added and taken away again, which loses fewer digits about the centre.
        self.centre = self.by_column.mean(axis=1)
        centred = self.by_column - self.centre[:, np.newaxis]
        self.squares = np.einsum("cp,cp->p", centred, centred)
        self._terms = np.vstack([centred, self.squares, np.ones(count)])
        self.matrix = self._inputs.matrix

    def squared_distances(self, rows: Floats, factor: float = 1) -> Floats:
        """Shaped (rows, points)."""
        rows = rows - self.centre
        terms = np.column_stack([-2 * rows, np.ones(len(rows)), np.einsum("rc,rc->r", rows, rows)])
        return (factor * terms) @ self._terms

    def of_table(self, compare: Callable[[Floats], Any], answer: Callable[[Any, Moves], Floats]) -> Floats:
        """As `of_changes`, for the table's own rows."""
        answers = []
        for block in self._blocks(np.arange(len(self._table))):
            nothing = np.empty((len(block), 0))
            moves = Moves(block, np.arange(len(block)), np.arange(0), nothing, nothing)
            answers.append(answer(compare(self.matrix[block]), moves))
        return np.concatenate(answers).T

    def of_changes(
        self,
        rows: Positions,
        changes: Sequence[Change],
        compare: Callable[[Floats], Any],
        answer: Callable[[Any, Moves], Floats],
    ) -> list[tuple[int, Pairs, Floats]]:
        """For each change that alters a value: its position, its pairs, and their answers as (numbers, pairs).

        `compare` gets a block of rows. `answer` gets what that gave, and gives (cells, numbers).
        """
        every = (pairs_of(self._table, rows, change) for change in changes)
        wanted = {at: pairs.by_row() for at, pairs in enumerate(every) if len(pairs.rows)}
        if not wanted:
            return []
        values = {at: self._inputs.of(changes[at]) for at in wanted}
        answers: dict[int, list[Floats]] = {at: [] for at in wanted}
        for block in self._blocks(rows):
            compared = compare(self.matrix[block])
            for at, pairs in wanted.items():
                some = slice(*pairs.rows.searchsorted([block[0], block[-1] + 1]))
                if some.start < some.stop:
                    own, offered = values[at]
                    old, new = own.take(pairs.rows[some], axis=0), offered.take(pairs.picks[some], axis=0)
                    moves = Moves(
                        block, block.searchsorted(pairs.rows[some]), np.array(pairs.columns), old, new
                    )
                    answers[at].append(answer(compared, moves))
        return [(at, pairs, np.concatenate(answers[at]).T) for at, pairs in wanted.items()]

    def _blocks(self, rows: Positions) -> list[Positions]:
        return [rows[start : start + self.block_rows] for start in range(0, len(rows), self.block_rows)]
