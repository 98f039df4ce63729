"""A loss that is clearly beyond a monitor's history, and one that has crept up within it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sensiflow.drift.past import Past, Seen
from sensiflow.drift.score_wording import loss_name, more, where, why
from sensiflow.drift.scores import Decay, Degradation, LostImportance, Worse
from sensiflow.drift.unusual import RECENT_RUNS, STILL, Gauge, unusual, usual
from sensiflow.drift.variation import same_model
from sensiflow.drift.wording import figure
from sensiflow.drift.worse_segments import between_runs
from sensiflow.engine.analyses.paired import NEGLIGIBLE_LOSS
from sensiflow.engine.arrays import Floats
from sensiflow.result import Result
from sensiflow.result_parts import Performance

_LOSS = Gauge(prior=0.15, bar=2)
_LOSS_TO_A_GUESS = Gauge(prior=0.15, bar=2)
_RANKING = Gauge(prior=0.08, bar=2.5)
_LEAST_RISE = 0.1
_CHANCE_ERRORS, _SOUND_ERRORS = 2, 4
_OWN_RUNS = 8
_WORSE_AGAIN = 1.5
_IMPORTANCE_KEPT, _IMPORTANCE_PART = 0.5, 0.05
_MOST_NAMED = 5
_MISCALIBRATED = 0.25
_DECAY, _DECAY_ERRORS = 0.1, 3
DECAY_RUNS = 6


@dataclass(frozen=True, eq=False)
class _Figures:
    """A value for each run, and last for the run to judge."""

    runs: Sequence[Seen]
    steady: bool

    def score(self, name: str) -> Floats:
        return np.array([getattr(run.result.scores, name) for run in self.runs], float)

    def performance(self, name: str) -> Floats:
        return np.array([getattr(_performance(run.result), name, None) for run in self.runs], float)

    @property
    def loss(self) -> Floats:
        """With a little added, so that a perfect run has a logarithm."""
        guess = np.nan_to_num(np.abs(self.score("constant_loss"))).mean()
        return self.score("loss").clip(min=0) + max(NEGLIGIBLE_LOSS * guess, np.finfo(np.float32).tiny)

    @property
    def noise(self) -> Floats:
        """Of the loss's logarithm."""
        return np.nan_to_num(self.score("loss_se") / self.loss, nan=1)

    @property
    def loss_to_a_guess(self) -> Floats:
        """Labels that vary more raise every model's loss, and a constant guess's with it."""
        guess = self.score("constant_loss")
        return self.loss / np.where(guess > 0, guess, np.nan)

    def beyond(self, values: Floats, errors: Floats, gauge: Gauge) -> float:
        return unusual(self.runs, values, errors, gauge.steady(self.steady)).item()

    @property
    def ranking(self) -> tuple[Floats, Floats]:
        """From 0 for chance to 1, with its standard error."""
        ranking, errors = self.performance("ranking"), self.performance("ranking_se")
        return (
            (2 * ranking - 1, 2 * errors)
            if self.runs[-1].result.task == "classification"
            else (ranking, errors)
        )

    @property
    def ranking_lost(self) -> float:
        return -self.beyond(*self.ranking, _RANKING)

    @property
    def has_collapsed(self) -> bool:
        """To be the worst so far is enough for a run in which a sound model does no better than chance."""
        ranking, errors = self.ranking
        is_chance = ranking[-1] < _CHANCE_ERRORS * errors[-1] and usual(ranking) > _SOUND_ERRORS * errors[-1]
        return bool(is_chance and self.loss[-1] > self.loss[:-1].max())

    @property
    def loss_gained(self) -> float:
        plain = self.beyond(np.log(self.loss), self.noise, _LOSS)
        if np.isnan(to_a_guess := self.loss_to_a_guess)[-1]:
            return plain
        return min(plain, self.beyond(np.log(to_a_guess), self.noise, _LOSS_TO_A_GUESS))


def degradation(past: Past) -> Degradation | None:
    """The loss must be well above the usual, and it or the ranking beyond all that the sound runs had."""
    if (figures := _figures(past)) is None:
        return None
    lasting, bar = _episode(past), past.policy.bar
    is_high = figures.loss[-1] >= (1 + bar * _LEAST_RISE) * usual(figures.loss)
    is_beyond = max(figures.loss_gained, figures.ranking_lost) >= bar * (STILL if lasting else 1)
    if not (is_high and (is_beyond or figures.has_collapsed)):
        return None
    *earlier, now = (run.result for run in figures.runs)
    losses = figures.score("loss")
    return Degradation(
        metric=str(now.settings.metric),
        loss=float(losses[-1]),
        usual_loss=float(usual(losses)),
        worst_loss=float(losses[:-1].max()),
        constant_loss=now.scores.constant_loss,
        usual_ranking=_known(usual(figures.performance("ranking"))),
        worse=_what_got_worse(figures),
        features=_lost_importance(earlier, now),
        segments=between_runs(earlier, now),
        news=all(losses[-1] >= _WORSE_AGAIN * each.loss for each in lasting),
    )


