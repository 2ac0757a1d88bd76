"""The limits hold with Linux's way of telling sleep from work, and with other systems'."""

import subprocess
import sys

import psutil
import pytest
from classroom import LAB
from msgspec.structs import replace

from grader.runner.launch import Child
from grader.runner.limits import Budget
from grader.runner.watchdog import Watchdog

LIMITS = replace(LAB.rubric.limits, cpu_seconds=0.3, sleep_seconds=0.5, wall_seconds=10)


@pytest.mark.parametrize("is_linux", sorted({psutil.LINUX, False}))
@pytest.mark.parametrize(
    ("code", "limit"), [("while True: pass", "cpu"), ("import time; time.sleep(60)", "sleep")]
)
def test_watchdog_names_the_limit(tmp_path, monkeypatch, is_linux, code, limit):
    if not is_linux:
        monkeypatch.setattr(psutil, "LINUX", False)
        monkeypatch.setattr(psutil.Process, "status", lambda self: psutil.STATUS_RUNNING)
    with subprocess.Popen([sys.executable, "-c", code]) as process:
        watchdog = Watchdog(Child(process.pid, None, None), Budget(LIMITS), tmp_path)
        watchdog.step = object()
        watchdog.join()
    assert watchdog.exceeded == limit
    assert process.returncode
