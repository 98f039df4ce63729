"""`sensiflow review`: no Prefect, and nothing stored but the page."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sensiflow.cli.launch import check_report
from sensiflow.cli.options import UNSET, Data, Measured, Model
from sensiflow.cli.output.terminal import note, say, working


def review(
    model: Model,
    data: Data,
    /,
    *,
    out: Annotated[Path, Parameter(help="The HTML file to write.")] = Path("review.html"),
    train: Annotated[
        str | None,
        Parameter(help="The training set, to find what could be dropped and what was learned by heart."),
    ] = None,
    challenger: Annotated[str | None, Parameter(help="Another model, to compare on the same rows.")] = None,
    prune: Annotated[
        bool, Parameter(help="With --train: refit copies of the model, to find what could be dropped.")
    ] = True,
    title: Annotated[str, Parameter(help="The page's title.")] = "Model review",
    measured: Measured = UNSET,
) -> None:
    with working():
        from sensiflow.cli.output.documents import print_json
        from sensiflow.runs import reviewing

        check_report(out)
        found = reviewing.review(
            model, data, train=train, challenger=challenger, prune=prune, **measured.keywords()
        )
        written = found.write(out, title)
    if measured.json:
        print_json({"answers": found.answers, "page": str(written)})
        return
    for each in found.answers:
        say(each.question, "bold")
        say(each.text, "" if each.tone == "plain" else "yellow")
        say()
    note(f"Review: {written}", "")
