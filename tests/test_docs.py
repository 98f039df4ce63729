"""The manual is followed as a reader would: each page from its top, in the folder that the tutorial leaves."""

import re
import runpy
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from manual import PAGES, ROOT, blocks, check_options, reading, stable

from sensiflow.cli.app import app

TUTORIAL = ROOT / "docs/tutorial.md"


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture(scope="module")
def after_the_tutorial(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorial")
    shutil.copy(ROOT / "examples/churn.py", folder)
    with reading(folder) as reader:
        reader.follow(TUTORIAL.read_text())
        reader.fill_warehouse()
    return folder


@pytest.fixture
def reader(after_the_tutorial, tmp_path):
    with reading(shutil.copytree(after_the_tutorial, tmp_path / "reader")) as reader:
        yield reader


@each_of([page for page in PAGES if page != TUTORIAL and blocks(page.read_text())])
def test_a_pages_examples_run_and_print_what_it_shows(page, reader):
    reader.follow(page.read_text())


def test_the_readme_shows_the_tutorials_alert(after_the_tutorial):
    [shown] = [block.text for block in blocks((ROOT / "README.md").read_text()) if block.language == "text"]
    with closing(sqlite3.connect(after_the_tutorial / "home/history.db")) as history:
        [body] = history.execute("SELECT body FROM sensiflow_alerts ORDER BY run_id").fetchone()
    assert stable(shown) in stable(body)


@pytest.mark.parametrize(
    "example",
    [
        "```console\n$ sensiflow baseline churn\nThe baseline is something else.\n```",
        "```sh\nsensiflow baseline nobody\n```",
        "```python\nprint('one')\n```\n\n```text\nanother\n```",
        "```toml\n[monitors.churn]\nmodle = 'model.joblib'\n```",
        "```sh\nmake nothing\n```",
    ],
)
def test_a_wrong_example_is_noticed(example, reader):
    with pytest.raises(AssertionError):
        reader.follow(example)


@each_of(PAGES)
def test_commands_that_a_page_mentions_exist_with_their_options(page):
    text = page.read_text()
    for command, rest in re.findall(
        r"\bsensiflow ([a-z]+)\b([^`\n#]*)", re.sub(r"sensiflow import", "", text)
    ):
        if f"`sensiflow {command}" in text or "--" in rest:
            assert command in app
            check_options(command, rest)


@each_of(PAGES)
def test_benchmarks_that_a_page_names_exist(page):
    for name in re.findall(r"python (?:-m )?(benchmarks[\w./]+)", page.read_text()):
        path = ROOT / name.removesuffix(".py").replace(".", "/")
        assert path.with_suffix(".py").exists() or (path / "__main__.py").exists(), name


def test_the_reference_is_what_the_code_would_write():
    for path, text in runpy.run_path(str(ROOT / "docs/write_reference.py"))["pages"]():
        assert path.read_text() == text, "Run python docs/write_reference.py"


def test_the_iris_example_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("SENSIFLOW_HOME", str(tmp_path / "home"))
    script = ROOT / "examples/iris.py"
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert "99.0% on train, 95.6% on test" in done.stdout


@each_of([*PAGES, ROOT / "CHANGELOG.md"])
def test_links_lead_to_a_file_and_a_heading(page):
    text = page.read_text()
    for path in re.findall(r'<img src="([^"]+)"', text):
        assert (page.parent / path).exists()
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


@pytest.mark.parametrize(
    "index, folder", [("README.md", "docs"), ("docs/reference/README.md", "docs/reference")]
)
def test_each_page_is_in_its_index(index, folder):
    pages = {page.name for page in (ROOT / folder).glob("*.md")} - {"README.md"}
    assert pages <= set(re.findall(r"[(/](\w+\.md)", (ROOT / index).read_text()))
