"""Finds the slips in an answer that fails its ordinary case, and what mending each gains."""

from collections.abc import Collection
from contextlib import closing
from dataclasses import replace
from difflib import ndiff

from grader.common.words import catalogue, say
from grader.marking.attempt import Attempt, Proxy
from grader.marking.diagnosis import Diagnoser, Diagnosis
from grader.marking.feedback import source_lines
from grader.records.marks import Slip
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
    if not item.is_code or not attempt.fails_ordinary or (mistake and not mistake.may_be_slip):
        return []
    lent = attempt.scope.lent or tuple(name for name in item.about.builds_on if name in failed)
    scope = Scope(attempt.scope.cell_count, lent if _may_call(attempt, fresh, lent) else ())
    mends = _search(attempt, diagnosis, diagnoser, fresh, scope)
    slips = _verified(attempt, mends, fresh, scope, language)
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
    last = told[-1]
    return [*told[:-1], Slip(last.line, last.text, last.gist, last.mended, sorted(diagnosis.held))]


def _may_call(attempt: Attempt, fresh: Kernel, functions: tuple[str, ...]) -> bool:
    """Lending costs a new run of the notebook, and an answer may name none of them."""
    answer = attempt.student.loaded.answers.get(attempt.item.id)
    return bool(functions) and (not answer or bool(answer.uses or attempt.faults))


def _search(
    attempt: Attempt, diagnosis: Diagnosis, diagnoser: Diagnoser, fresh: Kernel, scope: Scope
) -> list[Mend]:
    item, loaded, program = attempt.item, attempt.student.loaded, fresh.program
    calls = [diagnoser.public_calls(item, ordinary) for ordinary in (True, False)]
    defined = sum(f"\n{cell}".count("\ndef ") for cell in program.cells[1:])
    stubs = sum(f"def {name}(" in cell for name in program.functions for cell in program.cells)
    is_untouched = item.id not in loaded.answers | loaded.faults and defined <= stubs
    if not calls[0] or is_untouched:
        return []
    ordinary, edges = ([(c.args or [], diagnoser.known(item, c)[0]) for c in own] for own in calls)
    known = zip(item.mistakes, diagnoser.known(item, calls[0][0])[1:], strict=True)
    mistaken = [result for each, result in known if each.is_slip and result is not RAISES]
    most = 1 if diagnosis.forms and diagnosis.count == 1 else 2
    fresh.switch(scope)
    return fresh.search(Search(item.id, ordinary, edges, mistaken, most))


def _verified(
    attempt: Attempt, mends: list[Mend], fresh: Kernel, scope: Scope, language: str
) -> list[Slip]:
    """Those after which the answer passes more of its ordinary checks, graded cases included."""
    item, program = attempt.item, fresh.program
    cells, held, slips, waiting = list(program.cells), attempt.held, [], []
    for mend in mends:
        if not 0 < mend.cell < len(cells) or mend.kind not in catalogue()["slip"]:
            break
        changes = ndiff(cells[mend.cell].split("\n"), mend.source.split("\n"))
        mended = "\n".join(line[2:].strip() for line in changes if line.startswith("+ "))[:400]
        cells[mend.cell] = mend.source
        line = source_lines(program, mend.cell, mend.line, mend.line).strip()[:200]
        text, gist = say("slip", mend.kind, line=mend.line), say("slip", mend.kind, line="")
        waiting.append(Slip(line, text[language], gist.en.replace("Line  ", "A line "), mended))
        if not mend.is_gain:
            continue
        edited = replace(program, cells=cells, budget=Budget(program.budget.limits))
        with closing(Kernel(fresh.launcher, edited, fresh.lender)) as kernel:
            kernel.switch(scope)
            again = Attempt(item, Proxy(kernel, kernel.load()), scope)
            again.run()
        if not again.held >= held or all(
            c.after for c in item.checks if c.name in again.held - held
        ):
            break
        held, last = again.held, waiting.pop()
        slips += [*waiting, Slip(last.line, last.text, last.gist, last.mended, sorted(held))]
        waiting = []
    return slips
