"""The options as they are typed. Their names, defaults and help come from the definitions that these extend."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter, Token

from sensiflow.inputs.source import ReadOptions
from sensiflow.settings import Settings
from sensiflow.tasks.request import RunOptions, Span


def _count_or_all(kind: object, tokens: Sequence[Token]) -> int | None:
    word = tokens[0].value
    if word.lower() in ("all", "none"):
        return None
    try:
        return int(word)
    except ValueError:
        raise ValueError("Give a whole number, or all.") from None


def _names(kind: object, tokens: Sequence[Token]) -> list[str]:
    """Repeat the option for a name that holds a comma."""
    return tokens[0].value.split(",") if len(tokens) == 1 else [token.value for token in tokens]


def _groups(kind: object, tokens: Sequence[Token]) -> str | dict[str, list[str]]:
    if [token.value for token in tokens] == ["auto"]:
        return "auto"
    return {name: columns.split(",") for name, columns in _pairs(tokens, "auto, or NAME=COLUMN,COLUMN")}


def _fill(kind: object, tokens: Sequence[Token]) -> str | dict[str, object]:
    if len(tokens) == 1 and "=" not in tokens[0].value:
        return tokens[0].value
    return {column: _number_or_word(value) for column, value in _pairs(tokens, "one fill, or COLUMN=VALUE")}


def _pairs(tokens: Sequence[Token], form: str) -> list[tuple[str, str]]:
    parts = [token.value.partition("=") for token in tokens]
    if not all(name and value for name, _, value in parts):
        raise ValueError(f"Give {form}, and repeat the option for more.")
    return [(name, value) for name, _, value in parts]


def _number_or_word(word: str) -> object:
    for kind in (int, float):
        with suppress(ValueError):
            return word if word == "nan" else kind(word)
    return word


def _fast(kind: object, tokens: Sequence[Token]) -> bool | str:
    word = tokens[0].value.lower()
    return {"yes": True, "true": True, "no": False, "false": False}.get(word, word)


def _flattened(title: str, place: int) -> Parameter:
    return Parameter(name="*", group=Group(title, sort_key=place))


_CountOrAll = Annotated[int | None, Parameter(converter=_count_or_all, metavar="N|all")]
_Fast = Annotated[str, Parameter(converter=_fast, metavar="yes|no|always", show_default="yes")]


@_flattened("Measuring", 4)
@dataclass(frozen=True, kw_only=True)
class Measuring(Settings):
    fill: Annotated[list[str] | None, Parameter(converter=_fill, metavar="FILL|COLUMN=VALUE")] = None
    metric: str | None = None
    rows: _CountOrAll = Settings.rows
    top: _CountOrAll = Settings.top
    features: Annotated[list[Any] | None, Parameter(converter=_names, metavar="A,B")] = None
    groups: Annotated[list[str] | None, Parameter(converter=_groups, metavar="auto|NAME=A,B")] = None  # type: ignore[assignment]
    memory: str | None = None
    fast: _Fast = Settings.fast  # type: ignore[assignment]


@_flattened("Reading the table", 5)
@dataclass(frozen=True, kw_only=True)
class Reading(ReadOptions):
    pass


@_flattened("The window", 3)
@dataclass(frozen=True, kw_only=True)
class Spanning(Span):
    start: str | None = None
    end: str | None = None


@_flattened("The monitor", 2)
@dataclass(frozen=True, kw_only=True, repr=False)
class Running(RunOptions):
    pass


Model = Annotated[
    str,
    Parameter(
        help="A model's file or URL, an MLflow URI such as models:/churn@champion, or module:function."
    ),
]
Data = Annotated[
    str,
    Parameter(
        help="A CSV, Parquet or xlsx file, a folder or a URL. With --query: a database, or env:VARIABLE."
    ),
]
Train = Annotated[str | None, Parameter(help="The training set, to measure beside this one.")]
Report = Annotated[Path | None, Parameter(help="Also write the report to this HTML file.")]
Json = Annotated[
    bool, Parameter(name="--json", negative=(), help="Print one JSON object.", show_default=False)
]
Verbose = Annotated[bool, Parameter(negative=(), help="Show Prefect's log.", show_default=False)]
Database = Annotated[
    str | None,
    Parameter(
        help="The history: a file, a URL or env:VARIABLE. By default SENSIFLOW_DB, or the one in SENSIFLOW_HOME."
    ),
]
