"""What a graded cell calls under stock `nbgrader autograde`: the same checks, the same points."""

import tempfile
from contextlib import closing
from pathlib import Path

from IPython.core.getipython import get_ipython
from msgspec.structs import replace

from grader.definition.lab import load_lab
from grader.intake.notebook import Notebook, without_display
from grader.marking.marker import Marking
from grader.marking.workers import Setup


def score(item_id: str, points: float) -> float:
    """Mark the cells that this kernel has run so far.

    nbgrader gives full marks for any last value that is not a plain float.
    """
    shell = get_ipython()
    if not shell or not shell.history_manager:
        raise RuntimeError("score works only in a notebook's kernel.")
    history = shell.history_manager.input_hist_raw
    notebook = Notebook(without_display([cell for cell in history if __name__ not in cell]))
    lab = load_lab()
    item = next(item for item in lab.items if item.id == item_id)
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(Setup(sandbox=None).launcher(Path(scratch))) as launcher,
    ):
        [result] = Marking(lab, launcher, notebook).mark([item])
    held = [name for name, holds in result.checks.items() if holds]
    return float(replace(item.rubric, points=points).score(held))
