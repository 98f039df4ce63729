import html
import re
import socket
from datetime import timedelta
from pathlib import Path
from urllib.parse import urljoin

import pytest
from fastapi.testclient import TestClient
from made_results import day, full, made
from prometheus_client.parser import text_string_to_metric_families
from report.cases import CALM_WEEK, ODD_MONITOR, ODD_NAMES, ODD_SEGMENT, daily, outage, seasons, story
from store.frozen import thaw

from sensiflow import History, InputError
from sensiflow.monitoring import status
from sensiflow.monitoring.monitor import Monitor
from sensiflow.report import timeline
from sensiflow.report.dashboard import create_app, serve_dashboard
from sensiflow.store.runs import Origin, now

TOKEN = "a-token-of-enough-length"


def client_of(history, **options):
    return TestClient(create_app(history, **options), base_url="http://localhost:8050")


@pytest.fixture(scope="module")
def client(recorded):
    return client_of(recorded)


def crawl(client):
    """Every address that links lead to from the list."""
    seen, waiting = set(), ["./"]
    while waiting:
        if (address := waiting.pop()) not in seen:
            seen.add(address)
            answer = client.get(address[1:])
            assert answer.status_code == 200, address
            waiting += map(html.unescape, re.findall(r'href="(\./[^"]*)"', answer.text))
    return seen


def samples(client, name):
    families = text_string_to_metric_families(client.get("/metrics").text)
    found = [sample for family in families for sample in family.samples if sample.name == f"sensiflow_{name}"]
    return {tuple(value for _, value in sorted(each.labels.items())): each.value for each in found}


def test_every_link_leads_to_a_page_and_nothing_is_written(client, recorded):
    database = Path(recorded.database.name)
    before = database.read_bytes()
    assert {f"./run?id={number}" for number in range(1, 11)} <= crawl(client)
    assert client.post("/api/monitors").status_code == 405
    assert database.read_bytes() == before


def test_monitors_without_a_result_or_with_an_unchecked_one_have_pages(fresh):
    assert "There is none yet" in client_of(fresh).get("/").text
    Monitor(fresh, "planned").declare_schedule(timedelta(days=1))
    Monitor(fresh, "broken").record_failure("No such column.")
    Monitor(fresh, "tiny").record(made(rows=5))
    fresh.record("unchecked", full())
    pages = crawl(client_of(fresh))
    assert {"./monitor?name=planned", "./run?id=1", "./feature?monitor=unchecked&name=plan"} <= pages


def test_a_monitor_that_has_stopped_running_heads_the_list(tmp_path, monkeypatch):
    history = story(tmp_path / "history.db")
    Monitor(history, "calm").declare_schedule(timedelta(days=1))
    monkeypatch.setattr(status, "now", lambda: now() + timedelta(days=9))
    client = client_of(history)
    assert (
        re.search(r"<h2>(.*?)</h2>", client.get("/").text)[1].count(
            'overdue</span><a href="./monitor?name=calm'
        )
        == 1
    )
    assert "has stopped running" in client.get("/monitor?name=calm").text
    assert samples(client, "monitor_overdue")["calm",] == 1


def test_json_holds_the_stored_figures_unrounded(client, recorded):
    run = client.get("/api/run?id=7").json()
    assert {row["feature"]: row["share"] for row in run["features"]} == recorded.load(7).table[
        "share"
    ].to_dict()
    assert run["drift"]["features"] == ["age"]
    feature = client.get("/api/feature", params={"monitor": "churn", "name": "age"}).json()
    assert [(row["run_id"], row["share"]) for row in feature["share"]] == [
        (1, 25),
        (2, 25),
        (5, 25),
        (6, 0),
        (7, 0),
    ]
    assert [each["runs"] for each in client.get("/api/monitor?name=churn").json()["episodes"]] == [2]


def test_a_missing_figure_is_null_in_json(fresh):
    run = client_of(fresh).get("/api/run", params={"id": fresh.record("m", full())})
    assert "NaN" not in run.text
    assert run.json()["features"][-1]["ratio"] is None


def test_runs_with_other_settings_are_not_compared(client):
    assert client.get("/api/compare?before=1&after=10").json()["drift"]["verdict"] == "incomparable"
    page = client.get("/compare?before=1&after=10").text
    assert "uniform" in page
    assert 'data-chart="pairs"' not in page


