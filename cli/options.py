"""The options as they are typed. Their names, defaults and help come from the definitions that these extend."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from cyclopts import Group, Parameter, Token

from sensiflow.errors import InputError, listed
from sensiflow.options.keywords import chosen
from sensiflow.options.reading import ReadOptions
from sensiflow.options.request import RunOptions, Span
from sensiflow.options.settings import ALL, Settings


def _count_or_all(kind: object, tokens: Sequence[Token]) -> int | str:
    word = tokens[0].value
    if word.lower() in (ALL, "none"):
        return ALL
    try:
        return int(word)
    except ValueError:
        raise ValueError("Give a whole number, or all.") from None


def _names(words: list[str]) -> list[str]:
    """Repeat the option for a name that holds a comma."""
    return words[0].split(",") if len(words) == 1 else words


def _metric(words: list[str]) -> str | list[str]:
    names = _names(words)
    return names[0] if len(names) == 1 else names


def read_groups(words: list[str]) -> str | dict[str, list[str]]:
    if words == ["auto"]:
        return "auto"
    return {
        name: columns.split(",")
        for name, columns in _pairs(words, "--groups takes auto, or NAME=COLUMN,COLUMN")
    }


def _segments(words: list[str]) -> list[str] | dict[str, object]:
    if not any("=" in word for word in words):
        return _names(words)
    parts = [word.partition("=") for word in words]
    return {
        name: by or "auto" if by in ("", "auto", "values") else [*map(_number_or_word, by.split(","))]
        for name, _, by in parts
    }


def _fill(words: list[str]) -> str | dict[str, object]:
    if len(words) == 1 and "=" not in words[0]:
        return words[0]
    return {
        name: _number_or_word(value)
        for name, value in _pairs(words, "--fill takes one fill, or COLUMN=VALUE")
    }


def _pairs(words: list[str], form: str) -> list[tuple[str, str]]:
    parts = [word.partition("=") for word in words]
    if not all(name and value for name, _, value in parts):
        raise InputError(f"{form}, but it is {listed(words)}. Repeat the option for more.")
    return [(name, value) for name, _, value in parts]


def _number_or_word(word: str) -> object:
    for kind in (int, float):
        with suppress(ValueError):
            return word if word == "nan" else kind(word)
    return word


def flattened(title: str, place: int) -> Parameter:
    return Parameter(name="*", group=Group(title, sort_key=place))


CountOrAll = Annotated[int | Literal["all"] | None, Parameter(converter=_count_or_all, metavar="N|all")]
_Words = list[str] | None
_FAST = {"yes": True, "no": False, "always": "always"}


@flattened("Measuring", 4)
@dataclass(frozen=True, kw_only=True)
class Measuring(Settings):
    fill: Annotated[_Words, Parameter(metavar="FILL|COLUMN=VALUE")] = None
    metric: Annotated[_Words, Parameter(metavar="NAME")] = None  # type: ignore[assignment]
    pos_label: str | None = None
    rows: CountOrAll = Settings.rows  # type: ignore[assignment]
    top: CountOrAll = Settings.top  # type: ignore[assignment]
    features: Annotated[_Words, Parameter(metavar="A,B")] = None  # type: ignore[assignment]
    groups: Annotated[_Words, Parameter(metavar="auto|NAME=A,B")] = None  # type: ignore[assignment]
    segments: Annotated[_Words, Parameter(metavar="A,B|A=EDGE,EDGE")] = None  # type: ignore[assignment]
    interactions: Annotated[int | None, Parameter(metavar="N")] = None
    memory: str | None = None
    fast: Literal["yes", "no", "always"] = "yes"  # type: ignore[assignment]

    def __new__(cls, **typed: Any) -> Self:
        """The gate tells a setting that was typed from one that was left at its default."""
        settings = super().__new__(cls)
        object.__setattr__(settings, "_typed", tuple(typed))
        return settings

    def keywords(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in vars(self)["_typed"]}

    def __post_init__(self) -> None:
        readers: dict[str, Any] = {
            "fill": _fill,
            "metric": _metric,
            "features": _names,
            "groups": read_groups,
            "segments": _segments,
            "fast": _FAST.get,
        }
        for name, read in readers.items():
            if (typed := getattr(self, name)) is not None:
                object.__setattr__(self, name, read(typed))
        super().__post_init__()


@flattened("Reading the table", 5)
@dataclass(frozen=True, kw_only=True)
class Reading(ReadOptions):
    labels: str | None = None


@flattened("The window", 3)
@dataclass(frozen=True, kw_only=True)
class Spanning(Span):
    start: str | None = None
    end: str | None = None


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

Name = Annotated[str, Parameter(help="The monitor.")]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Measured:
    """The options of every command that measures."""

    json: Json = False
    span: Spanning = Spanning()
    settings: Measuring = Measuring()
    reading: Reading = Reading()

    def keywords(self) -> dict[str, Any]:
        return vars(self.span) | self.settings.keywords() | vars(self.reading)


@flattened("The monitor", 2)
@dataclass(frozen=True, kw_only=True, repr=False)
class Recorded(RunOptions):
    """The options of every command that records a run."""

    prefect: Annotated[
        bool,
        Parameter(
            help="Run as a Prefect flow. Without, it is recorded and alerts all the same, and starts sooner."
        ),
    ] = True
    verbose: Verbose = False

    def keywords(self) -> dict[str, Any]:
        return vars(chosen(RunOptions, vars(self)))


UNSET = Measured()
