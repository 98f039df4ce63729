"""The statistics of the leading columns that a monitor judges by. Each rests on at least ten units."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from sensiflow.data.few_values import MOST_VALUES, few_values
from sensiflow.engine.analyses.performance import performance
from sensiflow.engine.analyses.predictions import Predictions
from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.disclosure import LEAST_UNITS, Numbers, blurred, shared_values
from sensiflow.engine.columns.grid import grid_of, short
from sensiflow.engine.columns.segments import Split, splits
from sensiflow.engine.columns.table import factorize
from sensiflow.engine.execution.job import Job
from sensiflow.engine.sampling.sample import Sample
from sensiflow.result import Result
from sensiflow.result_parts import LEVELS, PILES, Profile, Sketch, pile_name

SKETCHED = 20
_PILES_BY_SEGMENT = 2
_LARGE_PILE = 0.1
_WAVES = 3
_CATEGORIES = 4
_IN_QUARTERS = 5
_QUARTERS = ("its lowest quarter", "its second quarter", "its third quarter", "its highest quarter")


def profile(job: Job, result: Result, watched: Collection[str] = ()) -> Profile:
    """`watched` are the features that led before, and so may have a fault that took their share away."""
    sample = job.sample
    rows = sample.design.representative()
    leaders = _leaders(sample, result, watched)
    columns = [_Column(sample, at, rows) for at in leaders]
    found = splits(_few_valued(sample, leaders, rows), sample.unit[rows])
    axes = {(column.name, name): axis for column in columns for name, axis in column.axes()}
    return Profile(
        sketches={column.name: column.sketch(found) for column in columns},
        segments=tuple(
            (split.column, value, round(count / len(rows), 4))
            for split in found
            for value, count in zip(split.values, split.rows.tolist(), strict=True)
        ),
        axes=tuple(axes),
        correlations=_correlations(list(axes.values())),
        performance=performance(Predictions.of(job), sample.unit, found, rows),
    )


def segments_of(sample: Sample, result: Result) -> list[Split]:
    """Of all the sample's rows: the segments that a profile has, and the quarters of the leading numbers."""
    leaders, rows = _leaders(sample, result, ()), np.arange(len(sample.table))
    names, summaries = sample.table.names, sample.summaries
    numbers = [
        at
        for at in leaders[:_IN_QUARTERS]
        if sample.table.kinds[at] == "number" and summaries[names[at]].distinct > MOST_VALUES
    ]
    quarters = ((names[at], _Column(sample, at, rows).quarters()) for at in numbers)
    return splits(chain(quarters, _few_valued(sample, leaders, rows)), sample.unit)


def _leaders(sample: Sample, result: Result, watched: Collection[str]) -> list[int]:
    """Today's leaders and the earlier ones in turn, and then the rest, to which they may be related."""
    columns = {feature.name: feature.columns for feature in sample.features}
    earlier = {name: rank for rank, name in enumerate(watched)}
    ranks = {name: min(rank, earlier.get(name, rank)) for rank, name in enumerate(result.table.index)}
    ordered = [at for name in sorted(ranks, key=ranks.__getitem__) for at in columns[name]]
    return list(dict.fromkeys([*ordered, *range(len(sample.table.names))]))[:SKETCHED]


def _few_valued(
    sample: Sample, leaders: Sequence[int], rows: Positions
) -> Iterator[tuple[str, pd.Categorical | None]]:
    """The likeliest to name a source come first: text, the table's other columns, and then numbers."""
    table = sample.table
    ordered = dict.fromkeys([*leaders, *range(len(table.names))])
    few = [at for at in ordered if 1 < sample.summaries[table.names[at]].distinct <= MOST_VALUES + 1]
    few.sort(key=lambda at: sample.summaries[table.names[at]].distinct * (table.kinds[at] == "number"))
    words = [at for at in few if table.kinds[at] == "category"]
    yield from ((table.names[at], few_values(table.column(at)[rows])) for at in words)
    yield from ((name, column[rows]) for name, column in sample.others.items())
    # A file's column that `segments` names is read beside the rows, and not as one of the others.
    named = (cut for cut in sample.cuts if cut.column not in (*table.names, *sample.others))
    yield from ((cut.column, cut.values[rows]) for cut in named if cut.values is not None)
    numbers = [at for at in few if table.kinds[at] == "number"]
    yield from ((table.names[at], few_values(table.column(at)[rows])) for at in numbers)


