"""Writes the hand-out, or a course for nbgrader."""

import os
import sysconfig
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

from grader.common.errors import Refusal
from grader.definition import paths
from grader.definition.cells import built

_CONFIG = """\
from grader.authoring.stubs import preprocessors

c = get_config()
c.GenerateAssignment.preprocessors = preprocessors()
"""


def release_for_students(folder: Path, languages: Sequence[str]) -> list[Path]:
    names = map(paths.notebook_name, languages)
    files = {folder / name: (paths.HANDOUTS / name).read_bytes() for name in names}
    _write_new(files)
    return list(files)


def release_for_nbgrader(folder: Path, language: str) -> Path:
    """Returns the notebook for students."""
    # Imported here, so that the plain hand-out does not wait a second for nbgrader.
    import nbformat
    from nbgrader.converters import GenerateAssignment, NbGraderException
    from nbgrader.coursedir import CourseDirectory

    from grader.authoring.build import HIDDEN
    from grader.authoring.stubs import preprocessors

    notebook = built(paths.SOLUTIONS, language)
    cells = []
    for cell in notebook["cells"]:
        # On its own, a self-check that hangs or warns cannot cost the graded cell its points.
        if HIDDEN in cell["source"]:
            self_check, hidden = cell["source"].split(HIDDEN)
            own = {"id": f"{cell['id']}-check", "metadata": {}, "source": self_check.strip()}
            cells.append(deepcopy(cell) | own)
            remark = (
                "Wird nach der Abgabe bewertet." if language == "de" else "Graded after hand-in."
            )
            cell["source"] = f"# {remark}\n{HIDDEN}{hidden}"
        cells.append(cell)
    text = nbformat.writes(nbformat.from_dict(notebook | {"cells": cells}))

    source = folder / "source" / paths.ASSIGNMENT / paths.notebook_name(language)
    if others := [path for path in source.parent.glob("*") if path != source and path.is_file()]:
        raise Refusal(
            f"{others[0]} would be handed out too; move it away or choose another folder."
        )
    config = folder / "nbgrader_config.py"
    _write_new({source: text.encode()} | ({} if config.exists() else {config: _CONFIG.encode()}))
    course = CourseDirectory(root=str(folder.resolve()), assignment_id=paths.ASSIGNMENT)
    # nbgrader runs `alembic` by name, which only an activated environment has on its PATH.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    try:
        GenerateAssignment(coursedir=course, preprocessors=preprocessors()).start()
    except NbGraderException as error:
        raise Refusal(f"nbgrader could not generate the assignment in {folder}.") from error
    return folder / "release" / paths.ASSIGNMENT / source.name


def _write_new(files: dict[Path, bytes]) -> None:
    for path, data in files.items():
        if path.exists() and path.read_bytes() != data:
            raise Refusal(f"{path} exists and differs; move it away or choose another folder.")
    for path, data in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