def test_metrics_give_names_as_typed(client):
    assert {
        name for name, monitor in samples(client, "feature_share_percent") if monitor == ODD_MONITOR
    } == set(ODD_NAMES)
    assert {key for key, value in samples(client, "feature_drifted").items() if value} == {
        (ODD_NAMES[0], ODD_MONITOR),
        ("age", "churn"),
    }
    assert samples(client, "monitor_state")["calm", "ok"] == 1


def test_a_shift_is_no_trouble_in_the_list_and_has_its_gauges(fresh):
    client = client_of(daily(daily(fresh, "moved", "..s"), "calm", ".."))
    assert "2 monitors, and none needs a look" in client.get("/").text
    assert samples(client, "monitor_state")["moved", "shifted"] == 1
    assert samples(client, "monitor_shifted") == {("calm",): 0, ("moved",): 1}
    assert samples(client, "monitor_drifted")["moved",] == 0
    shifted = {key for key, value in samples(client, "feature_shifted").items() if value}
    assert shifted == {(name, "moved") for name in Monitor(fresh, "moved").check(3).shifted} != set()
    Monitor(fresh, "moved").set_baseline(3)
    assert not any((samples(client, "monitor_shifted") | samples(client, "feature_shifted")).values())


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [("x", None), (f"s{CALM_WEEK}s", (16, 16, True)), ("ss.", (8, 9, False)), ("sxsx", (8, 10, True))],
)
def test_the_latest_shift_lasts_from_one_calm_run_to_the_next(history, verdicts, expected):
    shift = client_of(daily(history, "m", CALM_WEEK + verdicts)).get("/api/monitor?name=m").json()["shift"]
    assert (shift and (shift["first_run_id"], shift["last_run_id"], shift["lasting"])) == expected


def test_json_holds_the_impact_and_the_faults_but_not_the_profile(fresh, tmp_path):
    done, client = outage(tmp_path / "history.db", "m"), client_of(fresh)
    run = client.get(f"/api/run?id={done.run_id}").json()
    assert fresh.load(done.run_id).profile and "profile" not in run
    [impact] = run["drift"]["impact"]
    assert impact == {"feature": "fee", **done.drift.impact.loc["fee"], "flipped": None}
    assert impact["rows"] == pytest.approx(0.25, abs=0.03) and impact["prediction_shift"] < 0
    assert run["drift"]["faults"][0]["segment"] == {"column": "shop", "values": [ODD_SEGMENT]}
    [unweighed] = client.get(f"/api/compare?before=1&after={done.run_id}").json()["drift"]["impact"]
    assert (unweighed["feature"], unweighed["prediction_shift"]) == ("fee", None)


def test_a_features_page_gives_its_share_of_a_year_before(fresh):
    page = client_of(seasons(fresh, "m")).get("/feature?monitor=m&name=income").text
    assert "against 40.0% in run 1 and 39.0% a year before" in page
    assert "Runs that named it" in page


def test_a_stopped_candidate_is_not_shown_as_the_model_in_service(fresh):
    monitor, candidate = Monitor(daily(fresh, "m", ".."), "m"), made(stuck=["income"], model="new")
    assert (
        monitor.record_gate(candidate, monitor.judge(candidate, made()), Origin(version="2")).run.verdict
        == "stopped"
    )
    client = client_of(fresh)
    assert samples(client, "feature_share_percent")["income", "m"] == pytest.approx(40)
    assert "A share of 40.0%" in client.get("/feature?monitor=m&name=income").text
    assert "By the model" in client.get("/run?id=3").text


def test_pages_of_a_long_history_hold_each_run_once_and_every_episode(history, monkeypatch):
    monkeypatch.setattr(timeline, "PAGE_RUNS", 3)
    client = client_of(daily(history, "m", ".x..xx.."))
    pages = [client.get("/api/monitor?name=m").json()]
    while until := pages[-1]["older"]:
        pages.append(client.get(f"/api/monitor?name=m&until={until}").json())
    assert [[run["run_id"] for run in page["runs"]] for page in pages] == [[6, 7, 8], [3, 4, 5], [1, 2]]
    assert [page["newer"] for page in pages] == [None, 8, 5]
    assert client.get("/monitor?name=m").text.count('"part":"episode"') == 2
    shaded = [timeline.Timeline.read(history, "m", until).datasets(False)["episodes"] for until in (8, 5, 2)]
    assert shaded == [[{"from": at - 0.5, "to": at + 0.5}] for at in (0, 2, 1)]


