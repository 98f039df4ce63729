"""A result and a verdict, drawn in the terminal."""

import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING

import pandas as pd
from rich.console import Console, ConsoleOptions, RenderResult
from rich.measure import Measurement
from rich.text import Text

from sensiflow.cli.output.analyses import show_interactions, show_segments
from sensiflow.cli.output.tables import table
from sensiflow.cli.output.terminal import STYLES, console, literal, say, show
from sensiflow.drawing import words
from sensiflow.report import headlines, score_sheets
from sensiflow.report.sheets import Sheet
from sensiflow.result import Result

if TYPE_CHECKING:
    from sensiflow.drift.check import Check
    from sensiflow.runs.outcomes import Audited

LEADERS = 10
_NAME_COLUMNS, _TITLE_COLUMNS = 20, 11
_EIGHTHS = " ▏▎▍▌▋▊▉"


class Bar:
    """A part of the longest bar, in the room that the other columns leave."""

    def __init__(self, part: float) -> None:
        self.part = part if part > 0 else 0

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement(4, max(4, min(30, console.width - 66)))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        whole, rest = divmod(round(8 * self.part * options.max_width), 8)
        yield Text("#" * whole if options.ascii_only else "█" * whole + _EIGHTHS[rest].strip(), "blue")


def show_result(result: Result, check: "Check | None" = None) -> None:
    """A gate is asked for its verdict, so that comes first."""
    if check and check.comparison:
        _show_verdict(result, check)
        say()
    _show_shares(result)
    say()
    if result.further_metrics:
        _show_metrics(result)
        say()
    show_segments(result)
    show_interactions(result)
    _show_findings(result, check)
    if check and check.comparison:
        if console().is_terminal:  # The tables have scrolled the verdict off the screen.
            say()
            _show_headline(result, check)
    elif check and check.verdict != "baseline":
        say()
        _show_verdict(result, check)


def show_sheet(sheet: Sheet) -> None:
    first, *titles = sheet.titles
    drawn = table("", *(f">{title}" for title in titles), "")
    drawn.columns[0].header = literal(first)
    for entry in sheet.entries:
        drawn.add_row(*map(literal, (entry.name, *entry.cells)), literal(entry.about, "dim"))
    say()
    show(drawn)


def show_impact(check: "Check") -> None:
    impact = headlines.impact(check)
    if impact.empty:
        return
    drawn = table("Estimated impact", *(title if title == "Where" else f">{title}" for title in impact))
    for cells in impact.head(LEADERS).itertuples():
        drawn.add_row(*map(literal, cells))
    say()
    show(drawn)


def show_moves(check: "Check", sides: dict[str, str]) -> None:
    """The features that the verdict names, and a few more."""
    if check.table is not None:
        say()
        show_changes(check.table, sides, most=max(5, min(LEADERS, len(headlines.named(check)))))


def show_run(done: "Audited") -> None:
    run = done.run
    if done.result:
        show_result(done.result, done.drift)
    else:
        say(run.message, "yellow")
    say()
    kept = "Recorded as" if done.new else "Nothing new: the history has this as"
    promoted = done.new and run.verdict in ("baseline", "accepted") and done.drift and done.drift.promoted
    becomes = " It is now the baseline." if promoted else ""
    say(f"{kept} run {run.run_id} of '{run.monitor}'.{becomes}")
    say_all(f"Alert: {each.title}" for each in done.alerts)


def show_changes(changes: pd.DataFrame, sides: dict[str, str], most: int = LEADERS) -> None:
    """`sides` has the title of each column of shares."""
    moves = headlines.changes(changes)
    titles = list((sides | moves).values())
    # Columns of figures never give way, so long titles would leave no room for the names.
    if len("  ".join(titles)) > console().width - _NAME_COLUMNS:
        titles = [textwrap.fill(title, _TITLE_COLUMNS) for title in titles]
    drawn = table("Feature", *(f">{title}" for title in titles))
    for name, row in changes.head(most).to_dict("index").items():
        drawn.add_row(
            literal(name),
            *(words.percent(row[column]) for column in sides),
            *(words.points(row[column], "+") for column in moves),
            style="red" if row["drifted"] else "magenta" if row.get("shifted") else None,
        )
    show(drawn)


