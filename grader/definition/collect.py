"""Has pytest collect the hidden checks, once, so that they can be run for every submission."""

import importlib
import inspect
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from types import ModuleType

import pytest

from grader.common.errors import Refusal, authors_errors
from grader.common.words import Text
from grader.definition.checks import About, Check, CheckFile, Trial

_UNUSED = """cacheprovider capture doctest faulthandler junitxml logging pastebin threadexception
    tmpdir unittest unraisableexception"""


class _Collector:
    def __init__(self) -> None:
        self.tests: list[pytest.Function] = []

    def pytest_collection_modifyitems(self, items: list[pytest.Function]) -> None:
        self.tests = list(items)


def collect_checks(solutions: Path, reference: ModuleType) -> dict[str, CheckFile]:
    """For each item, the checks in `solutions/checks/test_<item>.py`."""
    files: dict[str, CheckFile] = {}
    for test in _collect(solutions):
        about = getattr(test.module, "ABOUT", About())
        checks = files.setdefault(test.path.stem.removeprefix("test_"), CheckFile(about)).checks
        name = test.originalname.removeprefix("test_")
        params = test.callspec.params if hasattr(test, "callspec") else {}
        if fixtures := set(test.fixturenames) ^ {"student", *params}:
            raise Refusal(f"{test.path}: {name} must take `student`, and no fixture: {fixtures}.")
        if name not in checks:
            checks[name] = _describe(test, name, checks)
        public = test.get_closest_marker("public")
        trials = checks[name].public if public else checks[name].graded
        run = partial(test.obj, **params)
        trials.append(Trial(run, public.args[0] if public else None, reference))
    return files


def _collect(solutions: Path) -> list[pytest.Function]:
    collector, folder, printed = _Collector(), solutions / "checks", io.StringIO()
    arguments = [".", "--collect-only", "-qq", "-c", os.devnull, "--assert=plain", "--noconftest"]
    arguments += [f"--rootdir={solutions.parent}", "--import-mode=importlib", "--tb=line"]
    arguments += ["--disable-plugin-autoload", *(f"-pno:{name}" for name in _UNUSED.split())]
    with _as_package(solutions) as patch, redirect_stdout(printed), authors_errors(solutions):
        for path in sorted(folder.glob("test_*.py")):  # first, for a short message if one raises
            importlib.import_module(f"solutions.checks.{path.stem}")
        patch.setenv("PYTEST_ADDOPTS", "")
        patch.setenv("PYTEST_PLUGINS", "")
        patch.chdir(folder)  # pytest would misread a full path that has [ or :: in it
        if pytest.main(arguments, plugins=[collector]):
            raise Refusal(f"pytest cannot collect checks from {folder}.\n{printed.getvalue()}")
    return collector.tests


@contextmanager
def _as_package(solutions: Path) -> Iterator[pytest.MonkeyPatch]:
    """Make `import solutions` mean this lab's folder for a while, whatever was loaded before."""

    def loaded() -> list[str]:
        return [name for name in sys.modules if name.partition(".")[0] == "solutions"]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "dont_write_bytecode", True)
        for name in loaded():
            patch.delitem(sys.modules, name)
        sys.modules["solutions"] = ModuleType("solutions")
        sys.modules["solutions"].__path__ = [str(solutions)]
        try:
            yield patch
        finally:
            for name in loaded():
                del sys.modules[name]


def _describe(test: pytest.Function, name: str, earlier: dict[str, Check]) -> Check:
    place = f"{test.path}, {test.originalname}"
    english, _, german = (inspect.getdoc(test.function) or "").partition("\n\n")
    if not german:
        raise Refusal(f"{place}: the docstring needs an English title, then a German one.")
    after = tuple(mark.args[0] for mark in test.iter_markers("after"))
    if not set(after) <= set(earlier):
        raise Refusal(f"{place}: `after` must name a check further up in the file.")
    return Check(name, Text(" ".join(german.split()), " ".join(english.split())), after)
