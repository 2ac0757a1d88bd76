"""Starts and ends the processes that student code runs in."""

import json
import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path
from typing import IO, Any

import psutil

from grader.common.errors import CannotConfine
from grader.runner.limits import Limits
from grader.runner.wire import Channel, FaultKind

_PACKAGE = Path(__file__).resolve().parents[1]


class Sandbox(StrEnum):
    AUTO = auto()  # Linux's where that works, and else the one in WebAssembly
    LINUX = auto()
    WASM = auto()
    IF_POSSIBLE = auto()  # for notebooks of our own
    OFF = auto()


@dataclass
class Child:
    pid: int
    channel: Channel
    end: Callable[[], None]
    startup_cpu: float = 0.0
    startup_memory: int = 0  # bytes that are not the notebook's
    slowness: float = 1  # so many of its seconds count as one
    cause_of_death: Callable[[], FaultKind] = lambda: FaultKind.CRASH


class Launcher:
    """Spawns unconfined children, with `scratch` as their working folder."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch

    def start(self, plots: bool) -> Child:
        process = self._python("unconfined", ["plots"] * plots, subprocess.PIPE, subprocess.PIPE)
        assert process.stdin and process.stdout
        if process.stdout.read(5) != b"ready":
            raise RuntimeError(f"Python did not start: {process.communicate()[1].decode()}")

        def end() -> None:
            kill_with_descendants(process.pid)
            with suppress(OSError), process:
                pass

        pid = int.from_bytes(process.stdout.read(4))  # on Windows, `process` only launches it
        startup_cpu = sum(psutil.Process(pid).cpu_times()[:2])
        return Child(pid, Channel(process.stdout, process.stdin), end, startup_cpu)

    def empty_scratch(self) -> None:
        for entry in self.scratch.iterdir():
            with suppress(OSError):
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()

    def close(self) -> None:
        self.empty_scratch()

    def _python(
        self, module: str, args: list[str], stdin: Any, stdout: int
    ) -> subprocess.Popen[bytes]:
        needed = ("SYSTEMROOT", "LD_LIBRARY_PATH")  # without them some Pythons cannot start
        folders = ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "MPLCONFIGDIR")
        environment = {
            **{name: os.environ[name] for name in needed if name in os.environ},
            **dict.fromkeys(folders, str(self.scratch)),
            **dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
            "PYTHONPATH": os.pathsep.join(
                map(os.path.abspath, [*filter(None, sys.path), str(_PACKAGE.parent)])
            ),
            "PYTHONHASHSEED": "0",
            "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # large pages are quicker to fork
            "MPLBACKEND": "agg",
            "MPL_IGNORE_SYSTEM_FONTS": "1",
        }
        flags = "-BPs" if sys.dont_write_bytecode else "-Ps"
        return subprocess.Popen(
            [sys.executable, flags, "-Xutf8", "-m", f"grader.runner.child.{module}", *args],
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            cwd=self.scratch,
            env=environment,
        )


class ConfinedLauncher(Launcher):
    """Forks confined children from a template process. They can read nothing under `secrets`."""

    def __init__(
        self, scratch: Path, limits: Limits, secrets: list[Path], given: Iterable[str]
    ) -> None:
        super().__init__(scratch)
        self.limits = limits
        self.secrets = secrets
        self.given = list(given)
        # Forking is quicker without matplotlib, so notebooks that plot get a second template.
        self.templates: dict[bool, tuple[subprocess.Popen[bytes], socket.socket]] = {}
        if not sys.platform.startswith("linux"):
            raise CannotConfine("that takes Linux")
        self._template(plots=False)

    def _template(self, plots: bool) -> socket.socket:
        if plots not in self.templates or self.templates[plots][0].poll() is not None:
            settings = {
                "given": self.given,
                "secrets": [str(path.absolute()) for path in self.secrets],
                "memory_mb": self.limits.memory_mb,
                "cpu_seconds": int(2 * self.limits.total_seconds) + 1,
                "plots": plots,
            }
            ours, theirs = socket.socketpair()
            with theirs:
                process = self._python("template", [], theirs, subprocess.DEVNULL)
            ours.sendall(json.dumps(settings).encode() + b"\n")
            if (greeting := ours.recv(1000)) != b"ready":
                ours.close()
                errors = process.communicate()[1].decode()
                if greeting:
                    raise CannotConfine(" ".join(greeting.decode().split()))
                raise RuntimeError(f"The template did not start: {errors}")
            self.templates[plots] = process, ours
        return self.templates[plots][1]

    def start(self, plots: bool) -> Child:
        control = self._template(plots)
        their_incoming, outgoing = _pipe()
        incoming, their_outgoing = _pipe()
        with their_incoming, their_outgoing:
            socket.send_fds(control, [bytes(4)], [their_incoming.fileno(), their_outgoing.fileno()])
        if not (pid := control.recv(4)):
            raise RuntimeError("The template has stopped.")

        def end() -> None:
            control.sendall(pid)
            control.recv(4)
            with suppress(OSError), incoming, outgoing:
                pass

        return Child(int.from_bytes(pid), Channel(incoming, outgoing), end)

    def close(self) -> None:
        for process, control in self.templates.values():
            control.close()
            process.communicate()
        super().close()


def make_launcher(
    sandbox: Sandbox, scratch: Path, limits: Limits, secrets: list[Path], given: Iterable[str] = ()
) -> Launcher:
    """`given` has the cells that notebooks will begin with, which are no secret."""
    if sandbox != Sandbox.OFF:
        try:
            return ConfinedLauncher(scratch, limits, [_PACKAGE, *secrets], given)
        except CannotConfine:
            if sandbox != Sandbox.IF_POSSIBLE:
                raise
    return Launcher(scratch)


def _pipe() -> tuple[IO[bytes], IO[bytes]]:
    read, write = os.pipe()
    return open(read, "rb"), open(write, "wb")


def kill_with_descendants(pid: int) -> None:
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        root.suspend()  # or it could start another while we count
        for process in [*root.children(recursive=True), root]:
            with suppress(psutil.Error):
                process.kill()
