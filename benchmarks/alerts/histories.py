"""Real tables cut into windows of time, each with a model of the rows before its first window."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import models, sources


@dataclass(frozen=True, eq=False)
class Window:
    start: pd.Timestamp
    end: pd.Timestamp
    X: pd.DataFrame
    y: np.ndarray


@dataclass(frozen=True)
class Recipe:
    read: Callable[[Path, str], pd.DataFrame]
    columns: str
    """Separated by spaces."""
    first: str
    until: str
    every: str
    """The length of a window, as a pandas frequency."""
    segment: str
    """The column that confines the one-segment faults."""
    clock: str | None = None
    """The column that holds the time of day."""
    fit: Callable[[pd.DataFrame, pd.Series], Any] = models.lightgbm


@dataclass(frozen=True, eq=False)
class History:
    recipe: Recipe
    model: Any
    windows: list[Window]
    reference: list[Window]
    """For the peers: the whole windows of the year before the first, so that they too know the seasons."""


BOOKINGS = Recipe(
    sources.bookings,
    "hotel lead_time stays_in_week_nights adults country market_segment previous_cancellations "
    "booking_changes deposit_type customer_type adr required_car_parking_spaces total_of_special_requests",
    first="2016-07-04",
    until="2018-01-01",
    every="7D",
    segment="hotel",
)
RAIN = Recipe(
    sources.rain,
    "Location MinTemp MaxTemp Rainfall Sunshine WindGustSpeed WindDir3pm Humidity9am Humidity3pm "
    "Pressure3pm Cloud3pm Temp3pm warm",
    first="2011-01-01",
    until="2016-04-01",
    every="MS",
    segment="warm",
)
BEIJING = Recipe(
    sources.beijing,
    "hour SO2 NO2 CO O3 TEMP PRES DEWP wd WSPM station",
    first="2014-06-02",
    until="2016-01-01",
    every="7D",
    segment="station",
    clock="hour",
)
BIKE = Recipe(
    sources.bike,
    "hr holiday weekday workingday weathersit temp hum windspeed season",
    first="2012-01-02",
    until="2013-01-01",
    every="7D",
    segment="workingday",
    clock="hr",
)
ELECTRICITY = Recipe(
    sources.live_electricity,
    "period nswprice nswdemand vicprice vicdemand transfer weekend",
    first="1997-11-03",
    until="1999-01-01",
    every="7D",
    segment="weekend",
    clock="period",
)

FIRST = {
    "bookings": BOOKINGS,
    "bookings-daily": replace(BOOKINGS, until="2016-10-15", every="D"),
    "rain": RAIN,
    "beijing": BEIJING,
    "bike": BIKE,
    "elec": ELECTRICITY,
}
# These show how the monitor does on histories that it was not fitted to, so tune nothing to them.
FURTHER = {
    "bookings-spring": replace(
        BOOKINGS,
        columns="hotel lead_time stays_in_weekend_nights stays_in_week_nights meal market_segment "
        "is_repeated_guest reserved_room_type deposit_type customer_type adr total_of_special_requests",
        first="2017-03-01",
        until="2017-05-11",
        every="D",
        fit=models.logistic,
    ),
    "rain-weekly": replace(RAIN, first="2016-07-04", until="2017-07-01", every="7D"),
    "rain-mornings": replace(
        RAIN,
        columns="Location MinTemp Evaporation WindGustDir WindGustSpeed WindSpeed9am Humidity9am Pressure9am "
        "Cloud9am Temp9am RainToday warm",
        first="2013-03-01",
        until="2017-07-01",
        fit=models.logistic,
    ),
    "beijing-later": replace(BEIJING, first="2016-01-04", until="2017-03-01", fit=models.histogram_booster),
    "bike-fortnightly": replace(
        BIKE, columns="hr weekday workingday weathersit atemp hum windspeed", first="2011-06-06", every="14D"
    ),
    "elec-three-days": replace(ELECTRICITY, first="1998-05-04", every="3D", fit=models.forest),
}
RECIPES = FIRST | FURTHER


def load(recipe: Recipe, folder: Path) -> History:
    table = recipe.read(folder, recipe.until)
    X, day, first = features(table, recipe), table["day"], pd.Timestamp(recipe.first)
    model = recipe.fit(X[day < first], table["target"][day < first])
    watched = pd.date_range(first, day.max(), freq=recipe.every)
    earlier = pd.date_range(end=first, periods=400, freq=recipe.every)
    earlier = earlier[earlier >= max(day.min(), first - pd.DateOffset(years=1))]
    return History(recipe, model, cut(X, table, watched), cut(X, table, earlier))


def features(table: pd.DataFrame, recipe: Recipe) -> pd.DataFrame:
    """Numbers become floats, so that a gap put into a column does not also change its type."""
    X = table[recipe.columns.split()]
    numbers = X.select_dtypes(["number", "bool"]).columns
    return X.astype(dict.fromkeys(X.columns, "category") | dict.fromkeys(numbers, "float64"))


def cut(X: pd.DataFrame, table: pd.DataFrame, edges: pd.DatetimeIndex) -> list[Window]:
    """The windows between the edges that have any rows."""
    spans = (
        (start, end, table["day"].between(start, end, inclusive="left")) for start, end in pairwise(edges)
    )
    return [
        Window(start, end, X[rows], table["target"][rows].to_numpy())
        for start, end, rows in spans
        if rows.any()
    ]
