import os
import pty
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensiflow.privacy import describe_error, scrub

pytestmark = pytest.mark.quick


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


def raised(function, *arguments):
    try:
        function(*arguments)
    except Exception as error:
        return error


@given(
    st.sampled_from([KeyError, ValueError, IndexError, ImportError, AttributeError, OSError]),
    st.text(),
    st.text(),
)
def test_no_text_of_an_unknown_error_is_kept(kind, before, after):
    assert "90210" not in describe_error(kind(f"{before}90210{after}"))


@pytest.mark.parametrize(
    ("error", "start"),
    [
        (
            raised(lambda rows, scale: 0, 1),
            "TypeError: <lambda>() missing 1 required positional argument: 'scale'",
        ),
        (raised(float, "O'Brien"), "ValueError: could not convert string to float at test_privacy.py:"),
        (raised(open, "O'Brien"), "FileNotFoundError: No such file or directory"),
        (raised(lambda: {}["age"]), "KeyError: 'age' at test_privacy.py:"),
        (raised(lambda: pd.Series([1]).loc["O'Brien"]), "KeyError at test_privacy.py:"),
    ],
)
def test_an_error_is_told_by_its_type_its_place_in_the_users_code_and_what_is_known_to_be_harmless(
    error, start
):
    description = describe_error(error, ["age"])
    assert description.startswith(start) and "Brien" not in description


@pytest.mark.parametrize("terminal", [False, True])
def test_the_whole_text_is_shown_at_a_terminal_only(terminal):
    code = "import sensiflow; sensiflow.measure(lambda X: {}[X[0, 0]], [[90000 + 210]] * 30)"
    screen, end = pty.openpty() if terminal else os.pipe()
    subprocess.run([sys.executable, "-c", code], stderr=end, check=False)
    os.close(end)
    with os.fdopen(screen, "rb", buffering=0) as shown:
        text = shown.read(100_000)
    assert b"KeyError at <string>:1" in text
    assert (b"90210" in text) is terminal
