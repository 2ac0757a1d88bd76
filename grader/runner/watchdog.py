"""Enforces the limits from outside, where student code cannot switch them off.

Time counts while the child computes or sleeps, but not while it waits for a free core, so a busy
machine changes no grade.
"""

import os
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from grader.definition.rubric import Limits
from grader.runner.launch import Child, kill_with_descendants
from grader.runner.wire import Kind

INTERVAL = 0.05
THREADS = 64
FILES = 1000


@dataclass
class Budget:
    """The seconds that one notebook has used, in all the processes that ran it."""

    limits: Limits
    spent: float = 0.0

    @property
    def is_low(self) -> bool:
        return self.spent > self.limits.total_seconds / 3

    @property
    def is_spent(self) -> bool:
        return self.spent > self.limits.total_seconds


class Watchdog(threading.Thread):
    def __init__(self, child: Child, budget: Budget, scratch: Path) -> None:
        super().__init__(daemon=True)
        self.child = child
        self.budget = budget
        self.scratch = scratch
        self.step: object = None  # the statement or call under way; each has limits of its own
        self.tripped: Kind | None = None
        self._dismissed = threading.Event()
        self.start()

    def dismiss(self) -> None:
        self._dismissed.set()
        self.join()

    def run(self) -> None:
        limits = self.budget.limits
        step: object = None
        cpu, computed, slept, elapsed = self.child.startup_cpu, 0.0, 0.0, 0.0
        while not self._dismissed.wait(INTERVAL):
            try:
                process = psutil.Process(self.child.pid)
                before, cpu = cpu, sum(process.cpu_times()[:2])
                is_asleep = process.status() == psutil.STATUS_SLEEPING
                memory, threads = process.memory_info().rss, process.num_threads()
            except psutil.Error:
                return
            waited = INTERVAL if is_asleep and self.step else 0.0
            self.budget.spent += cpu - before + waited
            if self.step is None or self.step is not step:
                step, computed, slept, elapsed = self.step, 0.0, 0.0, 0.0
            else:
                computed, slept = computed + cpu - before, slept + waited
                elapsed += INTERVAL  # not the clock, which runs on while a laptop is suspended
            passed: dict[Kind, bool] = {
                "memory": memory > limits.memory_mb << 20 or threads > THREADS,
                "disk": self._scratch_is_full(),
                "cpu": computed > limits.cpu_seconds,
                "sleep": slept > limits.sleep_seconds,
                "wall": elapsed > limits.wall_seconds,
                "total": self.budget.is_spent,
            }
            self.tripped = next((kind for kind in passed if passed[kind]), None)
            if self.tripped:
                self.budget.spent += limits.wall_seconds / 3 * (self.tripped == "wall")
                kill_with_descendants(self.child.pid)
                return

    def _scratch_is_full(self) -> bool:
        size = 0
        for count, entry in enumerate(os.scandir(self.scratch)):
            with suppress(OSError):
                size += entry.stat().st_size
            if count >= FILES or size > self.budget.limits.scratch_mb << 20:
                return True
        return False
