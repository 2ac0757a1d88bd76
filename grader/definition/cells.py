"""How a built notebook marks its parts. Hand-outs of every release use these names."""

import json
from pathlib import Path
from typing import Any

from grader.common.errors import Refusal

METADATA_KEY = "smoothing_lab"
GIVEN, ANSWER = "given", "_answer"  # the set-up cell's id, and the ending of an answer cell's
GUARD = ' if "lab" in globals() else '  # follows each call of a helper
HIDDEN = "### BEGIN HIDDEN TESTS"
HELPERS_BEGIN, HELPERS_END = "# BEGIN LAB HELPERS", "# END LAB HELPERS"


def read_built(path: Path) -> dict[str, Any]:
    """The notebook, with each cell's source as one string."""
    try:
        notebook: dict[str, Any] = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError) as error:
        raise Refusal(f"{path} is missing or damaged; run `smoothing-lab build`.") from error
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
    return notebook


def grade_id(cell: dict[str, Any]) -> str:
    return str(cell["metadata"].get("nbgrader", {}).get("grade_id", ""))


def answered_by(cell: dict[str, Any]) -> str:
    """The item whose answer belongs into this cell, if any."""
    is_answer = cell["metadata"].get("nbgrader", {}).get("solution")
    return grade_id(cell).removesuffix(ANSWER) if is_answer else ""
