"""Starts children in Pyodide, each in a Deno process of its own."""

import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

from grader.runner.launch import Child, Launcher
from grader.runner.limits import Limits
from grader.runner.wasm.runtime import command, environment
from grader.runner.wire import Channel, FaultKind

_SLOWNESS = 3  # Python takes about so much longer there
_OUT_OF_SPACE = 28  # the exit code that child.mjs gives for it


class WasmLauncher(Launcher):
    def __init__(self, scratch: Path, limits: Limits, runtime: Path) -> None:
        super().__init__(scratch)
        self._command = command(runtime, "serve", str(limits.scratch_mb))
        self._environment = environment(runtime)

    def start(self, plots: bool) -> Child:
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        process = subprocess.Popen(
            self._command + ["plots"] * plots,
            stdin=pipe,
            stdout=pipe,
            stderr=nowhere,
            env=self._environment,
        )
        assert process.stdin and process.stdout
        if process.stdout.read(5) != b"ready":
            raise RuntimeError(f"Pyodide did not start (exit code {process.wait()}).")

        def end() -> None:
            process.kill()
            with suppress(OSError), process:
                pass

        def cause() -> FaultKind:
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            return FaultKind.DISK if process.returncode == _OUT_OF_SPACE else FaultKind.CRASH

        used = psutil.Process(process.pid)
        cpu, memory = sum(used.cpu_times()[:2]), used.memory_info().rss
        return Child(
            process.pid, Channel(process.stdout, process.stdin), end, cpu, memory, _SLOWNESS, cause
        )
