"""What a graded cell calls under stock `nbgrader autograde`: the same checks, the same points."""

import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

from IPython.core.getipython import get_ipython
from msgspec.structs import replace

from grader.common.errors import Refusal
from grader.definition.lab import BUNDLED, MASTER, Lab
from grader.intake.notebook import without_display
from grader.marking.marker import Marker
from grader.records.hand_ins import Notebook
from grader.runner.launch import Sandbox, make_launcher
from grader.runner.limits import Budget


def score(
    item_id: str,
    points: float,
    lab: str | None = None,
    rubric: str = "rubric.yaml",
    edition: str = "",
) -> float:
    """Mark the cells that this kernel has run so far.

    `lab` is a folder, relative to any folder above the notebook's; `rubric` is relative to `lab`.
    """
    shell = get_ipython()
    if not shell or not shell.history_manager:
        raise RuntimeError("score works only in a notebook's kernel.")
    loaded = _load(lab, rubric)
    history = [cell for cell in shell.history_manager.input_hist_raw if __name__ not in cell]
    notebook = Notebook(without_display(history, loaded), traces=[f"edition {edition}"])
    limits = loaded.rubric.limits
    item = next(item for item in loaded.items if item.id == item_id)
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(
            make_launcher(Sandbox.IF_POSSIBLE, Path(scratch), limits, [loaded.folder])
        ) as launcher,
    ):
        # Those that it builds on come too, as it matters to a near miss whether they are right.
        items = [item, *(each for each in loaded.items if each.id in item.about.builds_on)]
        [marks, *_], _ = Marker(loaded, launcher).mark(notebook, items, Budget(limits))
    near_miss = loaded.rubric.near_miss if lab else 0  # a course without a lab has no such rule
    # nbgrader gives full marks for any last value that is not a plain float.
    return float(replace(item.rubric, points=points).earned(marks, near_miss))


@cache
def _load(lab: str | None, rubric: str) -> Lab:
    folders = [above / lab for above in [*Path.cwd().parents, BUNDLED]] if lab else [BUNDLED]
    for folder in folders:
        if (folder / MASTER).is_file():
            return Lab.load(folder, folder / rubric)
    raise Refusal(f"There is no lab {lab} above {Path.cwd()}; release the course again.")
