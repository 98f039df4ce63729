"""Any route, with each row's offset added to its answers. No perturbation moves an offset."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.routes.route import Answer, Change, Route
from sensiflow.models.objective import Link

_KEPT = (
    *("name", "response", "reason", "workers", "batch_rows"),
    *("call_cells", "in_processes", "whole_tables", "varies"),
)


class WithOffset(Route):
    def __init__(self, route: Route, offset: Floats, link: Link) -> None:
        self._route, self._offset, self._link = route, offset, link
        vars(self).update({name: getattr(route, name) for name in _KEPT})
        self.baseline = self._moved(route.baseline[:, np.newaxis], offset)[:, 0]

    def predict(self, rows: Positions, changes: Sequence[Change]) -> Answer:
        answer = self._route.predict(rows, changes)
        return Answer(self._moved(answer.outputs, self._offset[rows]), answer.predicted_rows)

    def with_smaller_batches(self) -> "WithOffset":
        return WithOffset(self._route.with_smaller_batches(), self._offset, self._link)

    def _moved(self, outputs: Floats, offset: Floats) -> Floats:
        """Shaped (..., outputs, draws, rows)."""
        if self.response == "probability":
            positive = expit(logit(outputs[..., 1:, :, :]) + offset)
            return np.concatenate([1 - positive, positive], axis=-3)
        if self.response == "decision" or self._link == "identity":
            return outputs + offset
        return outputs * np.exp(offset) if self._link == "log" else expit(logit(outputs) + offset)
