"""Spreads hand-ins over worker processes, and leaves nothing behind however the run ends."""

import gc
import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import click
import psutil

from grader.common.errors import CannotConfine
from grader.definition.lab import BUNDLED, Lab
from grader.marking.hand_in import mark_hand_in, our_error
from grader.marking.marker import Marker
from grader.marking.proof import prove
from grader.records.hand_ins import HandIn
from grader.records.marks import Marks
from grader.runner.launch import Sandbox, kill_with_descendants, make_launcher
from grader.runner.wasm.launcher import WasmLauncher
from grader.runner.wasm.runtime import ensure_runtime

_CONFINED = [Sandbox.LINUX] * psutil.LINUX + [Sandbox.WASM]
_IN_TURN = {Sandbox.AUTO: _CONFINED, Sandbox.IF_POSSIBLE: [*_CONFINED, Sandbox.OFF]}
_MOST_JOBS = 60  # Windows cannot wait on more processes
_CORES = psutil.Process().cpu_affinity() if psutil.LINUX else range(os.cpu_count() or 1)


@dataclass
class _Setup:
    lab: Lab
    sandbox: Sandbox
    secrets: list[Path]
    scratch: str
    runtime: Path | None = None  # for WebAssembly

    @cached_property
    def marker(self) -> Marker:
        """Made in the first task: the pool passes on no exception from a worker's start."""
        own, limits = Path(tempfile.mkdtemp(dir=self.scratch)), self.lab.rubric.limits
        if self.runtime:
            return Marker(self.lab, WasmLauncher(own, limits, self.runtime))
        given = self.lab.master.given.values()
        return Marker(self.lab, make_launcher(self.sandbox, own, limits, self.secrets, given))


_setup: _Setup  # each worker has its own


def mark_all(
    lab: Lab,
    hand_ins: Mapping[str, HandIn],
    sandbox: Sandbox,
    secrets: Sequence[Path] = (),
    jobs: int | None = None,
) -> Generator[tuple[str, Marks]]:
    """Yields each student with their marks, as they finish."""
    if not (waiting := dict(hand_ins)):
        return
    jobs = min(jobs or len(_CORES), len(waiting), _MOST_JOBS)
    gc.freeze()  # forked workers then share the lab's memory instead of copying it
    causes: list[str] = []
    with tempfile.TemporaryDirectory("", "smoothing-lab-", ignore_cleanup_errors=True) as scratch:
        for kind in _IN_TURN.get(sandbox, [sandbox]):
            if kind == Sandbox.OFF and causes:
                click.echo("These are the lab's own notebooks, and run unconfined.", err=True)
            try:
                setup = _Setup(lab, kind, [BUNDLED, lab.folder, *secrets], scratch)
                setup.runtime = (
                    ensure_runtime(partial(prove, lab)) if kind == Sandbox.WASM else None
                )
                yield from _mark_with_retries(setup, waiting, jobs)
                return
            except CannotConfine as error:
                causes.append(error.args[0])
    raise CannotConfine("; ".join(causes))


def _mark_with_retries(
    setup: _Setup, waiting: dict[str, HandIn], jobs: int
) -> Iterator[tuple[str, Marks]]:
    while waiting:
        for student, marks in _run_pool(setup, dict(waiting), jobs):
            del waiting[student]
            yield student, marks
        # If any are left, a worker died over one of the first few. Try each once more, alone.
        for student in list(waiting)[:jobs]:
            hand_in = waiting.pop(student)
            again = dict(_run_pool(setup, {student: hand_in}, 1))
            yield student, again.get(student) or our_error(hand_in, "a worker died twice.")


def _run_pool(setup: _Setup, batch: dict[str, HandIn], jobs: int) -> Iterator[tuple[str, Marks]]:
    """Ends early if a worker dies."""
    method = "fork" if setup.sandbox != Sandbox.OFF and psutil.LINUX else "spawn"
    context = multiprocessing.get_context(method)
    # A worker and its children take turns, which is quickest on one and the same core.
    cores = context.SimpleQueue()
    for n in range(jobs):
        cores.put(_CORES[n] if psutil.LINUX and jobs == len(_CORES) else None)
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (setup, cores))
    with pool, suppress(BrokenProcessPool):
        try:
            futures = {pool.submit(_mark, hand_in): student for student, hand_in in batch.items()}
            for future in as_completed(futures):
                yield futures[future], future.result()
        except BaseException:
            for worker in multiprocessing.active_children():
                kill_with_descendants(worker.pid or 0)
            raise


def _start_worker(setup: _Setup, cores: Any) -> None:
    global _setup
    _setup = setup
    if (core := cores.get()) is not None:
        with suppress(OSError):
            os.sched_setaffinity(0, [core])
            # Each then goes on until it waits, instead of yielding at every message.
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    # Leave the process group, so that a signal to it leaves the worker alive to tidy up.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *args: _exit())
    if hasattr(os, "setsid"):
        os.setsid()
    threading.Thread(target=_exit_with_parent, args=(setup.scratch,), daemon=True).start()


def _mark(hand_in: HandIn) -> Marks:
    marker = _setup.marker
    try:
        return mark_hand_in(marker, hand_in)
    except Exception as error:
        return our_error(hand_in, f"{type(error).__name__}: {error}")


def _exit_with_parent(scratch: str) -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    _exit(scratch)


def _exit(scratch: str | None = None) -> None:
    for child in psutil.Process().children():
        kill_with_descendants(child.pid)
    if scratch:
        shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)
