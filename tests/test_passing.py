import pickle
import traceback

import pandas as pd
import pytest

import sensiflow
from sensiflow import InputError
from sensiflow.errors import RunError
from sensiflow.passing import Unreachable, may_pass
from sensiflow.privacy import fit_to_log
from sensiflow.store.database import StoreError

pytestmark = pytest.mark.quick

CELL = "marked-cell"


def test_only_what_may_pass_is_retried():
    assert all(map(may_pass, [StoreError(), Unreachable(), RunError()]))
    assert not may_pass(InputError())


@pytest.mark.parametrize(("error", "passing"), [(ConnectionResetError, True), (ZeroDivisionError, False)])
def test_a_model_behind_a_network_gets_another_try_and_a_broken_one_does_not(error, passing):
    def model(X):
        try:
            raise error
        except error as cause:
            raise RuntimeError("A client library's own error.") from cause

    with pytest.raises(InputError) as caught:
        sensiflow.measure(model, pd.DataFrame({"a": range(50)}))
    assert may_pass(caught.value) is passing


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_logged_error_has_its_place_and_none_of_its_causes_cells(wrapped):
    import distributed  # noqa: F401  With it, an error's pickle holds its causes.

    def parse():
        try:
            float(CELL)
        except ValueError as error:
            if wrapped:
                raise InputError("A cell is not a number.") from error
            raise

    with pytest.raises(InputError if wrapped else RunError) as caught, fit_to_log():
        parse()

    logged = "".join(traceback.format_exception(caught.value))
    assert "in parse" in logged
    assert CELL not in logged and CELL.encode() not in pickle.dumps(caught.value)
