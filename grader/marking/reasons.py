"""Reasons for a person to look at marks that the checks alone may have got wrong."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

from grader.marking.attempt import Attempt
from grader.marking.feedback import harmless_name
from grader.runner.kernel import Program
from grader.runner.wire import Loaded

# Such code may well run on the student's own machine.
_MAY_RUN_ELSEWHERE = {
    "package": "{item} needs the package {name}, which is missing here or lacks what was imported.",
    "version": "{item} uses {name}, which the installed version of that library does not have.",
    "denied": "{item} was denied access to files, the network or processes.",
}


def doubts(
    failed: Sequence[Attempt], loaded: Loaded, program: Program, prose: str
) -> Iterator[str]:
    helpers = {}
    for done in failed:
        item, names = done.item.id, done.item.names
        for fault in [fault for fault in done.faults if fault.kind in _MAY_RUN_ELSEWHERE][:1]:
            name = harmless_name(fault, program)
            yield _MAY_RUN_ELSEWHERE[fault.kind].format(item=item, name=name)
        unanswered = [name for name in names if name not in loaded.answers]
        if any(re.search(rf"^(def {name}\(|{name} *=)", prose, re.M) for name in unanswered):
            yield f"{item}: the answer seems to stand in a text cell."
        if not set(names).isdisjoint(loaded.starved):
            yield f"{item} draws on a statement that was stopped at a limit."
        answer = loaded.answers.get(item)
        if answer and done.item.is_code:
            helpers[item] = {name for name in answer.uses if _defines(program, name)}
    for first, second in combinations(helpers, 2):
        if shared := helpers[first] & helpers[second] - set(program.functions):
            yield f"{first} and {second} both fail and use {min(shared)}; it may be one mistake."

    if program.budget.is_spent:
        yield "The notebook used up its total time limit; marks may be missing."
    elif program.hurried:
        yield "The notebook came close to its total time limit, so only its definitions were run."
    if program.hit_backstop:
        yield "Code was stopped by the clock; the machine may have been overloaded."


def _defines(program: Program, name: str) -> bool:
    return any(f"def {name}(" in cell for cell in program.cells)
