"""Our own parsers on generated and on damaged input: each gives the right value or an `InputError`."""

import io
from contextlib import suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from data.samples import FEATURES, anything, customers, pipeline, read, write
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from sensiflow import InputError
from sensiflow.data.parsing.numerals import as_numbers
from sensiflow.data.parsing.times import TimeReader
from sensiflow.data.sources.untyped import PANDAS_GAPS
from sensiflow.flows.config.monitors import read_config

pytestmark = pytest.mark.timeout(120)
many = settings(max_examples=150)
TABLE = customers(12)
MODEL = pipeline(customers())
PIECES = [
    *"0123456789.,;:'\"-+()eE%$/TZ=[]{}#*_ \t\r\n\0é٣²",
    "",
    "1e999",
    "9" * 25,
    "nan",
    "\N{MINUS SIGN}",
    "\ufeff",
]


@st.composite
def mutated(draw, texts):
    text = draw(texts)
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(text)))
        text = (
            text[:at] + draw(st.sampled_from(PIECES)) + text[at + draw(st.sampled_from([0, 1, 1, 5, 400])) :]
        )
    return text


@st.composite
def saved_tables(draw):
    separator, end = draw(st.sampled_from(",;\t|")), draw(st.sampled_from(["\n", "\r\n", "\r"]))
    table = TABLE[draw(st.permutations(list(TABLE)))].rename(columns=draw(st.sampled_from([str, str.upper])))
    decimal = "." if separator == "," else draw(st.sampled_from(".,"))
    lines = table.to_csv(
        sep=separator, decimal=decimal, index=draw(st.booleans()), quoting=draw(st.integers(0, 2))
    )
    lines = lines.splitlines()
    for at in draw(st.lists(st.integers(1, len(lines)), max_size=2)):
        lines.insert(at, draw(st.sampled_from(["", separator * 4])))
    above = draw(st.sampled_from([[], ["Customers"], ["Export of 2025-01-31", ""], [f"sep={separator}"]]))
    return end.join([*above, *lines]) + draw(st.sampled_from(["", end, end * 3]))


@many
@given(saved_tables())
def test_a_table_is_found_however_it_was_saved(tmp_path_factory, text):
    assert_frame_equal(read(write(tmp_path_factory.getbasetemp(), text), MODEL).X, TABLE[FEATURES])


@many
@given(
    mutated(saved_tables()),
    st.sampled_from([MODEL, anything]),
    st.sampled_from([{}, {"header": False}, {"target": "churn"}]),
)
def test_a_damaged_table_is_read_or_refused(tmp_path_factory, text, model, options):
    with suppress(InputError):
        dataset = read(write(tmp_path_factory.getbasetemp(), text), model, **options)
        assert 0 < len(dataset.X) <= len(text.splitlines()) + text.count("\r")


def test_the_words_for_a_gap_are_those_of_pandas():
    others = ["none", "Null", "NAN", "na", "-", "?"]
    words = [*PANDAS_GAPS, *others]
    column = pd.read_csv(io.StringIO("\n".join(f"{word},1" for word in words)), header=None)[0]
    assert column.dropna().tolist() == others


@st.composite
def numerals(draw):
    cents, mark = draw(st.integers(-(10**11), 10**11)), draw(st.sampled_from(".,"))
    group = draw(st.sampled_from(["", " ", "'", {".": ",", ",": "."}[mark]]))
    digits = f"{abs(cents) / 100:_.2f}".replace(".", mark).replace("_", group)
    digits = draw(st.sampled_from(["{}", "${}", "{} €", "EUR {}"])).format(digits)
    signs = ["-{}", "({})", "\N{MINUS SIGN}{}"] if cents < 0 else ["{}", "+{}", " {} "]
    return draw(st.sampled_from(signs)).format(digits), mark, cents / 100


def numbers(words, decimal):
    return as_numbers(pd.Series(words, dtype=object), "amount", "the table", decimal)[0].tolist()


@many
@given(numerals())
def test_a_numeral_gives_its_value(numeral):
    word, mark, value = numeral
    assert numbers([word], mark) == pytest.approx([value], rel=1e-15)


@many
@given(
    st.lists(mutated(numerals().map(lambda each: each[0])), min_size=1, max_size=3),
    st.sampled_from([None, *".,"]),
)
def test_a_damaged_numeral_is_a_number_or_is_refused(words, decimal):
    with suppress(InputError):
        assert np.asarray(numbers(words, decimal)).dtype.kind in "if"


