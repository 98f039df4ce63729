"""Find the faults of a run: what its monitor has never seen, and what matters to the model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from sensiflow.drift.clocks import is_calendar, is_counter
from sensiflow.drift.fault import Fault, FaultKind
from sensiflow.drift.past import ColumnHistory, Past
from sensiflow.drift.symptoms import amounts, gaps, piles
from sensiflow.drift.symptoms.relations import Relations
from sensiflow.drift.symptoms.symptom import Symptom, percent
from sensiflow.drift.symptoms.together import in_context
from sensiflow.drift.unusual import RECENT_RUNS, Gauge, is_first_of_its_sort, unusual, usual

_LEAST_WEIGHT = 0.8
"""The feature's share, in points, times the part of the rows affected."""
_MAJOR_SHARE = 15
_FIRST_OF_ITS_SORT = 3
_STILL = 0.5
"""A symptom that has begun lasts until it falls under this part of its bar."""
_WORSE = (1.5, 0.1)
_ROWS = Gauge(prior=0.15, bar=4)
_ROWS_KEPT = 0.7

# A symptom brings others with it, which are no further faults.
_EXPLAINS: dict[FaultKind, tuple[FaultKind, ...]] = {
    "type": ("gap", "unknown", "stuck", "woke", "pile", "amounts", "mix"),
    "unknown": ("stuck", "pile", "mix"),
    "stuck": ("pile", "amounts", "mix"),
    "woke": ("pile", "amounts", "mix"),
    "pile": ("amounts", "mix"),
    "gap": ("mix",),
    "mix": ("pile",),
}


@dataclass(frozen=True, eq=False)
class _Watched:
    """A column of a feature that the model leans on."""

    feature: str
    history: ColumnHistory
    share: float
    major: float
    """The share from which a feature counts as major."""
    episode: Sequence[Fault]

    def score(self, symptom: Symptom) -> float:
        """1 or more is a fault."""
        score = symptom.score
        if symptom.natural:
            score *= min(1, np.sqrt(self.share / self.major))
            score /= _FIRST_OF_ITS_SORT if is_first_of_its_sort(self.history.runs) else 1
        score = min(score, self.share * symptom.rows / _LEAST_WEIGHT)
        begun = any(each.kind == symptom.kind and each.column == self.history.name for each in self.episode)
        return score / _STILL if begun else score

    def faults(self, symptoms: Iterator[Symptom]) -> list[Fault]:
        found: list[Symptom] = []
        for symptom in symptoms:
            explained = any(symptom.kind in _EXPLAINS.get(each.kind, ()) for each in found)
            again = any(each.kind == symptom.kind for each in found)
            if self.score(symptom) >= 1 and not again and (not explained or symptom.factor):
                found = [each for each in found if not (symptom.factor and each.kind == "pile")] + [symptom]
        return [self._fault(each) for each in found]

    def _fault(self, symptom: Symptom) -> Fault:
        column = self.history.name
        subject = f"'{column}'" if column == self.feature else f"'{column}' of '{self.feature}'"
        fault = Fault(self.feature, symptom.kind, f"{subject} {symptom.words}.", float(symptom.rows), column)
        fault = replace(
            fault, segment=symptom.segment, value=symptom.value, factor=symptom.factor, bounds=symptom.bounds
        )
        return with_news(fault, self.episode)


def find_faults(past: Past) -> list[Fault]:
    """Those in the data, the weightiest first."""
    watched = list(_watched(past))
    symptoms = {each: list(_own_symptoms(each.history)) for each in watched}
    moves = {
        each.history: one
        for each in watched
        for one in symptoms[each]
        if one.kind == "amounts" and one.natural
    }
    found = {
        each: each.faults(
            in_context(each.history, moves) if one is moves.get(each.history) else one for one in own
        )
        for each, own in symptoms.items()
    }
    found |= _in_wrong_rows(past, found)
    ordered = sorted(
        watched, key=lambda each: -each.share * max((fault.rows for fault in found[each]), default=0)
    )
    return [*(fault for each in ordered for fault in found[each]), *_fewer_rows(past)]


