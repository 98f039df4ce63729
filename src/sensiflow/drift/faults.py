"""Find the faults in a run's data: what its monitor has never seen, and what matters to the model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from sensiflow.drift.clocks import is_calendar, is_counter
from sensiflow.drift.fault import Fault, FaultKind
from sensiflow.drift.news import distinct
from sensiflow.drift.past import ColumnHistory, Past
from sensiflow.drift.symptoms import amounts, categories, gaps, piles
from sensiflow.drift.symptoms.relations import Relations
from sensiflow.drift.symptoms.symptom import Symptom
from sensiflow.drift.symptoms.together import in_context
from sensiflow.drift.unusual import RECENT_RUNS, STILL, is_first_of_its_sort
from sensiflow.drift.volume import fewer_rows

# A fault weighs the feature's share, in points, times the part of the rows that it affects.
_LEAST_WEIGHT = 0.8
# In a fleet of sources, one is always down.
_LEAST_WEIGHT_OF_FEW_ROWS = 2
_FEW_ROWS = 0.1
# A column that held one value has had no chance to show its share.
_LEAST_WEIGHT_ON_WAKING = 0.2
_MOST_SUSPECTS = 10
_MAJOR_SHARE = 15
_FIRST_OF_ITS_SORT = 3


def find_faults(past: Past) -> tuple[list[Fault], list[Fault]]:
    """Those that matter, the weightiest first, and those in too few rows to matter."""
    watched = list(_watched(past))
    moves = {each.values: each.move for each in watched if each.move}
    found = {each: each.faults(in_context(each.values, each.symptoms, moves)) for each in watched}
    minor = [fault for each in watched for fault in found[each] if not each.matters(fault)]
    found = {each: list(filter(each.matters, faults)) for each, faults in found.items()}
    for each, faults in _in_wrong_rows(past, found).items():
        found[each] += faults
    weighed = [(each.share, fault) for each in watched for fault in distinct(found[each], each.episode)]
    weighed.sort(key=lambda pair: (not pair[1].news, -pair[0] * pair[1].rows))
    return [*(fault for _, fault in weighed), *fewer_rows(past)], [each for each in minor if each.segment]


@dataclass(frozen=True, eq=False)
class _Watched:
    """A column of a feature that the model leans on."""

    feature: str
    history: ColumnHistory
    values: ColumnHistory
    """With the runs that had gaps in it and no other fault, since the values that they did have are sound."""
    share: float
    major: float
    """The share from which a feature counts as major."""
    episode: Sequence[Fault]
    bar: float

    @cached_property
    def stands_still(self) -> bool:
        """Whether its values can be held to their past: it has one, and they follow no calendar or counter."""
        return self._has_values and not is_counter(self.values.summaries)

    @cached_property
    def symptoms(self) -> list[Symptom]:
        """The plainest first."""
        found = [*gaps.another_type(self.history), *gaps.gaps(self.history)]
        looks = [piles.stuck] if self._has_values else []
        if self.stands_still:
            looks += [piles.woke, categories.recoded, piles.pile, amounts.amounts, categories.mix]
        return found + [symptom for look in looks for symptom in look(self.values)]

    @cached_property
    def move(self) -> Symptom | None:
        """How far its numbers have moved, which other columns may have done too."""
        return next((each for each in self.symptoms if each.kind == "amounts" and each.natural), None)

    def faults(self, symptoms: Iterable[Symptom]) -> list[Fault]:
        column = self.history.name
        subject = f"'{column}'" if column == self.feature else f"'{column}' of '{self.feature}'"
        return [each.as_fault(self.feature, column, subject) for each in symptoms if self._is_fault(each)]

    def matters(self, fault: Fault) -> bool:
        least = _LEAST_WEIGHT_OF_FEW_ROWS if fault.rows < _FEW_ROWS else _LEAST_WEIGHT
        least = _LEAST_WEIGHT_ON_WAKING if fault.kind == "woke" else least
        return self.share * fault.rows >= self.bar * least * (STILL if self._has_begun(fault.kind) else 1)

    def _is_fault(self, symptom: Symptom) -> bool:
        score, runs = symptom.score / self.bar, self.values.runs
        if symptom.natural and not self.values.steady:
            score *= min(1, self.share / self.major) ** 0.5
            score /= _FIRST_OF_ITS_SORT if is_first_of_its_sort(runs) else 1
            # What a short history took for a fault may be the world's doing, and must go on proving itself.
            if len(runs) <= RECENT_RUNS:
                return score >= 1
        return score >= (STILL if self._has_begun(symptom.kind) else 1)

    def _has_begun(self, kind: FaultKind) -> bool:
        return any(each.kind == kind for each in self.episode)

    @cached_property
    def _has_values(self) -> bool:
        values = self.values
        return (
            len(values.runs) > 1
            and values.now.missing < 1
            and (values.steady or not is_calendar(values.summaries))
        )


def _watched(past: Past) -> Iterator[_Watched]:
    now, last = past.now, past.runs[-1]
    major = min(_MAJOR_SHARE, max(now.shares.values(), default=0) / 2) or _MAJOR_SHARE
    once = {name for run in (*past.runs, now) for name, share in run.shares.items() if share >= _LEAST_WEIGHT}
    waking = {
        name
        for name, share in now.shares.items()
        if share >= _LEAST_WEIGHT_ON_WAKING and last.shares.get(name) == 0
    }
    for feature in filter({*once, *waking, *last.at_fault}.__contains__, now.shares):
        # A fault may take the share away, and a season may have lent it to another feature for now.
        before = [run.shares[feature] for run in past.sound(feature) if feature in run.shares] or [0]
        share = max(now.shares[feature], fmean(before), fmean(before[-RECENT_RUNS:]))
        for column in past.columns(feature):
            episode = [fault for fault in past.episode(feature) if fault.column == column]
            values = past.column(feature, column, with_gaps=True).of_one_kind()
            yield _Watched(
                feature, past.column(feature, column), values, share, major, episode, past.policy.bar
            )


def _in_wrong_rows(past: Past, found: dict[_Watched, list[Fault]]) -> dict[_Watched, list[Fault]]:
    """A column that loses its ties takes its partners' ties with it. They are clear if the rest of theirs hold."""
    relations = Relations(past)
    broken = {
        each.history.name
        for each, faults in found.items()
        if not all(fault.spares_values for fault in faults)
    }

    def look(watched: _Watched, aside: set[str]) -> list[Fault]:
        return list(filter(watched.matters, watched.faults(relations.symptoms(watched.values, aside))))

    sound = [each for each in found if each.history.name not in broken and each.stands_still]
    suspects = {each: faults for each in sound if (faults := look(each, broken))}
    if not 1 < len(suspects) <= _MOST_SUSPECTS:
        return suspects
    # Set aside, the one at fault clears the most others. Two that are tied only to each other are both named.
    left = {
        each: [other for other in suspects if other is not each and look(other, broken | {each.history.name})]
        for each in suspects
    }
    fewest = min(map(len, left.values()))
    named = {one for each, others in left.items() if len(others) == fewest for one in (each, *others)}
    aside = broken | {each.history.name for each in named}
    alone = {each: faults for each, faults in suspects.items() if each in named and look(each, aside)}
    return alone or {each: faults for each, faults in suspects.items() if each in named}