def say_all(lines: Iterable[str], style: str = "") -> None:
    for line in lines:
        say(line, style)


def _show_findings(result: Result, check: "Check | None") -> None:
    for finding in headlines.findings(result, check):
        title, tone = words.FINDINGS[finding.kind]
        say(f"{title}: {finding.message}", STYLES[tone])
    say_all([*result.notes, _method(result)], "dim")


def _show_headline(result: Result, check: "Check") -> None:
    verdict = headlines.verdict(result, check)
    say(f"{verdict.headline}.", f"bold {STYLES[verdict.tone]}")
    say_all(verdict.reasons)


def _show_verdict(result: Result, check: "Check") -> None:
    _show_headline(result, check)
    say_all(check.notes, "" if check.comparison and not check.reasons else "dim")
    if check.verdict == "degraded":  # Its sentences have all of its figures.
        return
    show_impact(check)
    if check.comparison:
        say()
        say(score_sheets.whose(check.comparison), "dim")
    for sheet in score_sheets.of_check(check, result.task):
        show_sheet(sheet)
    split = check.table is not None and "model_change" in check.table
    if check.comparison or split or check.season_run_id or check.reasons:
        show_moves(check, headlines.sides(check))


def _show_shares(result: Result) -> None:
    leaders, rest = result.table.iloc[:LEADERS], result.table.iloc[LEADERS:]
    labelled = {"importance": ">Importance", "ratio": ">Ratio"} if "importance" in leaders else {}
    on_train = [">On train"] if result.train is not None else []
    drawn = table("Feature", "", ">Share", ">95% interval", *on_train, *labelled.values())
    longest = leaders["share"].max() or 1
    for name, row in leaders.to_dict("index").items():
        drawn.add_row(
            literal(f"{name} {words.SCREENED}" if row["stage"] == 1 else name),
            Bar(row["share"] / longest),
            words.percent(row["share"]),
            words.between(row["share_low"], row["share_high"], words.points),
            *([] if result.train is None else [words.percent(result.train.at[name, "share"])]),
            *(words.figure(row[column]) for column in labelled),
        )
    if len(rest):
        others = words.counted(len(rest), "other")
        drawn.add_row(others, "", words.percent(rest["share"].sum(min_count=1)), style="dim")
    show(drawn)
    if (leaders["stage"] == 1).any():
        say(words.SCREENED_NOTE, "dim")


def _show_metrics(result: Result) -> None:
    """The first metric's leaders by every metric."""
    labelled = "importance" in result.table
    column, written = ("importance", words.figure) if labelled else ("share", words.percent)
    drawn = table(f"{column.capitalize()} by metric")
    for name in result.metrics:
        drawn.add_column(literal(name), justify="right", overflow="fold")
    for feature in result.table.index[:LEADERS]:
        drawn.add_row(
            literal(feature), *(written(each.at[feature, column]) for each in result.metrics.values())
        )
    if labelled:
        scores = (words.figure(each.scores.score) for each in result.by_metric.values())
        drawn.add_row("The model's score", *scores, style="dim")
    show(drawn)


def _method(result: Result) -> str:
    scores, settings = result.scores, result.settings
    rows = words.counted(scores.table_rows, "row")
    if scores.rows < scores.table_rows:
        rows = f"{scores.rows:,} of {rows}"
    score = "" if scores.score is None else f" {words.figure(scores.score)}"
    if result.train_scores and result.train_scores.score is not None:
        score += f" ({words.figure(result.train_scores.score)} on train)"
    screened = int((result.table["stage"] == 1).sum())
    features = words.counted(len(result.table), "feature") + f" ({screened:,} only screened)" * bool(screened)
    return (
        f"{features} on {rows}; perturbation {settings.perturbation}, metric {settings.metric}{score}, "
        f"route {result.plan.route}."
    )
