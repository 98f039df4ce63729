import sys

import numpy as np
import pandas as pd
import pytest

from sensiflow import measure
from sensiflow.models import libraries
from sensiflow.models.loading import load_model

pytestmark = pytest.mark.quick

WHOLE_LIBRARY = """
from sensiflow.models.adapters import Adapter
from sensiflow.models.library import Library, header_of

Rule = type("Rule", (), {"__module__": "rules"})


class Scoring(Adapter):
    def predict(self, X):
        return X.to_numpy()[:, 0]


class Rules(Library):
    title, packages = "Rules", ("rules",)

    def loader(self, content, location):
        return (lambda content: Rule()) if content.startswith(b"RULE") else None

    def header(self, model):
        return header_of(["fee", "age"])

    def adapt(self, model):
        return Scoring(model, self.header(model))


LIBRARY = Rules()
"""


def test_one_file_adds_a_library(tmp_path, monkeypatch, request):
    (tmp_path / "rules.py").write_text(WHOLE_LIBRARY)
    (tmp_path / "model.bin").write_text("RULE")
    monkeypatch.setattr(libraries, "__path__", [*libraries.__path__, str(tmp_path)])
    libraries.by_package.cache_clear()
    request.addfinalizer(libraries.by_package.cache_clear)
    request.addfinalizer(lambda: sys.modules.pop(f"{libraries.__name__}.rules"))
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)), columns=["age", "spare", "fee"])

    shares = measure(load_model(tmp_path / "model.bin").model, X).table["share"]

    assert shares.to_dict() == {"fee": 100, "age": 0}
