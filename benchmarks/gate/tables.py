"""The public tables. A target of floats is a regressor's, and rows with the same index are one unit."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

Loader = Callable[[Path], tuple[pd.DataFrame, pd.Series]]


def costa_rica_four(folder: Path) -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(folder / "costa_rica/train.csv", index_col="idhogar").drop(columns="Id")
    for column in ("dependency", "edjefe", "edjefa"):
        table[column] = pd.to_numeric(table[column].replace({"yes": "1", "no": "0"}))
    return table.drop(columns="Target").astype(float), table["Target"]


def costa_rica(folder: Path) -> tuple[pd.DataFrame, pd.Series]:
    X, level = costa_rica_four(folder)
    return X, level <= 2


def adult(folder: Path) -> tuple[pd.DataFrame, pd.Series]:
    names = (
        "age workclass fnlwgt education education-num marital-status occupation relationship race sex "
        "capital-gain capital-loss hours-per-week native-country income"
    )
    table = pd.read_csv(folder / "adult/adult.data", names=names.split(), skipinitialspace=True)
    return table.drop(columns="income"), table["income"] == ">50K"


def california(folder: Path) -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(folder / "california/housing.csv")
    return table.drop(columns="median_house_value"), table["median_house_value"]


def telco(folder: Path) -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(folder / "telco/Telco-Customer-Churn.csv", na_values=" ")
    return table.drop(columns=["customerID", "Churn"]), table["Churn"] == "Yes"


def bank(folder: Path) -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(folder / "bank/bank.csv", sep=";")
    return table.drop(columns="y"), table["y"] == "yes"


def bookings(folder: Path) -> tuple[pd.DataFrame, pd.Series]:
    names = (
        "hotel lead_time stays_in_weekend_nights stays_in_week_nights adults meal country market_segment "
        "is_repeated_guest previous_cancellations booking_changes deposit_type customer_type adr "
        "required_car_parking_spaces total_of_special_requests"
    )
    table = pd.read_csv(folder / "bookings/hotel_bookings.csv.gz")
    return table[names.split()], table["is_canceled"] == 1


def bike(folder: Path) -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(folder / "bike/hour.csv")
    return table.drop(columns=["instant", "dteday", "casual", "registered", "cnt"]), table["cnt"].astype(
        float
    )


MAIN: dict[str, Loader] = {each.__name__: each for each in (costa_rica, adult, california, telco, bank)}
# These show how the gate does on tables that it was not fitted to, so tune nothing to them.
FURTHER: dict[str, Loader] = {each.__name__: each for each in (bookings, bike)}
TABLES = MAIN | FURTHER | {"costa_rica_four": costa_rica_four}
