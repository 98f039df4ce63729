"""The public tables, each with a `day` and a `target` column, up to but without the day `until`."""

from pathlib import Path

import numpy as np
import pandas as pd


def bookings(folder: Path, until: str) -> pd.DataFrame:
    """Hotel bookings by day of arrival, from Antonio, de Almeida and Nunes."""
    table = pd.read_csv(folder / "bookings/hotel_bookings.csv.gz")
    month = pd.to_datetime(table["arrival_date_month"], format="%B").dt.month
    parts = {"year": table["arrival_date_year"], "month": month, "day": table["arrival_date_day_of_month"]}
    return _before(until, table.assign(day=pd.to_datetime(parts), target=table["is_canceled"]))


def rain(folder: Path, until: str) -> pd.DataFrame:
    """Daily weather at 49 stations, from the Australian Bureau of Meteorology."""
    table = pd.read_csv(folder / "rain/weatherAUS.csv.gz")
    table = _before(until, table.assign(day=pd.to_datetime(table["Date"])))
    usual_high = table["Location"].map(table.groupby("Location")["MaxTemp"].mean())
    return table.assign(warm=usual_high > 24, target=table["RainTomorrow"].eq("Yes").astype(int))


def beijing(folder: Path, until: str) -> pd.DataFrame:
    """Hourly air quality at three stations, from Zhang, Chen and others, and Beijing's monitoring centre."""
    stations = [pd.read_csv(file) for file in sorted((folder / "beijing").glob("*.csv.gz"))]
    table = pd.concat(stations, ignore_index=True)
    table = table.assign(day=pd.to_datetime(table[["year", "month", "day"]]), target=np.log(table["PM2.5"]))
    return _before(until, table[table["target"].notna()])


def bike(folder: Path, until: str) -> pd.DataFrame:
    """Hourly bike rentals, from Fanaee-T and Gama."""
    table = pd.read_csv(folder / "bike/hour.csv")
    day = pd.to_datetime(table["dteday"], format="%d/%m/%Y")
    return _before(until, table.assign(day=day, target=table["cnt"]))


def electricity(folder: Path, until: str) -> pd.DataFrame:
    """The market of New South Wales, from Harries. The file has no dates, but a row every half hour."""
    table = pd.read_csv(folder / "elec/elec.csv")
    day = pd.date_range("1996-05-07", periods=len(table), freq="30min").normalize()
    return _before(until, table.assign(day=day, weekend=day.weekday >= 5, target=table["class"].astype(int)))


def live_electricity(folder: Path, until: str) -> pd.DataFrame:
    """Only the rows in which all columns vary."""
    return electricity(folder, until).loc[17_501:]


def _before(until: str, table: pd.DataFrame) -> pd.DataFrame:
    return table[table["day"] < until]
