from flows.harness import customers, dated, saved


def test_a_backfill_and_the_history_give_a_window_the_same_time(run):
    saved("dated.csv", dated([1]))
    quick = "--name churn --target left --time day --zone Europe/Paris --no-prefect --no-curves"
    for text in (run(f"backfill model.joblib dated.csv {quick}").out, run("history churn").out):
        assert "Time (UTC)" in text and "2024-12-31 23:00" in text


def test_a_comparison_gives_both_scores_and_no_verdict_on_a_few_rows(run):
    (
        saved("few.csv", customers(12)),
        saved("swapped.csv", customers().assign(left=lambda rows: 1 - rows["left"])),
    )
    for name, table in [("churn", "test"), ("churn", "few"), ("weak", "swapped")]:
        run(f"audit model.joblib {table}.csv --name {name} --target left --no-prefect --no-curves")
    assert "Too few rows for a verdict" in run("history churn --compare 1 2").out
    assert "Score (brier)" in run("history churn --compare 1 1").out
    assert "guess" in run("history").out and "guess" in run("history weak").out
