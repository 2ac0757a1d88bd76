"""Reasons for a person to look at marks that the checks alone may have got wrong."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

from grader.intake.notebook import Notebook
from grader.marking.attempt import Attempt
from grader.marking.feedback import safe_name
from grader.runner.kernel import Program
from grader.runner.wire import FaultKind, Loaded

# Such code may well run on the student's own machine.
_MAY_RUN_ELSEWHERE = {
    FaultKind.PACKAGE: (
        "{item} needs the package {name}, which is missing here or lacks what was imported."
    ),
    FaultKind.VERSION: "{item} uses {name}, which that library's installed version does not have.",
    FaultKind.DENIED: "{item} was denied access to files, the network or processes.",
}


def reasons_to_review(
    attempts: Sequence[Attempt], loaded: Loaded, program: Program, notebook: Notebook
) -> Iterator[str]:
    helpers = {}
    for attempt in [attempt for attempt in attempts if attempt.failures]:
        item, names = attempt.item.id, attempt.item.names
        for fault in [fault for fault in attempt.faults if fault.kind in _MAY_RUN_ELSEWHERE][:1]:
            name = safe_name(fault, program)
            yield _MAY_RUN_ELSEWHERE[fault.kind].format(item=item, name=name)
        unanswered = [name for name in names if name not in loaded.answers]
        if any(
            re.search(rf"^(def {name}\(|{name} *=)", notebook.prose, re.M) for name in unanswered
        ):
            yield f"{item}: the answer seems to stand in a text cell."
        if not set(names).isdisjoint(loaded.incomplete):
            yield f"{item} draws on a statement that was stopped at a limit."
        answer = loaded.answers.get(item)
        if answer and attempt.item.is_code:
            helpers[item] = {name for name in answer.uses if _defines(program, name)}
    for first, second in combinations(helpers, 2):
        if shared := helpers[first] & helpers[second] - set(program.functions):
            yield f"{first} and {second} both fail and use {min(shared)}; it may be one mistake."

    if program.budget.is_spent:
        yield "The notebook used up its total time limit; marks may be missing."
    elif program.definitions_only:
        yield "The notebook came close to its total time limit, so only its definitions were run."
    if program.hit_wall_limit:
        yield "Code was stopped by the clock; the machine may have been overloaded."


def _defines(program: Program, name: str) -> bool:
    return any(f"def {name}(" in cell for cell in program.cells)
