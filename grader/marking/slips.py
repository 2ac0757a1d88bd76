"""Finds the slips in an answer that fails its ordinary case, and what mending each gains."""

import dataclasses
from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from grader.common.words import catalogue, say
from grader.marking.attempt import Attempt, attempt_in
from grader.marking.diagnosis import Diagnoser, Diagnosis
from grader.records.marks import Slip
from grader.runner.child.slips.search import lookalike
from grader.runner.kernel import Kernel, Scope
from grader.runner.wire import Fault, FaultKind, Mend, Opaque, Returned, Search
from grader.student.compare import RAISES

# An endless loop runs into these, and the search can stop one. It would only wait out the others.
_LOOPING = (FaultKind.CPU, FaultKind.MEMORY)
_OF_TIME = (FaultKind.CPU, FaultKind.SLEEP, FaultKind.WALL)


class Lead(NamedTuple):
    """Edits that may mend an answer, and how the notebook is to be run with them."""

    mends: list[Mend]
    scope: Scope = Scope()
    is_cut_short: bool = False  # the search ran out of time, though the answer itself does not


def with_catalogued_mend(attempt: Attempt, diagnosis: Diagnosis, kernel: Kernel) -> Diagnosis:
    """Where the results alone prove no slip, the catalogue's own edit may, without a search."""
    if diagnosis.count or not diagnosis.mistake or not diagnosis.mistake.is_slip:
        return diagnosis
    for mend in _as_catalogued(attempt, diagnosis, kernel.program.cells):
        scope = attempt.scope._replace(
            banned=kernel.scope.banned, edits=((mend.cell, mend.source),)
        )
        if not (again := attempt_in(kernel, attempt.item, scope)).failures:
            return dataclasses.replace(diagnosis, held=frozenset(again.held))
    return diagnosis


def find_lead(
    attempt: Attempt,
    diagnosis: Diagnosis,
    diagnoser: Diagnoser,
    fresh: Kernel,
    failed: Collection[str],
) -> Lead:
    """`fresh` has seen no graded input. `failed` has the items whose first attempt failed."""
    item, mistake, stop = attempt.item, diagnosis.mistake, attempt.student.never_returns
    # A misconception that fits only together with a form may be one slip in disguise.
    is_misconception = mistake and not mistake.may_be_slip and not diagnosis.forms
    is_hopeless = is_misconception or (stop and stop.kind not in _LOOPING)
    if not item.is_code or not attempt.fails_ordinary or is_hopeless:
        return Lead([])
    known = _as_catalogued(attempt, diagnosis, fresh.program.cells)
    if known and _is_proved(attempt, diagnosis):
        return Lead(known)
    lent = attempt.scope.lent or tuple(name for name in item.about.builds_on if name in failed)
    fresh.switch(Scope(attempt.scope.cell_count, lent if _may_call_others(attempt) else ()))
    if not isinstance(found := _search(attempt, diagnosis, diagnoser, fresh), Fault):
        return Lead(found, fresh.scope)
    return Lead([], is_cut_short=_keeps_limits(attempt) and found.kind in _OF_TIME)


def _keeps_limits(attempt: Attempt) -> bool:
    """Edits of a huge result hit the limit on time or on memory, as the machine's load has it."""
    values = (r.value for _, r in attempt.student.exchanges.values() if isinstance(r, Returned))
    is_huge = any(isinstance(value, Opaque) and value.shape for value in values)
    return not is_huge and not any(fault.kind.ends_process for fault in attempt.faults)


def confirmed_slips(
    attempt: Attempt, diagnosis: Diagnosis, lead: Lead, kernel: Kernel, language: str
) -> list[Slip]:
    """Those that the graded cases bear out, whether an edit or the results showed them."""
    mistake = diagnosis.mistake
    if not attempt.fails_ordinary:
        return []
    if _is_proved(attempt, diagnosis):
        slips = [_slip(mend, kernel.program.cells, language) for mend in lead.mends[:1]]
    else:
        slips = _verified(attempt, lead, kernel, language)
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


