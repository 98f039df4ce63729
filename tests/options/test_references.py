import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensiflow import InputError
from sensiflow.options.references import alert_urls, resolve
from sensiflow.tasks.events import slug

pytestmark = pytest.mark.quick


def test_a_variable_may_hold_several_alert_urls(monkeypatch):
    monkeypatch.setenv("ON_CALL", "json://a json://b\n")
    assert alert_urls(["ON_CALL", "json://c", "env:ON_CALL"]) == [f"json://{each}" for each in "abcab"]


def test_an_unset_variable_does_not_fall_back_to_the_default_history(monkeypatch):
    monkeypatch.setenv("HISTORY_URL", " ")
    with pytest.raises(InputError, match="HISTORY_URL is not set, or is empty"):
        resolve("env:HISTORY_URL")


@given(st.text(min_size=1), st.text(min_size=1))
def test_each_monitor_has_its_own_key_that_prefect_takes(one, other):
    assert re.fullmatch(r"[a-z0-9-]+", slug(one))
    assert (slug(one) == slug(other)) == (one == other)
