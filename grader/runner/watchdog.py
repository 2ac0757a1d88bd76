"""Enforces the limits from outside, where student code cannot switch them off.

Time counts while the child computes or sleeps, but not while it waits for a free core, so a busy
machine changes no grade.
"""

import os
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from grader.runner.launch import Child, kill_with_descendants
from grader.runner.limits import Budget
from grader.runner.wire import FaultKind

INTERVAL = 0.05
THREADS = 64
FILES = 1000
_UNBLAMED_GROWTHS = 4  # after so many, the step under way is stopped, whoever took the space


class _Gauge:
    """Memory or disk. Earlier steps may still hold some, so blame only one that takes more."""

    def __init__(self) -> None:
        self.share = 0.0
        self.growths = 0

    def is_overrun(self, share: float, is_same_step: bool) -> bool:
        """`share` is the part of the limit that is in use."""
        has_grown = share > max(1, self.share + 0.05)
        if has_grown or share < self.share:
            self.share = share
        self.growths += has_grown
        return has_grown and (is_same_step or self.growths > _UNBLAMED_GROWTHS)


class Watchdog(threading.Thread):
    def __init__(self, child: Child, budget: Budget, scratch: Path) -> None:
        super().__init__(daemon=True)
        self.child = child
        self.budget = budget
        self.scratch = scratch
        self.step: object = None  # the statement or call under way; each has limits of its own
        self.is_served = False  # the child is waiting for our answer, which is not sleeping
        self.exceeded: FaultKind | None = None
        self._stopped = threading.Event()
        self.start()

    def stop(self) -> None:
        self._stopped.set()
        self.join()

    def run(self) -> None:
        limits, memory, disk = self.budget.limits, _Gauge(), _Gauge()
        step: object = None
        cpu, computed, slept, elapsed = self.child.startup_cpu, 0.0, 0.0, 0.0
        while not self._stopped.wait(INTERVAL):
            try:
                process = psutil.Process(self.child.pid)
                before, cpu = cpu, sum(process.cpu_times()[:2])
                # Other systems report every live process as running.
                is_asleep = process.status() == "sleeping" if psutil.LINUX else cpu == before
                taken = process.memory_info().rss - self.child.startup_memory
                held = taken / (limits.memory_mb << 20)
                held = max(held, process.num_threads() / THREADS)
            except psutil.Error:
                return
            stored = self._scratch_share()
            waited = INTERVAL if is_asleep and self.step and not self.is_served else 0.0
            worked = (cpu - before) / self.child.slowness
            self.budget.spent += worked + waited
            if is_same_step := self.step is not None and self.step is step:
                computed, slept = computed + worked, slept + waited
                elapsed += INTERVAL  # not the clock, which runs on while a laptop is suspended
            else:
                step, computed, slept, elapsed = self.step, 0.0, 0.0, 0.0
            is_over: dict[FaultKind, bool] = {
                FaultKind.MEMORY: memory.is_overrun(held, is_same_step),
                FaultKind.DISK: disk.is_overrun(stored, is_same_step),
                FaultKind.CPU: computed > limits.cpu_seconds,
                FaultKind.SLEEP: slept > limits.sleep_seconds,
                FaultKind.WALL: elapsed > limits.wall_seconds,
                FaultKind.TOTAL: self.budget.is_spent,
            }
            self.exceeded = next((kind for kind in is_over if is_over[kind]), None)
            if self.exceeded == FaultKind.WALL:  # which counted neither as work nor as sleep
                self.budget.spent += limits.total_seconds / 3
            if self.exceeded:
                kill_with_descendants(self.child.pid)
                return

    def _scratch_share(self) -> float:
        sizes = []
        with suppress(OSError):
            for entry in list(os.scandir(self.scratch)):
                with suppress(OSError):
                    sizes.append(entry.stat().st_size)
        return max(sum(sizes) / (self.budget.limits.scratch_mb << 20), len(sizes) / FILES)
