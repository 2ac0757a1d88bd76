"""From the master to the two reference notebooks and the two hand-outs."""

import re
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
from grader.common.errors import Refusal, authors_errors
from grader.common.words import LANGUAGES, number, words_in
from grader.definition.cells import ANSWER, GIVEN, GUARD, HIDDEN, METADATA_KEY, grade_id
from grader.definition.lab import Lab

_LEFT_OUT = "## left out"
_SIGNS = re.compile(r"[\\`*<>\[\]$~]|(?<!\w)_|_(?!\w)")  # of Markdown
_NEED_A_COURSE = (IncludeHeaderFooter, InstantiateTests, SaveCells)


def built_notebooks(lab: Lab) -> dict[Path, str]:
    files = {}
    for language in LANGUAGES:
        files[lab.solved(language)], files[lab.handout(language)] = build(lab, language)
    return files


def build(lab: Lab, language: str) -> tuple[str, str]:
    """The solved notebook and the hand-out, with the lab's rubric and in its edition."""
    with authors_errors(lab.folder / "solutions"):
        solved = _reference_notebook(lab, language)
    try:
        handout = _hand_out(solved)
    except (RuntimeError, ValueError, SyntaxError) as error:
        raise Refusal(f"{lab.master.path}: nbgrader cannot clear a cell: {error}") from error
    return nbformat.writes(solved) + "\n", nbformat.writes(handout) + "\n"


def stale_notebooks(lab: Lab) -> list[str]:
    """A sentence for each built notebook that differs from what `build` would write now."""
    return [
        f"{path} is not what the master and the rubric give; run `smoothing-lab build`."
        for path, text in built_notebooks(lab).items()
        if not path.exists() or path.read_text("utf-8") != text
    ]


def graded_cell(lab: Lab, item: str, points: float, lab_folder: str) -> str:
    """The hidden part of an item's graded cell."""
    where = f'lab="{lab_folder}", rubric="rubric.yaml"'
    return (
        f"{HIDDEN}\n"
        "from grader.marking.in_kernel import score\n\n"
        f'score("{item}", {points:g}, {where}, edition="{lab.edition.name}")\n'
        "### END HIDDEN TESTS"
    )


def _markdown(lab: Lab, language: str) -> str:
    rubric = {item.id: item for item in lab.rubric.items}
    left_out = lab.master.answers[language].keys() - rubric.keys()

    def points(item: str, *checks: str) -> str:
        if item in left_out:
            return ""
        if item not in rubric or not set(checks) <= set(rubric[item].checks):
            name = "/".join([item, *checks])
            raise Refusal(f"{lab.master.path} names {name}, which the rubric lacks; remove it.")
        value = rubric[item].score(checks) if checks else rubric[item].points
        unit = ("Punkt", "Punkte") if language == "de" else ("point", "points")
        return f"{number(value, language)} {unit[value != 1]}"

    def heading(item: str) -> str:
        if item in left_out:
            return _LEFT_OUT
        kept = [other for other in lab.master.answers[language] if other in rubric]
        worth, position = points(item), kept.index(item) + 1
        return f"## {position}. {rubric[item].title[language]} ({worth})"

    master, maximum = lab.master, number(lab.rubric.maximum, language)
    given = {"heading": heading, "points": points, "maximum": maximum, "has": rubric.__contains__}
    text = master.render(master.text, 0, **given)[language]
    # An item's section reaches to the next heading.
    return re.sub(rf"^{_LEFT_OUT}$.*?(?=^## \d+\. |\n\n## |\Z)", "", text, flags=re.M | re.DOTALL)


def _course_lines(lab: Lab, language: str) -> list[str]:
    """Title, how to hand in, and the edition. The rubric's words are shown as they were typed."""
    course, words = lab.rubric.course, words_in(language)["check"]
    title, hand_in = (_SIGNS.sub(r"\\\g<0>", text) for text in course.words(language))
    return [
        title and f"**{title}**",
        hand_in and f"**{words['hand_in']}** {hand_in}",
        f"<small>{lab.edition.label(language)}</small>" if lab.edition.draw else "",
    ]


def _guarded(source: str, language: str) -> str:
    """Without the start cell, each call of a helper says what to run."""
    otherwise = f'{GUARD}print("{words_in(language)["check"]["start"]}")'
    return re.sub(r"^lab\.\w+\(.*\)$", lambda call: call[0] + otherwise, source, flags=re.M)


def _reference_notebook(lab: Lab, language: str) -> Any:
    points = {item.id: item.points for item in lab.rubric.items}
    cells, manual = [], {item.id for item in lab.items if item.is_manual}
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
        elif (item := role.get("answer")) in manual:
            cell.metadata = _nbgrader(item, grade=True, solution=True, points=points[item])
        elif item in points:
            cell.metadata = _nbgrader(item + ANSWER, solution=True)
            source = f'lab.check("{item}")\n{graded_cell(lab, item, points[item], ".")}'
            flags = _nbgrader(item, grade=True, locked=True, points=points[item])
            cells.append(v4.new_code_cell(source, metadata=flags))
    if "helpers" not in map(grade_id, cells):
        raise Refusal(f"{lab.master.path}: add a `python helpers=true` block for the self-checks.")
    title, hand_in, label = _course_lines(lab, language)
    texts = [cell for cell in cells if cell.cell_type == "markdown" and not grade_id(cell)]
    if hand_in and texts:
        texts[-1].source += f"\n\n{hand_in}"
    if header := "\n\n".join(filter(None, [title, hand_in, label])):
        cells.insert(0, v4.new_markdown_cell(header))
    for position, cell in enumerate(cells):
        if cell.cell_type == "code" and grade_id(cell) != "helpers":
            cell.source = _guarded(cell.source, language)
        is_repeat = any(cell.source == earlier.source for earlier in cells[:position])
        cell.id = grade_id(cell) or f"{zlib.crc32(cell.source.encode()) + position * is_repeat:08x}"
    metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python"},
        METADATA_KEY: {"format": 1, "language": language, "lab": lab.name}
        | {"edition": lab.edition.name, "code": lab.edition.code},
    }
    return v4.new_notebook(cells=cells, metadata=metadata)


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