def test_a_run_that_was_measured_again_keeps_its_link(fresh):
    daily(fresh, "m", ".x")
    Monitor(fresh, "m").record(made(labels=True, data="late labels"), Origin(window=day(0)))
    client = client_of(fresh)
    assert "measured again" in client.get("/run?id=1").text
    assert [run["run_id"] for run in client.get("/api/monitor?name=m&until=1").json()["runs"]] == [3]


@pytest.mark.parametrize(
    ("address", "code", "words"),
    [
        ("monitor?name=chrun", 404, "Closest: 'churn'"),
        ("monitor?name=churn&until=10", 404, "belongs to 'calm'"),
        ("feature?monitor=churn&name=aeg", 404, "Closest: 'age'"),
        (f"run?id={10**30}", 404, "has no run"),
        ("run?id=x", 400, "'id'"),
        ("compare?before=1&after=4", 404, "has no result"),
        ("nowhere", 404, "no such page"),
    ],
)
def test_a_wrong_link_says_what_is_wrong(client, address, code, words):
    page, data = client.get(f"/{address}"), client.get(f"/api/{address}")
    assert (page.status_code, data.status_code) == (code, code)
    assert words in html.unescape(page.text)
    assert words in data.json()["error"]


def test_a_history_that_is_gone_fails_the_scrape(tmp_path):
    path = tmp_path / "history.db"
    History(path)
    client = client_of(History(path, read_only=True))
    path.unlink()
    assert [client.get(address).status_code for address in ("/", "/metrics")] == [503, 503]


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:1", "127.0.0.1:8050", "[::1]:8050", "[::1]"])
def test_loopback_needs_no_token(client, host):
    assert client.get("/api/monitors", headers={"host": host}).status_code == 200


@pytest.mark.parametrize(
    "host", ["other.example", "localhost.other.example:8050", "127.0.0.1.other.example", ""]
)
def test_a_foreign_host_header_is_refused_on_loopback(client, host):
    answer = client.get("/api/monitors", headers={"host": host})
    assert answer.status_code == 403
    assert "churn" not in answer.text


@pytest.mark.parametrize(("host", "token"), [("0.0.0.0", None), ("", ""), ("::", None), ("0.0.0.0", "short")])
def test_any_other_address_needs_a_good_token(recorded, host, token):
    with pytest.raises(InputError, match="SENSIFLOW_DASHBOARD_TOKEN"):
        create_app(recorded, host=host, token=token)


@pytest.mark.parametrize("address", ["/", "/api/monitors", "/metrics", "/run?id=1", "/page.js"])
def test_the_token_guards_every_address(recorded, address):
    client = client_of(recorded, host="0.0.0.0", token=TOKEN)
    for wrong in (b"", b"Bearer ", b"Bearer " + TOKEN[:-1].encode(), b"Basic x", b"Bearer \xe9"):
        assert client.get(address, headers={"authorization": wrong}).status_code == 401
    right = {"authorization": f"Bearer {TOKEN}", "host": "dashboard.example"}
    assert client.get(address, headers=right).status_code == 200
    assert client.get(address, auth=("anyone", TOKEN)).status_code == 200


def test_a_busy_port_is_named(recorded):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="--port"):
        serve_dashboard(recorded, port=taken.getsockname()[1])


@pytest.mark.parametrize("address", ["run/7", "a/b/c/", "a%2Fb", "run?id=99"])
def test_the_way_back_from_a_wrong_address_leads_to_the_list_behind_a_prefix_too(client, address):
    [back] = re.findall(r'href="([^"]*)">All monitors', client.get(f"/{address}").text)
    assert urljoin(f"http://localhost/prefix/{address}", back) == "http://localhost/prefix/"


def test_every_page_of_a_first_releases_history_opens_with_its_curves(tmp_path):
    thaw("0001", tmp_path / "history.db")
    history = History(tmp_path / "history.db")
    client = client_of(history)
    assert "./feature?monitor=everything&name=age" in crawl(client)
    assert 'data-chart="number"' in client.get("/feature?monitor=everything&name=age").text
