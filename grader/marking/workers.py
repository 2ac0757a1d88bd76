"""Spreads submissions over worker processes, and leaves nothing behind however the run ends."""

import gc
import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

import psutil

from grader.common.errors import Refusal, Unconfinable
from grader.definition import paths
from grader.definition.lab import load_lab
from grader.intake.students import Submission
from grader.marking.submission import mark_submission, our_error
from grader.records.results import Result
from grader.runner.launch import ConfinedLauncher, Launcher, kill_with_descendants

_MOST_JOBS = 60  # Windows cannot wait on more pipes


@dataclass(frozen=True)
class Setup:
    rubric: Path = paths.RUBRIC
    sandbox: bool | None = True  # None: where it can be had, for the lab's own notebooks
    secrets: Sequence[Path] = ()
    jobs: int | None = None

    def launcher(self, scratch: Path) -> Launcher:
        limits = load_lab(self.rubric).rubric.limits
        if self.sandbox is False:
            return Launcher(scratch, limits)
        try:
            return ConfinedLauncher(scratch, limits, [paths.PACKAGE, paths.ROOT, *self.secrets])
        except Unconfinable:
            if self.sandbox:
                raise
            return replace(self, sandbox=False).launcher(scratch)


def mark_all(submissions: Sequence[Submission], setup: Setup) -> Generator[tuple[int, Result]]:
    """Yields each submission's index and result as they finish."""
    load_lab(setup.rubric)
    gc.freeze()  # forked workers then share the collected checks instead of copying them
    can_fork = setup.sandbox is not False and psutil.LINUX
    context: Any = multiprocessing.get_context("fork" if can_fork else "spawn")
    cores = psutil.Process().cpu_affinity() if psutil.LINUX else range(os.cpu_count() or 1)
    jobs = min(setup.jobs or len(cores), len(submissions), _MOST_JOBS)
    waiting = list(enumerate(submissions))[::-1]
    workers: dict[Any, multiprocessing.Process] = {}
    busy: dict[Any, int] = {}

    def hand_over(pipe: Connection) -> None:
        with suppress(OSError):  # a dead worker shows when its answer is read
            if waiting:
                busy[pipe], submission = waiting.pop()
                pipe.send(submission)
            else:
                pipe.send(None)

    def start_worker() -> None:
        ours, theirs = context.Pipe()
        process = context.Process(target=_work, args=(theirs, setup, scratch))
        process.start()
        if psutil.LINUX and jobs == len(cores):
            # A worker and its children take turns, which is quickest on one and the same core.
            with suppress(OSError):
                os.sched_setaffinity(process.pid, [cores[len(workers) % jobs]])
        workers[ours] = process
        theirs.close()
        hand_over(ours)

    with tempfile.TemporaryDirectory(
        prefix="smoothing-lab-", ignore_cleanup_errors=True
    ) as scratch:
        try:
            for _ in range(jobs):
                start_worker()
            while busy:
                pipe: Any
                for pipe in wait(busy):
                    index = busy.pop(pipe)
                    try:
                        result = pipe.recv()
                    except (EOFError, OSError):
                        result = our_error(submissions[index], "a worker process died.")
                        start_worker()
                    if isinstance(result, Refusal):
                        raise result
                    hand_over(pipe)
                    yield index, result
            for process in workers.values():
                process.join(10)
        finally:
            for process in workers.values():
                if process.pid and process.is_alive():
                    kill_with_descendants(process.pid)
                    process.join()


def _work(pipe: Connection, setup: Setup, scratch: str) -> None:
    # Out of reach of Ctrl-C and of a kill of the group, so that somebody is left to tidy up.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "setsid"):
        os.setsid()
    own_scratch = Path(tempfile.mkdtemp(dir=scratch))
    mourner = threading.Thread(target=_tidy_up_once_orphaned, args=(scratch,), daemon=True)
    mourner.start()
    try:
        with closing(setup.launcher(own_scratch)) as launcher:
            while submission := pipe.recv():
                pipe.send(mark_submission(load_lab(setup.rubric), launcher, submission))
    except Refusal as refusal:
        pipe.send(refusal)
    except (EOFError, ConnectionError):
        mourner.join(5)


def _tidy_up_once_orphaned(scratch: str) -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    for child in psutil.Process().children():
        kill_with_descendants(child.pid)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)
