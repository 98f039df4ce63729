import json
import re

import joblib
import numpy as np
import pandas as pd
import pytest
from report.browsing import CLASHES
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, IsolationForest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import sensiflow
from sensiflow.cli import main

HOSTILE = "<img src=x onerror=alert(1)>"


def customers(seed, rows=2400):
    """Income counts only on the monthly plan, and the noise never does."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "income": random.normal(50_000, 10_000, rows).round(2),
            "plan": random.choice(["monthly", HOSTILE], rows),
            "calls": random.poisson(3, rows),
            "noise": random.normal(size=rows),
        }
    )
    margin = (X["plan"] == "monthly") * (50_000 - X["income"]) / 3000 + (X["calls"] - 3) / 2
    return X, pd.Series(np.where(margin + random.logistic(size=rows) > 0, "leaves", "stays"), name="churn")


def trained(last):
    encoder = make_column_transformer((OneHotEncoder(), ["plan"]), remainder="passthrough")
    return make_pipeline(encoder, last).fit(*customers(0))


@pytest.fixture(scope="module")
def models():
    booster = HistGradientBoostingClassifier(max_iter=25, max_depth=3, learning_rate=0.2)
    return trained(booster), trained(LogisticRegression(solver="newton-cholesky"))


@pytest.fixture(scope="module")
def review(models):
    return sensiflow.review(
        models[0], *customers(1), train=customers(0), challenger=models[1], segments=["plan"]
    )


def told(review):
    return {each.question: each.text for each in review.answers}


def test_each_question_gets_the_answer_that_the_rows_were_made_to_have(review):
    _, drivers, segments, pairs, _, pruning, outages, challenger = told(review).values()
    assert drivers.startswith("It leans most on 'income'")
    assert segments.startswith("Yes.") and "'income'" in segments
    assert pairs.startswith("Most of all 'income' with 'plan'")
    assert review.pruned.dropped == ["noise"] and pruning.startswith("1 of its 4 columns.")
    assert outages.startswith("It gives no prediction at all if 'plan' is empty.")
    assert re.search(r"its error is [\d.]+% larger", challenger)


def test_the_examples_are_real_rows_from_high_to_low_whose_steps_end_at_their_predictions(review, models):
    predicted = models[0].predict_proba(customers(1)[0])[:, 1]
    wanted = np.quantile(predicted, [0.95, 0.5, 0.05])
    assert [each.prediction for each in review.examples.rows] == pytest.approx(wanted, abs=0.01)
    for example in review.examples.rows:
        assert example.figure.rows[-2]["stop"] == pytest.approx(example.prediction)
    assert review.examples.rows[0].leading[0][0] in ("income: high", "income: very high")


def test_the_page_shows_no_number_of_any_row(review, tmp_path):
    page = review.write(tmp_path / "review.html").read_text()
    body = page[: page.rindex("<script>")]
    numbers = {float(each.replace(",", "")) for each in re.findall(r"\d[\d,]*\.\d+", body)}
    assert len(numbers) > 100
    assert not numbers & set(customers(1)[0]["income"])


@pytest.mark.parametrize("width", [1200, 360])
def test_the_page_fits_its_screen_and_each_answer_leads_to_its_section(review, tmp_path, visit, width):
    page = visit(
        review.write(tmp_path / "review.html", HOSTILE).as_uri(), viewport={"width": width, "height": 800}
    )
    assert page.evaluate(CLASHES) == []
    assert page.inner_text("h1") == HOSTILE
    links = [each.get_attribute("href") for each in page.locator("#brief a").all()]
    assert len(links) >= 7
    assert [page.locator(f"section{each}").count() for each in links] == [1] * len(links)


def test_what_cannot_be_answered_says_why_and_the_rest_is_reviewed(tmp_path):
    X = customers(1, 300)[0][["income", "calls"]]
    y = X["income"] + 1000 * X["calls"]
    found = sensiflow.review(lambda rows: rows["income"] + 1000 * rows["calls"], X, y, train=(X[:99], y[:99]))
    answers = told(found)
    assert answers["What could be dropped?"].startswith("That could not be tried.")
    assert answers["Which features act together?"].startswith("None of the leaders.")
    assert answers["How does the challenger differ?"] == "No challenger was given."
    assert list(dict.fromkeys(found.result.segments["column"])) == ["income", "calls"]
    assert 'id="pruning"' not in found.write(tmp_path / "review.html").read_text()


def test_the_default_segments_are_not_twins():
    X = customers(1, 300)[0][["income", "calls"]]
    X = X.assign(cents=100 * X["income"])
    found = sensiflow.review(lambda rows: rows["income"] + rows["cents"] / 200 + 100 * rows["calls"], X)
    assert list(dict.fromkeys(found.result.segments["column"])) == ["income", "calls"]


@pytest.mark.parametrize("kind", ["detector", "three classes", "two outputs"])
def test_other_kinds_of_model_are_reviewed(kind, tmp_path):
    X = customers(1, 300)[0][["calls", "noise"]]
    model, y = {
        "detector": (IsolationForest(n_estimators=10, random_state=0), None),
        "three classes": (LogisticRegression(), X["calls"].clip(2, 4)),
        "two outputs": (LinearRegression(), X[["noise", "calls"]] * [1, 3] + 1),
    }[kind]
    found = sensiflow.review(model.fit(X, y), X, y, challenger=model)
    assert found.examples.rows[0].prediction > found.examples.rows[-1].prediction
    assert found.challenger.comparison.distance == 0
    assert 'id="outages"' in found.write(tmp_path / "review.html").read_text()


def test_the_command_gives_the_functions_answers_and_spares_a_file_that_is_no_page(models, tmp_path, capsys):
    X, y = customers(1)
    model, table, page = (str(tmp_path / name) for name in ("model.joblib", "test.csv", "review.html"))
    joblib.dump(models[1], model)
    X.assign(churn=y).to_csv(table, sep=";", index=False)
    assert main(["review", model, table, "--target", "churn", "--out", table]) == 2
    assert "ends in .html" in capsys.readouterr().err
    assert main(["review", model, table, "--target", "churn", "--out", page, "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert {each["question"]: each["text"] for each in printed["answers"]} == told(
        sensiflow.review(models[1], X, y)
    )
    assert printed["page"] == page
    assert main(["review", model, table, "--target", "churn", "--out", page]) == 0
    assert capsys.readouterr().out == "".join(
        "{question}\n{text}\n\n".format(**each) for each in printed["answers"]
    )
