"""A real browser, and the dashboard on loopback."""

import shutil
from queue import Queue
from threading import Thread

import pytest
import uvicorn
from playwright.sync_api import sync_playwright

from sensiflow.report.dashboard import serve_dashboard

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

# What sticks out of the page or of its chart, and each pair of labels that cover each other.
CLASHES = """() => {
  const found = document.documentElement.scrollWidth > innerWidth ? ["the page"] : [];
  for (const box of document.querySelectorAll(".scroll")) if (box.scrollWidth > box.clientWidth) found.push("a table");
  for (const chart of document.querySelectorAll("[data-chart]")) {
    const frame = chart.getBoundingClientRect();
    const labels = [...chart.querySelectorAll("text")]
      .filter((text) => text.textContent && text.getAttribute("opacity") !== "0")
      .map((text) => [text.textContent, text.getBoundingClientRect()]);
    labels.forEach(([text, a], at) => {
      if (a.left < frame.left - 2 || a.right > frame.right + 2) found.push(text);
      for (const [other, b] of labels.slice(0, at))
        if (a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom)
          found.push([text, other]);
    });
  }
  return found;
}"""


@pytest.fixture(scope="module")
def browser(need):
    chromium = need(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a page, and fails the test on any console error, dialog, or request to another place."""
    problems, contexts = [], []

    def open_page(address, **options):
        contexts.append(browser.new_context(offline=address.startswith("file:"), **options))
        context = contexts[-1]
        context.on("console", lambda message: problems.append(message.text))
        context.on("weberror", lambda error: problems.append(error.error))
        context.on("dialog", lambda dialog: problems.append(dialog.message))
        context.on("request", lambda request: request.url.startswith(address) or problems.append(request.url))
        page = context.new_page()
        page.goto(address)
        return drawn(page) if options.get("java_script_enabled", True) else page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def dashboard(recorded, monkeypatch):
    """Starts the real server on loopback."""
    servers, threads, listening = [], [], Queue()
    server = uvicorn.Server
    monkeypatch.setattr(uvicorn, "Server", lambda config: servers.append(server(config)) or servers[-1])

    def start(history=recorded, **options):
        threads.append(
            Thread(target=lambda: serve_dashboard(history, port=0, ready=listening.put, **options))
        )
        threads[-1].start()
        return listening.get(timeout=60)

    yield start
    for each, thread in zip(servers, threads, strict=True):
        each.should_exit = True
        thread.join()


def drawn(page):
    page.wait_for_selector("html[data-drawn]")
    assert page.locator("[data-chart]:not(:has(svg .role-mark path))").count() == 0
    return page


def follow(page, link):
    with page.expect_navigation():
        link.click()
    return drawn(page)
