"""The runtime in the user's cache: all that a child in Pyodide may read."""

import json
import os
import shutil
import subprocess
import zipfile
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

import click

from grader.common.digest import digest
from grader.common.errors import CannotConfine
from grader.runner.wasm import fetch

_ENGINE = Path(__file__).parents[2]
_SCRIPT = Path(__file__).with_name("child.mjs")
_SITE = "/lib/python3.14/site-packages/"
_CHILD = [
    "__init__.py",
    "runner/__init__.py",
    "runner/wire.py",
    "runner/child/**/*.py",
    "student/*.py",
]
# Those that importing numpy and msgspec loads. Any other is loaded when a notebook imports it.
_LIBRARIES = ("_multiarray_umath.", "_umath_linalg.", "msgspec/_core.")
# Most children live for a moment only, so optimise late.
_V8 = "--v8-flags=--wasm-tiering-budget=500000000,--single-threaded-gc,--min-semi-space-size=32"
_LOCKED_DOWN = "run --no-prompt --no-remote --no-npm --no-config --no-lock --deny-import"


def ensure_runtime(prove: Callable[[Path], None]) -> Path:
    """On first use it is fetched, put together and proved. Only then does it get its name."""
    sources, deno = dict(_own_files()), os.stat(fetch.deno()).st_size
    version = digest(fetch.CORE, fetch.WHEELS, sources, _SCRIPT.read_bytes(), deno)
    downloads = fetch.downloads()

    def assemble(folder: Path, scratch: Path) -> None:
        click.echo("Preparing the sandbox, and proving that it works on this machine.", err=True)
        for path in [_SCRIPT, *(downloads / name for name in fetch.CORE)]:
            shutil.copy(path, folder)
        _pack(folder, sources | dict(_wheel_files(downloads)))
        for mode in ("boot", "import"):
            done = subprocess.run(
                command(folder, mode), env=environment(folder), capture_output=True
            )
            if done.returncode:
                said = fetch.last_words(done.stderr)
                raise CannotConfine(f"Pyodide does not start under Deno: {said}")
            (folder / f"{mode}.image").write_bytes(done.stdout)
        prove(folder)

    return fetch.made_once(fetch.cache() / f"runtime-{version}", assemble)


def command(runtime: Path, *args: str) -> list[str]:
    readable = str(runtime).replace(",", ",,")  # Deno splits the list at single commas
    options = [*_LOCKED_DOWN.split(), "--no-code-cache", _V8, f"--allow-read={readable}"]
    return [fetch.deno(), *options, str(runtime / _SCRIPT.name), *args]


def environment(runtime: Path) -> dict[str, str]:
    """`localStorage` and `caches` write under DENO_DIR without a permission, so that is a file."""
    needed = {name: os.environ[name] for name in ["SYSTEMROOT"] if name in os.environ}
    nowhere = str(runtime / _SCRIPT.name)
    folders = dict.fromkeys(["DENO_DIR", "TMPDIR", "TMP", "TEMP"], nowhere)
    return needed | folders | {"DENO_NO_UPDATE_CHECK": "1", "NO_COLOR": "1"}


def _own_files() -> Iterator[tuple[str, bytes]]:
    """The child's code, and of IPython only what reads its syntax."""
    for path in sorted(path for pattern in _CHILD for path in _ENGINE.glob(pattern)):
        yield path.relative_to(_ENGINE.parent).as_posix(), path.read_bytes()
    spec = find_spec("IPython")
    assert spec and spec.origin
    for name in ["core/inputtransformer2.py", "utils/tokenutil.py"]:
        yield f"IPython/{name}", (Path(spec.origin).parent / name).read_bytes()


def _wheel_files(folder: Path) -> Iterator[tuple[str, bytes]]:
    for path in sorted(folder.glob("*.whl")):
        with zipfile.ZipFile(path) as wheel:
            for name in wheel.namelist():
                if name.endswith((".py", ".so")) and "/tests/" not in name and "f2py" not in name:
                    yield name, wheel.read(name)


def _pack(folder: Path, files: dict[str, bytes]) -> None:
    index, end = [], 0
    for name, data in files.items():
        index.append((_SITE + name, end, end := end + len(data)))
    libraries = [path for path, _, _ in index if path.endswith(".so")]
    loaded = [path for path in libraries if any(part in path for part in _LIBRARIES)]
    (folder / "files.json").write_text(json.dumps({"files": index, "libraries": loaded}))
    (folder / "files.bin").write_bytes(b"".join(files.values()))
