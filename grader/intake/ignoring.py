"""Tells what is nobody's work from what may be, alike on disk and in zips."""

import re
from collections.abc import Sequence
from pathlib import Path

from grader.intake.files import File

OUTPUT_MARK = ".smoothing-lab.json"

_CHECKPOINTS, _ENVIRONMENT = "Jupyter's checkpoints", "in virtual environments"
# A hidden name with an id in it is a student: some have a full stop for a first name.
_LITTER = re.compile(
    r"__MACOSX|__pycache__|Thumbs\.db|desktop\.ini|~\$.*|\._.*|\.(?!.*(\.ipynb$|_\d+_)).+"
)
_IN_ENVIRONMENT = {"bin", "etc", "include", "lib", "lib64", "library", "scripts", "share"}


def sort_out(files: Sequence[File]) -> tuple[list[File], list[str]]:
    """The files to keep, and the reason for each notebook that is not among them."""
    with_notebooks = {file.parts[:-1] for file in files if file.is_notebook}
    environments = {file.parts[:-1] for file in files if file.parts[-1] == "pyvenv.cfg"}
    results = {file.parts[:-1] for file in files if file.parts[-1] == OUTPUT_MARK}

    def reason(place: tuple[str, ...]) -> str:
        name = place[-1]
        if _LITTER.fullmatch(name):
            return _CHECKPOINTS if name == ".ipynb_checkpoints" else "hidden or system files"
        if name == "site-packages" or (
            place[:-1] in environments and name.lower() in _IN_ENVIRONMENT
        ):
            return _ENVIRONMENT
        if place in results and place not in with_notebooks:
            return "in earlier results"
        # Students also make their working folder an environment, so its name must say so too.
        is_environment = place in environments and re.search(r"env\d*$", name)
        return _ENVIRONMENT if is_environment and place not in with_notebooks else ""

    kept, reasons, emptied = [], [], {}
    known: dict[tuple[str, ...], str] = {}
    for file in files:
        for depth in range(1, len(file.parts) + 1):
            if (place := file.parts[:depth]) not in known:
                known[place] = reason(place)
            if known[place]:
                reasons += [known[place]] * file.is_notebook
                emptied[place[:-1]] = file
                break
        else:
            kept.append(file)
    # A student's folder that holds nothing else still gets its row.
    folders = [_folder(place, file) for place, file in emptied.items() if place]
    filled = {f.parts[:n] for f in kept + folders for n in range(f.depth)}
    return [
        f for f in kept + folders if f.parts[-1] or f.problem or f.parts[:-1] not in filled
    ], reasons


def _folder(place: tuple[str, ...], file: File) -> File:
    """The folder at `place`, which lies above `file`."""
    levels = file.depth - len(place)
    path = file.path if file.members else str(Path(file.path).parents[levels - 1])
    return File(path, file.members, (*place, ""))
