"""Reads dates and times, in an order of day and month that is shown or given, never guessed."""

import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, tzinfo

import numpy as np
import pandas as pd

from sensiflow.data.parsing.spelling import NO_VALUE
from sensiflow.errors import InputError

_TWO_PARTS = r"^(\d{1,2})([/.-])(\d{1,2})[/.-](\d{4}|\d{2})(?!\d)"
_OFFSET = r"(?:\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$"
_LOCAL = r"\d{4}[-/]?\d\d?[-/]?\d\d?(?:[ T][\d:.]*(?: [AP]M)?)?"
# A date that stands for "never", such as 9999-12-31, would leave the calendar in some zones.
_FARTHEST = (datetime(2, 1, 1), datetime(9998, 1, 1))
# The least and the greatest number that a unit gives for the years 1973 to about 2260.
_EPOCHS = {"s": (1e8, 1e10), "ms": (1e11, 1e13), "us": (1e14, 1e16), "ns": (1e17, 9e18)}


class UnclearDateOrder(InputError):
    """Every date fits both day first and month first."""


class TimeReader:
    """`whole` gives the column's chunks from the start, for when the rows at hand fit both orders.

    `in_utc` says whether the times at hand are UTC instants that carry no zone.
    """

    def __init__(
        self,
        name: str,
        table: str,
        order: str | None,
        whole: Callable[[], Iterable[pd.Series]],
        in_utc: Callable[[], bool] = lambda: False,
    ) -> None:
        self._column = f"Column '{name}' of {table}"
        self._order = order
        self._whole, self._in_utc = whole, in_utc

    def read(self, column: pd.Series, zone: tzinfo | None = None) -> pd.Series:
        """With a zone: instants in UTC, where a time without a zone is taken in that one."""
        if column.dtype.kind == "M":
            times = pd.Series(pd.DatetimeIndex(column), column.index)
            return times if zone is None else _in_utc(times, "UTC" if self._in_utc() else zone)
        codes, distinct = pd.factorize(column)
        values = pd.Series(np.asarray(distinct))
        times = (
            self._from_numbers(values, zone) if values.dtype.kind in "iuf" else self._from_text(values, zone)
        )
        if (
            unread := np.flatnonzero(
                times.isna() & ~values.astype(str).str.strip().str.lower().isin(NO_VALUE)
            )
        ).size:
            row = column.index[np.argmax(codes == unread[0])] + 1
            raise InputError(
                f"{self._column} must hold dates or times, but data row {row:,} holds something else. "
                "Write them as 2025-01-31 or 2025-01-31 14:30, or give the order of day and month with --date-order."
            )
        return pd.Series(times.array.take(codes, allow_fill=True), column.index)

    def _from_numbers(self, values: pd.Series, zone: tzinfo | None) -> pd.Series:
        for unit, (least, most) in _EPOCHS.items():
            if values.between(least, most).all():
                return pd.to_datetime(values, unit=unit, utc=True)
        times = pd.to_datetime(values.map("{:08.0f}".format), format="%Y%m%d", errors="coerce")
        return _in_utc(times, zone) if zone else times

    def _from_text(self, values: pd.Series, zone: tzinfo | None) -> pd.Series:
        words = values.astype(str).str.strip()
        if words.str.match(_TWO_PARTS).any():
            self._order = self._order or _order_shown(words) or self._order_of_whole()
            swap = r"\4-\3-\1" if self._order == "day-first" else r"\4-\1-\3"
            words = words.str.replace(_TWO_PARTS, swap, regex=True)
            words = words.str.replace(r"^([0-6]\d-\d\d?-)", r"20\1", regex=True).str.replace(
                r"^([7-9]\d-\d\d?-)", r"19\1", regex=True
            )
        zoned = words.str.contains(_OFFSET)
        unsure = ~zoned & ~words.str.fullmatch(_LOCAL)
        zoned |= words.isin([word for word in words[unsure] if _has_zone(word)])
        if not zoned.any():
            return _in_utc(_parse(words, False), zone) if zone else _parse(words, False)
        local = _in_utc(_parse(words[~zoned], False), zone or "UTC")
        return pd.concat([_parse(words[zoned], True), local]).sort_index()

    def _order_of_whole(self) -> str:
        for chunk in self._whole():
            if order := _order_shown(chunk.dropna().drop_duplicates().astype(str).str.strip()):
                return order
        raise UnclearDateOrder(
            f"{self._column} has dates like 01/02/2025, which fit both orders of day and month. "
            "Give --date-order day-first or --date-order month-first."
        )


def _order_shown(words: pd.Series) -> str | None:
    parts = words.str.extract(_TWO_PARTS).dropna()
    if (parts[0].astype(int) > 12).any() or (parts[1] == ".").any():
        return "day-first"
    return "month-first" if (parts[2].astype(int) > 12).any() else None


def _has_zone(word: str) -> bool:
    """For a zone in any other form, such as GMT, or an offset after a bare hour."""
    with warnings.catch_warnings(action="ignore"), suppress(ValueError, OverflowError):
        return pd.Timestamp(word).tzinfo is not None
    return False


def _parse(words: pd.Series, utc: bool) -> pd.Series:
    times = pd.to_datetime(words, format="ISO8601", errors="coerce", utc=utc).dt.as_unit("us")
    # The lenient parser would swap an impossible month for the day, and make up a missing year.
    other = times.isna() & words.str.contains(r"\d{4}.*[A-Za-z]|[A-Za-z].*\d\d$|[A-Za-z].*\d{4}")
    if other.any():
        with warnings.catch_warnings(action="ignore"):
            times[other] = pd.to_datetime(words[other], format="mixed", errors="coerce", utc=utc).dt.as_unit(
                "us"
            )
    return times


def _in_utc(times: pd.Series, zone: tzinfo | str) -> pd.Series:
    if times.dt.tz is None:
        times = times.dt.as_unit("us").clip(*_FARTHEST)
        # An hour that the clocks repeat is taken as its first passing.
        times = times.dt.tz_localize(zone, ambiguous=np.ones(len(times), bool), nonexistent="shift_forward")
    return times.dt.tz_convert("UTC").dt.as_unit("us")
