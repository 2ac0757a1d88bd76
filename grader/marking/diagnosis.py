"""Names the known mistake or the other form behind a wrong answer, from its results alone."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from grader.definition.items import Item
from grader.definition.lab import Lab
from grader.definition.mistakes import Mistake
from grader.marking.attempt import Attempt, Proxy
from grader.runner.kernel import Reply
from grader.runner.wire import Call, Returned
from grader.student.compare import RAISES, fits
from grader.student.other_forms import is_in_form, is_telling, recognise


@dataclass(frozen=True)
class Diagnosis:
    mistake: Mistake | None = None
    forms: tuple[str, ...] = ()
    held: frozenset[str] = frozenset()  # the checks that would hold without them

    @property
    def count(self) -> int:
        """Of slips that the results alone prove."""
        return (bool(self.mistake) + len(self.forms)) * bool(self.held)


class Diagnoser:
    def __init__(self, lab: Lab) -> None:
        self._reference = lab.master.reference
        self._known: dict[bytes, list[Any]] = {}

    def known(self, item: Item, call: Call) -> list[Any]:
        """The call's right result, then each mistake's."""
        if call.key not in self._known:
            args = call.args or []
            right = getattr(self._reference, item.id)(*deepcopy(args))
            self._known[call.key] = [right, *(mistake.result(args) for mistake in item.mistakes)]
        return self._known[call.key]

    def diagnose(self, attempt: Attempt) -> Diagnosis:
        item, student = attempt.item, attempt.student
        is_answered = item.is_code and item.id in student.loaded.answers
        if not attempt.failures or not is_answered or student.never_returns:
            return Diagnosis()
        student.kernel.switch(attempt.scope._replace(banned=student.kernel.scope.banned))
        for call in [each.call for each in item.public_calls if each.is_ordinary]:
            student.reply(call)  # a check stops at its first wrong step
        exchanges = [(c, r) for c, r in student.exchanges.values() if c.name == item.id]
        if not exchanges:
            return Diagnosis()
        results = [_value(reply) for _, reply in exchanges]
        rights, *mistaken = zip(*(self.known(item, call) for call, _ in exchanges), strict=True)
        forms = item.about.other_forms if attempt.fails_ordinary else ()
        if not (finding := recognise(results, rights, mistaken, forms)):
            return Diagnosis()
        n = finding.mistake
        mistake = None if n is None else item.mistakes[n]
        if n is not None and not (item.mistakes[n].is_slip and is_telling(mistaken[n])):
            return Diagnosis(mistake, finding.forms)

        def mended(call: Call) -> Reply:
            reply, (right, *others) = student.reply(call), self.known(item, call)
            got, predicted = _value(reply), right if n is None else others[n]
            is_explained = fits([got], [predicted], [right]) or is_in_form(
                got, predicted, finding.forms
            )
            return Returned(right) if is_explained else reply

        as_if = Attempt(item, Proxy(student.kernel, student.loaded, mended))
        as_if.run()
        return Diagnosis(mistake, finding.forms, frozenset(as_if.held | attempt.held))


def _value(reply: Reply) -> Any:
    return reply.value if isinstance(reply, Returned) else RAISES
