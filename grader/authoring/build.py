"""From the master to the two reference notebooks and the two hand-outs."""

import zlib
from copy import deepcopy
from pathlib import Path
from typing import Any

import jupytext
import nbformat
from nbformat import v4
from nbgrader.preprocessors import IncludeHeaderFooter, InstantiateTests, SaveCells

from grader.authoring.practice import helper_code
from grader.authoring.stubs import preprocessors
from grader.common.words import number
from grader.definition import master, paths
from grader.definition.cells import ANSWER, GIVEN, grade_id
from grader.definition.lab import Lab, load_lab

HIDDEN = "### BEGIN HIDDEN TESTS"
_NEED_A_COURSE = (IncludeHeaderFooter, InstantiateTests, SaveCells)


def built_notebooks() -> dict[Path, str]:
    files = {}
    for language in paths.LANGUAGES:
        solved, name = _reference_notebook(load_lab(), language), paths.notebook_name(language)
        files[paths.SOLUTIONS / name] = nbformat.writes(solved) + "\n"
        files[paths.HANDOUTS / name] = nbformat.writes(_hand_out(solved)) + "\n"
    return files


def _markdown(lab: Lab, language: str) -> str:
    rubric = {item.id: item for item in lab.rubric.items}

    def points(item: str, *checks: str) -> str:
        value = rubric[item].score(checks or rubric[item].checks)
        unit = ("Punkt", "Punkte") if language == "de" else ("point", "points")
        return f"{number(value, language)} {unit[value != 1]}"

    def heading(item: str) -> str:
        position = list(master.answer_cells()).index(item) + 1
        return f"## {position}. {rubric[item].title[language]} ({points(item)})"

    maximum = number(lab.rubric.maximum, language)
    text = paths.MASTER.read_text("utf-8")
    return master.render(text, language, heading=heading, points=points, maximum=maximum)


def _reference_notebook(lab: Lab, language: str) -> Any:
    points = {item.id: item.points for item in lab.rubric.items}
    cells = []
    text = _markdown(lab, language).strip()
    for cell in jupytext.reads(text, {"extension": ".md", "split_at_heading": True}).cells:
        role, cell.metadata = cell.metadata, {}
        cells.append(cell)
        if role.get("helpers"):
            cell.source += "\n" + helper_code(lab, language)
            cell.metadata = _nbgrader("helpers", locked=True)
            cell.metadata.update(jupyter={"source_hidden": True}, cellView="form")  # Lab, Colab
        elif role.get("given"):
            cell.metadata = _nbgrader(GIVEN, locked=True)
        elif name := role.get("extra"):
            cell.metadata = _nbgrader(name, solution=True)
        elif item := role.get("answer"):
            cell.metadata = _nbgrader(item + ANSWER, solution=True)
            cells.append(_graded_cell(item, points[item]))
    for position, cell in enumerate(cells):
        is_repeat = any(cell.source == earlier.source for earlier in cells[:position])
        cell.id = grade_id(cell) or f"{zlib.crc32(cell.source.encode()) + position * is_repeat:08x}"
    metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python"},
        paths.METADATA_KEY: {"format": 1, "language": language},
    }
    return v4.new_notebook(cells=cells, metadata=metadata)


def _graded_cell(item: str, points: float) -> Any:
    source = (
        f'lab.check("{item}")\n'
        f"{HIDDEN}\n"
        "from grader.marking.in_kernel import score\n\n"
        f'score("{item}", {points:g})\n'
        "### END HIDDEN TESTS"
    )
    metadata = _nbgrader(item, grade=True, locked=True, points=points)
    return v4.new_code_cell(source, metadata=nbformat.from_dict(metadata))


def _nbgrader(name: str, **flags: Any) -> Any:
    defaults = {"grade": False, "solution": False, "locked": False, "task": False}
    return nbformat.from_dict(
        {"nbgrader": {"schema_version": 3, "grade_id": name} | defaults | flags}
    )


def _hand_out(solved: Any) -> Any:
    notebook = deepcopy(solved)
    resources: dict[str, Any] = {}
    for step in preprocessors():
        if step not in _NEED_A_COURSE:
            notebook, resources = step().preprocess(notebook, resources)
    return notebook
