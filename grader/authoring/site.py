"""Writes a static JupyterLite site, in which the lab runs with nothing installed."""

import json
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from grader.authoring.build import build
from grader.authoring.pyodide import copy_pyodide
from grader.common.errors import Refusal, install_extra
from grader.common.words import words_in
from grader.definition.lab import Lab
from grader.outputs.templating import environment

_TEMPLATES = Path(__file__).with_name("templates")
_BAR, _APPS = "lab-bar.js", ("notebooks", "lab")
_EXTRAS = ("jupyterlite_core", "jupyterlite_pyodide_kernel", "jupyterlab_language_pack_de_DE")
_KERNEL = "@jupyterlite/pyodide-kernel-extension"


def release_for_browser(
    lab: Lab, folder: Path, languages: Sequence[str], pyodide: Path | None
) -> Path:
    """Returns the first page. An earlier site in the folder is brought up to date."""
    if not all(map(find_spec, _EXTRAS)):
        raise Refusal(f"JupyterLite is missing; {install_extra('browser')}.")
    if any(folder.glob("[!.]*")) and not (folder / _BAR).exists():
        raise Refusal(f"{folder} holds other files, which would be published; choose a new folder.")
    with tempfile.TemporaryDirectory() as scratch:
        source, site = Path(scratch), Path(scratch, "site")
        packages = copy_pyodide(pyodide, source / "pyodide")
        (source / "files").mkdir()
        for language in languages:
            notebook = source / "files" / lab.handout(language).name
            notebook.write_text(build(lab, language)[1], "utf-8")
        _build(source, site, packages)
        shutil.move(source / "pyodide", site / "pyodide")
        _add_pages(lab, site, languages)
        shutil.copytree(site, folder, dirs_exist_ok=True)
    return folder / "index.html"


def _build(source: Path, site: Path, packages: list[str]) -> None:
    kernel = Path(sysconfig.get_path("data"), "share/jupyter/labextensions", _KERNEL)
    options = {
        "apps": _APPS,
        "no_sourcemaps": True,
        "no_unused_shared_packages": True,
        # Or the site would get every extension that is installed here, nbgrader's too.
        "ignore_sys_prefix": ["federated_extensions"],
        "federated_extensions": [str(kernel)],
        "output_dir": str(site),
    }
    settings = {
        "pyodideUrl": "./pyodide/pyodide.mjs",
        "disablePyPIFallback": True,
        "loadPyodideOptions": {"packages": packages},
    }
    page = {
        "exposeAppInBrowser": True,
        "showLoadingIndicator": True,
        "litePluginSettings": {f"{_KERNEL}:kernel": settings},
    }
    files: dict[str, Any] = {
        "jupyter_lite_config.json": {"LiteBuildConfig": options},
        "jupyter-lite.json": {"jupyter-lite-schema-version": 0, "jupyter-config-data": page},
    }
    for name, data in files.items():
        (source / name).write_text(json.dumps(data))
    command = [sys.executable, "-m", "jupyterlite_core", "build"]
    done = subprocess.run(command, cwd=source, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise Refusal(f"JupyterLite cannot build the site:\n{(done.stdout + done.stderr)[-1500:]}")


def _add_pages(lab: Lab, site: Path, languages: Sequence[str]) -> None:
    versions = {
        language: words_in(language)["site"]
        | {"file": lab.handout(language).name}
        | {"title": lab.rubric.course.words(language)[0]}
        for language in languages
    }
    for name in ["index.html", _BAR]:
        page = environment(_TEMPLATES).get_template(name).render(versions=versions)
        (site / name).write_text(page, "utf-8")
    for app in _APPS:
        path = site / app / "index.html"
        # Right after the page's settings, which it changes before JupyterLite reads them.
        before, marker, rest = path.read_text("utf-8").partition('id="jupyter-config-data"')
        rest = rest.replace("</script>", f'</script><script src="../{_BAR}"></script>', 1)
        path.write_text(before + marker + rest, "utf-8")
