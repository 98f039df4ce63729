"""Reasons in the terminal, and as CSV or JSON."""

import csv
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

from sensiflow.cli.output.terminal import say
from sensiflow.drawing import words
from sensiflow.engine.reasons.reasons import Reasons
from sensiflow.errors import InputError
from sensiflow.files import absolute_path, replacing
from sensiflow.monitoring.export import inert, records
from sensiflow.report.documents import as_json

_ABOUT = ("method", "route", "scale", "outcome", "base", "background_rows", "groups", "notes")
_OF_A_ROW, _OF_A_REASON = ("row", "prediction", "output"), ("feature", "cell", "value", "error")
_BATCH_ROWS = 256


def show_reasons(reasons: Reasons, top: int) -> None:
    say(f"{reasons.summary}, whose mean is {words.figure(reasons.base)}.")
    for row, label in enumerate(reasons.values.index if top else ()):
        _, *moves, _ = reasons.steps(row, top)
        prediction, output = map(words.figure, (reasons.predictions.iloc[row], reasons.outputs.iloc[row]))
        say()
        say(
            f"Row {label}: {prediction}" + (f" (the model gives {output})" if output != prediction else ""),
            "bold",
        )
        width = max(len(move["label"]) for move in moves)
        for move in moves:
            say(f"  {move['label']:<{width}}  {move['name']}")
    for each in reasons.notes:
        say(each, "dim")


def print_json(reasons: Reasons) -> None:
    _write_json(reasons, sys.stdout)


def writer_for(path: Path, inputs: Iterable[str]) -> Callable[[Reasons], None]:
    """A path that will not do is refused before the work starts."""
    target = absolute_path(str(path))
    if (form := {".csv": _write_csv, ".json": _write_json}.get(target.suffix.lower())) is None:
        raise InputError(f"--out must end in .csv or .json, but it is '{target.name}'.")
    if not target.parent.is_dir():
        raise InputError(f"{target} cannot be written, since its folder does not exist.")
    if any(absolute_path(each).resolve() == target.resolve() for each in inputs):
        raise InputError(f"--out would replace {target.name}, which is being read. Give another name.")

    def write(reasons: Reasons) -> None:
        with replacing(target) as out:
            form(reasons, out)

    return write


def _write_csv(reasons: Reasons, out: TextIO) -> None:
    """A line for each row and feature, so that no feature's name can clash with a column of ours."""
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow([*_OF_A_ROW, *_OF_A_REASON, "base", "scale", "outcome"])
    about = [reasons.base, reasons.scale, _safe(reasons.outcome)]
    for row in _rows(reasons):
        start = [_safe(row[name]) for name in _OF_A_ROW]
        writer.writerows([*start, *map(_safe, reason.values()), *about] for reason in row["reasons"])


def _write_json(reasons: Reasons, out: TextIO) -> None:
    about = as_json({name: getattr(reasons, name) for name in _ABOUT}).decode()
    out.write(f'{about.removesuffix("}")},"rows":[')
    for at, row in enumerate(_rows(reasons)):
        out.write(("," if at else "") + as_json(row).decode())
    out.write("]}\n")


def _rows(reasons: Reasons) -> Iterator[dict[str, Any]]:
    """In plain values, each with its largest reason first."""
    names, labels = reasons.values.columns.tolist(), reasons.values.index.tolist()
    for low in range(0, len(labels), _BATCH_ROWS):
        some = slice(low, low + _BATCH_ROWS)
        values = reasons.values.iloc[some].to_numpy().tolist()
        errors = [[None] * len(names)] * len(values)
        if reasons.errors is not None:
            errors = reasons.errors.iloc[some].to_numpy().tolist()
        ends = zip(labels[some], reasons.predictions.iloc[some], reasons.outputs.iloc[some], strict=True)
        for end, cells, own, own_errors in zip(
            ends, records(reasons.rows.iloc[some]), values, errors, strict=True
        ):
            shown = [None if name in reasons.groups else cells[name] for name in names]
            found = sorted(zip(names, shown, own, own_errors, strict=True), key=lambda each: -abs(each[2]))
            listed = [dict(zip(_OF_A_REASON, each, strict=True)) for each in found]
            yield dict(zip(_OF_A_ROW, end, strict=True)) | {"reasons": listed}


def _safe(cell: Any) -> Any:
    return cell if cell is None or isinstance(cell, int | float) else inert(str(cell))
