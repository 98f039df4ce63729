"""What a reader should know before trusting the bars, in plain sentences."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from sensiflow.engine.analyses.correlated import Joint
from sensiflow.engine.analyses.fold import Fold
from sensiflow.engine.sampling.sample import Sample
from sensiflow.errors import listed
from sensiflow.result_parts import Finding, Scores


@dataclass(frozen=True, eq=False)
class Evidence:
    sample: Sample
    test: Fold
    train: Fold | None
    joints: list[Joint]

    def is_constant(self, columns: tuple[int, ...]) -> bool:
        return all(self.sample.summaries[self.sample.table.names[column]].distinct == 1 for column in columns)

    def still(self, constant: bool) -> tuple[str, ...]:
        features = (each for each in self.sample.features if each.name in self.test.still)
        return tuple(each.name for each in features if self.is_constant(each.columns) == constant)


def skill(scores: Scores) -> float:
    """The part of a constant guess's loss that the model removes; NaN where that is unknown."""
    return (
        1 - scores.loss / scores.constant_loss if scores.loss is not None and scores.constant_loss else np.nan
    )


def weak_model(evidence: Evidence) -> Iterator[Finding]:
    scores = evidence.test.scores
    if scores.loss is None or not scores.constant_loss:
        return
    unproven = scores.constant_loss - scores.loss < 2.5 * evidence.test.lead_error
    if skill(scores) < 0.01 or (unproven and skill(scores) < 0.25):
        may_lack = evidence.sample.offset is None and evidence.sample.model.objective.kind == "deviance"
        hint = " If it was trained with an offset or an exposure, give that." if may_lack else ""
        yield Finding(
            "weak_model",
            (),
            f"By {evidence.sample.metric.name}, the model is not clearly better than a constant guess: its loss is "
            f"{scores.loss:.3g} against {scores.constant_loss:.3g}. The importances mean little until it is. "
            f"Check that the labels belong to these rows, and then the model.{hint}",
        )


def overfit(evidence: Evidence) -> Iterator[Finding]:
    test, train = evidence.test, evidence.train
    if train is None or np.isnan(skill(train.scores) + skill(test.scores)):
        return
    noise = np.hypot(test.scores.loss_se or 0, train.scores.loss_se or 0) / (test.scores.constant_loss or 1)
    on_train, on_test = skill(train.scores), skill(test.scores)
    if on_test < on_train / 2 and on_train - on_test > max(0.1, 2 * noise):
        yield Finding(
            "overfit",
            (),
            f"The model removes {on_train:.0%} of a constant guess's loss on the training set, and "
            f"{max(on_test, 0):.0%} on the test set. Regularize it or train on more rows, and trust the test figures.",
        )
    before, after = train.table, test.table.loc[train.table.index]
    learned = before["importance"] >= 0.02 * (train.scores.constant_loss or 0)
    lost = (after["importance"] < before["importance"] / 5) & (after["importance_low"] <= 0)
    names = tuple(before.index[learned & lost & (after["importance_high"] < before["importance_low"])])
    if names:
        yield Finding(
            "overfit",
            names,
            f"{listed(names)} {_verb(names, 'matters', 'matter')} on the training set and not on the test set: "
            f"the importance of '{names[0]}' falls from {before.at[names[0], 'importance']:.3g} to "
            f"{after.at[names[0], 'importance']:.3g}. The model has learned noise; try training without "
            f"{_verb(names, 'it', 'them')}.",
        )


def leakage(evidence: Evidence) -> Iterator[Finding]:
    scores, table = evidence.test.scores, evidence.test.table
    if not skill(scores) >= 0.8 or len(table) < 2 or evidence.sample.settings.features:
        return
    importance = table["importance"].clip(lower=0).sort_values(ascending=False, kind="stable")
    # The more features it takes, the better the score must be, and the more others there must be to ignore.
    for size, least_skill, least_part, fewest in ((1, 0.8, 0.8, 2), (2, 0.9, 0.9, 8), (3, 0.95, 0.95, 15)):
        carried = importance.iloc[:size].sum()
        # A model with other ways to its score keeps it without the feature.
        needed = carried >= 0.25 * (scores.constant_loss or 0)
        if (
            needed
            and skill(scores) >= least_skill
            and len(table) >= fewest
            and carried >= least_part * importance.sum()
        ):
            names = tuple(importance.index[:size])
            yield Finding(
                "leakage",
                names,
                f"{listed(names)} may leak the target: the model removes {skill(scores):.0%} of a constant guess's "
                f"loss, and {carried / importance.sum():.0%} of all importance lies there. This is only a "
                f"suspicion. Check that {_verb(names, 'it is', 'they are')} known at the time of prediction.",
            )
            return


def correlated(evidence: Evidence) -> Iterator[Finding]:
    for joint in evidence.joints:
        apart = evidence.test.table["sensitivity"][list(joint.features)]
        yield Finding(
            "correlated",
            joint.features,
            f"{listed(joint.features)} stand in for each other, so each figure alone can mislead. Perturbed "
            f"together on {joint.rows:,} rows, their sensitivity is {joint.sensitivity:.3g}; the largest alone is "
            f"{apart.max():.3g}. Measure them as one with groups='auto'.",
        )


def unused(evidence: Evidence) -> Iterator[Finding]:
    names, sample = evidence.still(constant=False), evidence.sample
    # Under the conditional perturbation, a feature that the others determine never changes.
    if not names or sample.settings.perturbation == "conditional":
        return
    # A column that the model does not read may be where its offset comes from.
    if sample.model.objective.has_offset:
        return
    # Most features flip no class alone, however much they move its probability.
    if sample.metric.reads == "label" and sample.model.response != "label":
        return
    screened = not set(names).issubset(evidence.test.refined)
    rows = sample.settings.screen_rows if screened else len(sample.table)
    it, its = _verb(names, "it", "them"), _verb(names, "its", "their")
    yield Finding(
        "unused",
        names,
        f"{listed(names)} {_verb(names, 'varies', 'vary')} here and changed no "
        f"{'predicted class' if sample.model.response == 'label' else 'prediction'} in {rows:,} "
        f"rows{' or more' if screened else ''}. Either the model has little use for {it}, or {its} values here are "
        f"not those that it learned. Check the values, and then try training without {it}.",
    )


def constant(evidence: Evidence) -> Iterator[Finding]:
    if names := evidence.still(constant=True):
        yield Finding(
            "constant",
            names,
            f"{listed(names)} {_verb(names, 'holds', 'hold')} one value in these {len(evidence.sample.table):,} rows, "
            f"so {_verb(names, 'it', 'they')} cannot be measured and may still matter. "
            f"Measure on rows where {_verb(names, 'it varies', 'they vary')}.",
        )


FINDINGS: tuple[Callable[[Evidence], Iterator[Finding]], ...] = (
    weak_model,
    leakage,
    overfit,
    correlated,
    unused,
    constant,
)


def _verb(names: tuple[str, ...], one: str, many: str) -> str:
    return one if len(names) == 1 else many
