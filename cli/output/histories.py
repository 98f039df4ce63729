"""The views of `sensiflow history`."""

import sys

from sensiflow.cli.output import documents, results, trends
from sensiflow.cli.output.terminal import say
from sensiflow.errors import InputError
from sensiflow.monitoring import trend
from sensiflow.monitoring.export import write_json
from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.status import overview, status
from sensiflow.report import headlines, labelled, overruled, score_sheets, shifts
from sensiflow.report.documents import of_check
from sensiflow.report.standing import Standing
from sensiflow.report.views import PairView
from sensiflow.store import episodes
from sensiflow.store.history import History
from sensiflow.store.monitors import get_monitor
from sensiflow.store.runs import Run


def monitors(past: History, as_json: bool) -> None:
    found = overview(past)
    if as_json:
        documents.print_json({"monitors": found})
    elif found:
        trends.show_monitors(
            [Standing(each, labelled.latest(past, each)) for each in found],
            overruled.among(past, (each.candidate for each in found)),
        )
    else:
        say("The history has no monitor yet. `sensiflow audit` starts one.")


def runs(past: History, name: str, last: int) -> None:
    now, table = status(past, name), past.runs(name, last=last)
    with past.database.reading() as connection:
        drifts = episodes.read(connection, get_monitor(connection, name).id)
    listed = [Run(**row) for row in table.astype(object).where(table.notna(), None).to_dict("records")]
    shift, by_hand = shifts.latest(past, now), overruled.among(past, [*listed, now.candidate])
    trends.show_status(now, drifts, shift, labelled.latest(past, now), by_hand)
    if shift:
        say()
        trends.show_shift(shift, now)
    if done := past.actions(name, last=last):
        say()
        trends.show_actions(done)
    if table.empty:
        return
    say()
    trends.show_runs(listed, shifts.features(past, listed), overruled=by_hand)
    if now.runs > len(listed):
        say(f"The last {len(listed):,} of {now.runs:,} runs. --last shows more.", "dim")
    if lines := trend.lines(listed, now.baseline_run_id):
        if scored := trend.scored(lines):
            say()
            trends.show_scores(scored[-1], past.load(scored[-1][-1].run_id).scores)
        leaders = past.leaders(name)
        say()
        trends.show_trends(past.shares(name, leaders, last=last), leaders, lines[-1])


def runs_as_json(past: History, name: str, last: int | None) -> None:
    write_json(past, name, sys.stdout, last=last)


def one_run(past: History, name: str, run_id: int, as_json: bool) -> None:
    run = own_run(past, name, run_id)
    result = past.load(run_id) if run.status == "measured" else None
    check = Monitor(past, name).check(run_id)
    if as_json:
        about = {"run_id": run_id, "drift": of_check(check), "run": run}
        documents.print_json(documents.of_result(result) | about)
        return
    trends.show_runs([run], shifts.features(past, [run]), overruled=overruled.among(past, [run]))
    if run.replaced_by:
        say(headlines.replaced(run), "yellow")
    say()
    if result:
        results.show_result(result, check)
    else:
        say(run.message)


def two_runs(past: History, name: str, before: int, after: int, as_json: bool) -> None:
    one, other = (own_run(past, name, each) for each in (before, after))
    pair = PairView.read(past, one.run_id, other.run_id)
    drift, titles = pair.check, {"before": f"Run {before}", "after": f"Run {after}"}
    if drift.verdict == "incomparable":
        raise InputError(" ".join(drift.reasons))
    if as_json:
        documents.print_json({"before": before, "after": after, "drift": of_check(drift)})
        return
    headline = headlines.state_headline(drift.verdict, headlines.named(drift))
    if pair.shares:
        results.show_changes(drift.table, titles)
        sides = dict(zip(titles.values(), (pair.shares.before, pair.shares.after), strict=True))
        for sheet in score_sheets.of_runs(sides):
            results.show_sheet(sheet)
        say()
        plain = {"ok": "No drift", "shifted": f"Shifted, with no fault. {headline}"}
        headline = f"{plain.get(drift.verdict, headline)} (NDCG {drift.ndcg:.3f})"
    say(f"{headline}.", "bold")
    results.say_all(drift.reasons)
    results.say_all(filter(None, [pair.weak]), "yellow")
    results.say_all(drift.notes, "dim")
    results.show_impact(drift)


def own_run(past: History, name: str, run_id: int) -> Run:
    run = past.run(run_id)
    with past.database.reading() as connection:
        name = get_monitor(connection, name).name
    if run.monitor != name:
        raise InputError(f"Run {run_id} belongs to '{run.monitor}', not to '{name}'.")
    return run