def decay(past: Past) -> Decay | None:
    """Of one model: its latest runs against its first, both plainly and beside a constant guess."""
    now = past.now.result
    own = [
        run for run in _sound(past) if run.served and run.result.model_fingerprint == now.model_fingerprint
    ]
    figures = _Figures([*own, past.now], steady=False)
    count = min(DECAY_RUNS, len(figures.runs) // 2)
    if not now.scores.can_be_judged or count < RECENT_RUNS - 1:
        return None
    for logs in (np.log(figures.loss), np.log(figures.loss_to_a_guess)):
        rise = np.median(logs[-count:]) - np.median(logs[:count])
        scatter = np.hypot(logs[-count:].std(ddof=1), logs[:count].std(ddof=1)) / np.sqrt(count)
        if not rise > max(np.log1p(_DECAY), _DECAY_ERRORS * scatter):
            return None
    losses = figures.score("loss")
    return Decay(float(np.median(losses[:count])), float(np.median(losses[-count:])))


def sentences(found: Degradation, now: Result) -> list[str]:
    """How much worse, why, and where."""
    name = loss_name(found.metric, now.scores.score, found.loss)
    size = f", {more(found.loss / found.usual_loss - 1)} than" if found.usual_loss > 0 else " against"
    told = [
        f"The loss is {figure(found.loss)}{size} the usual {figure(found.usual_loss)} by {name}.",
    ]
    if found.worst_loss > found.usual_loss:
        told[0] += f" The worst before was {figure(found.worst_loss)}."
    if found.constant_loss is not None and found.loss >= found.constant_loss:
        told[0] += f" A constant guess has {figure(found.constant_loss)}."
    if found.features:
        falls = [f"'{each.feature}' from {each.usual:.2g} to {each.now:.2g}" for each in found.features]
        told.append(f"Importance fell: {', '.join(falls)}.")
    performance = _performance(now)
    if found.worse and performance:
        told.append(why(found.worse, now.task, found.usual_ranking, performance))
    return [*told, where(found.segments)] if performance and performance.segment_errors else told


def _performance(result: Result) -> Performance | None:
    return result.profile.performance if result.profile else None


def _known(value: Floats) -> float | None:
    return None if np.isnan(value) else float(value)


def _sound(past: Past) -> list[Seen]:
    """A run that degraded teaches nothing, unless a person accepted it: then the history starts again there."""
    found: list[Seen] = []
    for run in past.runs:
        if run.result.scores.can_be_judged and not run.degradation:
            found.append(run)
        elif run.degradation and run.accepted:
            found = [run]
    return found


def _episode(past: Past) -> list[Degradation]:
    """Those of the unbroken stretch of runs with labels that leads up to this one."""
    found = []
    for run in reversed(past.runs):
        if run.served and run.result.scores.can_be_judged:
            if run.accepted or run.degradation is None:
                break
            found.append(run.degradation)
    return found


def _figures(past: Past) -> _Figures | None:
    """A new model is held to the monitor's history until it has one of its own."""
    sound, now = _sound(past), past.now
    own = [run for run in sound if same_model(run.result, now.result)]
    runs = own if len(own) >= _OWN_RUNS else sound
    if not (runs and now.result.scores.can_be_judged):
        return None
    return _Figures([*runs, now], steady=not past.dated and past.is_calm(""))


def _what_got_worse(figures: _Figures) -> Worse | None:
    ranking, calibration = figures.performance("ranking"), figures.performance("calibration_error")
    if np.isnan([ranking[-1], calibration[-1], usual(ranking), usual(calibration)]).any():
        return None
    scale = calibration[-1] - usual(calibration) > _MISCALIBRATED * (
        1 - usual(figures.loss) / figures.loss[-1]
    )
    if figures.ranking_lost < STILL and not figures.has_collapsed:
        return "scale" if scale else None
    return "both" if scale else "ranking"


def _lost_importance(earlier: Sequence[Result], now: Result) -> tuple[LostImportance, ...]:
    features = now.table.index
    runs = (*earlier[-RECENT_RUNS:], now)
    values = np.array([run.table["importance"].reindex(features) for run in runs])
    before, after, errors = usual(values), values[-1], now.table["importance_se"].to_numpy()
    matters = before >= _IMPORTANCE_PART * np.nansum(before.clip(min=0))
    lost = np.flatnonzero(matters & (after < _IMPORTANCE_KEPT * before) & (before - after > 2 * errors))
    return tuple(
        LostImportance(features[at], float(before[at]), float(after[at]))
        for at in lost[np.argsort((after - before)[lost])][:_MOST_NAMED]
    )
