"""Fetches Pyodide's core and the wheels, through the ordinary package clients."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import click
from filelock import FileLock
from platformdirs import user_cache_path

from grader.common.digest import digest
from grader.common.errors import CannotConfine, install_extra

PYODIDE = "314.0.7"
CORE = {
    "pyodide.mjs": "6f1d60f7bf529beb300f0f47983c921d3982363640ba20af0e38efdddbc66109",
    "pyodide.asm.mjs": "f7cdc8ece80678ceb712f8e65ebe6d3a83203a180c399865f49612a051693635",
    "pyodide.asm.wasm": "cc36e3cab04fdfc9a63ff13eb52eae2b911bf46c025cc7b281f394bd3de1d5e6",
    "python_stdlib.zip": "fa1957e5777068fc4f7437f96d860ae2fbe9c19732ba06c84e004ec16dd7dd7a",
    "pyodide-lock.json": "5dc2fc119108bc148c7457dc86e7675b5c87e1cafd420b9c34c1eaef7b36c010",
}
WHEELS = {
    "numpy==2.6.0": "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
    "msgspec==0.23.0": "1836f50ad87e7c56600b648a1b75c3bbcce62835cb1f489435fc5fee8d068831",
}
PIP_DOWNLOAD = [
    *(sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"),
    *("--python-version=3.14", "--platform=pyemscripten_2026_0_wasm32"),
]


def deno() -> str:
    try:
        from deno import find_deno_bin

        return str(find_deno_bin())
    except (ImportError, FileNotFoundError) as error:
        raise CannotConfine(f"Deno is missing; {install_extra('wasm')}") from error


def cache() -> Path:
    return user_cache_path("smoothing-lab", appauthor=False, ensure_exists=True)


def made_once(folder: Path, fill: Callable[[Path, Path], None]) -> Path:
    """`fill` gets a draft and a scratch folder. Only a finished draft gets the folder's name."""
    with FileLock(folder.parent / "lock"):
        for left in folder.parent.glob("draft-*"):  # by a run that was killed
            shutil.rmtree(left, ignore_errors=True)
        if not folder.exists():
            with tempfile.TemporaryDirectory("", "draft-", folder.parent) as scratch:
                (draft := Path(scratch, "made")).mkdir()
                fill(draft, Path(scratch))
                draft.rename(folder)
    return folder


def downloads() -> Path:
    """The folder with the core and the wheels."""

    def fill(folder: Path, scratch: Path) -> None:
        click.echo(f"Fetching Pyodide {PYODIDE} (13 MB) into {cache()}, once.", err=True)
        _fetch_core(folder, scratch)
        click.echo("Fetching numpy and msgspec for it (6 MB).", err=True)
        _fetch_wheels(folder, scratch)

    return made_once(cache() / f"downloads-{digest(CORE, WHEELS)}", fill)


def _fetch_core(folder: Path, scratch: Path) -> None:
    """Deno is an npm client too."""
    command = [deno(), "cache", "--no-config", "--no-lock", f"npm:pyodide@{PYODIDE}"]
    _run(command, scratch, DENO_DIR=str(scratch), DENO_NO_UPDATE_CHECK="1", NO_COLOR="1")
    for name, checksum in CORE.items():
        data = b"".join(path.read_bytes() for path in scratch.rglob(f"{PYODIDE}/{name}"))
        if hashlib.sha256(data).hexdigest() != checksum:
            raise CannotConfine(f"Pyodide's {name} does not have the expected checksum")
        (folder / name).write_bytes(data)


def _fetch_wheels(folder: Path, scratch: Path) -> None:
    pins = scratch / "requirements.txt"
    pins.write_text("".join(f"{pin} --hash=sha256:{sha}\n" for pin, sha in WHEELS.items()))
    _run([*PIP_DOWNLOAD, "--require-hashes", "-r", str(pins), "-d", str(folder)], scratch)


def _run(command: list[str], folder: Path, **variables: str) -> None:
    environment = os.environ | variables
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)
    if done.returncode:
        said = last_words(done.stderr)
        raise CannotConfine(f"a download failed; check the connection and try again: {said}")


def last_words(stderr: bytes) -> str:
    """The end of what a failed command said, on one line."""
    return " ".join(stderr.decode(errors="replace").split())[-300:]
