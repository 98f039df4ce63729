"""A monitor's history, drawn in the terminal."""

from collections.abc import Collection, Mapping, Sequence

import pandas as pd
from rich.text import Text

from sensiflow.cli.output.results import say_all, show_moves, table
from sensiflow.cli.output.terminal import STYLES, console, literal, say, show
from sensiflow.drawing import words
from sensiflow.monitoring.status import Status
from sensiflow.report import headlines
from sensiflow.report.labelled import Labelled
from sensiflow.report.score_sheets import score_name
from sensiflow.report.shifts import Shift
from sensiflow.report.standing import Standing
from sensiflow.result_parts import Scores
from sensiflow.store.actions import Action
from sensiflow.store.episodes import Episode, Episodes
from sensiflow.store.runs import Run

_LEVELS, _PLAIN_LEVELS = "▁▂▃▄▅▆▇█", "_.-=+*#@"
_DATED_FEATURES = 8
# The score's line spans at least this part of the loss, so that noise does not look like a decay.
_LEAST_SPAN = 0.25


def show_monitors(monitors: Sequence[Standing], overruled: Collection[int]) -> None:
    drawn = table("Monitor", ">State", ">Runs", ">Last run (UTC)", "")
    for standing in monitors:
        each, doubts = standing.status, standing.doubts
        last = f"{each.last_run.recorded_at:%Y-%m-%d %H:%M}" if each.last_run else words.MISSING
        why = "" if each.state == "ok" else each.message.partition("\n")[0]
        if not why and standing.concern:
            why = doubts.decay if doubts and doubts.decay and not doubts.weak else f"{standing.concern}."
        if each.is_acknowledged:
            why = f"Acknowledged. {why}"
        why = why or (headlines.candidate(each.candidate, overruled) if each.candidate else "")
        drawn.add_row(
            literal(each.monitor),
            literal(each.state, STYLES[standing.tone]),
            f"{each.runs:,}",
            last,
            literal(why),
        )
    show(drawn)


def show_status(
    status: Status,
    episodes: Episodes,
    shift: Shift | None,
    labelled: Labelled | None,
    overruled: Collection[int],
) -> None:
    decay = labelled.decay if labelled else None
    headline = headlines.status_headline(status, shift, decay is not None)
    say(f"{status.monitor}: {status.state}. {headline}.", f"bold {_style(status.state)}")
    if status.state != "ok" or (status.in_service and status.in_service.set_aside):
        say_all(line for line in status.message.splitlines() if line != decay)
    if labelled and labelled.weak and status.state != "retired":
        say(f"Run {labelled.run.run_id}, the latest with labels: {labelled.weak}", "yellow")
    if labelled and decay:
        say(f"{decay} That is as of run {labelled.run.run_id}, the latest with labels.", "yellow")
    latest_of = {} if status.state == "retired" else {each.kind: each for each in episodes.all}
    if latest := latest_of.get("degradation"):
        say(f"The loss: {_dates(latest)}.", "dim" if latest.ended else "")
    if latest := latest_of.get("drift"):
        if not latest.features:
            say(f"The run as a whole: {_dates(latest)}.", "dim" if latest.ended else "")
        for name in latest.features[:_DATED_FEATURES]:
            say(f"{name}: {_dates(episodes.of(name)[-1])}.", "dim" if latest.ended else "")
    say_all(map(str, status.acknowledged), "yellow")
    if not status.policy.is_default:
        say(status.policy)
    if status.candidate:
        outcome = headlines.outcome(status.candidate, overruled)
        say(headlines.candidate(status.candidate, overruled), _style(outcome))
    if status.undelivered_alerts:
        say(f"Not delivered yet: {words.counted(status.undelivered_alerts, 'alert')}.", "yellow")


def show_shift(shift: Shift, status: Status) -> None:
    began = f"{words.moment(shift.first.time)} (run {shift.first.run_id})"
    end = "It still lasts" if shift.lasting else f"It was last seen in run {shift.last.run_id}"
    say(f"The latest shift began {began}. {end}.", "bold" if shift.lasting else "dim")
    if status.state != "shifted":  # The state has given them already.
        say_all(shift.check.reasons)
    show_moves(shift.check, headlines.sides(shift.check, f"Run {shift.last.run_id}"))


