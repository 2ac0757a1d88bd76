"""Reasons for a person to look at marks that the checks alone may have got wrong."""

import re
import sys
from collections.abc import Iterator, Sequence
from itertools import combinations

from grader.definition.editions import Edition
from grader.definition.lab import Lab
from grader.marking.attempt import Attempt
from grader.marking.feedback import safe_name
from grader.records.hand_ins import Notebook
from grader.records.marks import ItemMarks
from grader.runner.kernel import Program
from grader.runner.wire import FaultKind, Loaded

OUT_OF_TIME = "The notebook used up its total time limit; marks may be missing."
UNSEARCHED = "may be a near miss; the search for a slip ran out of time."
_MAY_RUN_ELSEWHERE = {
    FaultKind.PACKAGE: "needs the package or script {}, which is missing here or lacks a name.",
    FaultKind.VERSION: "uses {}, which the installed version of that library does not have.",
    FaultKind.SCALAR: "uses an array of one entry as a number, which only older numpy accepts.",
    FaultKind.DENIED: "needs a file, the network or a process, which it cannot have here.",
    FaultKind.PLATFORM: "needs threads, processes or 64-bit indices, which WebAssembly lacks.",
}


def answer_reasons(
    attempts: Sequence[Attempt],
    marks: Sequence[ItemMarks],
    loaded: Loaded,
    program: Program,
    notebook: Notebook,
) -> Iterator[str]:
    helpers = {}
    for attempt, found in zip(attempts, marks, strict=True):
        item = attempt.item
        if not attempt.failures:
            continue
        yield from _may_be_right(attempt, loaded, program, notebook)
        if attempt.was_right_above:
            yield f"{item.id} is marked by its last definition; an earlier definition is right."
        # On a concept item, a tick promises only that there is an answer in the right form.
        is_promised = item.is_code or (found.failure and found.failure.kind != "values")
        if item.id in notebook.ticks and is_promised:
            yield f"{item.id} loses points, but the notebook's stored self-check shows ✓ for it."
        if item.is_code and item.id in loaded.answers:
            helpers[item.id] = {n for n in loaded.answers[item.id].uses if _defines(program, n)}
    for first, second in combinations(helpers, 2):
        if shared := helpers[first] & helpers[second] - set(program.functions):
            yield f"{first} and {second} both fail and use {min(shared)}; it may be one mistake."

    if not loaded.answers and not loaded.faults and not notebook.written:
        yield "The notebook holds no answer at all; it is probably the wrong file."


def time_reasons(program: Program) -> Iterator[str]:
    if program.budget.is_spent:
        yield OUT_OF_TIME
    elif program.definitions_only:
        yield "The notebook came close to its total time limit, so only its definitions were run."
    if program.hit_wall_limit:
        yield "Code was stopped by the clock; the machine may have been overloaded."


def edition_reasons(lab: Lab, edition: Edition, is_known: bool, loaded: Loaded) -> Iterator[str]:
    if not is_known and loaded.answers.keys() & lab.values.keys():
        yield (
            "Which questions the notebook showed cannot be told, or its traces disagree. "
            f"It was scored by the edition {edition.name}."
        )
    elif lab.rubric.course.editions and edition.name not in lab.course_editions:
        yield f"The notebook is of the edition {edition.name}, not of this course."


def _may_be_right(
    attempt: Attempt, loaded: Loaded, program: Program, notebook: Notebook
) -> Iterator[str]:
    """What speaks for the answer having worked on the student's own machine."""
    item, names = attempt.item.id, attempt.item.names
    upstream = [loaded.incomplete[name] for name in names if name in loaded.incomplete]
    for fault in [f for f in attempt.faults + upstream if f.kind.may_run_elsewhere][:1]:
        yield f"{item} {_MAY_RUN_ELSEWHERE[fault.kind].format(safe_name(fault, program))}"
    if any(fault.kind.ends_process for fault in upstream):
        yield f"{item} draws on a statement that was stopped at a limit."
    syntax_errors = [fault.message for fault in attempt.faults if fault.kind == FaultKind.SYNTAX]
    if sys.version_info < (3, 12) and any("f-string" in message for message in syntax_errors):
        yield f"{item} has an f-string that this Python rejects, but 3.12 or newer may accept."
    unrun = "\n".join(
        [notebook.prose, *(cell for cell in program.cells if cell.lstrip().startswith("%%"))]
    )
    unanswered = [name for name in names if name not in loaded.answers | loaded.faults]
    if any(re.search(rf"^(def {name}\(|{name} *=)", unrun, re.M) for name in unanswered):
        yield f"{item}: the answer seems to stand in a text cell, or below a %% magic."


def _defines(program: Program, name: str) -> bool:
    return any(f"def {name}(" in cell for cell in program.cells)
