"""Living with a monitor, through the commands. After each, all that shows the monitor must agree."""

import html
import io
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient
from flows.harness import customers, saved
from monitoring.webhook import listening
from prometheus_client.parser import text_string_to_metric_families
from store.backends import postgres, url  # noqa: F401

from sensiflow import History
from sensiflow.report.dashboard import create_app


@pytest.fixture
def audit(run, monkeypatch):
    monkeypatch.setenv("SENSIFLOW_USER", "on-call")
    monkeypatch.setenv("COLUMNS", "200")

    def one_day(day, *more, stuck=(), name="churn"):
        saved("day.csv", customers(seed=day).drop(columns="left").assign(**dict.fromkeys(stuck, 0.0)))
        window = f"--start 2025-03-{day:02} --end 2025-03-{day + 1:02}"
        quick = "--no-prefect --no-curves --repeats 2 --workers 1"
        return run(f"audit model.joblib day.csv --name {name} {window} {quick}", *more)

    return one_day


@pytest.fixture
def hooks(monkeypatch):
    with listening() as pager, listening() as chat:
        monkeypatch.setenv("PAGER", pager.url)
        monkeypatch.setenv("CHAT", chat.url)
        yield pager, chat


def test_the_history_pages_metrics_and_alerts_agree_after_each_command(run, audit, hooks, url, monkeypatch):  # noqa: F811
    monkeypatch.setenv("SENSIFLOW_DB", url)
    pager, alert = hooks[0], ("--alert", "env:PAGER")
    audit(1), audit(2), audit(3, *alert, stuck=["tenure", "fee"])
    client = TestClient(create_app(History(url, read_only=True)), base_url="http://localhost:8050")

    def after(command, *more, name="churn", state, drifted=()):
        done = run(command, *more)
        assert done.status == 0, done.err
        families = text_string_to_metric_families(client.get("/metrics").text)
        ones = [each for family in families for each in family.samples if each.value == 1]
        gauges = {(each.name.removeprefix("sensiflow_"), *sorted(each.labels.values())) for each in ones}
        api, text = client.get("/api/monitor", params={"name": name}).json(), run(f"history {name}").out
        page = html.unescape(client.get("/monitor", params={"name": name}).raise_for_status().text)
        assert (api["status"]["state"], api["status"]["drifted_features"]) == (state, list(drifted))
        assert run("history --json").json["monitors"] == [api["status"]]
        assert text.startswith(f"{name}: {state}.") and state in client.get("/").text
        assert ("monitor_state", *sorted([name, state])) in gauges
        assert [each[2] for each in gauges if each[0] == "feature_drifted"] == list(drifted)
        deed = api["actions"][0]
        assert deed["who"] == "on-call" and deed["text"] in done.out
        assert deed["text"] in text and deed["text"] in page
        return SimpleNamespace(gauges=gauges, page=page, text=text)

    seen = after("policy churn --mute fee", state="drifted", drifted=["tenure"])
    assert ("feature_muted", "churn", "fee") in seen.gauges
    assert "Muted: 'fee'" in seen.text and "Muted: 'fee'" in seen.page

    seen = after(
        "acknowledge churn --until 2d --note", "<b>Ticket 7</b>", state="drifted", drifted=["tenure"]
    )
    assert ("monitor_acknowledged", "churn") in seen.gauges
    assert all(
        "acknowledged by on-call" in each and "<b>Ticket 7</b>" in each for each in (seen.text, seen.page)
    )
    assert "<b>Ticket" not in client.get("/monitor?name=churn").text

    audit(4, *alert, stuck=["tenure", "fee"])
    same, patient = run("replay churn --json").json, run("replay churn --in-a-row 3 --json").json
    assert same["would_come"] == same["came"] == patient["came"] and patient["would_come"] == []
    assert [each["title"] for each in same["came"]] == pager.titles
    assert "2 alerts came, and 2 would have" in run("replay churn --strictness strict").out

    after("acknowledge churn tenure --accept", state="ok")
    audit(5, *alert, stuck=["tenure", "fee", "calls"])
    after("withdraw churn 5 --yes", state="ok")
    assert "Withdrawn by on-call" in client.get("/run?id=5").text
    assert [each["run_id"] for each in run("history churn --json").json["runs"]] == [1, 2, 3, 4]

    after("rename churn leaving", name="leaving", state="ok")
    assert audit(5, *alert, "--json", stuck=["tenure", "calls"]).json["run"]["monitor"] == "leaving"
    seen = after("retire leaving", name="leaving", state="retired")
    assert "Retired by on-call" in seen.page
    refused = audit(6, *alert, "--unattended")
    assert refused.status == 2 and "was retired" in refused.err
    assert [title.split(",")[0] for title in pager.titles[1:]] == [
        "churn: the drift in 'fee' was muted",
        "churn: the change in 'tenure' was accepted as the new normal",
        "churn: 'calls' now holds one value",
        "churn: the drift alert is taken back",
        "leaving: 'calls' now holds one value",
        "leaving: the drift alert is closed",
    ]
    assert run("delete leaving --yes").status == 0 and run("history --json").json == {"monitors": []}


def test_each_destination_hears_its_own_verdicts(run, audit, hooks):
    alert = ("--alert", "drifted=env:PAGER", "--alert", "failed,digest=CHAT")
    audit(1, *alert), audit(2, *alert, stuck=["fee"])
    run("audit model.joblib gone.csv --name churn --no-prefect --unattended", *alert)
    assert [each.titles for each in hooks] == [
        ["churn: 'fee' now holds one value"],
        ["churn: the audit failed"],
    ]
    assert run("history --json").json["monitors"][0]["undelivered_alerts"] == 0
    assert "Closest: 'drifted'" in audit(3, "--alert", "drift=env:PAGER").err


@pytest.mark.parametrize("command", ["delete churn", "withdraw churn 1"])
def test_what_deletes_says_what_will_go_and_asks_first(run, audit, monkeypatch, command):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    audit(1)
    for typed, status in [(io.StringIO("y\n"), 2), (Terminal("\n"), 1), (Terminal("y\n"), 0)]:
        assert [each["runs"] for each in run("history --json").json["monitors"]] == [1]
        monkeypatch.setattr("sys.stdin", typed)
        done = run(command)
        assert done.status == status and " will " in done.out
    assert sum(each["runs"] for each in run("history --json").json["monitors"]) == 0
