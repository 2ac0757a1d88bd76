"""The one rule that keeps an answer from paying for a fault elsewhere in the notebook.

An answer that fails is tried again: with the whole notebook or only the cells up to its own, and
with the student's earlier functions or the reference's. The best attempt counts.
"""

from collections.abc import Collection
from contextlib import suppress
from math import fsum

from grader.marking.attempt import Attempt, attempt_in
from grader.marking.lender import Lender
from grader.runner.kernel import Kernel, Scope
from grader.runner.wire import Returned, as_result
from grader.student.compare import compare

_DEFINITIONS = 3


def best_attempt(
    first: Attempt, kernel: Kernel, lender: Lender, failed: Collection[str]
) -> Attempt:
    """`failed` has the items whose first attempt failed."""
    best, tried = first, [first]
    for scope in _other_scopes(first, failed):
        if not best.failures:
            break
        lender.borrowed.clear()
        attempt = attempt_in(kernel, first.item, scope)
        attempt.borrowed = sorted(lender.borrowed.intersection(failed) or lender.borrowed)
        best = max(best, attempt, key=lambda each: _rank(each, first, failed))
        tried.append(attempt)
    best.has_rivals = any(each.held - best.held for each in tried)
    # The last definition counts, but the student may have seen a tick for an earlier one.
    answer = first.student.loaded.answers.get(first.item.id)
    cells = answer.earlier[:_DEFINITIONS] if answer and best.failures and first.item.is_code else []
    above = (attempt_in(kernel, first.item, Scope(cell + 1)) for cell in cells)
    best.was_right_above = any(not each.failures for each in above)
    return best


def _rank(attempt: Attempt, first: Attempt, failed: Collection[str]) -> tuple[float, bool, bool]:
    """Of equal scores, prefer the one whose results come from the item's own mistake alone."""
    weight = fsum(attempt.item.rubric.checks[name] for name in attempt.held)
    replaced_a_wrong_one = any(name in failed for name in attempt.borrowed)
    has_lending_helped = replaced_a_wrong_one or (
        bool(attempt.borrowed) and _differ(attempt, first)
    )
    return weight, has_lending_helped, not attempt.faults


def _differ(one: Attempt, other: Attempt) -> bool:
    """Whether they gave other numbers for any call."""
    ours, theirs = one.student.exchanges, other.student.exchanges
    for key in ours.keys() & theirs.keys():
        if isinstance(a := ours[key][1], Returned) and isinstance(b := theirs[key][1], Returned):
            with suppress(TypeError, ValueError):  # neither need be numbers
                if a.key != b.key and compare(a.value, as_result(b.value)):
                    return True
    return False


def _other_scopes(first: Attempt, failed: Collection[str]) -> list[Scope]:
    """Leaves out those that cannot change the outcome, as each costs a run of the notebook."""
    item, answers = first.item, first.student.loaded.answers
    cells: list[int | None] = [None]
    if item.is_code and item.id in answers and answers[item.id].is_changed_below:
        cells.append(answers[item.id].place.cell + 1)
    lent: list[tuple[str, ...]] = [()]
    # Even a function with full marks can harm its caller, by changing its arguments.
    uses_others = any(answers[name].uses for name in item.names if name in answers)
    lacks_a_name = any(fault.name == "NameError" for fault in first.faults)
    loops_by_itself = first.student.never_returns and set(failed).isdisjoint(item.about.builds_on)
    if item.about.builds_on and (uses_others or lacks_a_name) and not loops_by_itself:
        lent.append(tuple(item.about.builds_on))
    scopes = (Scope(count, names) for names in lent for count in cells)
    return [scope for scope in scopes if scope != first.scope]
