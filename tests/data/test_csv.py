import csv
import unicodedata

import numpy as np
import pandas as pd
import pytest
from data.samples import FEATURES, anything, customers, pipeline, read, said, write
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from sensiflow import InputError, limits

pytestmark = pytest.mark.quick

TABLE = customers()
CLEAN = TABLE.to_csv(index=False)
HEADER, *LINES = CLEAN.splitlines()
MODEL = pipeline(TABLE)


def lines(*rows):
    return "\n".join(rows) + "\n"


def with_income(write_number, **options):
    return TABLE.assign(income=TABLE.income.map(write_number)).to_csv(index=False, **options)


LAYOUTS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "semicolons": TABLE.to_csv(index=False, sep=";"),
    "decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=","),
    "tabs": TABLE.to_csv(index=False, sep="\t"),
    "bars": TABLE.to_csv(index=False, sep="|"),
    "spaces": TABLE.to_csv(index=False, sep=" "),
    "all quoted": TABLE.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "space after separator": CLEAN.replace(",", ", "),
    "sep line": "sep=;\n" + TABLE.to_csv(index=False, sep=";"),
    "title": "Customers by age, city and income\n\n" + CLEAN,
    "padded title": "Customers,,,,\n,,,,\n" + CLEAN,
    "export details": "Exported,2025-01-31\nBy,someone\n" + CLEAN,
    "group names": "who,,where,,\n" + CLEAN,
    "units row": lines(HEADER, "years,EUR,,,", *LINES),
    "units row of dashes": lines(HEADER, "-,-,,,", *LINES),
    "saved index": TABLE.to_csv(),
    "row names of R": TABLE.to_csv(index_label=False),
    "empty rows": lines(HEADER, "", *LINES[:3], ",,,,", "   ", *LINES[3:], ",,,,", ""),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in the rows": lines(HEADER, *(f"{line}," for line in LINES)),
    "totals": CLEAN + "Total,1234.5,,,\n",
    "code fence": f"```csv\n{CLEAN}```\n",
}
SPELLINGS = {
    "capitals": lines(HEADER.upper(), *LINES),
    "spaces after names": lines(HEADER.replace(",", " ,"), *LINES),
    "reversed columns": TABLE.iloc[:, ::-1].to_csv(index=False),
    "extra column": TABLE.assign(comment='a "long",\nremark').to_csv(index=False),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "spaces around values": CLEAN.replace("Paris", " Paris ", 3),
    "case of values": CLEAN.replace("Paris", "PARIS").replace("left", "Left").replace("True", "TRUE"),
    "thousands commas": with_income("{:,.2f}".format),
    "thousands points": with_income(lambda x: f"{x:,.2f}".translate(str.maketrans(",.", ".,")), sep=";"),
    "thousands spaces": with_income(lambda x: f"{x:,.2f}".translate(str.maketrans(",.", "\xa0,")), sep=";"),
    "brackets": with_income(lambda x: f"({-x})" if x < 0 else x),
    "trailing minus": with_income(lambda x: f"{-x}-" if x < 0 else x),
    "typographic minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "currency": with_income("${:,.2f}".format),
    "unit": with_income("{} EUR".format),
}


@pytest.mark.parametrize("form", LAYOUTS | SPELLINGS)
def test_each_form_of_a_file_gives_the_clean_table(tmp_path, form):
    dataset = read(write(tmp_path, (LAYOUTS | SPELLINGS)[form]), MODEL, target="churn")
    assert_frame_equal(dataset.X, TABLE[FEATURES])
    assert dataset.y.tolist() == TABLE.churn.tolist()


@pytest.mark.parametrize("form", LAYOUTS)
def test_the_table_is_found_with_no_help_from_the_model(tmp_path, form):
    assert_frame_equal(read(write(tmp_path, LAYOUTS[form])).X, TABLE)


def test_a_clean_file_needs_no_note(tmp_path):
    assert read(write(tmp_path, CLEAN), MODEL, target="churn").notes == ()


@pytest.mark.parametrize("suffix", ["csv.gz", "csv.bz2", "csv.xz", "zip", "CSV"])
def test_compressed_files_are_read(tmp_path, suffix):
    TABLE.to_csv(tmp_path / f"[new] table.{suffix}", index=False)
    assert_frame_equal(read(tmp_path / f"[new] table.{suffix}").X, TABLE)


CELLS = [
    st.integers(-(10**6), 10**6),
    st.floats(allow_infinity=False, width=32),
    st.booleans(),
    st.text('ab ,;"\né', min_size=1, max_size=5).map(lambda text: f"w{text}"),
]


