import html
import re
from dataclasses import replace

import pytest
from made_results import made
from report.cases import ODD_SEGMENT, ODD_VERSION, gated, worsening
from report.test_dashboard import client_of, crawl, samples
from report.test_markdown import rendered
from rich.console import Console
from rich.text import Text

from sensiflow import History
from sensiflow.cli.output import histories, results
from sensiflow.drift.check import Check
from sensiflow.drift.scores import Comparison, Side
from sensiflow.report import score_sheets
from sensiflow.report.markdown import summary
from sensiflow.report.page import write_report
from sensiflow.report.views import MonitorView

CALM = [1.0] * 8


@pytest.fixture
def db(tmp_path):
    return tmp_path / "history.db"


def section(page, name):
    return re.search(rf'<section[^>]* id="{name}">.*?</section>', page, re.DOTALL)[0]


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def report(history, tmp_path):
    page = write_report(tmp_path / "r.html", history=history, monitor="m").read_text(encoding="utf-8")
    return page[page.index("<main>") : page.index("</main>")]


@pytest.mark.parametrize(
    ("score", "loss", "expected"),
    [
        (0.8, 0.2, "higher is better"),
        (-3.0, 3.0, "higher is better"),
        (0.28, 0.28, "lower is better"),
        (0.5, 0.5, ""),
        (None, None, ""),
    ],
)
def test_a_scores_direction_is_given_only_where_its_loss_tells(score, loss, expected):
    assert score_sheets.better(score, loss) == expected


def test_a_stopped_model_reads_alike_on_its_page_in_markdown_and_in_the_terminal(db, capsys):
    done = gated(db, slip=1.5)
    results.show_run(done)
    printed = capsys.readouterr().out
    assert printed.startswith("The gate stopped the new model.\nThe loss is ")
    page = words(client_of(History(db)).get("/run?id=2").text)
    artifact = " ".join(rendered(summary(done.result, done.run, done.drift)).itertext())
    for text in (page, *(" ".join(each.split()) for each in (artifact, printed))):
        assert f"In service is version 1, the model of run 1. The candidate is version {ODD_VERSION}." in text
        assert "Score (r2)" in text and "higher is better" in text and "rank correlation" in text
        assert f"Error there shop = {ODD_SEGMENT}" in text
        assert "Decisions flipped" not in text


def test_a_narrow_terminal_keeps_the_features_names_and_ends_with_the_verdict(db, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(Console, "is_terminal", True)
    results.show_run(gated(db, slip=1.5))
    lines = Text.from_ansi(capsys.readouterr().out).plain.splitlines()
    assert sum(line.startswith("tenure ") for line in lines) == 2
    assert "The gate stopped the new model." in lines[-12:]


def test_json_has_both_models_without_what_only_the_judge_reads(db):
    done = gated(db, slip=1.5)
    comparison = client_of(History(db)).get("/api/run?id=2").json()["drift"]["comparison"]
    assert comparison["loss_change"]["value"] == done.drift.comparison.loss_change.value
    assert comparison["candidate"]["performance"]["calibration"]
    assert "labels_digest" not in comparison["candidate"]["performance"]


def test_without_labels_only_the_predictions_are_compared(db):
    gated(db, slip=3, labels=False)
    page = client_of(History(db)).get("/run?id=2").text
    assert "There were no labels" in section(page, "verdict")
    models = section(page, "models")
    assert "Move of the mean" in models
    assert not any(each in models for each in ("Loss", "Mean label", "Calibration", "\N{EN DASH}"))


def test_a_comparison_without_any_figure_has_no_table():
    unknown = Side(1, None, None, None, None, None)
    comparison = Comparison(
        metric="brier", in_service=unknown, candidate=replace(unknown, run_id=None), same_rows=False
    )
    check = Check("accepted", comparison=comparison)
    assert score_sheets.of_check(check, "classification") == []
    assert "on other rows" in summary(made(), check=check)


def test_a_model_that_was_accepted_by_hand_is_green_nowhere(db, capsys):
    gated(db, slip=1.5, accept=True)
    client = client_of(History(db))
    for address in ("/", "/monitor?name=m", "/run?id=2"):
        page = client.get(address).text
        assert 'warn">accepted by hand<' in page and 'good">accepted<' not in page
    histories.runs(History(db), "m", 10)
    assert "A person overruled the gate" in capsys.readouterr().out


def test_a_model_that_was_only_judged_is_not_called_the_baseline(db, capsys):
    results.show_run(gated(db, slip=0.01, promote=False))
    printed = capsys.readouterr().out
    assert "The baseline stays" in printed and "now the baseline" not in printed


def test_a_degradation_is_not_hidden_by_a_later_window_without_labels(db, tmp_path, capsys):
    history = worsening(db, [*CALM, 0.0, None])
    client = client_of(history)
    assert "1 of 1 needs a look" in client.get("/").text
    assert samples(client, "monitor_degraded") == {("m",): 1}
    assert samples(client, "labelled_run_score") == {("r2", "m"): history.run(9).score}
    assert re.findall(r'<section[^>]* id="(\w+)"', report(history, tmp_path))[:2] == ["state", "verdict"]
    page = client.get("/run?id=9").text
    assert "fee lost importance" in words(section(page, "features"))
    assert ">drifted<" not in page
    score = MonitorView.read(history, "m").score
    assert score.name == "r2, higher is better"
    assert [row["mark"] for row in score.figure.rows if "at" in row] == ["plain"] * 8 + ["degraded"]
    histories.runs(history, "m", 10)
    assert "The loss: degraded since 2026-01-09 00:00 UTC (run 9)." in capsys.readouterr().out
    assert "./feature?monitor=m&name=fee" in crawl(client)


def test_a_slow_decay_shows_while_later_windows_wait_for_labels(db, tmp_path, capsys):
    history = worsening(db, [*CALM, *(1 - (0.008 * day) ** 0.5 for day in range(22)), None])
    client = client_of(history)
    histories.runs(history, "m", 30)
    pages = (client.get("/").text, client.get("/monitor?name=m").text, report(history, tmp_path))
    for text in (capsys.readouterr().out, *pages):
        assert "Little by little, the loss has risen" in text
    assert "Nothing needs a look" not in pages[1]
    assert samples(client, "monitor_decaying") == {("m",): 1}


def test_a_candidate_that_would_flatten_the_scores_line_is_named_instead(db):
    gated(db, slip=500)
    score = MonitorView.read(History(db), "m").score
    assert [run.run_id for run in score.off_scale] == [2]
    assert len(score.figure.rows) == 1
