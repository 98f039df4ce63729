"""`sensiflow backfill`."""

from collections import Counter
from typing import Annotated

from cyclopts import Parameter

from sensiflow import flows
from sensiflow.cli.app import DONE, FAILED
from sensiflow.cli.options import (
    Data,
    Json,
    Measuring,
    Model,
    Reading,
    Running,
    Spanning,
    Verbose,
)
from sensiflow.cli.output.terminal import say
from sensiflow.cli.running import _READING, _SETTINGS, _SPAN, _find_files, _flat, on_prefect
from sensiflow.periods import Period


def backfill(
    model: Model,
    data: Data,
    /,
    *,
    every: Annotated[
        Period, Parameter(help="The length of a window. --time names the column of times.")
    ] = "month",
    json: Json = False,
    verbose: Verbose = False,
    run: Running,
    span: Spanning = _SPAN,
    settings: Measuring = _SETTINGS,
    reading: Reading = _READING,
) -> int:
    _find_files(run, model, data)
    with on_prefect(verbose):
        outcomes = flows.backfill(model, data, every=every, **_flat(run, span, settings, reading))
    from sensiflow.cli.output import documents, trends
    from sensiflow.drawing import words
    from sensiflow.report import headlines

    runs, new = [each.run for each in outcomes], sum(each.new for each in outcomes)
    if json:
        documents.print_json({"monitor": run.name, "new": new, "runs": runs})
    else:
        trends.show_runs(runs, span.clock)
        tally = ", ".join(
            f"{count:,} {word}" for word, count in Counter(map(headlines.outcome, runs)).items()
        )
        say()
        say(f"{words.counted(len(runs), 'window')} ({tally}), of which {new:,} new to '{run.name}'.")
    return FAILED if any(each.status == "failed" for each in runs) else DONE
