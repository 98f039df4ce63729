"""Histories with their labels: as they are, and joined to the wrong rows."""

from dataclasses import dataclass, replace

import numpy as np

from sensiflow.runs.outcomes import Audited

from .histories import History
from .models import predict
from .monitor import alerts, alerts_on_performance, degraded, new_monitor
from .trials import places

SHUFFLED_PARTS = {"all shuffled": 1.0, "half shuffled": 0.5, "a fifth shuffled": 0.2}
ANOTHER_WINDOW = "of another window"


@dataclass(frozen=True)
class LabelledScore:
    on_performance: bool
    degraded: bool
    alerts: bool


@dataclass(frozen=True)
class MislabelledScore:
    kind: str
    caught: bool
    caught_anyway: bool
    """Whether the window alerts on performance with its own labels too."""
    loss_ratio: float
    """The squared error with the wrong labels, over that with the right ones."""


def replay(history: History, count: int) -> tuple[list[LabelledScore], list[MislabelledScore]]:
    """A score for each window but the first, and one for each kind of wrong labels in `count` windows."""
    untouched, wrong, faulty_places = [], [], places(history, count)
    with new_monitor(history.model, labelled=True) as monitor:
        for at, window in enumerate(history.windows):
            kinds, caught = _wrong_labels(history, at) if at in faulty_places else {}, {}
            for kind, y in kinds.items():
                with monitor.fork() as copy:
                    caught[kind] = alerts_on_performance(copy.audit(replace(window, y=y)))
            score = _score(monitor.audit(window))
            untouched.append(score)
            wrong += [
                MislabelledScore(kind, caught[kind], score.on_performance, _loss_ratio(history, at, y))
                for kind, y in kinds.items()
            ]
    return untouched[1:], wrong


def _score(done: Audited) -> LabelledScore:
    return LabelledScore(alerts_on_performance(done), degraded(done), alerts(done))


def _wrong_labels(history: History, at: int) -> dict[str, np.ndarray]:
    y, rng = history.windows[at].y, np.random.default_rng(at)
    other = history.windows[(at + rng.integers(1, len(history.windows))) % len(history.windows)]
    # In their own order, and cut or repeated to fit, as a join by position would give them.
    misplaced = np.resize(other.y, len(y))
    return {ANOTHER_WINDOW: misplaced} | {
        kind: _shuffled(y, part, rng) for kind, part in SHUFFLED_PARTS.items()
    }


def _shuffled(y: np.ndarray, part: float, rng: np.random.Generator) -> np.ndarray:
    rows, shuffled = rng.choice(len(y), round(part * len(y)), replace=False), y.copy()
    shuffled[rows] = y[rng.permutation(rows)]
    return shuffled


def _loss_ratio(history: History, at: int, wrong: np.ndarray) -> float:
    window = history.windows[at]
    predicted = predict(history.model, window.X)
    return np.square(predicted - wrong).mean() / np.square(predicted - window.y).mean()