def _is_proved(attempt: Attempt, diagnosis: Diagnosis) -> bool:
    """Whether one known slip explains every failure, so that only its line is still wanted."""
    is_one = diagnosis.mistake is not None and diagnosis.count == 1
    return is_one and len(diagnosis.held) == len(attempt.item.checks)


def _as_catalogued(attempt: Attempt, diagnosis: Diagnosis, cells: list[str]) -> list[Mend]:
    """No search is needed if the answer has the very line of the catalogue's."""
    if not (mistake := diagnosis.mistake):
        return []
    place = attempt.student.loaded.answers[attempt.item.id].place
    lines = cells[place.cell].split("\n") if place.cell < len(cells) else []
    found = [n for n, line in enumerate(lines, 1) if line.strip() == mistake.line]
    if len(found) != 1 or not place.first <= found[0] <= place.last:
        return []
    lines[found[0] - 1] = lines[found[0] - 1].replace(mistake.line, mistake.mended)
    return [Mend("known", place.cell, found[0], "\n".join(lines), is_gain=True)]


def _may_call_others(attempt: Attempt) -> bool:
    """Lending costs a new run of the notebook, which is wasted on an answer that stands alone."""
    answer = attempt.student.loaded.answers.get(attempt.item.id)
    return not answer or bool(answer.uses or attempt.faults)


def _search(
    attempt: Attempt, diagnosis: Diagnosis, diagnoser: Diagnoser, fresh: Kernel
) -> list[Mend] | Fault:
    item, loaded, program = attempt.item, attempt.student.loaded, fresh.program
    calls = item.public_calls
    is_there = item.id in loaded.answers | loaded.faults
    is_there = is_there or bool(lookalike(item.id, program.functions, program.cells))
    if not (is_there and calls and calls[0].is_ordinary):
        return []
    cases = [(each.call.args or [], diagnoser.known(item, each.call)[0]) for each in calls]
    count = sum(each.is_ordinary for each in calls)
    known = zip(item.mistakes, diagnoser.known(item, calls[0].call)[1:], strict=True)
    mistaken = [result for each, result in known if each.is_slip and result is not RAISES]
    # Two edits are no simpler an explanation than one form, or than a known misconception.
    is_misconception = diagnosis.mistake and not diagnosis.mistake.is_slip
    most = 1 if is_misconception or (diagnosis.forms and diagnosis.count < 2) else 2
    found = fresh.search(Search(item.id, cases[:count], cases[count:], mistaken, most))
    kinds, cells = catalogue()["slip"], range(1, len(program.cells))
    is_sound = isinstance(found, Fault) or all(m.cell in cells and m.kind in kinds for m in found)
    return found if is_sound else []


def _slip(mend: Mend, cells: list[str], language: str) -> Slip:
    before, after = cells[mend.cell].split("\n"), mend.source.split("\n")
    mended = "\n".join(line.strip() for line in after if line not in before)[:400]
    line = "".join(before[mend.line - 1 : mend.line]).strip()[:200]
    text, gist = say("slip", mend.kind, line=mend.line), say("slip", mend.kind, line="")
    return Slip(line, text[language], gist.en.replace("Line  ", "A line "), mended)


def _verified(attempt: Attempt, lead: Lead, kernel: Kernel, language: str) -> list[Slip]:
    """Those after which the answer passes more of its ordinary checks, graded cases included."""
    item, cells, held = attempt.item, list(kernel.program.cells), attempt.held
    slips, waiting = [], []
    for mend in lead.mends:
        waiting.append(_slip(mend, cells, language))
        cells[mend.cell] = mend.source
        if not mend.is_gain:
            continue
        again = attempt_in(kernel, item, lead.scope._replace(edits=tuple(enumerate(cells))))
        gained = [check for check in item.checks if check.name in again.held - held]
        if not again.held >= held or all(check.after for check in gained):
            break
        held, last = again.held, waiting.pop()
        slips += [*waiting, replace(last, held=sorted(held))]
        waiting = []
    return slips
