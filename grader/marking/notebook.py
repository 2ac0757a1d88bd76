"""Marks one notebook: every item, then follow-through credit, then the feedback."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import groupby

from grader.definition.lab import Item, Lab
from grader.definition.master import given_cell, reference_cells
from grader.intake.notebook import Notebook
from grader.marking.attempt import Attempt, attempt
from grader.marking.feedback import diagnose, first_failure, harmless_name, source_lines
from grader.marking.results import ItemResult
from grader.runner.kernel import Kernel, Program, Reply
from grader.runner.launch import Launcher
from grader.runner.watchdog import Budget
from grader.runner.wire import Call, Fault, Returned

# Such code may well run on the student's own machine.
_NOT_SURELY_WRONG = {
    "package": "{item} needs the package {name}, which is missing here or lacks what was imported.",
    "version": "{item} uses {name}, which the installed version of that library does not have.",
    "denied": "{item} was denied access to files, the network or processes.",
}
_LONGEST_ANSWER = 4000


class Marking:
    def __init__(
        self, lab: Lab, launcher: Launcher, notebook: Notebook, budget: Budget | None = None
    ) -> None:
        self.lab = lab
        self.launcher = launcher
        self.notebook = notebook
        given = given_cell(notebook.language)
        # The given cell runs first in any case, so it need not run twice in a row.
        own = notebook.code[1:] if notebook.code[:1] == [given] else notebook.code
        budget = budget or Budget(lab.rubric.limits)
        self.program = Program([given, *own], lab.functions, lab.values, budget)
        self.notes: list[str] = []  # reasons for a person to look

    def count_answers(self) -> int:
        with self._kernel() as kernel:
            return len(kernel.loaded.answers)

    def mark(self, items: Sequence[Item]) -> list[ItemResult]:
        attempts = {}
        with self._kernel() as kernel:
            # Values first: they are safe from a function that uses up the time.
            for item in sorted(items, key=lambda item: item.is_code):
                attempts[item.id] = attempt(item, kernel)
                if attempts[item.id].student.never_returns:
                    kernel.banned += item.names
        answers = kernel.loaded.answers
        faulty = {item for item, done in attempts.items() if done.failures}
        for item in items:
            draws_on_others = any(answers[n].draws_on_others for n in item.names if n in answers)
            if item.id in faulty and item.about.builds_on and draws_on_others:
                attempts[item.id] = self._follow_through(attempts[item.id], faulty)

        results: dict[str, ItemResult] = {}
        for lent, group in groupby(sorted(attempts.values(), key=_lendable), key=_lendable):
            with self._kernel(lent) as fresh:
                results |= {done.item.id: self._result(done, fresh, kernel) for done in group}
        self._note_limits()
        return [results[item.id] for item in items]

    def _follow_through(self, own: Attempt, faulty: set[str]) -> Attempt:
        """Try again with the reference behind the names it builds on, and keep the better."""
        borrowed: set[str] = set()
        with self._kernel(own.item.about.builds_on, borrowed) as kernel:
            helped = attempt(own.item, kernel)
        helped.lent = sorted(borrowed & faulty or borrowed)
        # On a tie, the second try shows what is wrong with this item itself.
        is_better = (helped.points, bool(borrowed & faulty)) > (own.points, False)
        return helped if is_better and borrowed else own

    @contextmanager
    def _kernel(
        self, lent: Sequence[str] = (), borrowed: set[str] | None = None
    ) -> Iterator[Kernel]:
        # The student chooses the arguments, so the reference too runs under the limits.
        solutions = Program(reference_cells(), self.lab.functions, [], self.program.budget)
        with closing(Kernel(self.launcher, solutions)) as lender:

            def lend(call: Call) -> Reply:
                if borrowed is not None:
                    borrowed.add(call.name)
                reply = lender.call(call)
                # A fault's message could quote the reference.
                return reply if isinstance(reply, Returned) else Fault("raised")

            with closing(Kernel(self.launcher, self.program, lent, lend)) as kernel:
                yield kernel

    def _result(self, done: Attempt, fresh: Kernel, first: Kernel) -> ItemResult:
        item = done.item
        result = ItemResult(item.id, done.points, done.outcomes, lent=done.lent)
        result.answer = self._answer_text(done, first)
        if done.failures:
            result.failure = first_failure(done, fresh, self.notebook.language)
            result.mistake = diagnose(done)
            result.chosen = sorted({c for _, failed in done.failures for c in failed.chosen})
        for fault in done.faults:
            if fault.kind in _NOT_SURELY_WRONG:
                name = harmless_name(fault, self.program)
                self.notes.append(_NOT_SURELY_WRONG[fault.kind].format(item=item.id, name=name))
                break
        for name in sorted(set(item.names) - set(first.loaded.answers)):
            if re.search(rf"^(def {name}\(|{name} *=)", self.notebook.prose, re.MULTILINE):
                self.notes.append(f"{item.id}: the answer seems to stand in a text cell.")
        return result

    def _answer_text(self, done: Attempt, first: Kernel) -> str:
        if not done.item.is_code:
            return "\n".join(
                f"{call.name} = {reply.value!r}"
                for call, reply in done.student.exchanges.values()
                if isinstance(reply, Returned)
            )[:_LONGEST_ANSWER]
        if place := first.loaded.answers.get(done.item.id):
            return source_lines(self.program, place.cell, place.first, place.last)[:_LONGEST_ANSWER]
        return ""

    def _note_limits(self) -> None:
        if self.program.budget.is_spent:
            self.notes.append("The notebook used up its total time limit; marks may be missing.")
        elif self.program.hurried:
            self.notes.append(
                "The notebook came close to its total time limit, so only its definitions were run."
            )
        if self.program.hit_backstop:
            self.notes.append(
                "Code was stopped by the clock; the machine may have been overloaded."
            )


def _lendable(done: Attempt) -> list[str]:
    return list(done.item.about.builds_on) if done.lent else []
