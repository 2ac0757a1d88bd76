"""Finds the slips in an answer that fails its ordinary case, and what mending each gains."""

import dataclasses
from collections.abc import Collection
from contextlib import closing
from functools import partial

from msgspec.structs import replace

from grader.common.words import catalogue, say
from grader.definition.mistakes import Mistake
from grader.marking.attempt import Attempt, Proxy
from grader.marking.diagnosis import Diagnoser, Diagnosis
from grader.records.marks import Slip
from grader.runner.child.slips.search import lookalike
from grader.runner.kernel import Kernel, Scope
from grader.runner.limits import Budget
from grader.runner.wire import Mend, Search
from grader.student.compare import RAISES


def find_slips(
    attempt: Attempt,
    diagnosis: Diagnosis,
    diagnoser: Diagnoser,
    fresh: Kernel,
    failed: Collection[str],
    language: str,
) -> list[Slip]:
    """`fresh` has seen no graded input. `failed` has the items whose first attempt failed."""
    item, mistake = attempt.item, diagnosis.mistake
    # A misconception that fits only together with a form may be one slip in disguise.
    is_misconception = mistake and not mistake.may_be_slip and not diagnosis.forms
    if not item.is_code or not attempt.fails_ordinary or is_misconception:
        return []
    lent = attempt.scope.lent or tuple(name for name in item.about.builds_on if name in failed)
    scope = Scope(attempt.scope.cell_count, lent if _may_call(attempt, fresh, lent) else ())
    search = partial(_search, attempt, diagnosis, diagnoser, fresh, scope)
    known = _as_catalogued(attempt, mistake, fresh.program.cells) if mistake else []
    if mistake and diagnosis.count == 1 and len(diagnosis.held) == len(item.checks):
        # Its results on the graded cases prove the slip, so only its line is still wanted.
        slips = [_slip(mend, fresh.program.cells, language) for mend in (known or search())[:1]]
    else:
        slips = _verified(attempt, search(), fresh, scope, language)
    held = set(slips[-1].held) if slips else set()
    # An edit is preferred, unless the results alone explain more, or as much with fewer slips.
    if not diagnosis.count or (held >= diagnosis.held and len(slips) <= diagnosis.count):
        return slips
    texts = [say("other_form", name) for name in diagnosis.forms]
    told = [Slip("", text[language], text.en) for text in texts]
    if mistake and slips and not texts:
        told = slips[:1]
    elif mistake:
        told.insert(0, Slip("", mistake.says[language], mistake.says.en))
    return [*told[:-1], replace(told[-1], held=sorted(diagnosis.held))]


def with_catalogued_mend(attempt: Attempt, diagnosis: Diagnosis, kernel: Kernel) -> Diagnosis:
    """Where the results alone prove no slip, the catalogue's own edit may, without a search."""
    mistake, program = diagnosis.mistake, kernel.program
    if diagnosis.count or not mistake or not mistake.is_slip:
        return diagnosis
    for mend in _as_catalogued(attempt, mistake, program.cells):
        cells = [mend.source if n == mend.cell else cell for n, cell in enumerate(program.cells)]
        with kernel.running(dataclasses.replace(program, cells=cells)):
            again = Attempt(attempt.item, Proxy(kernel, kernel.load()), attempt.scope)
            again.run()
        if not again.failures:
            return dataclasses.replace(diagnosis, held=frozenset(again.held))
    return diagnosis


def _as_catalogued(attempt: Attempt, mistake: Mistake, cells: list[str]) -> list[Mend]:
    """No search is needed if the answer has the very line of the catalogue's."""
    place = attempt.student.loaded.answers[attempt.item.id].place
    lines = cells[place.cell].split("\n") if place.cell < len(cells) else []
    found = [n for n, line in enumerate(lines, 1) if line.strip() == mistake.line]
    if len(found) != 1 or not place.first <= found[0] <= place.last:
        return []
    lines[found[0] - 1] = lines[found[0] - 1].replace(mistake.line, mistake.mended)
    return [Mend("known", place.cell, found[0], "\n".join(lines), is_gain=True)]


def _may_call(attempt: Attempt, fresh: Kernel, functions: tuple[str, ...]) -> bool:
    """Lending costs a new run of the notebook, and an answer may name none of them."""
    answer = attempt.student.loaded.answers.get(attempt.item.id)
    return bool(functions) and (not answer or bool(answer.uses or attempt.faults))


def _search(
    attempt: Attempt, diagnosis: Diagnosis, diagnoser: Diagnoser, fresh: Kernel, scope: Scope
) -> list[Mend]:
    item, loaded, program = attempt.item, attempt.student.loaded, fresh.program
    calls = [diagnoser.public_calls(item, ordinary) for ordinary in (True, False)]
    is_there = item.id in loaded.answers | loaded.faults
    if not calls[0] or not (is_there or lookalike(item.id, program.functions, program.cells)):
        return []
    ordinary, edges = ([(c.args or [], diagnoser.known(item, c)[0]) for c in own] for own in calls)
    known = zip(item.mistakes, diagnoser.known(item, calls[0][0])[1:], strict=True)
    mistaken = [result for each, result in known if each.is_slip and result is not RAISES]
    most = 1 if diagnosis.forms and diagnosis.count < 2 else 2
    fresh.switch(scope)
    mends = fresh.search(Search(item.id, ordinary, edges, mistaken, most))
    is_sound = all(0 < m.cell < len(program.cells) and m.kind in catalogue()["slip"] for m in mends)
    return mends if is_sound else []


def _slip(mend: Mend, cells: list[str], language: str) -> Slip:
    before, after = cells[mend.cell].split("\n"), mend.source.split("\n")
    mended = "\n".join(line.strip() for line in after if line not in before)[:400]
    line = "".join(before[mend.line - 1 : mend.line]).strip()[:200]
    text, gist = say("slip", mend.kind, line=mend.line), say("slip", mend.kind, line="")
    return Slip(line, text[language], gist.en.replace("Line  ", "A line "), mended)


def _verified(
    attempt: Attempt, mends: list[Mend], fresh: Kernel, scope: Scope, language: str
) -> list[Slip]:
    """Those after which the answer passes more of its ordinary checks, graded cases included."""
    item, program = attempt.item, fresh.program
    cells, held, slips, waiting = list(program.cells), attempt.held, [], []
    for mend in mends:
        waiting.append(_slip(mend, cells, language))
        cells[mend.cell] = mend.source
        if not mend.is_gain:
            continue
        edited = dataclasses.replace(program, cells=cells, budget=Budget(program.budget.limits))
        with closing(Kernel(fresh.launcher, edited, fresh.lender)) as kernel:
            kernel.switch(scope)
            again = Attempt(item, Proxy(kernel, kernel.load()), scope)
            again.run()
        if not again.held >= held or all(
            c.after for c in item.checks if c.name in again.held - held
        ):
            break
        held, last = again.held, waiting.pop()
        slips += [*waiting, replace(last, held=sorted(held))]
        waiting = []
    return slips
