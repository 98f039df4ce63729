"""The charts' colours and their common look."""

from dataclasses import dataclass, fields
from typing import Any

import altair as alt

FONT = "system-ui, Segoe UI, Helvetica, Arial, Liberation Sans, sans-serif"


@dataclass(frozen=True)
class Palette:
    """After Okabe and Ito, whose hues stay apart for colour-blind readers. No chart relies on hue alone."""

    paper: str = "#ffffff"
    ink: str = "#1c2530"
    muted: str = "#5b6775"
    rule: str = "#dfe4ea"
    grey: str = "#aab4c0"
    blue: str = "#0072b2"
    sky: str = "#8cc7ea"
    red: str = "#c74e00"
    amber: str = "#c98a00"
    green: str = "#008561"
    purple: str = "#b85c94"


ON_PAPER = Palette()
# The style sheet gives these their values, so a chart follows dark mode and print without being drawn again.
ON_PAGE = Palette(**{field.name: f"var(--{field.name})" for field in fields(Palette)})


def styled(chart: alt.LayerChart, palette: Palette, **more: Any) -> alt.LayerChart:
    config: dict[str, Any] = {
        "font": FONT,
        "view": {"stroke": None},
        "text": {"color": palette.ink, "fontSize": 12},
        "title": {"color": palette.ink, "subtitleColor": palette.muted, "anchor": "start", "offset": 12},
        "axis": {
            **dict.fromkeys(["labelColor", "titleColor"], palette.muted),
            **dict.fromkeys(["domainColor", "gridColor"], palette.rule),
            "tickColor": palette.grey,
            "labelFontSize": 11,
            "labelSeparation": 12,
            "titleFontWeight": "normal",
        },
    }
    return chart.configure(**config, **more)


def for_page(chart: alt.LayerChart) -> dict[str, Any]:
    # The page describes each chart and has its figures in a table. A label on every mark is slow.
    plain = styled(chart, ON_PAGE, aria=False).properties(padding=3, background="transparent")
    return plain.to_dict(validate=False)


def source(name: str) -> alt.Chart:
    """Rows come by name, so that a chart is built once and drawn for any number of features."""
    return alt.Chart(alt.NamedData(name))


def expression(text: str) -> alt.ExprRef:
    return alt.ExprRef(text)


def chosen(field: str, choices: dict[Any, Any]) -> dict[str, Any]:
    """The arguments of a channel that looks a field's value up in `choices`."""
    scale = alt.Scale(domain=list(choices), range=list(choices.values()))
    return {"field": field, "type": "nominal", "scale": scale, "legend": None}


def numbers(scale: str) -> dict[str, Any]:
    """The arguments of an axis whose labels have every digit that tells them apart. A year gets no comma."""
    large = f"max(-domain('{scale}')[0], domain('{scale}')[1]) >= 10000"
    return {"labelExpr": f"format(datum.value, {large} ? ',.12~g' : '.12~g')"}


def dates() -> dict[str, Any]:
    """The arguments of an x axis of times. Vega's own labels leave out the year, and on a narrow chart all but one."""
    start, span = "time(domain('x')[0])", "span(domain('x'))"
    steps = "max(1, floor(width / 150))"
    form = f"{span} > {4 * 86_400_000} * {steps} ? '%Y-%m-%d' : '%Y-%m-%d %H:%M'"
    return {
        "values": expression(f"sequence({start}, {start} + {span} + 1, max(1, floor({span} / {steps})))"),
        "labelExpr": f"utcFormat(datum.value, {form})",
        "labelFlush": 4,
        "grid": False,
    }


def names(rows: alt.Chart, room: str, size: int, **mark: Any) -> alt.Chart:
    """Users' names are only ever the text of a mark: never a field, a key or part of an expression.

    One that is too long gives way to its row's `brief`, if it has one, and loses its middle.
    """
    # Vega cuts by UTF-16 units, and half an emoji cannot be written out. Its own limit cannot be told so.
    has_pairs = r"test(regexp('[\\u{10000}-\\u{10ffff}]', 'u'), datum.name)"
    fit = f"max(4, floor(({room}) / ({size} * ({has_pairs} ? 1 : 0.6))))"
    cut = f"truncate(length(datum.name) > {fit} && datum.brief || datum.name, {fit}, 'center')"
    short = rf"replace({cut}, regexp('\\p{{Surrogate}}', 'gu'), '')"
    limit = expression(f"{has_pairs} ? 0 : max(1, {room})")
    text = rows.transform_calculate(short=short).mark_text(align="left", fontSize=size, limit=limit, **mark)
    return text.encode(x=alt.value(0), text="short:N")
