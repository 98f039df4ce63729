"""The scripts and the style sheet, which the report holds and the dashboard serves."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

import vl_convert

from sensiflow.drawing import charts, waterfall
from sensiflow.drawing.theme import ON_PAGE, for_page
from sensiflow.report import time_charts


def specifications() -> dict[str, dict[str, Any]]:
    """Every chart without its rows, by the name that a `Figure` gives."""
    built = {
        "bars": charts.bars(ON_PAGE),
        "pairs": charts.bars(ON_PAGE, paired=True),
        "parts": charts.bars(ON_PAGE, paired=True, intervals=False),
        "number": charts.curve(ON_PAGE, "number"),
        "time": charts.curve(ON_PAGE, "time"),
        "category": charts.category_curve(ON_PAGE),
        "calibration": charts.calibration(ON_PAGE),
        "waterfall": waterfall.waterfall(ON_PAGE),
        "trend": time_charts.trend(ON_PAGE),
        "score": time_charts.trend(ON_PAGE, from_zero=False),
        "lanes": time_charts.lanes(ON_PAGE),
        "whole": time_charts.whole(ON_PAGE),
    }
    return {name: for_page(chart) for name, chart in built.items()}


@cache
def script() -> str:
    libraries = vl_convert.javascript_bundle()  # type: ignore[call-arg]  # its stub lacks the default
    own = "\n".join(_static(name) for name in ("contents.js", "tables.js", "reload.js", "charts.js"))
    return f"{libraries}\n{{\nconst specifications = {json.dumps(specifications())};\n{own}}}"


@cache
def style() -> str:
    return _static("page.css")


def _static(name: str) -> str:
    return files("sensiflow.report").joinpath("static", name).read_text(encoding="utf-8")
