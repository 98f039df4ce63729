"""`sensiflow explain`: no Prefect, and nothing stored."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from sensiflow.cli.options import CountOrAll, Data, Json, Model, Reading, Spanning, flattened, read_groups
from sensiflow.cli.output.terminal import note, working
from sensiflow.errors import InputError, listed
from sensiflow.options.explaining import ExplainOptions
from sensiflow.options.reading import LABEL_OPTIONS
from sensiflow.options.request import Request

if TYPE_CHECKING:
    import pandas as pd

    from sensiflow.data.dataset import Dataset


@flattened("Explaining", 2)
@dataclass(frozen=True, kw_only=True)
class Explaining(ExplainOptions):
    outcome: str | None = None
    groups: Annotated[list[str] | None, Parameter(metavar="NAME=A,B")] = None  # type: ignore[assignment]
    background_rows: CountOrAll = ExplainOptions.background_rows  # type: ignore[assignment]
    memory: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "groups", self.groups and read_groups(self.groups))
        super().__post_init__()


Background = Annotated[str, Parameter(help="The rows to compare with, such as the training set.")]
Rows = Annotated[
    list[str] | None,
    Parameter(
        help="Explain only this row: its id in the --unit column, or else its position from 0. Repeat for more."
    ),
]
Top = Annotated[int, Parameter(help="How many reasons to print for each row.")]
Out = Annotated[Path | None, Parameter(help="Write all reasons to this .csv or .json file, and print none.")]
_EXPLAINING, _SPAN, _READING = Explaining(), Spanning(), Reading()


def explain(
    model: Model,
    data: Data,
    /,
    *,
    background: Background,
    row: Rows = None,
    top: Top = 5,
    out: Out = None,
    json: Json = False,
    options: Explaining = _EXPLAINING,
    span: Spanning = _SPAN,
    reading: Reading = _READING,
) -> None:
    if top < 1:
        raise InputError(f"--top must be at least 1, but it is {top}.")
    with working():
        from sensiflow.cli.output import reasons as output
        from sensiflow.engine.reasons.explain import find_reasons

        write = out and output.writer_for(out, [model, data, background])
        estimator, table, usual = _read(model, data, background, options, span, reading)
        rows, index = _chosen(table, row)
        reasons = find_reasons(estimator, rows, usual, options, index)
        if write:
            write(reasons)
    if json:
        output.print_json(reasons)
    else:
        output.show_reasons(reasons, 0 if out else top)
    if out:
        note(f"Reasons: {out}", "")


def _read(
    model: str, data: str, background: str, options: ExplainOptions, span: Spanning, reading: Reading
) -> tuple[Any, "Dataset", "Dataset"]:
    """What the engine calls, the data and the background. The query, the labels and the window are the data's."""
    from sensiflow.models.adapting import with_signature
    from sensiflow.runs.inputs import loaded_model, read_inputs

    loaded = loaded_model(model)
    unset: dict[str, Any] = dict.fromkeys(("query", *LABEL_OPTIONS))
    for_data, for_background = reading, replace(reading, **unset)
    # Where columns are found by name, each table may lack the one that only the other needs.
    if with_signature(loaded.model)[1].names and reading.header is not False:
        for_data, for_background = replace(for_data, weight=None), replace(for_background, unit=None)
    inputs = read_inputs(Request(loaded, data, settings=options.settings(None), reading=for_data, span=span))
    settings = options.settings(options.background_rows)
    usual = read_inputs(Request(loaded, background, settings=settings, reading=for_background))
    return inputs.estimator, inputs.needed(), usual.needed()


def _chosen(dataset: "Dataset", wanted: list[str] | None) -> tuple["Dataset", "pd.Index"]:
    """The rows to explain, and their labels."""
    import numpy as np
    import pandas as pd

    from sensiflow.engine.columns.table import Table

    count = dataset.X.shape[0]
    index = pd.RangeIndex(count) if dataset.unit is None else pd.Index(dataset.unit)
    if wanted is None:
        return dataset, index
    labels = index.astype(str)
    if absent := set(wanted).difference(labels):
        positions = f"a position from 0 to {count - 1:,}, or an id with --unit"
        known = positions if dataset.unit is None else "an id in the --unit column"
        raise InputError(f"--row is {listed(sorted(absent))}, but must be {known}.")
    rows = np.flatnonzero(labels.isin(wanted))
    return replace(dataset, X=Table(dataset.X, dataset.names).build(rows)), index[rows]
