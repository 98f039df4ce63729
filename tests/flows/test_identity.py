"""A run is its model, rows, labels, weights, units and settings. Nothing stale stands in for another."""

import joblib
import pytest
from flows.harness import FEATURES, QUICK, customers, trained

from sensiflow import History, InputError
from sensiflow.flows import audit, gate

pytestmark = pytest.mark.usefixtures("prefect")
MODEL, X, LABELS = trained(), customers()[FEATURES], customers()["left"]
JANUARY = {"name": "churn", "start": "2025-01-01", "end": "2025-02-01", **QUICK}


@pytest.mark.parametrize(
    "corrected",
    [{"y": 1 - LABELS}, {"sample_weight": 1 + LABELS}, {"unit": X.index // 5}, {"train": (X, LABELS)}],
)
def test_a_window_that_is_audited_again_with_a_correction_is_replaced(corrected):
    first, same = (audit(MODEL, X, LABELS, **JANUARY) for _ in range(2))
    again = audit(MODEL, X, **{"y": LABELS} | corrected, **JANUARY)

    assert (same.new, again.new) == (False, True)
    assert History().run(first.run_id).replaced_by == again.run_id
    assert History().runs("churn")["score"].tolist() == [again.result.scores.score]


def test_a_function_whose_side_file_has_changed_is_another_run(tmp_path):
    weights = tmp_path / "weights.joblib"

    def model(X):
        return X @ joblib.load(weights)

    runs = []
    for each in ([1, 0, 0, 0], [1, 0, 0, 0], [2, 0.1, 0, 0]):
        joblib.dump(each, weights)
        runs.append(audit(model, X, **JANUARY))
    assert [done.new for done in runs] == [True, False, True]


def test_a_gates_key_gives_back_its_verdict_only_for_the_same_model():
    audit(MODEL, X, LABELS, name="churn", **QUICK)
    options = {"name": "churn", "key": "job 7", **QUICK}
    first, again, other = (
        gate(model, X, LABELS, **options)
        for model in (trained(1), trained(1), trained(1, scrambled="tenure"))
    )
    assert (first.accepted, again.run_id, again.new, other.accepted) == (True, first.run_id, False, False)


def test_labels_in_another_order_are_refused_beside_a_dated_table_too():
    with pytest.raises(InputError, match="index of X in another order"):
        audit(MODEL, X.assign(day="2025-01-10"), LABELS.sample(frac=1, random_state=0), time="day", **JANUARY)
