"""Each of a reviewer's questions, answered in a sentence or two."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import pandas as pd

from sensiflow.drawing import words
from sensiflow.drawing.words import Tone
from sensiflow.engine.analyses.findings import skill
from sensiflow.engine.outages import Outages
from sensiflow.engine.pruning.pruned import Pruned
from sensiflow.errors import listed
from sensiflow.report.review.contents import Challenger, Contents, Examples, Unanswered
from sensiflow.report.score_sheets import better
from sensiflow.result import Result

# In percent of the predictions' variance.
_NOTABLE_INTERACTION = 1.0
_MOST_OF_THE_SHARE = 80

Found = TypeVar("Found")


@dataclass(frozen=True)
class Answer:
    section: str
    """Of the page, if it says more."""
    question: str
    text: str
    tone: Tone = "plain"


def answers(found: Contents) -> list[Answer]:
    result = found.result
    return [
        Answer("" if result.scores.score is None else "scores", "How good is it?", *_score(result)),
        Answer("shares", "What drives it?", *_drivers(result)),
        _answer("segments", "Does that differ between segments?", _segments, _with_segments(result)),
        _answer("interactions", "Which features act together?", _interactions, _pairs(result)),
        _answer("examples", "Why does a row get its prediction?", _examples, found.examples),
        _answer("pruning", "What could be dropped?", _pruning, found.pruned),
        _answer("outages", "What would an outage do?", _outages, found.outages),
        _answer("challenger", "How does the challenger differ?", _challenger, found.challenger),
    ]


def _answer(
    section: str, question: str, say: Callable[[Found], tuple[str, Tone]], found: Found | Unanswered
) -> Answer:
    if isinstance(found, Unanswered):
        return Answer("", question, found.why)
    return Answer(section, question, *say(found))


def _with_segments(result: Result) -> Result | Unanswered:
    return Unanswered("No column was named to divide the rows.") if result.segments is None else result


def _pairs(result: Result) -> pd.DataFrame | Unanswered:
    pairs = result.interactions
    return (
        Unanswered("It has fewer than two features that matter.") if pairs is None or pairs.empty else pairs
    )


def _score(result: Result) -> tuple[str, Tone]:
    scores = result.scores
    if scores.score is None:
        return "That cannot be told, since these rows have no known outcomes to score it against.", "plain"
    direction = better(scores.score, scores.loss)
    text = (
        f"On {words.counted(scores.labelled_rows, 'row')} with a known outcome it scores "
        f"{words.figure(scores.score)} by {result.settings.metric}{f' ({direction})' if direction else ''}."
    )
    kinds = {finding.kind for finding in result.findings}
    if "weak_model" in kinds:
        return f"{text} That is not clearly better than guessing the same for every row.", "bad"
    if skill(scores) > 0:
        text += (
            f" By that measure, it errs {skill(scores):.0%} less than guessing the same for every row would."
        )
    if "leakage" in kinds:
        return f"{text} It may owe that to a feature that gives the outcome away.", "warn"
    if "overfit" in kinds:
        return f"{text} Some of what it has learned holds on its training rows only.", "warn"
    return text, "plain"


def _drivers(result: Result) -> tuple[str, Tone]:
    shares = result.table["share"][result.table["share"] > 0]
    if shares.empty:
        return "No feature moves its predictions on these rows.", "warn"
    leaders = _joined([f"'{name}' ({share:.0f}%)" for name, share in shares.iloc[:3].items()])
    most = int((shares.cumsum() < _MOST_OF_THE_SHARE).sum()) + 1
    return (
        f"It leans most on {leaders}. {most:,} of its {words.counted(len(result.table), 'feature')} "
        f"{'carries' if most == 1 else 'carry'} {shares.iloc[:most].sum():.0f}% of what moves its predictions.",
        "plain",
    )


def _segments(result: Result) -> tuple[str, Tone]:
    assert result.segments is not None
    # Where it does worse comes first. Such a finding names no feature.
    findings = sorted(result.findings, key=lambda finding: bool(finding.features))
    found = [finding.message for finding in findings if finding.kind == "segment"]
    if not found:
        columns = listed(list(dict.fromkeys(result.segments["column"])))
        does = "leans on other features" + (", or does worse," if result.scores.score is not None else "")
        return f"In no segment by {columns} is there clear evidence that it {does} than elsewhere.", "plain"
    more = f" {words.counted(len(found) - 1, 'further difference')} stand under Findings." * (len(found) > 2)
    return " ".join(["Yes.", *found[: 1 if more else 2]]) + more, "warn"


def _interactions(pairs: pd.DataFrame) -> tuple[str, Tone]:
    if not pairs["strength"].any():
        return "None of the leaders. Each adds its own part, whatever the others are.", "plain"
    notable = pairs[(pairs["strength"] >= _NOTABLE_INTERACTION) & (pairs["strength_low"] > 0)]
    first = (pairs if notable.empty else notable).iloc[0]
    pair = f"'{first['first']}' with '{first['second']}'"
    size = f"{words.percent(first['strength'])} of the variation in its predictions"
    if notable.empty:
        return f"Hardly any. The strongest pair, {pair}, makes only {size}.", "plain"
    more = f" In all, {len(notable):,} of {len(pairs):,} pairs make {_NOTABLE_INTERACTION:.0f}% or more."
    return f"Most of all {pair}, which makes {size}.{more * (len(notable) > 1)}", "plain"


def _examples(examples: Examples) -> tuple[str, Tone]:
    high = examples.rows[0]
    reasons = _joined([f"'{label}' ({words.signed(value)})" for label, value in high.leading[:3]])
    text = (
        f"The average {examples.quantity} is about {words.figure(examples.base)}. "
        f"One row near the top gets {words.figure(high.prediction)}"
    )
    return f"{text}, above all for {reasons}." if reasons else f"{text}.", "plain"


def _pruning(pruned: Pruned) -> tuple[str, Tone]:
    if not pruned.dropped:
        return "Nothing: each column that was left out made it worse.", "plain"
    count = f"{len(pruned.dropped):,} of its {len(pruned.dropped) + len(pruned.kept):,} columns"
    change = _change(pruned.change.value, pruned.change.low, pruned.change.high)
    if pruned.verdict == "worse":
        return f"Nothing is proven safe. Trained again without {count}, its error is {change}.", "warn"
    return f"{count}. Trained again without them, its error is {change}.", "plain"


def _outages(outages: Outages) -> tuple[str, Tone]:
    table, sentences = outages.table, []
    if failing := list(table.index[table["fails"]]):
        some = "any feature" if len(failing) == len(table) else f"one of {listed(failing, 3)}"
        sentences.append(
            f"It gives no prediction at all if {some if failing[1:] else listed(failing)} is empty."
        )
    worst = table.iloc[0]
    if worst["move"] == 0:
        return " ".join(
            [*sentences, "No stand-in value moves its predictions."]
        ), "warn" if failing else "plain"
    lost = f"Losing '{worst.name}' hurts most"
    sentences.append(f"{lost}{', even with a usual value in its place' * bool(worst['fails'])}:")
    return f"{' '.join(sentences)} {_joined(_harms(worst, outages))}.", "warn" if failing else "plain"


def _harms(row: pd.Series, outages: Outages) -> list[str]:
    harms = []
    if outages.score is not None:
        harms.append(
            f"{outages.metric} goes from {words.figure(outages.score)} to {words.figure(row['score'])}"
        )
    if "flipped" in row:
        return [*harms, f"{words.part(row['flipped'])} of its decisions change"]
    return [*harms, f"a prediction moves by {words.figure(row['move'])} on average"]


def _challenger(challenger: Challenger) -> tuple[str, Tone]:
    comparison, sentences = challenger.comparison, []
    if loss := comparison.loss_change:
        sentences.append(f"On the same rows, its error is {_change(loss.value, loss.low, loss.high)}.")
    if comparison.flipped is not None:
        sentences.append(f"It decides {words.part(comparison.flipped)} of the rows differently.")
    elif comparison.distance is not None:
        sentences.append(
            f"The two models' predictions for a row differ by about {comparison.distance:.0%} "
            "of the usual spread between rows."
        )
    sentences.append(f"It leans most on {listed(list(challenger.result.table.index[:3]))}.")
    return " ".join(sentences), "plain"


def _change(value: float, low: float, high: float) -> str:
    interval = f"95% interval {words.between(low, high, words.change)}"
    way = "larger" if value > 0 else "smaller"
    if low <= 0 <= high:
        return f"{words.part(abs(value))} {way}, which may be chance ({interval})"
    return f"{words.part(abs(value))} {way} ({interval})"


def _joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
