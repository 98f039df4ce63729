"""The terminal, the report and the dashboard tell one story of a history."""

import html
import json
import re
from datetime import timedelta
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from made_results import USUAL, day, made
from report.cases import CALM_WEEK, ODD_SEGMENT, daily, outage, seasons
from sqlalchemy import select, update

from sensiflow import History
from sensiflow.monitoring.monitor import Monitor
from sensiflow.report.dashboard import create_app
from sensiflow.store import schema
from sensiflow.store.runs import Origin

pytestmark = pytest.mark.quick

SHIFTED = USUAL | {"income": 42.0}


def words(page):
    page = re.sub(r"<(script|style)\b.*?</\1>", "", page, flags=re.DOTALL)
    page = re.sub(r"</?(a|bdi)\b[^>]*>", "", page)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def trend(page, feature):
    """The rows of a feature's chart: its line's points by position, its loose marks, and its shaded stretches."""
    found = re.search(f'aria-label="The share of {feature} by run"><script[^>]*>(.*?)</script>', page)
    rows = json.loads(found[1])
    line = {row["at"]: round(row["value"]) for row in rows if row.get("line") is not None}
    marks = [row["mark"] for row in rows if "at" in row and row["line"] is None]
    return line, marks, [(row["from"] + 0.5, row["to"] - 0.5) for row in rows if "from" in row]


class Story:
    def __init__(self, run):
        self.run, self.history = run, History()
        self.monitor = Monitor(self.history, "churn")
        self.client = TestClient(create_app(self.history), base_url="http://localhost:8050")

    def audit(self, number, *stuck, weights=USUAL, **options):
        """Of a day's window, or with None of no window."""
        result = made(weights, stuck=stuck, data=f"day {number} {stuck}", **options)
        self.monitor.record(result, Origin(window=None if number is None else day(number), version="1"))

    def gate(self, *stuck):
        candidate = made(stuck=stuck, model="model-2", data="holdout")
        check = self.monitor.judge(candidate, made(SHIFTED, data="holdout"))
        return self.monitor.record_gate(candidate, check, Origin(version="2")).run.verdict

    def terminal(self, more=""):
        return " ".join(self.run(f"history churn {more}").out.split())

    def report(self, more=""):
        assert self.run(f"report churn --out r.html {more}").status == 0
        return Path("r.html").read_text()

    def page(self, address="monitor?name=churn"):
        answer = self.client.get(f"/{address}")
        assert answer.status_code == 200
        return answer.text

    def feature(self, name):
        return self.page(f"feature?monitor=churn&name={name}")


