"""Writes the hand-out, or a course for nbgrader."""

import logging
import os
import re
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from logging.handlers import BufferingHandler
from pathlib import Path

import nbformat
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory

from grader.authoring.build import build, graded_cell, stale_notebooks
from grader.authoring.files import write_new
from grader.authoring.stubs import preprocessors
from grader.common.errors import Refusal
from grader.definition.cells import HIDDEN, grade_id
from grader.definition.lab import Lab

_CONFIG = """\
from grader.authoring.stubs import preprocessors

c = get_config()
c.GenerateAssignment.preprocessors = preprocessors()
"""


def editions_to_release(lab: Lab, folder: Path) -> dict[Path, Lab]:
    """Each of the course's editions with its folder. Refuses if the lab's own build is stale."""
    is_own = lab.rubric_file.name == str(lab.folder / "rubric.yaml")
    if stale := stale_notebooks(lab if is_own else Lab.load(lab.folder)):
        raise Refusal(stale[0])
    names = lab.course_editions
    return {
        folder / name if names[1:] else folder: lab.in_edition(lab.editions.named(name))
        for name in names
    }


def release_for_students(editions: dict[Path, Lab], languages: Sequence[str]) -> list[Path]:
    files = {
        folder / lab.handout(language).name: build(lab, language)[1].encode()
        for folder, lab in editions.items()
        for language in languages
    }
    write_new(files)
    return list(files)


def release_for_nbgrader(lab: Lab, folder: Path, language: str) -> Path:
    """Returns the notebook for students. The course gets its own copy of the lab."""
    if found := re.search(r"\[.+\]|[*?]|%[0-9A-Fa-f]{2}", str(folder.resolve())):
        raise Refusal(
            f"nbgrader cannot work in {folder.resolve()}, as it misreads {found[0]} in a path. "
            "Choose a folder without that."
        )
    copy = f"labs/{lab.name}"
    source = folder / "source" / lab.name / lab.handout(language).name
    if others := [path for path in source.parent.glob("*") if path != source and path.is_file()]:
        raise Refusal(f"{others[0]} would be handed out too; move it or choose another folder.")
    files = {source: _course_notebook(lab, language, copy)}
    own = lab.files | {"rubric.yaml": lab.rubric_file.data}
    files |= {folder / copy / name: data for name, data in own.items()}
    config = folder / "nbgrader_config.py"
    course = CourseDirectory(root=str(folder.resolve()), assignment_id=lab.name)
    # nbgrader runs `alembic` by name, which only an activated environment has on its PATH.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    with _removing_new_files_on_failure(folder):
        write_new(files | ({} if config.exists() else {config: _CONFIG.encode()}))
        converter = GenerateAssignment(coursedir=course, preprocessors=preprocessors())
        converter.log = logging.Logger("nbgrader")
        converter.log.addHandler(logged := BufferingHandler(capacity=10_000))
        try:
            converter.start()
        except NbGraderException as error:
            # Its exception only points to its log, where the cause is the end of a traceback.
            logs = "\n".join(record.getMessage() for record in logged.buffer)
            cause = (re.findall(r"^[\w.]+(?:Error|Exception): .*", logs, re.M) or [error])[-1]
            raise Refusal(f"nbgrader cannot make the assignment in {folder}: {cause}") from error
    return folder / "release" / lab.name / source.name


@contextmanager
def _removing_new_files_on_failure(folder: Path) -> Iterator[None]:
    def listing() -> set[Path]:
        return {path for path in [*folder.parents, folder, *folder.rglob("*")] if path.exists()}

    before = listing()
    try:
        yield
    except BaseException:
        for path in sorted(listing() - before, reverse=True):
            path.rmdir() if path.is_dir() else path.unlink()
        raise


def _course_notebook(lab: Lab, language: str, lab_folder: str) -> bytes:
    notebook, cells = nbformat.reads(build(lab, language)[0], 4), []
    remark = "Wird nach der Abgabe bewertet." if language == "de" else "Graded after hand-in."
    for cell in notebook["cells"]:
        if HIDDEN in cell["source"]:
            # In a cell of its own, a self-check that hangs or warns cannot cost points.
            self_check = cell["source"].split(HIDDEN)[0].strip()
            own = {"id": f"{cell['id']}-check", "metadata": {}, "source": self_check}
            cells.append(dict(deepcopy(cell)) | own)
            points = cell["metadata"]["nbgrader"]["points"]
            cell["source"] = f"# {remark}\n{graded_cell(lab, grade_id(cell), points, lab_folder)}"
        cells.append(cell)
    return str(nbformat.writes(nbformat.from_dict(dict(notebook) | {"cells": cells}))).encode()
