"""`sensiflow prune`: no Prefect, and nothing stored but the model that is asked for."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

from sensiflow.cli.app import DONE, STOPPED
from sensiflow.cli.options import Json, Measuring, Model, Reading
from sensiflow.cli.output.terminal import note, say, show, working
from sensiflow.errors import InputError
from sensiflow.files import replacing
from sensiflow.options.pruning import PruneOptions
from sensiflow.options.request import Request

if TYPE_CHECKING:
    from sensiflow.engine.pruning.pruned import Pruned


@Parameter(name="*", group=Group("Pruning", sort_key=4))
@dataclass(frozen=True, kw_only=True)
class Pruning(PruneOptions):
    keep: Annotated[list[str] | None, Parameter(metavar="A,B")] = None  # type: ignore[assignment]
    metric: Annotated[str | None, Parameter(metavar="NAME")] = None
    groups: Annotated[list[str] | None, Parameter(metavar="auto|NAME=A,B")] = None  # type: ignore[assignment]
    rows: Annotated[int | Literal["all"], Parameter(metavar="N|all")] = PruneOptions.rows  # type: ignore[assignment]
    memory: str | None = None

    def __post_init__(self) -> None:
        read = Measuring(features=self.keep, groups=self.groups)
        vars(self).update(keep=read.features, groups=read.groups)
        super().__post_init__()


_PRUNING, _READING = Pruning(), Reading()


def prune(
    model: Model,
    train: Annotated[str, Parameter(help="The table that it was trained on, which decides what is dropped.")],
    test: Annotated[str, Parameter(help="A table that it has never seen, for the proof.")],
    /,
    *,
    out: Annotated[
        Path | None, Parameter(help="Save the pruned model to this new file, for joblib or pickle to load.")
    ] = None,
    test_labels: Annotated[
        str | None, Parameter(help="The test table's labels, where --labels has the training table's.")
    ] = None,
    test_query: Annotated[
        str | None, Parameter(help="The test table's query, where --query is the training table's.")
    ] = None,
    json: Json = False,
    pruning: Pruning = _PRUNING,
    reading: Reading = _READING,
) -> int:
    _check_out(out)
    if reading.labels and not reading.labels_key and not test_labels:
        raise InputError(
            "--labels has the training table's labels. Give the test table's with --test-labels."
        )
    for_test = replace(reading, labels=test_labels or reading.labels, query=test_query or reading.query)
    with working():
        from sensiflow.engine.pruning.prune import prune_rows
        from sensiflow.runs.inputs import loaded_model, read_inputs

        given = {"model": loaded_model(model), "rows": "all", "memory": pruning.memory}
        training = read_inputs(Request.of(given | vars(reading) | {"data": train}))
        testing = read_inputs(Request.of(given | vars(for_test) | {"data": test}))
        pruned = prune_rows(training.estimator, training.needed(), testing.needed(), pruning)
    (_print_json if json else _show)(pruned)
    if out:
        _save(pruned.model, out)
    return STOPPED if pruned.change.low > pruning.tolerance else DONE


def _check_out(out: Path | None) -> None:
    if out and (out.exists() or out.is_symlink()):
        raise InputError(f"{out} exists, and pruning writes over no file. Give --out a new name.")
    if out and not out.parent.is_dir():
        raise InputError(f"There is no folder {out.parent} to save the pruned model in.")


def _save(model: Any, out: Path) -> None:
    """With cloudpickle, so that a step from the user's own script travels with the model."""
    import cloudpickle

    _check_out(out)
    with replacing(out) as file:
        cloudpickle.dump(model, file.buffer)
    note(f"Pruned model: {out}", "")


def _show(pruned: "Pruned") -> None:
    from sensiflow.cli.output.results import say_all, table

    say(pruned.summary, "red" if pruned.verdict == "worse" else "bold")
    say()
    steps = table(">features", ">held-out loss", ">change", "step")
    for step in pruned.steps.itertuples():
        figures = ("", "") if step.outcome == "failed" else (f"{step.loss:.4g}", f"{step.change:+.1%}")
        steps.add_row(f"{step.features:,}", *figures, step.outcome)
    show(steps)
    say()
    say(f"Kept: {', '.join(pruned.kept)}")
    say(f"Dropped: {', '.join(pruned.dropped) or 'none'}", "dim")
    say_all(pruned.notes, "dim")


def _print_json(pruned: "Pruned") -> None:
    from sensiflow.cli.output.documents import print_json

    figures = {name: value for name, value in vars(pruned).items() if name != "model"}
    print_json({"verdict": pruned.verdict, "summary": pruned.summary, **figures})
