"""Every link, chart and control of a report file and of the dashboard is clicked."""

import re

import numpy as np
import pytest
from made_results import day
from report.browsing import CLASHES, drawn
from report.cases import ODD_SEGMENT, Spending, shoppers

from sensiflow import History, audit, gate
from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.upkeep import Upkeep
from sensiflow.report import timeline
from sensiflow.report.page import write_report
from sensiflow.store.runs import Origin

# Clicks what a pointer would hit on each, and holds back the navigations, so that one visit tries them all.
CLICK_ALL = """async () => {
  const found = { addresses: [], faults: [], marks: 0 };
  navigation.addEventListener("navigate", (event) => {
    found.addresses.push(event.destination.url);
    const section = new URL(event.destination.url).hash;
    if (section && !document.querySelector(section)) found.faults.push(`no section: ${section}`);
    event.preventDefault();
  });
  async function click(element, mustLead) {
    element.scrollIntoView({ block: "center" });
    const [box, before] = [element.getClientRects()[0], found.addresses.length];
    const at = { clientX: box.x + box.width / 2, clientY: box.y + box.height / 2, bubbles: true, cancelable: true };
    const hit = document.elementFromPoint(at.clientX, at.clientY);
    if (!(element.closest(".chart") ?? element).contains(hit))
      return found.faults.push(`covered: ${element.outerHTML}`);
    for (const type of ["pointermove", "mousemove", "click"]) hit.dispatchEvent(new PointerEvent(type, at));
    // A form and a chart set off a moment after their click.
    for (let waited = 0; mustLead && found.addresses.length === before && waited < 200; waited++)
      await new Promise((resume) => setTimeout(resume, waited && 10));
    if (mustLead && found.addresses.length === before) found.faults.push(`leads nowhere: ${element.outerHTML}`);
    const tip = document.querySelector("#vg-tooltip-element")?.textContent ?? "";
    if (/undefined|NaN|null/.test(tip)) found.faults.push(`tooltip: ${tip}`);
  }
  const shown = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
  for (const each of shown(".more button, summary, th [role=button]")) await click(each, false);
  for (const each of shown("a, form button")) await click(each, true);
  for (const chart of shown(".chart")) {
    const marks = [...chart.querySelectorAll(".mark-rect path, .mark-symbol path")];
    for (const mark of marks.filter((each) => each.getBoundingClientRect().width)) {
      await click(mark, getComputedStyle(mark).cursor === "pointer");
      found.marks++;
    }
  }
  return found;
}"""


@pytest.fixture(scope="module")
def eventful(tmp_path_factory):
    """Really measured: a baseline, a failure, a gap in one shop, and a candidate that the gate stops."""
    db = tmp_path_factory.mktemp("eventful") / "history.db"
    options = {"name": "m", "db": str(db), "repeats": 2, "metric": ["r2", "neg_mean_absolute_error"]}
    audit(Filling(), *shoppers(0), segments=["shop"], curves=False, **options)
    Monitor(History(db), "m").record_failure("The warehouse is down.", Origin(window=day(0)))
    X, y = shoppers(1)
    broken = X.assign(fee=np.where(X["shop"] == ODD_SEGMENT, np.nan, X["fee"]))
    audit(Filling(), broken, y, segments=["shop"], interactions=2, **options)
    gate(Filling(1.5), X, y, baseline_model=Filling(), curves=False, **options)
    Upkeep(History(db), "m", note="On it").acknowledge()
    return History(db, read_only=True)


class Filling(Spending):
    def predict(self, X):
        fee = X["fee"].fillna(0)
        return super().predict(X.assign(fee=fee + 0.1 * fee * X["tenure"]))


def click_all(page):
    """The addresses that the page leads to, but for its own sections."""
    assert page.evaluate(CLASHES) == [], page.url
    assert not re.search(r"\b(None|nan|undefined)\b", page.locator("body").inner_text()), page.url
    found = page.evaluate(CLICK_ALL)
    assert found["faults"] == [], page.url
    assert found["marks"] >= page.locator(".chart").count()
    return {address for address in found["addresses"] if "#" not in address}


def test_nothing_in_a_report_file_fails_or_leads_out_of_it(visit, eventful, tmp_path):
    page = visit(write_report(tmp_path / "r.html", history=eventful, monitor="m").as_uri())
    assert page.locator("#contents a").count() > 5
    assert click_all(page) == set()


def test_nothing_on_the_dashboard_fails_and_every_page_leads_back(visit, dashboard, eventful, monkeypatch):
    monkeypatch.setattr(timeline, "PAGE_RUNS", 3)
    home = dashboard(eventful)
    page = visit(home, viewport={"width": 380, "height": 800})
    seen, waiting = set(), {home}
    while waiting:
        seen.add(address := waiting.pop())
        if "/api/" in address or address.endswith("/metrics"):
            assert page.request.get(address).ok, address
            continue
        page = page.context.new_page()
        assert page.goto(address).ok, address
        found = click_all(drawn(page))
        assert home in found or address == home, address
        waiting |= found - seen
        page.close()
    pages = {address.removeprefix(home) for address in seen}
    assert {f"run?id={number}" for number in range(1, 5)} <= pages
    assert {"feature?monitor=m&name=fee", "compare?before=1&after=3", "monitor?until=1&name=m"} <= pages