@given(st.data(), st.integers(1, 12), st.sampled_from(["\n", "\r\n"]))
def test_any_table_that_pandas_wrote_is_read_as_pandas_reads_it(tmp_path_factory, data, rows, ending):
    kinds = data.draw(st.lists(st.sampled_from(CELLS), min_size=1, max_size=4))
    columns = {
        f"c{at}": data.draw(st.lists(kind | st.none(), min_size=rows, max_size=rows))
        for at, kind in enumerate(kinds)
    }
    text = (
        pd.DataFrame(columns, dtype=object).assign(n=range(rows)).to_csv(index=False, lineterminator=ending)
    )
    file = write(tmp_path_factory.mktemp("any"), text)
    assert_frame_equal(read(file).X, pd.read_csv(file))


def test_a_word_that_pandas_calls_missing_stays_if_the_model_knows_it(tmp_path):
    table = TABLE.replace({"city": {"Paris": "None", "Köln": "NA"}})
    file = write(tmp_path, table.to_csv(index=False))
    assert read(file, pipeline(table)).X.city.tolist() == table.city.tolist()
    assert_frame_equal(read(file, pipeline(pd.read_csv(file))).X, pd.read_csv(file)[FEATURES])


def test_codes_keep_their_leading_zeros_if_the_model_knows_them_as_text(tmp_path):
    table = TABLE.replace({"city": {"Paris": "007", "Köln": "050", "New York": "100"}})
    assert (
        read(write(tmp_path, table.to_csv(index=False)), pipeline(table)).X.city.tolist()
        == table.city.tolist()
    )


@pytest.mark.parametrize("cell", [" ", "?", "n/a", "#DIV/0!"])
def test_a_blank_or_a_marker_among_numbers_is_missing(tmp_path, cell):
    dataset = read(write(tmp_path, with_income(lambda x: cell if x == TABLE.income[4] else x)), MODEL)
    np.testing.assert_array_equal(dataset.X.income, TABLE.income.mask(TABLE.index == 4))


def test_text_among_numbers_is_refused_by_its_row_and_without_its_value(tmp_path):
    file = write(tmp_path, with_income(lambda x: "private" if x == TABLE.income[4] else x))
    with pytest.raises(InputError, match=r"'income'.*row 5 .*--missing") as caught:
        read(file, MODEL)
    assert "private" not in str(caught.value)
    assert read(file, MODEL, missing=["private"]).X.income.isna().sum() == 1


@pytest.mark.parametrize("cells", [("12%", "3%"), ("5k", "7k"), ("5 kg", "7 lb")])
def test_numbers_whose_size_is_unclear_are_refused(tmp_path, cells):
    with pytest.raises(InputError, match="unit or scale"):
        read(write(tmp_path, with_income(lambda x: cells[x > 0])), MODEL)


def test_a_mark_that_may_be_decimal_or_thousands_needs_an_option(tmp_path):
    model = LinearRegression().fit(pd.DataFrame({"a": [1, 2], "b": [3, 5]}), [1, 2])
    file = write(tmp_path, "a;b\n1,234;1\n2,500;2\n")
    with pytest.raises(InputError, match="--decimal"):
        read(file, model)
    assert read(file, model, decimal=",").X.a.tolist() == [1.234, 2.5]
    assert read(file, model, decimal=".").X.a.tolist() == [1234, 2500]


def test_decimal_commas_that_begin_far_down_are_read(tmp_path):
    model = LinearRegression().fit(pd.DataFrame({"a": [1, 2], "b": [3, 5]}), [1, 2])
    assert read(write(tmp_path, "a;b\n" + "1;2\n" * 200 + "2,5;3\n1,250;3\n"), model).X.a.tolist()[-3:] == [
        1,
        2.5,
        1.25,
    ]


def test_a_file_with_no_header_needs_an_option(tmp_path):
    file = write(tmp_path, lines(*LINES))
    with pytest.raises(InputError, match=r"no header.*--no-header.*--columns"):
        read(file, MODEL, target="churn")
    for options in ({"header": False, "target": "-1"}, {"columns": HEADER, "target": "churn"}):
        dataset = read(file, MODEL, **options)
        assert_frame_equal(dataset.X, TABLE[FEATURES])
        assert dataset.y.tolist() == TABLE.churn.tolist()


def test_with_no_header_a_column_too_many_is_not_guessed_at(tmp_path):
    with pytest.raises(InputError, match=r"5 columns.*takes 4.*--target.*--drop"):
        read(write(tmp_path, lines(*LINES)), MODEL, header=False)


def test_a_model_trained_on_an_array_gets_an_array_under_the_files_names(tmp_path):
    X = TABLE[["age", "income"]].to_numpy()
    dataset = read(
        write(tmp_path, TABLE.to_csv()), LinearRegression().fit(X, TABLE.age), drop="city,member,churn"
    )
    np.testing.assert_array_equal(dataset.X, X)
    assert dataset.names == ("age", "income")


