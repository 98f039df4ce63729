"""scikit-survival."""

from typing import Any

from sensiflow.models.library import Library
from sensiflow.models.objective import Objective


class ScikitSurvival(Library):
    title, packages = "scikit-survival", ("sksurv",)

    def objective(self, model: Any) -> Objective:
        return Objective("survival", predicts_time=not getattr(model, "_predict_risk_score", True))


LIBRARY = ScikitSurvival()
