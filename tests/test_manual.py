"""Every example in the README and the manual runs, and every link has a target."""

import os
import platform
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fastcount as fc
from support import reference
from support.waiting import TIMEOUT_SECONDS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SLOW_PAGES = ["cluster.md"]


def find_examples(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))


def parametrize_pages(language):
    parameters = [
        pytest.param(page, id=page.name, marks=[pytest.mark.slow] * (page.name in SLOW_PAGES))
        for page in PAGES
        if find_examples(page, language)
    ]
    return pytest.mark.parametrize("page", parameters)


@pytest.fixture
def example_inputs(working_directory):
    """The files that examples read: books/, shards/, other.txt and stop.txt."""
    corpus = fc.example()
    Path("books").mkdir()
    Path("shards").mkdir()
    documents = [" ".join(document) for document in reference.decode_documents(corpus)]
    for index, document in enumerate(documents):
        Path(f"books/{index}.txt").write_text(document, "utf-8")
    Path("other.txt").write_text("\n".join(documents[:9]), "utf-8")
    Path("stop.txt").write_text("the\na\n")
    ids = np.insert(corpus.to_numpy().astype("u2"), corpus.offsets, 50256)
    for index, shard in enumerate(np.array_split(ids, 3)):
        shard.tofile(f"shards/{index}.bin")


def run_process(*command):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    process = subprocess.run(
        command,
        capture_output=True,
        text=True,
        env=os.environ | {"PATH": path},
        timeout=5 * TIMEOUT_SECONDS,
    )
    assert process.returncode == 0, process.stderr
    return process.stdout


@parametrize_pages("python")
def test_python_examples(page, example_inputs):
    Path("example.py").write_text("\n".join(find_examples(page, "python")), "utf-8")
    if page.name in SLOW_PAGES:  # Dask's workers import the main module again
        run_process(sys.executable, "example.py")
    else:
        runpy.run_path("example.py", run_name="__main__")


@parametrize_pages("sh")
def test_shell_examples(page, example_inputs):
    run_process("sh", "-ec", "\n".join(find_examples(page, "sh")))


def list_anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)$", page.read_text("utf-8"))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_have_targets(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        linked_page = page.parent / target if target else page
        assert linked_page.exists()
        if anchor:
            assert anchor in list_anchors(linked_page)


def test_the_readme_links_to_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_readme_shows_the_output_of_the_demo(run_cli):
    """The demo's text comes with Python, so the README names the release that it shows."""
    readme = PAGES[0].read_text("utf-8")
    release, shown = re.search(
        r"(?s)On Python ([\d.]+), the demo.*?```text\n(.*?)```", readme
    ).groups()
    actual = run_cli("demo").stdout
    assert shown.split()[:6] == actual[actual.index("\nw1 ") :].split()[:6]
    if release == platform.python_version():
        assert shown in actual


@pytest.mark.slow
def test_the_studies_script(working_directory):
    script = ROOT / "examples/rosenfeld.py"
    output = run_process(sys.executable, script, "--seeds", "1", "--plots", ".")
    assert "| align |" in output
    assert "Pearson" in output
