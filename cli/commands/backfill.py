"""`sensiflow backfill`."""

from collections import Counter
from typing import Annotated

from cyclopts import Parameter

from sensiflow.cli.app import DONE, FAILED
from sensiflow.cli.launch import run
from sensiflow.cli.options import (
    UNSET,
    Data,
    Measured,
    Model,
    Recorded,
)
from sensiflow.cli.output.terminal import say
from sensiflow.periods import Period


def backfill(
    model: Model,
    data: Data,
    /,
    *,
    every: Annotated[
        Period, Parameter(help="The length of a window. --time names the column of times.")
    ] = "month",
    recorded: Recorded,
    measured: Measured = UNSET,
) -> int:
    outcomes, name = run("backfill", model, data, measured, recorded, every=every), recorded.name
    from sensiflow.cli.output import documents, trends
    from sensiflow.drawing import words
    from sensiflow.report import headlines

    runs, new = [each.run for each in outcomes], sum(each.new for each in outcomes)
    if measured.json:
        documents.print_json({"monitor": name, "new": new, "runs": runs})
    else:
        shifted = {each.run.run_id: each.check.shifted for each in outcomes if each.check}
        trends.show_runs(runs, shifted)
        tally = ", ".join(
            f"{count:,} {word}" for word, count in Counter(map(headlines.outcome, runs)).items()
        )
        say()
        say(f"{words.counted(len(runs), 'window')} ({tally}), of which {new:,} new to '{name}'.")
    return FAILED if any(each.status == "failed" for each in runs) else DONE