FORMS = {
    "%Y-%m-%d %H:%M:%S": None,
    "%Y-%m-%dT%H:%M:%S": None,
    "%Y/%m/%d %H:%M:%S": None,
    "%d %b %Y %H:%M:%S": None,
    "%a, %d %b %Y %H:%M:%S GMT": None,
    "%d/%m/%Y %H:%M:%S": "day-first",
    "%d.%m.%Y %H:%M:%S": "day-first",
    "%m/%d/%Y %H:%M:%S": "month-first",
    "%m/%d/%Y %I:%M:%S %p": "month-first",
}
moments = st.datetimes(datetime(1975, 1, 1), datetime(2060, 1, 1)).map(
    lambda each: each.replace(microsecond=0)
)
written = st.builds(
    datetime.strftime, moments, st.sampled_from([*FORMS, "%Y%m%d", "%Y-%m-%dT%H:%M:%S+02:00"])
)


def times(cells, order=None, zone=UTC):
    column = pd.Series(cells)
    return TimeReader("at", "the table", order, lambda: [column]).read(column, zone).tolist()


@many
@given(st.lists(moments, min_size=1, max_size=3), st.sampled_from(list(FORMS)), st.booleans())
def test_a_time_gives_its_moment_or_asks_for_the_order_of_day_and_month(found, form, told):
    try:
        read_back = times([each.strftime(form) for each in found], FORMS[form] if told else None)
    except InputError:
        assert not told and FORMS[form] and all(each.day <= 12 for each in found)
    else:
        assert read_back == [each.replace(tzinfo=UTC) for each in found]


@many
@given(
    st.lists(mutated(written) | written, min_size=1, max_size=3)
    | st.lists(st.floats() | st.floats(1e8, 1e19), min_size=1, max_size=2)
    | st.lists(st.integers(0, 2**64 - 1), min_size=1, max_size=2),
    st.sampled_from([None, "day-first"]),
    st.sampled_from([None, ZoneInfo("Europe/Paris")]),
)
@example(["9999-12-31 23:59:59", "0001-01-01"], None, ZoneInfo("America/Los_Angeles"))
@example([2.0**63], None, None)
def test_a_damaged_time_is_a_time_or_is_refused(cells, order, zone):
    with suppress(InputError):
        assert all(each is pd.NaT or isinstance(each, datetime) for each in times(cells, order, zone))


KEYS = {
    "schedule": ['"0 6 * * *"', '"90m"', '"*/5 1-4 L * MON"'],
    "zone": ['"Europe/Paris"'],
    "last": ['"day"'],
    "rows": ["100", '"all"'],
    "memory": ['"2GB"'],
    "timeout": ['"30m"'],
    "baseline": ['"rolling:5"', "7"],
    "alert": ['["env:PAGER"]'],
    "db": ['"postgresql://db/history"', '"~/history.db"'],
    "groups": ['{size = ["a", "b"]}'],
    "missing": ['["?"]'],
    "trigger": ['{models = ["models/"], data = "holdout.csv"}'],
}
VALUES = [
    '""',
    "[]",
    "{}",
    "-1",
    "1.5",
    "true",
    "[[1]]",
    "2025-01-01",
    '"\\u0000"',
    '"~nobody_here/x"',
    '"²"',
    '"a://["',
]


def configurations(values):
    lines = st.fixed_dictionaries({}, optional={key: values(key) for key in ("model", "data", *KEYS)})
    least = {"model": '"model.joblib"', "data": '"rows.csv"'}
    return lines.map(
        lambda keys: "[monitors.churn]\n" + "".join(f"{k} = {v}\n" for k, v in (least | keys).items())
    )


sound = configurations(lambda key: st.sampled_from(KEYS.get(key, ['"file"'])))


@given(sound)
def test_a_sound_configuration_gives_its_values(tmp_path_factory, text):
    monitor = read_config(write(tmp_path_factory.getbasetemp(), text, "sound.toml"))["churn"]
    assert monitor.settings.rows == (100 if "rows = 100" in text else None if '"all"' in text else 5000)
    assert monitor.zone == ("Europe/Paris" if "zone" in text else "UTC")
    assert (monitor.trigger is not None, monitor.schedule is not None) == (
        "trigger" in text,
        "schedule" in text,
    )


@many
@given(
    mutated(sound),
    st.sampled_from(["model", "data", "train", "dask", "fill", "features", *KEYS]),
    st.sampled_from(VALUES),
)
def test_a_damaged_configuration_is_read_or_refused(tmp_path_factory, text, key, value):
    odd = "[monitors.churn]\n" + "".join(
        f"{k} = {v}\n" for k, v in {"model": '"m"', "data": '"d"', key: value}.items()
    )
    for each in (text, odd):
        with suppress(InputError):
            assert read_config(write(tmp_path_factory.getbasetemp(), each, "damaged.toml"))
