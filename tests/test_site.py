"""The lab in a browser, on a distribution put together from the makers' packages."""

import json
import shutil
import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from classroom import LAB, cli, grade, rubric_with, snapshot, write

from grader.authoring.pyodide import lock_entry
from grader.runner.wasm import fetch

pytestmark = pytest.mark.slow
IPYTHON_NEEDS = """asttokens decorator executing matplotlib-inline prompt-toolkit pure-eval pygments
    stack-data traitlets wcwidth ipython-pygments-lexers typing-extensions"""
DEPENDS = {"ipython": IPYTHON_NEEDS.split(), "jedi": ["parso"], "micropip": []}


def make_distribution(folder):
    shutil.copytree(fetch.downloads(), folder)
    names = [*DEPENDS, *(name for own in DEPENDS.values() for name in own)]
    subprocess.run([*fetch.PIP_DOWNLOAD, "-q", "-d", folder, *names], check=True)
    entries = [
        lock_entry(path, DEPENDS.get(path.name.split("-")[0], [])) for path in folder.glob("*.whl")
    ]
    lock = json.loads((folder / "pyodide-lock.json").read_bytes())
    lock["packages"] = {entry["name"]: entry for entry in entries}
    return write(folder, {"pyodide-lock.json": json.dumps(lock)})


@pytest.fixture(scope="module")
def distribution(tmp_path_factory):
    return make_distribution(tmp_path_factory.mktemp("pyodide") / "all")


def release(folder, distribution, *options):
    return cli("release", folder, "--for", "browser", "--pyodide", distribution, *options)


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@contextmanager
def hosted(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_student_works_reloads_and_hands_in(tmp_path, distribution, browser_page):
    site, page, requests = tmp_path / "web/kurs/blatt 7", browser_page, []
    assert (done := release(site, distribution)).returncode == 0, done.stderr
    files = b"".join(snapshot(site).values())
    secrets = ["joint[:, STORMY]", "BEGIN HIDDEN TESTS", "def test_ordinary", 'why_differ = \\"b']
    assert [secret for secret in secrets if secret.encode() in files] == []
    page.context.on("request", lambda request: requests.append(request.url))
    page.set_default_timeout(120_000)
    page.set_viewport_size({"width": 1200, "height": 20_000})
    answer, saved = "return A @ (B[:, obs_next] * beta_next)", "Im Browser gespeichert"
    with hosted(tmp_path / "web") as address:
        page.goto(address + "kurs/blatt 7/")
        page.get_by_role("link", name="Auf Deutsch").click()
        page.get_by_text("Python wird geladen").wait_for()
        page.get_by_text(saved).wait_for()
        assert "Datei" in page.locator(".lm-MenuBar").first.inner_text()
        page.get_by_text("raise NotImplementedError").first.click()
        page.keyboard.press("End")
        page.keyboard.press("Shift+Home")
        page.keyboard.insert_text(answer)
        page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
        page.get_by_text("✓ 1. Ein Backward-Wert").wait_for()
        page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty")

        rubric = rubric_with(tmp_path, ("limits:", "course: {title: Blatt 7}\nlimits:"))
        assert release(site, distribution, "--rubric", rubric).returncode == 0
        page.reload()
        page.get_by_text(answer).first.wait_for()
        with page.expect_download() as download:
            page.get_by_role("button", name="Notebook herunterladen").click()
        download.value.save_as(handed_in := tmp_path / "in/ada.ipynb")

        elsewhere = page.context.browser.new_page()
        elsewhere.on("dialog", lambda dialog: dialog.accept())
        elsewhere.goto(page.url)
        elsewhere.wait_for_selector("#lab-bar button:enabled")
        elsewhere.set_input_files("#lab-bar input", handed_in)
        shown = "jupyterapp.shell.currentWidget.context.model.toString().includes(answer)"
        elsewhere.wait_for_function(f"answer => {shown}", arg=answer)
    assert [url for url in requests if not url.startswith((address, "blob:", "data:"))] == []
    assert grade(handed_in, out=tmp_path / "out").rows["ada"]["total"] == "15"
    assert (site / "files" / LAB.handout("en").name).exists()


def test_bad_distribution_or_folder_is_refused(tmp_path, distribution):
    damaged = shutil.copytree(distribution, tmp_path / "damaged")
    next(damaged.glob("numpy*")).write_bytes(b"other")
    assert "checksum" in release(tmp_path / "site", damaged).stderr
    assert "lacks pyodide.mjs" in release(tmp_path / "site", tmp_path / "nothing").stderr
    assert "would be published" in release(tmp_path, distribution).stderr
    assert not (tmp_path / "site").exists()
