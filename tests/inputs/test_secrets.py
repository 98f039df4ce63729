import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensiflow.inputs.secrets import describe_error, scrub


@given(st.text("abc123@:/#?%!&=", max_size=8))
def test_no_password_stays_in_a_url(middle):
    text = scrub(f"cannot reach postgresql://ann:X{middle}X@db:5432/shop today")
    assert text == "cannot reach postgresql://ann:***@db:5432/shop today"


@pytest.mark.parametrize(
    "text",
    [
        "https://SECRET@host/file.csv",
        "https://host/file.csv?X-Amz-Signature=SECRET&part=1",
        "postgresql://host/db?sslmode=require&password=SECRET",
        "postgresql://ann@corp:SECRET@host/db",
        "postgresql://ann:12/SECRET@host/db",
        "host=db password='SECRET word'",
        "mssql:///?odbc_connect=UID%3Dann%3BPWD%3DSECRET",
    ],
)
def test_tokens_and_parameters_are_scrubbed(text):
    assert "SECRET" not in scrub(text)


@pytest.mark.parametrize(
    "text", ["http://localhost:4200/api/@me", "models:/churn@champion", "s3://bucket/a=1/b.csv"]
)
def test_an_address_without_secrets_stays(text):
    assert scrub(text) == text


@pytest.mark.parametrize(
    "message",
    [
        "could not convert string to float: 'O'Brien'",
        "Found unknown categories [np.str_('Brien'), 4] in column 0",
        "duplicate key\nDETAIL: Key (name)=(Brien) exists",
        "no account for Brien@example.org",
    ],
)
def test_values_in_an_error_are_hidden(message):
    assert "Brien" not in describe_error(ValueError(message))


def test_given_the_rows_unquoted_cells_are_hidden_and_column_names_stay():
    rows = pd.DataFrame({"name": ["Ann Lee"], "age": [3]})
    assert (
        describe_error(ValueError("bad 'age' of Ann Lee, sorry"), rows)
        == "ValueError: bad 'age' of ..., sorry"
    )
