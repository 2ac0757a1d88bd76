"""Has pytest collect the hidden checks, once, so that they can be run for every submission."""

import inspect
import io
import os
from contextlib import redirect_stdout, suppress
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import pytest

from grader.common.errors import Refusal
from grader.common.words import Text
from grader.definition import paths
from grader.definition.master import reference
from grader.marking.checking import About
from grader.runner.wire import Call


@dataclass
class Trial:
    """One check on one case."""

    test: pytest.Function
    params: dict[str, Any]
    about: Text | None  # says what a public case is

    def run(self, student: object) -> None:
        self.test.funcargs = {"student": student, **self.params}
        self.test.runtest()

    def calls(self) -> list[Call]:
        """What it asks of a student who gets everything right."""
        recorder = _Recorder()
        with suppress(AssertionError):  # a wrong reference is for `validate` to report
            self.run(recorder)
        return recorder.calls


class _Recorder:
    def __init__(self) -> None:
        self.calls: list[Call] = []

    def __getattr__(self, name: str) -> Any:
        answer = getattr(reference(), name)

        def recorded(*args: Any) -> Any:
            self.calls.append(Call(name, list(args)))
            return answer(*deepcopy(args))

        return recorded if callable(answer) else answer


@dataclass
class Check:
    name: str
    title: Text
    after: tuple[str, ...]
    graded: list[Trial] = field(default_factory=list)
    public: list[Trial] = field(default_factory=list)


@dataclass
class CheckFile:
    about: About
    checks: dict[str, Check] = field(default_factory=dict)


class _Collector:
    def __init__(self) -> None:
        self.tests: list[pytest.Function] = []
        self.errors: list[str] = []

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.errors.append(report.longreprtext)

    def pytest_collection_modifyitems(self, items: list[pytest.Function]) -> None:
        self.tests = list(items)


def collect_checks() -> dict[str, CheckFile]:
    collector = _Collector()
    unused = "cacheprovider capture doctest faulthandler junitxml logging pastebin tmpdir unittest"
    arguments = [str(paths.CHECKS), "--collect-only", "-c", os.devnull, "--assert=plain"]
    arguments += [f"--rootdir={paths.CHECKS}", f"--confcutdir={paths.CHECKS}"]
    arguments += ["--disable-plugin-autoload", "--import-mode=importlib"]
    arguments += [f"-pno:{plugin}" for plugin in unused.split()]
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(io.StringIO()):
        patch.setenv("PYTEST_ADDOPTS", "")
        patch.setenv("PYTEST_PLUGINS", "")
        outcome = pytest.main(arguments, plugins=[collector])
    if outcome:
        if not collector.errors and outcome == pytest.ExitCode.INTERRUPTED:
            raise KeyboardInterrupt
        raise Refusal("\n".join(["The checks cannot be loaded.", *collector.errors[:1]]))

    files: dict[str, CheckFile] = {}
    for test in collector.tests:
        about = getattr(test.module, "ABOUT", About())
        checks = files.setdefault(test.path.stem.removeprefix("test_"), CheckFile(about)).checks
        name = test.originalname.removeprefix("test_")
        params = test.callspec.params if hasattr(test, "callspec") else {}
        if name not in checks:
            checks[name] = _describe(test, name, checks, params)
        public = test.get_closest_marker("public")
        trials = checks[name].public if public else checks[name].graded
        trials.append(Trial(test, params, public.args[0] if public else None))
    return files


def _describe(
    test: pytest.Function, name: str, earlier: dict[str, Check], params: dict[str, Any]
) -> Check:
    place = f"{test.path.name}, {test.originalname}"
    english, _, german = (inspect.getdoc(test.function) or "").partition("\n\n")
    if not german:
        raise Refusal(f"{place}: the docstring needs an English title, then a German one.")
    if fixtures := set(test.fixturenames) - {"student", *params}:
        raise Refusal(f"{place}: a check cannot use the fixtures {sorted(fixtures)}.")
    after = tuple(mark.args[0] for mark in test.iter_markers("after"))
    if not set(after) <= set(earlier):
        raise Refusal(f"{place}: `after` must name a check further up in the file.")
    return Check(name, Text(" ".join(german.split()), " ".join(english.split())), after)
