"""The notebook as students meet it: in a real kernel, and in JupyterLab."""

import os
import secrets
import socket
import subprocess
import sys
import time

import nbclient
import nbformat
import pytest
from classroom import ITEMS, LAB, cli, invented, with_cells, write

from grader.common.words import LANGUAGES
from grader.definition.cells import grade_id

pytestmark = pytest.mark.slow

NO_EXTRAS = "import sys\nsys.modules.update(dict.fromkeys(['grader', 'solutions']))"


def run_all(data, folder):
    notebook = nbformat.reads(data.decode(), 4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output for output in outputs if output.get("name") == "stderr"] == []
    pictures = sum("image/png" in output.get("data", {}) for output in outputs)
    return notebook, "".join(output.get("text", "") for output in outputs), pictures


@pytest.mark.parametrize("language", LANGUAGES)
def test_blank_notebook_runs_by_itself(tmp_path, language):
    assert cli("release", tmp_path, "--lang", language).returncode == 0
    [handout] = tmp_path.iterdir()
    nbformat.validate(nbformat.read(handout, 4))
    _, text, pictures = run_all(with_cells(NO_EXTRAS, data=handout.read_bytes(), at=0), tmp_path)
    assert pictures == 3
    assert not set("✓✗") & set(text)
    assert "backward, smoothed_stormy" in text
    assert "1, 2, 3, 4, 5, 6, 7, 8" in text


@pytest.mark.parametrize("language", LANGUAGES)
def test_reference_runs_top_to_bottom(tmp_path, language):
    data = LAB.solved(language).read_bytes()
    notebook, text, pictures = run_all(data, tmp_path)
    assert (pictures, text.count("✓"), set("○✗") & set(text)) == (12, 17, set())
    scores = [
        cell.outputs[-1].data["text/plain"] for cell in notebook.cells if grade_id(cell) in ITEMS
    ]
    assert sum(map(float, scores)) == 100


def test_self_checks_need_neither_matplotlib_nor_threads(tmp_path):
    without = "import sys, threading\nsys.modules['matplotlib'] = threading.Timer = None"
    _, text, pictures = run_all(with_cells(without, data=invented("de"), at=0), tmp_path)
    assert (pictures, text.count("✓"), text.count("fehlt matplotlib")) == (0, 16, 12)


def test_release_overwrites_nothing(tmp_path):
    write(tmp_path, {"smoothing_en.ipynb": "mine"})
    assert cli("release", tmp_path).returncode == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.fixture
def jupyterlab(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    token = secrets.token_hex()
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"),
        *(f"--IdentityProvider.token={token}", "--LabApp.expose_app_in_browser=True"),
        *("--LabApp.news_url=None", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    private = {name: str(tmp_path / name) for name in ["JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"]}
    command = [sys.executable, "-m", "jupyterlab", *options]
    server = subprocess.Popen(command, cwd=tmp_path, env=os.environ | private)
    try:
        while server.poll() is None:
            with socket.socket() as client:
                if not client.connect_ex(("127.0.0.1", port)):
                    break
            time.sleep(0.2)
        yield lambda name: f"http://127.0.0.1:{port}/doc/tree/{name}?token={token}"
    finally:
        server.terminate()
        server.wait()


def open_and_run(page, url):
    page.set_default_timeout(120_000)
    page.set_viewport_size({"width": 1200, "height": 20_000})  # JupyterLab draws only what shows
    page.goto(url)
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
    )
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")


def test_slider_in_jupyterlab_also_after_reopening(tmp_path, browser_page, jupyterlab):
    from playwright.sync_api import expect

    write(tmp_path, {"lab.ipynb": invented("de")})
    open_and_run(browser_page, jupyterlab("lab.ipynb"))
    browser_page.get_by_text("Alles bearbeitet. Speichere das Notebook und lade").last.wait_for()
    assert browser_page.locator(".jp-InputPlaceholder").count() == 1  # the collapsed helpers
    assert browser_page.locator("mjx-merror").count() == 0
    assert "$" not in "".join(browser_page.locator(".jp-RenderedMarkdown").all_text_contents())

    browser_page.evaluate("jupyterapp.shell.currentWidget.context.save()")
    browser_page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    browser_page.reload()
    browser_page.locator(".jp-OutputArea input[type=range]").click(position={"x": 125, "y": 8})
    expect(browser_page.get_by_alt_text("Daten bis Tag 8")).to_be_visible()
    expect(browser_page.get_by_alt_text("Daten bis Tag 1")).to_be_hidden()