def show_runs(
    runs: Sequence[Run],
    shifted: Mapping[int, tuple[str, ...]],
    overruled: Collection[int] = (),
) -> None:
    """`shifted` has the features of the runs that shifted."""
    drawn = table(">Run", ">Time (UTC)", ">Kind", "Version", ">Rows", ">Score", ">Verdict", "")
    for run in runs:
        outcome = headlines.outcome(run, overruled)
        marks = dict.fromkeys(run.muted_features or (), " (muted)")
        marks |= dict.fromkeys(run.accepted_features or (), " (accepted)")
        named = dict.fromkeys([*(run.drifted_features or shifted.get(run.run_id, ())), *marks])
        why = ", ".join(name + marks.get(name, "") for name in named)
        if why and outcome == "degraded":
            why = f"lost importance: {why}"
        if not why and outcome in ("failed", "drifted", "shifted"):
            why = run.message or ""
        drawn.add_row(
            str(run.run_id),
            f"{run.time:%Y-%m-%d %H:%M}",
            run.kind,
            literal(run.version or ""),
            words.MISSING if run.rows is None else f"{run.rows:,}",
            words.figure(run.score),
            literal(outcome, _style(outcome)),
            literal(why),
        )
    show(drawn)


def show_actions(actions: Sequence[Action]) -> None:
    drawn = table(">When (UTC)", ">Who", "What", "Note")
    for each in actions:
        drawn.add_row(
            f"{each.at:%Y-%m-%d %H:%M}", literal(each.who), literal(each.text), literal(each.note or "")
        )
    show(drawn)


def show_scores(runs: Sequence[Run], latest: Scores) -> None:
    """Of runs that all have a score. `latest` is of the last of them."""
    line = pd.Series([run.score for run in runs])
    span = max(line.max() - line.min(), _LEAST_SPAN * (latest.loss or 0)) or 1
    drawn = table("Score", "By run with labels", ">First", ">Latest")
    drawn.add_row(
        literal(score_name(runs[-1].metric, latest.score, latest.loss)),
        _spark((line - line.min()) / span),
        *(words.figure(line.iloc[at]) for at in (0, -1)),
    )
    show(drawn)


def show_trends(shares: pd.DataFrame, features: Sequence[str], runs: Sequence[Run]) -> None:
    """A line for each feature, drawn from 0 to its own highest share, so that noise looks as small as it is."""
    by_run = shares.pivot(index="run_id", columns="feature", values=["share", "stage"])
    by_run = by_run.reindex([run.run_id for run in runs])
    drawn = table("Feature", "Share by run", ">First", ">Latest")
    screened = False
    for name in (each for each in features if ("share", each) in by_run):
        line = by_run["share"][name]
        mark = f" {words.SCREENED}" if by_run["stage"][name].iloc[-1] == 1 else ""
        screened = screened or bool(mark)
        drawn.add_row(
            literal(name + mark),
            _spark(line / (line.max() or 1)),
            *(words.percent(line.iloc[at]) for at in (0, -1)),
        )
    show(drawn)
    if screened:
        say(words.SCREENED_NOTE, "dim")


def _spark(heights: pd.Series) -> Text:
    """From 0 to 1, with a gap for each that is missing."""
    levels = _PLAIN_LEVELS if console().options.ascii_only else _LEVELS
    steps = (heights * (len(levels) - 1)).round()
    return literal("".join(levels[int(each)] if each >= 0 else " " for each in steps), "blue")


def _dates(episode: Episode) -> str:
    began = f"{words.moment(episode.started)} (run {episode.first_run_id})"
    if episode.ended is None:
        return f"{'drifting' if episode.kind == 'drift' else 'degraded'} since {began}"
    end = "accepted as the new normal" if episode.accepted else "muted" if episode.muted else "mended"
    return (
        f"{headlines.EPISODE_STATES[episode.kind]} from {began} to {words.moment(episode.ended)}, then {end}"
    )


def _style(state: str) -> str:
    return STYLES[words.TONES.get(state, "plain")]
