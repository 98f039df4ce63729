from flows.harness import FEATURES, customers, trained

import sensiflow


def test_labels_given_beside_the_table_keep_their_own_name_or_none(tmp_path):
    table, options = customers(100), {"name": "churn", "db": str(tmp_path / "history.db"), "repeats": 2}
    for y, name in [(table["left"], "left"), (table["left"].to_numpy(), None)]:
        curves = sensiflow.audit(trained(), table[FEATURES], y, **options).result.curves
        assert {curve.target for curve in curves.values()} == {name}