def with_news(fault: Fault, episode: Sequence[Fault]) -> Fault:
    """A symptom is news if its episode has not shown it, or if it now affects clearly more rows."""
    told = [each for each in episode if each.column == fault.column]
    same = [each.rows for each in told if each.kind == fault.kind]
    if same:
        times, more = _WORSE
        return replace(fault, news=fault.rows >= max(times * max(same), max(same) + more))
    brought = any(fault.kind in (*_EXPLAINS.get(each.kind, ()), "relation") for each in told)
    return replace(
        fault,
        news=not brought or bool(fault.factor) or fault.rows >= _WORSE[0] * max(each.rows for each in told),
    )


def _watched(past: Past) -> Iterator[_Watched]:
    now = past.now
    major = min(_MAJOR_SHARE, max(now.shares.values(), default=0) / 2) or _MAJOR_SHARE
    once = {name for run in (*past.runs, now) for name, share in run.shares.items() if share >= _LEAST_WEIGHT}
    for feature in filter(once.__contains__, now.shares):
        # A fault may take the share away, and a season may have lent it to another feature for now.
        before = [run.shares[feature] for run in past.sound(feature) if feature in run.shares] or [0]
        share = max(now.shares[feature], fmean(before), fmean(before[-RECENT_RUNS:]))
        if share < _STILL * _LEAST_WEIGHT:
            continue
        for column in past.columns(feature):
            yield _Watched(feature, column, share, major, past.episode(feature))


def _own_symptoms(history: ColumnHistory) -> Iterator[Symptom]:
    yield from gaps.another_type(history)
    yield from gaps.gaps(history)
    alike = history.of_one_kind()
    if len(alike.runs) > 1 and alike.now.missing < 1:
        for look in _looks(alike):
            yield from look(alike)


def _looks(history: ColumnHistory) -> list[Callable[[ColumnHistory], Iterator[Symptom]]]:
    if not history.steady and is_calendar(history.summaries):
        return []
    if is_counter(history.summaries):
        return [piles.stuck]
    return [piles.stuck, piles.woke, piles.recoded, piles.pile, amounts.amounts, piles.mix]


def _in_wrong_rows(past: Past, found: dict[_Watched, list[Fault]]) -> dict[_Watched, list[Fault]]:
    """A column that loses its ties takes its partners' ties with it. They are clear if the rest of theirs hold."""
    relations = Relations(past)
    broken = {each.history.name for each, faults in found.items() if faults}

    def look(watched: _Watched, aside: set[str]) -> list[Fault]:
        return watched.faults(relations.symptoms(watched.history, aside))

    sound = [each for each, faults in found.items() if not faults and len(_looks(each.history)) > 1]
    suspects = {each: faults for each in sound if (faults := look(each, broken))}
    if len(suspects) < 2:
        return suspects
    aside = broken | {each.history.name for each in suspects}
    return {each: faults for each, faults in suspects.items() if look(each, aside)} or suspects


def _fewer_rows(past: Past) -> Iterator[Fault]:
    """Only between windows. How many rows a run without one gets is its caller's choice."""
    runs = [run for run in (*past.sound(None), past.now) if run.window and run.served]
    if (
        len(runs) < 2
        or runs[-1] is not past.now
        or not any(run.rhythm == runs[-1].rhythm for run in runs[:-1])
    ):
        return
    rows = np.array([run.result.scores.table_rows for run in runs], float)
    rates = rows / [(run.window.utc[1] - run.window.utc[0]).total_seconds() for run in runs if run.window]
    episode = past.episode(None)
    score = -unusual(runs, np.log(rates), rows**-0.5, _ROWS).item()
    if score >= (_STILL if episode else 1) and rates[-1] < _ROWS_KEPT * rates[:-1].min():
        alike = rates[[run.rhythm == runs[-1].rhythm for run in runs]]
        kept = float(rates[-1] / usual(alike))
        sentence = f"Only {rows[-1]:,.0f} rows came, {percent(kept)} of the usual number."
        yield with_news(Fault(None, "rows", sentence, 1 - kept), episode)
