"""Who is screened, and who is refined."""

from collections.abc import Collection

import numpy as np

from sensiflow.engine.analyses.intervals import Estimate
from sensiflow.engine.analyses.segment_tally import SENSITIVITY
from sensiflow.engine.analyses.sensitivity import Tally
from sensiflow.engine.columns.features import Feature
from sensiflow.engine.execution.job import Job

# A feature needs this many rows off its commonest value for the screen to have seen it at work.
_FEWEST_INFORMATIVE_ROWS = 10
_LEVEL = 0.995
_NEGLIGIBLE_SHARE = 0.005
_SHARE_IN_A_SEGMENT = 0.03


def to_screen(job: Job, keep: Collection[str]) -> list[Feature]:
    """None where screening cannot save work. Rare features skip it: few of their rows change, so they are cheap."""
    sample, settings = job.sample, job.sample.settings
    if settings.top is None or job.whole_tables:
        return []

    def informative_rows(feature: Feature) -> float:
        commonest = min(sample.summaries[sample.table.names[column]].commonest for column in feature.columns)
        return (1 - commonest) * settings.screen_rows

    unsure = [
        each
        for each in sample.features
        if informative_rows(each) >= min(_FEWEST_INFORMATIVE_ROWS, settings.screen_rows / 10)
    ]
    refined = max(1.25 * settings.top, sum(each.name in keep for each in unsure))
    screened_cost = len(unsure) * settings.screen_rows + refined * len(sample.table)
    return unsure if screened_cost < len(unsure) * len(sample.table) else []


def contenders(screened: Tally, top: int) -> list[tuple[int, ...]]:
    """The leaders, and all whose interval reaches that of the last leader, or that count in some segment."""
    rise = screened.sensitivity
    sensitivity = Estimate(rise.draws.mean(axis=1), rise.blocks)
    low, high = sensitivity.interval(_LEVEL)
    if np.isnan(high).any():
        return list(screened.features)
    order = np.argsort(-high, kind="stable")
    bar = max(np.sort(low)[-min(top, len(low))], 0)
    could_lead = (high >= bar) & screened.moved
    # Hundreds of features may tie for the last place at next to nothing. The likeliest of those will do.
    negligible = could_lead & (high < _NEGLIGIBLE_SHARE * np.maximum(sensitivity.value, 0).sum())
    could_lead[order[negligible[order]][2 * top :]] = False
    could_lead[np.argsort(-sensitivity.value, kind="stable")[:top]] = True
    if screened.segments:
        within = np.maximum(screened.segments[SENSITIVITY].draws, 0)
        could_lead |= (np.isnan(within) | (within > _SHARE_IN_A_SEGMENT * within.sum(axis=0))).any(axis=1)
    return [
        feature
        for feature, chosen in zip(screened.features, could_lead, strict=True)
        if chosen or feature in screened.kept
    ]