@pytest.fixture
def story(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    return Story(run)


def test_an_audit_without_a_window_does_not_date_or_hide_a_later_episode(story):
    story.audit(0), story.audit(None), story.audit(1, "age"), story.audit(2, "age")

    assert "age: drifting since 2026-01-02 00:00 UTC (run 3)" in story.terminal()
    assert re.search(r"age \S+ 25\.0% 0%", story.terminal())
    for page in (story.report(), story.page(), story.feature("age")):
        assert "Since 2026-01-02 00:00 UTC (run 3), in 2 runs" in words(page)
        assert trend(page, "age") == ({0: 25, 1: 25, 2: 0, 3: 0}, [], [(2, 3)])
    assert "A share of 0% in run 4" in words(story.feature("age"))
    assert story.history.episodes("churn")["started"].tolist() == [day(1).start]


def test_an_episode_that_a_window_ends_does_not_end_before_it_began(story):
    story.audit(0), story.audit(None, "age"), story.audit(1)

    episode = story.history.episodes("churn").iloc[0]
    assert timedelta() <= episode["ended"] - episode["started"] < timedelta(minutes=1)


def test_an_accepted_retrain_is_no_recovery(story):
    story.audit(0), story.audit(1, "age")
    assert story.gate() == "accepted"
    story.audit(2, "age")

    assert re.search(r"age \S+ 25\.0% 0%", story.terminal())
    for page in (story.report(), story.page(), story.feature("age")):
        assert trend(page, "age") == ({0: 25, 1: 0, 3: 0}, ["accepted"], [(1, 3)])
    for text in (story.terminal(), words(story.report()), words(story.page())):
        assert "accepted version 2 in run 3. No audit has seen it in service yet" in text

    story.audit(3, model="model-2")
    assert "No audit has seen it" not in story.terminal() + story.page()


@pytest.mark.parametrize("drifting", [False, True])
def test_a_stopped_candidate_is_not_the_model_in_service(story, drifting):
    story.audit(0), story.audit(1, *["age"] * drifting)
    assert story.gate("income") == "stopped"

    state = "drifted" if drifting else "ok"
    assert story.terminal().startswith(f"churn: {state}.")
    assert f'monitor_state{{monitor="churn",state="{state}"}} 1.0' in story.page("metrics")
    assert 'candidate_refused{monitor="churn"} 1.0' in story.page("metrics")
    assert "Audit, run 2" in words(story.report())
    assert "in service: version 1" in words(story.page())
    assert "Every feature As of run 2" in words(story.page())
    for text in (story.terminal(), words(story.report()), words(story.page()), words(story.page(""))):
        assert "The gate stopped version 2 in run 3" in text
    for page in (story.report(), story.page(), story.report("--run 3")):
        assert ("Drift in 'age'" in words(page)) == drifting
    assert "in run 2, against 40.0% in run 1" in words(story.feature("income"))
    assert "This feature has drifted" not in story.feature("income")


def test_each_feature_of_an_episode_has_its_own_dates_and_state(story):
    story.audit(0), story.audit(1, "income", "age"), story.audit(2, "income", "age", "tenure")
    story.audit(3, "tenure")

    assert "Drift in 'tenure'." in story.terminal()
    assert "tenure: drifting since 2026-01-03 00:00 UTC (run 3)" in story.terminal()
    assert (
        "age: drifted from 2026-01-02 00:00 UTC (run 2) to 2026-01-04 00:00 UTC, then mended"
        in story.terminal()
    )
    for page in (story.report(), story.page()):
        assert "age: mended. From 2026-01-02 00:00 UTC (run 2) to 2026-01-04 00:00 UTC" in words(page)
        assert "tenure: Since 2026-01-03 00:00 UTC (run 3)" in words(page)
        assert (trend(page, "age")[2], trend(page, "tenure")[2]) == ([(1, 2)], [(2, 3)])
        assert re.search('aria-label="The share of (.*?) by run"', page)[1] == "tenure"
    assert "drifted, and that has ended" in story.feature("age")
    assert "This feature has drifted" in story.feature("tenure")
    assert 'feature_drifted{feature="age",monitor="churn"} 0.0' in story.page("metrics")


def test_an_episode_that_a_new_baseline_closes_is_no_recovery(story):
    story.audit(0), story.audit(1, "age"), story.audit(2, "age")
    story.run("baseline churn 3")

    for text in (story.terminal(), *map(words, (story.report(), story.page(), story.feature("age")))):
        assert "accepted as the new normal" in text and "mended" not in text and "has ended" not in text
    for page in (story.report(), story.page("run?id=3")):
        assert "checked against run 1. The baseline is now run 3." in words(page)
    assert "against 25.0% in run 1. The baseline is now run 3." in words(story.feature("age"))
    assert "Run 1 (earlier baseline)" in words(story.feature("age"))


def test_a_rolling_baseline_is_named_beside_its_figures(story):
    story.audit(0)
    story.run("baseline churn rolling:2")
    story.audit(1, weights=SHIFTED), story.audit(2, weights=SHIFTED), story.audit(3, "age")

    mean = "mean of 2 runs from 2 to 3"
    assert f"The {mean} This run" in story.terminal("--run 4")
    for page in (story.report(), story.page("run?id=4")):
        assert f"checked against the {mean}" in words(page)
    assert f"against 41.2% in the {mean}" in words(story.feature("income"))


def test_a_gates_table_says_whose_rows_and_model_each_figure_is_of(story):
    story.audit(0)
    story.gate("income")

    for text in (story.terminal("--run 2"), words(story.report("--run 2")), words(story.page("run?id=2"))):
        assert "In service, run 1 In service, these rows Candidate" in text
        assert "40.0% 41.2% 0%" in text


def test_a_replaced_run_is_marked(story):
    story.audit(0), story.audit(1, "age"), story.audit(1)

    for text in (story.terminal("--run 2"), words(story.report("--run 2")), words(story.page("run?id=2"))):
        assert "no longer counts: its window was measured again in run 3" in text


def test_a_feature_page_shows_what_broke_after_it_is_mended(story):
    story.audit(0), story.audit(1, "age"), story.audit(2)

    assert "Run 1 (baseline) Run 2 (drifted) Run 3 (latest)" in words(story.feature("age"))
    assert "Distinct values 500 1 500" in words(story.feature("age"))


def test_an_incomparable_run_is_not_charted_as_a_change(story):
    story.audit(0), story.audit(1), story.audit(2, "age", perturbation="uniform")

    assert re.search(r"age \S\S 25\.0% 25\.0%", story.terminal())
    assert "feature_share_percent{" not in story.page("metrics")
    for page in (story.report(), story.page(), story.feature("age")):
        assert trend(page, "age") == ({0: 25, 1: 25}, [], [])

    story.run("baseline churn 3")
    story.audit(3, "age", perturbation="uniform")
    assert re.search(r"age \S\S 0% 0%", story.terminal())
    assert re.findall(r'"line": ?(\d)', story.feature("age"))[:4] == ["0", "0", "1", "1"]


def test_a_shift_is_told_calmly_beside_the_baseline_and_the_season(story):
    seasons(story.history, "churn")
    run, monitor = story.page("run?id=3"), story.page()

    for text in (story.terminal(), story.terminal("--run 3"), *map(words, (story.report(), run, monitor))):
        assert "The model leans differently on 'income'" in text
        assert "A year before" in text and "income 40.0% 39.0% 20.0% -20.0 -19.0" in text
        assert "Drift in" not in text
    assert 'class="verdict plain"' in run and 'class="verdict plain"' in monitor
    assert "income shifted 40.0% 39.0% 20.0% -20.0 -19.0" in words(run)
    drift = story.run("history churn --run 3 --json").json["drift"]
    assert drift == story.client.get("/api/run?id=3").json()["drift"]
    assert drift["shifted"] == ["income", "tenure"]
    assert (drift["drifted"], drift["features"], drift["impact"], drift["faults"]) == (False, [], [], [])


def test_two_runs_side_by_side_say_that_they_shifted(story):
    daily(story.history, "churn", ".s")
    for text in (story.terminal("--compare 1 2"), words(story.page("compare?before=1&after=2"))):
        assert "shifted" in text.lower() and "The model leans differently on '" in text


def test_a_shift_that_has_ended_is_still_shown(story):
    daily(story.history, "churn", f"{CALM_WEEK}ss.")
    for text in (story.terminal(), words(story.page()), words(story.report())):
        assert re.search(r"The latest shift \w+ 2026-01-08 00:00 UTC \(run 8\).*last seen in run 9", text)
        assert "income 40.0% 20.0% -20.0" in text


def test_a_drift_without_a_feature_has_a_headline_and_its_dates(story):
    daily(story.history, "churn", ".....r")
    for text in (story.terminal(), story.terminal("--run 6"), words(story.page()), words(story.report())):
        assert "Drift in the run as a whole" in text and "Only 200 rows came" in text
        assert "Estimated impact" not in text
    assert "The run as a whole: drifting since 2026-01-06" in story.terminal()
    assert "still lasts 1 run The run as a whole" in words(story.page())


def test_a_fault_shows_its_impact(story):
    impact = outage("home/history.db", "churn").drift.impact.loc["fee"]
    row = f"fee {impact['rows']:.1%} {impact['prediction_shift']:.3g}"
    for text in (story.terminal("--run 4"), words(story.page("run?id=4"))):
        assert re.search(f"{re.escape(row)}[ .%0-9]* shop = {re.escape(ODD_SEGMENT)}", text)
    document = story.run("history churn --run 4 --json").json
    assert document["drift"] == story.client.get("/api/run?id=4").json()["drift"]
    assert "profile" not in document


def test_a_verdict_of_the_first_release_is_shown_without_what_it_lacks(story):
    daily(story.history, "churn", ".x")
    own = schema.verdicts.c.run_id == 2
    with story.history.database.writing() as connection:
        document = connection.scalar(select(schema.verdicts.c.document).where(own))
        del (
            document["faults"],
            document["shifted"],
            document["season"],
            document["table"]["columns"]["shifted"],
        )
        connection.execute(update(schema.verdicts).where(own).values(document=document))

    for text in (story.terminal("--run 2"), words(story.page("run?id=2"))):
        assert "Drift in 'age'" in text and "Estimated impact" not in text
    assert story.run("history churn --run 2 --json").json["drift"]["impact"] == []
