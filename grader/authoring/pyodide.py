"""Puts the part of Pyodide that a lab needs into a folder."""

import hashlib
import json
import re
import tempfile
import zipfile
from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import click

from grader.common.errors import CannotConfine, Refusal
from grader.runner.wasm import fetch

_LOCK = "pyodide-lock.json"
_FOR_THE_KERNEL = ["micropip", "ipython", "jedi"]
_FOR_THE_LAB = ["numpy", "matplotlib"]  # without the second, each picture is a line that says so


def copy_pyodide(source: Path | None, folder: Path) -> list[str]:
    """From `source`, or else from the official distribution. Returns what the kernel must load."""
    read = _from_folder(source) if source else _from_the_makers
    folder.mkdir(parents=True)
    for name in fetch.CORE:
        (folder / name).write_bytes(read(name, ""))
    try:
        lock = json.loads((folder / _LOCK).read_bytes())
        packages = {_canonical(name): entry for name, entry in lock["packages"].items()}
    except (ValueError, KeyError) as error:
        raise Refusal(f"{_LOCK} in {source} is damaged: {error}") from error
    loaded = [name for name in _FOR_THE_LAB if name in packages or name == "numpy"]
    wanted, kept = _FOR_THE_KERNEL + loaded, {}
    while wanted:
        if (name := _canonical(wanted.pop())) not in packages:
            raise Refusal(f"{_LOCK} in {source} lacks the package {name}.")
        if name not in kept:
            kept[name] = entry = packages[name]
            entry["file_name"] = Path(entry["file_name"]).name
            (folder / entry["file_name"]).write_bytes(read(entry["file_name"], entry["sha256"]))
            wanted += entry["depends"]
    kept["comm"] = _repack("comm", folder)  # which the kernel needs and the distribution lacks
    (folder / _LOCK).write_text(json.dumps(lock | {"packages": kept}))
    return loaded


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _checked(name: str, data: bytes, checksum: str) -> bytes:
    if checksum and hashlib.sha256(data).hexdigest() != checksum:
        raise Refusal(f"{name} does not have the checksum that {_LOCK} gives for it.")
    return data


def _from_folder(source: Path) -> Callable[[str, str], bytes]:
    def read(name: str, checksum: str) -> bytes:
        if not (source / name).is_file():
            raise Refusal(f"{source} is no whole Pyodide distribution: it lacks {name}.")
        return _checked(name, (source / name).read_bytes(), checksum)

    return read


def _from_the_makers(name: str, checksum: str) -> bytes:
    """Each file is fetched once, into the user's cache."""
    from jupyterlite_pyodide_kernel.constants import PYODIDE_CDN_URL, PYODIDE_VERSION

    try:
        if name in fetch.CORE:
            return (fetch.downloads() / name).read_bytes()
        path = fetch.cache() / "browser" / checksum
        if not path.exists():
            click.echo(f"Fetching {name}", err=True)
            address = f"{PYODIDE_CDN_URL.replace(PYODIDE_VERSION, fetch.PYODIDE)}/{name}"
            with urlopen(address, timeout=60) as response:
                data = _checked(name, response.read(), checksum)
            path.parent.mkdir(exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
                draft.write(data)
            Path(draft.name).replace(path)
        return path.read_bytes()
    except (OSError, CannotConfine) as error:
        cause = error.args[0] if isinstance(error, CannotConfine) else error
        raise Refusal(
            f"{name} could not be fetched ({cause}). Try again, or unpack Pyodide "
            f"{fetch.PYODIDE} yourself and give it as --pyodide DIR."
        ) from error


def _repack(name: str, folder: Path) -> dict[str, Any]:
    """A wheel of a pure-Python package that is installed here, and its entry for the lock file."""
    package = distribution(name)
    path = folder / f"{name}-{package.version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for file in package.files or []:
            if file.suffix == ".py" or file.name.startswith(("METADATA", "WHEEL", "LICENSE")):
                wheel.writestr(zipfile.ZipInfo(file.as_posix()), file.read_binary())
    return lock_entry(path, [])


def lock_entry(wheel: Path, depends: list[str]) -> dict[str, Any]:
    name, version = wheel.name.split("-")[:2]
    return {
        "name": _canonical(name),
        "version": version,
        "file_name": wheel.name,
        "install_dir": "site",
        "package_type": "package",
        "sha256": hashlib.sha256(wheel.read_bytes()).hexdigest(),
        "imports": [name],
        "depends": depends,
    }