def test_labels_may_lie_in_a_file_of_their_own(tmp_path):
    file = write(tmp_path, TABLE[FEATURES].to_csv(index=False))
    labels = write(tmp_path, TABLE.churn.to_csv(index=False), "labels.txt")
    assert read(file, MODEL, labels=str(labels)).y.tolist() == TABLE.churn.tolist()
    with pytest.raises(InputError, match=r"59 labels.*60 rows"):
        read(file, MODEL, labels=str(write(tmp_path, lines(*TABLE.churn[1:]), "labels.txt")))


def test_another_encoding_is_named_not_guessed(tmp_path):
    for encoding in ("cp1252", "utf-16"):
        file = write(tmp_path, CLEAN, encoding=encoding)
        with pytest.raises(InputError, match="--encoding"):
            read(file, MODEL)
        assert_frame_equal(read(file, MODEL, encoding=encoding).X, TABLE[FEATURES])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (HEADER + "\n", "no rows"),
        (CLEAN.replace("income", "Income_eur", 1), "no column 'income'.*Closest: 'Income_eur'"),
        (TABLE[["age", *FEATURES]].to_csv(index=False), "duplicate column names"),
        (lines(HEADER, *LINES[:9], "30,1,234.5,Paris,True,left", *LINES[9:]), "row 10 .*more than"),
        (lines(HEADER, *LINES * 3, "30,1,2,3,4,Paris,True,left"), "row 181 .*more than"),
        (lines(HEADER, *LINES, '30,1,"Paris,True,left'), "quote is never closed"),
        (CLEAN.replace("Paris", "x" * (limits.CELL_CHARACTERS + 1), 1), "limit of 1,000,000 characters"),
        (",".join(["age"] * (limits.COLUMNS + 1)), "limit of 100,000 columns"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(write(tmp_path, text), MODEL)


def test_a_truncated_archive_is_refused(tmp_path):
    file = tmp_path / "table.csv.gz"
    customers(5000).to_csv(file, index=False)
    file.write_bytes(file.read_bytes()[:-200])
    with pytest.raises(InputError, match="cannot be read"):
        read(file, MODEL)


def test_a_missing_file_names_its_neighbour(tmp_path):
    write(tmp_path, CLEAN)
    with pytest.raises(InputError, match=r"no file .*Closest: 'table\.csv'"):
        read(tmp_path / "tabel.csv")


def test_a_column_of_unknown_categories_is_refused_but_a_stuck_or_empty_one_is_measured(tmp_path):
    recoded = write(tmp_path, TABLE.assign(city=TABLE.city.str[0]).to_csv(index=False))
    with pytest.raises(InputError, match=r"never seen any.*'city'.*--new-categories"):
        read(recoded, MODEL)
    assert said(read(recoded, MODEL, new_categories=True), "in 60 of 60 rows")
    assert said(
        read(write(tmp_path, TABLE.assign(city="unset").to_csv(index=False)), MODEL), "in 60 of 60 rows"
    )
    assert said(
        read(write(tmp_path, TABLE.assign(city=None).to_csv(index=False)), MODEL), "missing in 60 of 60"
    )


def test_text_becomes_dates_only_for_a_model_that_fails_on_the_text(tmp_path):
    file = write(tmp_path, "day,n\n31/01/2025,1\n01/02/2025,2\n")
    assert read(file, anything).X.day.tolist() == ["31/01/2025", "01/02/2025"]
    assert read(file, lambda X: X.day.dt.month).X.day.dt.month.tolist() == [1, 2]
    with pytest.raises(InputError, match="--date-order"):
        read(write(tmp_path, "day,n\n03/01/2025,1\n01/02/2025,2\n"), lambda X: X.day.dt.month)


def test_a_workbook_is_read_from_the_sheet_with_the_models_columns(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Read me": ["first"]}).to_excel(book, sheet_name="Cover")
        pd.DataFrame(["Customers"]).to_excel(book, sheet_name="Rows", header=False, index=False)
        TABLE.reindex([*range(9), -1, *range(9, 60)]).to_excel(
            book, sheet_name="Rows", startrow=2, startcol=1, index=False
        )
    dataset = read(tmp_path / "book.xlsx", MODEL, target="churn")
    assert_frame_equal(dataset.X.astype({"member": bool}), TABLE[FEATURES])
    assert dataset.y.tolist() == TABLE.churn.tolist()
    with pytest.raises(InputError, match="no sheet 'Row'"):
        read(tmp_path / "book.xlsx", MODEL, sheet="Row")


def test_a_mark_that_the_models_imputer_expects_reaches_it(tmp_path):
    X = TABLE[["city"]].replace("Köln", "?")
    steps = SimpleImputer(missing_values="?", strategy="most_frequent"), OneHotEncoder(), LinearRegression()
    dataset = read(write(tmp_path, X.to_csv()), make_pipeline(*steps).fit(X, TABLE.age))
    assert_frame_equal(dataset.X, X)


def test_one_column_of_sentences_is_not_split_at_its_spaces(tmp_path):
    assert read(write(tmp_path, "review\n" + "very good\n" * 20)).X.review.tolist() == ["very good"] * 20
