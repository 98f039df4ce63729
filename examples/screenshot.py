"""Make the README's picture from the demo's report: its verdict, history and alerts.

    python examples/screenshot.py [REPORT]

Without a report it runs `sensiflow demo`. It needs Playwright, and `chromium` on the PATH.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "images" / "report.png"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
LEFT_OUT = "main > :not(#verdict, #history, #alerts), #history figure:nth-child(n + 5), footer"


def photograph(report: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1080, "height": 600}, offline=True)
        page.goto(report.resolve().as_uri())
        page.wait_for_selector("html[data-drawn]")
        page.add_style_tag(content=f"{LEFT_OUT} {{ display: none !important }}")
        page.screenshot(path=PICTURE, full_page=True)
    print(PICTURE)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        report = Path(sys.argv[1]) if sys.argv[1:] else Path(home, "report.html")
        if not sys.argv[1:]:
            demo = [sys.executable, "-m", "sensiflow.cli", "demo", "--out", str(report)]
            subprocess.run(demo, env=os.environ | {"SENSIFLOW_HOME": home}, check=True)
        photograph(report)