@dataclass(frozen=True, eq=False)
class _Column:
    sample: Sample
    at: int
    rows: Positions

    @property
    def name(self) -> str:
        return self.sample.table.names[self.at]

    @cached_property
    def is_category(self) -> bool:
        return self.sample.table.kinds[self.at] == "category"

    @cached_property
    def values(self) -> np.ndarray:
        table = self.sample.table
        return (table.column(self.at) if self.is_category else table.numbers(self.at))[self.rows]

    @cached_property
    def missing(self) -> np.ndarray:
        return np.asarray(pd.isna(self.values))

    @cached_property
    def shared(self) -> tuple[Positions, Floats, Positions]:
        """Each shared value's first row and part, and each row's place among them, or else their count."""
        codes = factorize(self.values)
        first, parts = shared_values(self.values, codes, self.sample.unit[self.rows])
        places = np.full(codes.max() + 1, len(first))
        places[codes[first]] = np.arange(len(first))
        return first, parts, places[codes]

    @cached_property
    def ranks(self) -> Floats:
        """From 0 to 1, and a half for a missing value."""
        ranks = np.full(len(self.rows), 0.5)
        ranks[~self.missing] = (rankdata(self.values[~self.missing]) - 0.5) / max((~self.missing).sum(), 1)
        return ranks

    def quarters(self) -> pd.Categorical:
        return pd.Categorical.from_codes(np.where(self.missing, -1, (4 * self.ranks).astype(int)), _QUARTERS)

    def sketch(self, found: Sequence[Split]) -> Sketch:
        first, parts, places = self.shared
        figures = {"missing": self.missing}
        if self.name in self.sample.unknown:
            figures["unknown"] = self.sample.unknown[self.name][self.rows]
            figures["missing"] = self.missing & ~figures["unknown"]
        if not self.is_category:
            figures["rank"] = self.ranks
        names = (
            [str(each) for each in self.values[first]]
            if self.is_category
            else short(self.values[first]).tolist()
        )
        large = min(int((parts >= _LARGE_PILE).sum()), _PILES_BY_SEGMENT)
        figures |= {pile_name(names[at]): places == at for at in range(large)}
        means = {name: [each.means(rows) for each in found] for name, rows in figures.items() if rows.any()}
        means["commonest"] = [each.commonest(places, len(first)) for each in found]
        by_segment = {name: _percent(np.concatenate(each)) for name, each in means.items() if each}
        if self.is_category:
            unknown = float(figures["unknown"].mean()) if "unknown" in figures else None
            return Sketch(unknown=unknown, by_segment=by_segment)
        slab = self.values[np.newaxis]
        safe = Numbers.of(slab, np.sort(slab), self.sample.unit[self.rows])
        if not safe.count[0]:
            return Sketch(by_segment=by_segment)
        piles = zip(short(self.values[first[:PILES]]).tolist(), parts.round(4).tolist(), strict=False)
        return Sketch(
            _quantiles(safe),
            tuple(piles),
            *grid_of(safe.cells[0, : safe.count[0]]),
            by_segment=by_segment,
        )

    def axes(self) -> Iterator[tuple[str, Floats]]:
        """Three waves over the ranks follow a rise, a hump and a daily rhythm, whatever the unit."""
        summary = self.sample.summaries[self.name]
        first, _, places = self.shared
        # The rows that differ from the commonest value make the correlations, and must not be a few.
        differ = ~self.missing & ((places > 0) | (len(first) == 0))
        if len(np.unique(self.sample.unit[self.rows][differ])) < LEAST_UNITS:
            return
        if self.is_category:
            waves = {str(self.values[row]): places == at for at, row in enumerate(first[:_CATEGORIES])}
        else:
            count = min(_WAVES, summary.distinct - 1 - (summary.missing > 0))
            waves = {f"~{wave}": np.cos(wave * np.pi * self.ranks) for wave in range(1, count + 1)}
        for name, wave in waves.items():
            centred = np.where(self.missing, 0, wave - wave[~self.missing].mean())
            if (length := np.linalg.norm(centred)) > 1e-6:
                yield name, centred / length


def _quantiles(numbers: Numbers) -> tuple[float, ...]:
    [quantiles] = numbers.quantiles(np.array(LEVELS))
    gaps = np.diff(np.unique(quantiles))
    # Rounded by the whole spread, a few rows in another unit would leave nothing of the others.
    return tuple(blurred(quantiles, len(gaps) * np.median(gaps) if len(gaps) else None).tolist())


def _correlations(axes: Sequence[Floats]) -> tuple[int, ...]:
    matrix = np.array(axes)
    return _percent((matrix @ matrix.T)[np.triu_indices(len(axes), 1)]) if axes else ()


def _percent(parts: Floats) -> tuple[int, ...]:
    return tuple((100 * parts).round().astype(int).tolist())
