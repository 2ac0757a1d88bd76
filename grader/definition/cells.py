"""The built notebooks, as far as grading needs to know them."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from grader.definition import paths

GIVEN = "given"
ANSWER = "_answer"
# Around the helper code, so that it is known in a hand-out of any age.
HELPERS_BEGIN, HELPERS_END = "# BEGIN LAB HELPERS", "# END LAB HELPERS"


def built(folder: Path, language: str) -> dict[str, Any]:
    """A fresh copy, with each cell's source as one string."""
    notebook: dict[str, Any] = json.loads((folder / paths.notebook_name(language)).read_bytes())
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
    return notebook


def grade_id(cell: dict[str, Any]) -> str:
    return str(cell["metadata"].get("nbgrader", {}).get("grade_id", ""))


def answered(language: str, answers: dict[str, str]) -> dict[str, Any]:
    """The hand-out with these items' answer cells filled in."""
    notebook = built(paths.HANDOUTS, language)
    sources = {item + ANSWER: source for item, source in answers.items()}
    for cell in notebook["cells"]:
        cell["source"] = sources.get(grade_id(cell), cell["source"])
    return notebook


@cache
def shipped_cells(language: str) -> frozenset[str]:
    return frozenset(cell["source"].strip() for cell in built(paths.HANDOUTS, language)["cells"])


@cache
def display_cells() -> frozenset[str]:
    """Code that only draws and checks, and so defines no name that an answer could need."""
    return frozenset(
        cell["source"].strip()
        for folder in (paths.HANDOUTS, paths.SOLUTIONS)
        for language in paths.LANGUAGES
        for cell in built(folder, language)["cells"]
        if cell["cell_type"] == "code"
        and grade_id(cell) != GIVEN
        and not cell["metadata"].get("nbgrader", {}).get("solution")
    )
